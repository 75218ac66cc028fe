//! All that a model file holds, as typed values, and the sections that they are stored in.

use flow_nostd::file::{self, Contents, Header, Section, tag};
use flow_nostd::{Affine, Direction, Gaussian, Layer, LoadError};
use serde::Serialize;

use crate::alarm::baselines::Baselines;
use crate::geometry::term_count;
use crate::monitor::parts::MonitorParts;
use crate::options::Input;
use crate::order;
use crate::source::table::Positions;

/// `docs/format.md` says what each part means.
#[derive(Clone, Debug)]
pub(crate) struct Parts {
    pub direction: Direction,
    pub affine: Affine,
    pub threshold: f32,
    pub names: [Vec<u8>; 2],
    pub view: [f32; 4],
    pub layers: Vec<Layer>,
    /// Empty for the standard normal.
    pub gaussians: Vec<Gaussian>,
    /// For each axis, the edges and then the widths of their margins.
    pub margins: Option<[[f32; 4]; 2]>,
    pub conditioning: Conditioning,
    /// With this, the rest describes no flow, and only the threshold and the notes count.
    pub monitor: Option<MonitorParts>,
    pub notes: Notes,
}

/// What the inputs do to a flow. It is empty if there are none.
#[derive(Clone, Debug, Default)]
pub(crate) struct Conditioning {
    pub inputs: Vec<Input>,
    /// What each term adds to the affine map's parameters, and to the threshold.
    pub terms: Vec<[f32; 6]>,
    /// For each layer in turn, what each input adds to u and b.
    pub slopes: Vec<[f32; 3]>,
    /// For each input in turn, a value and its ξ at each knot. Empty if every input's map is straight.
    pub knots: Vec<[f32; 2]>,
    /// For each Gaussian in turn, what each input adds to its log-weight. Empty if none moves.
    pub weights: Vec<[f32; 1]>,
    /// For each input, the ends of what was seen, and the threshold's fall for a unit past each.
    pub extrapolation: Vec<[f32; 4]>,
}

/// What a model keeps besides its density.
#[derive(Clone, Debug, Default)]
pub(crate) struct Notes {
    /// The successive anomalies that make an alarm. Zero counts as one.
    pub persistence: u16,
    /// Where the columns stood in the log.
    pub positions: Option<Positions>,
    /// For each column and then each input, the values that mean "no reading".
    pub missing: Vec<Vec<f64>>,
    pub baselines: Option<Baselines>,
    /// The sections of a later release that a reader may skip. They are written back as they were.
    pub unknown: Vec<(u8, Vec<u8>)>,
}

impl Parts {
    /// A flow on the standard normal, with no bounds and no inputs.
    pub fn new(header: &Header, layers: Vec<Layer>) -> Self {
        let Header { direction, affine, threshold, names, view } = *header;
        Self {
            direction,
            affine,
            threshold,
            names: names.map(<[u8]>::to_vec),
            view,
            layers,
            gaussians: Vec::new(),
            margins: None,
            conditioning: Conditioning::default(),
            monitor: None,
            notes: Notes::default(),
        }
    }

    pub fn of_monitor(monitor: MonitorParts, threshold: f32, notes: Notes) -> Self {
        let (direction, affine) = (Direction::DataToBase, Affine::IDENTITY);
        let header = Header { direction, affine, threshold, names: [&[]; 2], view: [0.0; 4] };
        Self { monitor: Some(monitor), notes, ..Self::new(&header, Vec::new()) }
    }

    pub fn header(&self) -> Header<'_> {
        let Self { direction, affine, threshold, view, .. } = *self;
        let names = self.names.each_ref().map(Vec::as_slice);
        Header { direction, affine, threshold, names, view }
    }

    /// The parts of a file that `flow-nostd` has checked.
    pub fn decode(contents: &Contents) -> Result<Self, LoadError> {
        let mut parts = Self::new(&contents.header, contents.layers().collect());
        parts.monitor = MonitorParts::decode(contents)?;
        let Self { gaussians, margins, conditioning, monitor, notes, .. } = &mut parts;
        notes.persistence = contents.persistence;
        // A reader may skip a note, so one that makes no sense counts as absent.
        for Section { tag, bytes } in contents.sections() {
            match tag {
                tag::BASE => *gaussians = rows(bytes).map(Gaussian::new).collect(),
                tag::BOUNDS => *margins = rows(bytes).collect::<Vec<_>>().try_into().ok(),
                tag::INPUTS => *conditioning = Conditioning::decode(contents.inputs, bytes)?,
                tag::INPUT_MAPS => conditioning.knots = rows(bytes).collect(),
                tag::WEIGHTS => conditioning.weights = rows(bytes).collect(),
                tag::EXTRAPOLATION => conditioning.extrapolation = rows(bytes).collect(),
                tag::PERSISTENCE => {}
                tag::MONITOR | tag::INPUT_NAMES | tag::DESCRIPTION | tag::RIVALS
                    if monitor.is_some() => {}
                tag::INPUT_NAMES if contents.inputs > 0 => conditioning.name_inputs(bytes)?,
                tag::POSITIONS => notes.positions = postcard::from_bytes(bytes).ok(),
                tag::MISSING => notes.missing = postcard::from_bytes(bytes).unwrap_or_default(),
                tag::BASELINES => notes.baselines = postcard::from_bytes(bytes).ok(),
                _ => notes.unknown.push((tag, bytes.to_vec())),
            }
        }
        Ok(parts)
    }

    pub fn encode(&self) -> Result<Vec<u8>, LoadError> {
        /// More than a length and a tag take.
        const FRAMING: usize = 16;
        let (header, sections) = (self.header(), self.sections());
        let sections: Vec<_> =
            sections.iter().map(|(tag, bytes)| Section { tag: *tag, bytes }).collect();
        let texts = header.names.into_iter().chain(sections.iter().map(|section| section.bytes));
        let room: usize = texts.map(|bytes| bytes.len() + FRAMING).sum();
        let mut buffer = vec![0; size_of_val(&header) + size_of_val(&self.layers[..]) + room];
        let bytes = file::encode_with(&header, &self.layers, &sections, &mut buffer);
        bytes.map(<[u8]>::to_vec).ok_or(LoadError::TooManyLayers)
    }

    /// Those that have something to say, by rising tags.
    fn sections(&self) -> Vec<(u8, Vec<u8>)> {
        let Notes { persistence, positions, missing, baselines, unknown } = &self.notes;
        let Conditioning { inputs, terms, slopes, knots, weights, extrapolation } =
            &self.conditioning;
        let gaussians = self.gaussians.iter().map(|g| (g.weight, g.mean, g.sigma, g.shear));
        let mut sections =
            vec![(tag::BASE, joined(gaussians)), (tag::BOUNDS, joined(self.margins))];
        if !inputs.is_empty() {
            let ranges: Vec<_> = inputs.iter().map(|input| input.range).collect();
            let names: Vec<_> = inputs.iter().map(|input| &input.name).collect();
            sections
                .push((tag::INPUTS, [joined([ranges]), joined(terms), joined(slopes)].concat()));
            sections.push((tag::INPUT_NAMES, joined([names])));
        }
        let has_codes = missing.iter().any(|codes| !codes.is_empty());
        sections.extend([
            (tag::INPUT_MAPS, joined(knots)),
            (tag::WEIGHTS, joined(weights)),
            (tag::EXTRAPOLATION, joined(extrapolation)),
            (tag::PERSISTENCE, joined((*persistence > 1).then_some(persistence))),
            (tag::POSITIONS, joined(positions)),
            (tag::MISSING, joined(has_codes.then_some(missing))),
            (tag::BASELINES, joined(baselines)),
        ]);
        sections.extend(self.monitor.iter().flat_map(MonitorParts::sections));
        sections.retain(|(_, bytes)| !bytes.is_empty());
        sections.extend(unknown.iter().cloned());
        order::sort_by_key(&mut sections, |(tag, _)| f64::from(*tag));
        sections
    }

    /// Rewrites a mixture with no layers and no inputs in the user's units, where a chip needs no
    /// affine map and loses no digits to one.
    pub fn simplified(mut self) -> Self {
        let is_alone = self.layers.is_empty() && self.conditioning.inputs.is_empty();
        if is_alone && !self.gaussians.is_empty() && self.affine != Affine::IDENTITY {
            let affine = std::mem::replace(&mut self.affine, Affine::IDENTITY);
            self.gaussians.iter_mut().for_each(|gaussian| *gaussian = mapped(gaussian, &affine));
        }
        self
    }
}

impl Conditioning {
    fn decode(count: usize, section: &[u8]) -> Result<Self, LoadError> {
        let (ranges, rest): (Vec<[f32; 2]>, _) =
            postcard::take_from_bytes(section).map_err(|_| LoadError::Damaged)?;
        let (terms, slopes) = rest.split_at((term_count(count) - 1) * size_of::<[f32; 6]>());
        let input = |(range, number)| Input { name: format!("input{number}"), range };
        Ok(Self {
            inputs: ranges.into_iter().zip(1..).map(input).collect(),
            terms: rows(terms).collect(),
            slopes: rows(slopes).collect(),
            ..Self::default()
        })
    }

    fn name_inputs(&mut self, section: &[u8]) -> Result<(), LoadError> {
        let names: Vec<String> = postcard::from_bytes(section).map_err(|_| LoadError::Damaged)?;
        if names.len() != self.inputs.len() {
            return Err(LoadError::Damaged);
        }
        self.inputs.iter_mut().zip(names).for_each(|(input, name)| input.name = name);
        Ok(())
    }
}

/// The wire format of `items`, one after the other and with no count.
pub(crate) fn joined<T: Serialize>(items: impl IntoIterator<Item = T>) -> Vec<u8> {
    let append = |bytes, item| postcard::to_extend(&item, bytes).unwrap_or_default();
    items.into_iter().fold(Vec::new(), append)
}

/// The `f32`s of a section, `N` at a time.
fn rows<const N: usize>(bytes: &[u8]) -> impl Iterator<Item = [f32; N]> {
    bytes.as_chunks().0.as_chunks().0.iter().map(|row| row.map(f32::from_le_bytes))
}

/// The Gaussian that `affine` makes of this one.
fn mapped(gaussian: &Gaussian, affine: &Affine) -> Gaussian {
    let rows = affine.matrix.map(|row| row.map(f64::from));
    let ([x, y], [first, second]) = (gaussian.mean.map(f64::from), gaussian.sigma.map(f64::from));
    let [mean_x, mean_y] =
        [0, 1].map(|i| rows[i][0] * x + rows[i][1] * y + f64::from(affine.offset[i]));
    // What p and q add to each coordinate. Turning (p, q) takes q out of the first.
    let [[a, b], [c, d]] =
        rows.map(|[a, b]| [(a + b * f64::from(gaussian.shear)) * first, b * second]);
    let sigma = a.hypot(b);
    let (rest, shear) = ((a * d - b * c).abs() / sigma, (a * c + b * d) / (sigma * sigma));
    Gaussian::new([gaussian.weight.into(), mean_x, mean_y, sigma, rest, shear].map(|v| v as f32))
}
