//! A flow's tables, and the functions that score it and draw from it.

use flow_nostd::formulas::{AffineMap, FLOAT_CELLS, Margin};
use flow_nostd::{Affine, BorrowedFlow, Direction, Float, LoadError, Place};
use flow_nostd::{Real, Vector2, base_log_prob};

use super::inputs::{self, Setting};
use super::{alarm, steps, weights};
use crate::model::export::code::{Block, Cells, Expr, Op, Program, Statement, Table, Type};
use crate::model::parts::Parts;
use crate::model::{Model, conditional};

const POINT: [(&str, Type); 2] = [("x", Type::Float), ("y", Type::Float)];

struct Writer<'a> {
    parts: &'a Parts,
    /// With inputs, this is the flow at any one setting, for what they do not move.
    flow: BorrowedFlow<'a, Float>,
    layers: Option<Table>,
    gaussians: Option<Table>,
    threshold: Expr,
}

pub fn write(program: &mut Program, model: &Model) -> Result<(), LoadError> {
    let (parts, mut room) = (model.parts(), vec![Place::default(); model.places()]);
    let flow = any_flow(model, &mut room)?;
    let doc = match model.inputs() {
        [] => "A log-density below this is an anomaly.",
        _ => "A log-density below this is an anomaly, at the middle of the inputs' ranges.",
    };
    // What cannot be scored gets `f32::MIN`, and must be an anomaly at any threshold.
    let threshold = parts.threshold.max(f32::MIN.next_up());
    let threshold = program.constant("threshold", doc, threshold.into());
    let (layers, gaussians) =
        (write_layers(program, parts), write_gaussians(program, parts, &flow));
    let doc = "The normal distribution's quantiles, as four parabolas an octave of its tail.";
    program.table(
        "quantiles",
        doc,
        Cells::rows(["constant", "slope", "bend"], FLOAT_CELLS.into_iter()),
    );
    if !model.inputs().is_empty() {
        let [[first, _], [_, second]] = parts.affine.matrix;
        inputs::write(program, parts, first.ln() + second.ln(), threshold);
    }

    let writer = Writer { parts, flow, layers, gaussians, threshold };
    writer.write_score(program);
    writer.write_log_prob(program);
    writer.write_is_anomaly(program);
    writer.write_sample(program);
    alarm::write(program, model, alarm::Rules::default(), |block, row| writer.judge(block, row));
    Ok(())
}

/// The model as a chip has it. With inputs, it is the flow at the start of their ranges, but with
/// the mixture's weights as the file has them.
fn any_flow<'a>(
    model: &Model,
    room: &'a mut [Place],
) -> Result<BorrowedFlow<'a, Float>, LoadError> {
    if model.inputs().is_empty() {
        return BorrowedFlow::from_bytes_in(model.bytes(), room);
    }
    let least: Vec<_> = model.inputs().iter().map(|input| input.range[0]).collect();
    let model = model.with(|parts| parts.conditioning.weights.clear())?;
    let family = conditional::load(model.bytes(), model.parts())?;
    family.given_in(&least, room).ok_or(LoadError::OutOfRange)
}

fn write_layers(program: &mut Program, parts: &Parts) -> Option<Table> {
    if parts.layers.is_empty() {
        return None;
    }
    steps::write_solve(program);
    let names = steps::LAYER.map(String::from).into_iter().chain(inputs::slope_names(parts));
    let row =
        |(index, layer)| steps::numbers(layer).into_iter().chain(inputs::slopes(parts, index));
    let rows = parts.layers.iter().enumerate().map(|layer| row(layer).collect());
    let doc = "Each layer takes z to z + u tanh(w.z + b), and c is w.u.";
    Some(program.table("layers", doc, Cells::Rows(names.collect(), rows.collect())))
}

fn write_gaussians(
    program: &mut Program,
    parts: &Parts,
    flow: &BorrowedFlow<Float>,
) -> Option<Table> {
    let (places, log_weights) = (flow.mixture()?, weights::middles(parts));
    let mut rows: Vec<_> = places.iter().map(|&[own @ .., _, _]| own.map(f32::from_bits)).collect();
    for ([.., peak], log_weight) in rows.iter_mut().zip(&log_weights) {
        *peak -= log_weight;
    }
    let names = ["mean_x", "mean_y", "shear", "gain_x", "gain_y", "peak"];
    let doc = "The mixture, scaled so that its terms are in bits.";
    let table = program.table("gaussians", doc, Cells::rows(names, rows.into_iter()));
    if log_weights.is_empty() {
        let doc =
            "The alias table: each Gaussian's cut in the top bits, and its alias in the low byte.";
        program.table(
            "aliases",
            doc,
            Cells::Words(places.iter().map(|&[.., bucket]| bucket).collect()),
        );
    }
    steps::write_mixture(program, &table, !log_weights.is_empty());
    Some(table)
}

/// The functions.
impl Writer<'_> {
    fn write_score(&self, program: &mut Program) {
        let mut parameters = POINT.to_vec();
        let mut doc = String::from("The log-density at a point.");
        if self.gaussians.is_some() {
            parameters.push(("enough", Type::Float));
            doc += " As soon as it is sure to be above `enough`, it may be any number that is.";
        }
        if self.has_inputs() {
            parameters.push((Setting::NAME, Type::View(Setting::NAME)));
        }
        program.function(("score", &doc), &parameters, Type::Float, |block, arguments| {
            let z = Vector2::new(arguments[0], arguments[1]);
            let setting = arguments.last().filter(|_| self.has_inputs()).copied().map(Setting);
            let mut gain = Expr::from(0.0);
            if self.flow.margins().is_some() {
                block
                    .comment("Out of the margins inside the bounds. Beyond those, a point is NaN.");
                gain = block.define("gain", Type::Float, gain);
                self.cross_margins(block, z, gain, &["left", "depth"], Margin::release::<Float>);
            }
            if let Some((map, log_det)) = self.units(setting) {
                block.comment("Into the flow's own units.");
                block.trace(&["inverse_scale_y"], || {
                    let dx = (z.x - map.offset[0]).named("dx");
                    let dy = (z.y - map.offset[1]).named("dy");
                    let centred = AffineMap { offset: [0.0.into(); 2], ..map };
                    steps::set_point(z, centred.to_layers(Vector2::new(dx, dy)))
                });
                gain = gain - log_det;
            }
            gain = gain + self.walk(block, z, Direction::DataToBase, setting);

            block.comment("The base's log-density, and what the maps add to it.");
            let in_base = match self.gaussians {
                Some(_) => {
                    if gain.float().is_none() {
                        gain = block.define("added", Type::Float, gain);
                    }
                    self.mixture(z, [f32::MIN.into(), arguments[2] - gain], setting)
                }
                None => block.define("base", Type::Float, base_log_prob(z)),
            };
            block.answer((in_base + gain).max(f32::MIN.into()));
        });
    }

    fn write_log_prob(&self, program: &mut Program) {
        let doc = "The natural logarithm of the density at a point. It is the lowest 32-bit float \
                   outside the model's bounds or its inputs' ranges, and for NaN.";
        self.public(
            program,
            ("log_prob", doc),
            &POINT,
            Type::Float,
            f32::MIN.into(),
            |block, point, setting| {
                block.answer(self.score(
                    [point[0].single(), point[1].single()],
                    f32::MAX.into(),
                    setting,
                ));
            },
        );
    }

    fn write_is_anomaly(&self, program: &mut Program) {
        let doc =
            "Whether the log-density at a point is below the threshold. It knows no error codes.";
        self.public(
            program,
            ("is_anomaly", doc),
            &POINT,
            Type::Bool,
            true.into(),
            |block, point, setting| {
                let threshold = setting.map_or(self.threshold, Setting::threshold);
                let score = self.score([point[0].single(), point[1].single()], threshold, setting);
                block.answer(score.below(threshold));
            },
        );
    }

    fn write_sample(&self, program: &mut Program) {
        let doc = "Draws x, y and their log-density, from two words of 32 random bits.";
        let parameters = [("first", Type::Word), ("second", Type::Word)];
        let nowhere = Expr::new(Op::Tuple, &[f32::NAN, f32::NAN, f32::MIN].map(Expr::from));
        self.public(
            program,
            ("sample", doc),
            &parameters,
            Type::Tuple(3),
            nowhere,
            |block, words, setting| {
                let (z, log_prob) = self.draw_from_base(block, [words[0], words[1]], setting);
                let mut gain = self.walk(block, z, Direction::BaseToData, setting);
                if let Some((map, log_det)) = self.units(setting) {
                    block.comment("Into the readings' units.");
                    block.trace(&[], || steps::set_point(z, map.to_user(z)));
                    gain = gain - log_det;
                }
                block.trace(&[], || vec![Statement::Assign(log_prob, log_prob + gain)]);
                if self.flow.margins().is_some() {
                    block.comment("Into the margins inside the bounds.");
                    self.cross_margins(
                        block,
                        z,
                        log_prob,
                        &["widths", "depth"],
                        Margin::confine::<Float>,
                    );
                }
                block.answer(Expr::new(Op::Tuple, &[z.x, z.y, log_prob]));
            },
        );
    }

    /// The end of `update`.
    fn judge(&self, block: &mut Block, row: alarm::Row) {
        for (column, input) in (2..).zip(&self.parts.conditioning.inputs) {
            let is_outside = !inputs::is_in_range(input, row.reading(column));
            block.when(is_outside, |block| row.refuse(block, column));
        }
        let setting = self.has_inputs().then(|| Setting::of(block, row.readings.tail(2)));
        let score = self.score([0, 1].map(|column| row.reading(column)), f32::MAX.into(), setting);
        let log_prob = block.define("log_prob", Type::Float, score);
        let anomaly = log_prob.below(setting.map_or(self.threshold, Setting::threshold));
        row.conclude(block, log_prob, anomaly, Expr::new(Op::NoIndex, &[]));
    }

    /// Adds a function that takes the inputs last, and answers `outside` unless they are in range.
    fn public(
        &self,
        program: &mut Program,
        name_and_doc: (&str, &str),
        parameters: &[(&'static str, Type)],
        returns: Type,
        outside: Expr,
        body: impl FnOnce(&mut Block, &[Expr], Option<Setting>),
    ) {
        let mut all = parameters.to_vec();
        if self.has_inputs() {
            all.push(("inputs", Type::Floats(self.parts.conditioning.inputs.len())));
        }
        let function = program.function(name_and_doc, &all, returns, |block, arguments| {
            let setting = arguments.get(parameters.len()).map(|&inputs| {
                block.when(!Expr::call("in_range", &[inputs]), |block| block.answer(outside));
                Setting::of(block, inputs)
            });
            body(block, arguments, setting);
        });
        function.is_public = true;
    }

    /// A call of `score`.
    fn score(&self, point: [Expr; 2], enough: Expr, setting: Option<Setting>) -> Expr {
        let mut arguments = point.to_vec();
        arguments.extend(self.gaussians.is_some().then_some(enough));
        arguments.extend(setting.map(|setting| setting.0.reference()));
        Expr::call("score", &arguments)
    }
}

/// Their parts.
impl Writer<'_> {
    fn has_inputs(&self) -> bool {
        !self.parts.conditioning.inputs.is_empty()
    }

    /// Those of the mixture, if they move.
    fn log_weights(&self, setting: Option<Setting>) -> Option<Expr> {
        setting.filter(|_| !self.parts.conditioning.weights.is_empty()).map(Setting::log_weights)
    }

    /// A call of `mixture`.
    fn mixture(
        &self,
        z: Vector2<Expr>,
        [known, enough]: [Expr; 2],
        setting: Option<Setting>,
    ) -> Expr {
        let mut arguments = vec![z.x, z.y, known, enough];
        arguments.extend(self.log_weights(setting));
        Expr::call("mixture", &arguments)
    }

    /// The affine map and its log-determinant, unless it changes nothing.
    fn units(&self, setting: Option<Setting>) -> Option<(AffineMap<Expr>, Expr)> {
        let units = self.flow.units();
        match setting {
            Some(setting) => Some((setting.map(), setting.log_det())),
            None if units.affine == Affine::IDENTITY => None,
            None => Some((units.map(Expr::from(0.0)), units.log_det.into())),
        }
    }

    /// Defines a point of the base, and its log-density there.
    fn draw_from_base(
        &self,
        block: &mut Block,
        words: [Expr; 2],
        setting: Option<Setting>,
    ) -> (Vector2<Expr>, Expr) {
        let draw = |block: &mut Block, [x, y]: [&str; 2]| {
            let mut normal =
                |name, word| block.define(name, Type::Float, Expr::call("normal", &[word]));
            Vector2::new(normal(x, words[0]), normal(y, words[1]))
        };
        let Some(gaussians) = &self.gaussians else {
            let z = draw(block, ["x", "y"]);
            return (z, block.define("log_prob", Type::Float, base_log_prob(z)));
        };
        let noise = draw(block, ["noise_x", "noise_y"]);
        let log_weights = self.log_weights(setting);
        let index = match log_weights {
            Some(log_weights) => weights::pick(block, words, log_weights, gaussians.len()),
            None => Expr::call("pick", &words),
        };
        let index = block.define("picked", Type::Index, index);
        let gaussian = steps::gaussian(block, gaussians, index, log_weights);
        block.trace(&["p", "dx", "q"], || {
            let (z, term) = gaussian.point(noise);
            vec![
                Statement::float("x", z.x),
                Statement::float("y", z.y),
                Statement::float("term", term),
            ]
        });
        let [x, y, term] = ["x", "y", "term"].map(Expr::local);
        let log_prob = self.mixture(Vector2::new(x, y), [term, f32::MAX.into()], setting);
        (Vector2::new(x, y), block.define("log_prob", Type::Float, log_prob))
    }

    /// Takes `z` through the layers, and returns what they add to the data's log-density.
    fn walk(
        &self,
        block: &mut Block,
        z: Vector2<Expr>,
        towards: Direction,
        setting: Option<Setting>,
    ) -> Expr {
        let Some(table) = &self.layers else { return 0.0.into() };
        let is_forward = towards == self.parts.direction;
        block.comment(if is_forward { "Through the layers." } else { "Back through the layers." });
        let product = block.define("product", Type::Float, 1.0);
        // The product of more determinants than this could overflow.
        let run = self.flow.units().run as usize;
        let is_split = run < table.len();
        let earlier = if is_split { block.define("log_det", Type::Float, 0.0) } else { 0.0.into() };
        block.each_way("i", [0.into(), table.len().into()], !is_forward, |block, i| {
            let row = block.row(table, i);
            let (own, slopes) = row.split_at(steps::LAYER.len());
            if let Some(setting) = setting {
                setting.move_layer(block, &own[2..], slopes);
            }
            steps::cross_layer(block, &steps::layer(own), is_forward, z, product);
            if is_split {
                block.when(i.modulo(run).equals(0), |block| {
                    block.set(earlier, earlier + product.ln());
                    block.set(product, 1.0);
                });
            }
        });
        match self.parts.direction {
            Direction::BaseToData => -(earlier + product.ln()),
            Direction::DataToBase => earlier + product.ln(),
        }
    }

    /// Takes `z` across each margin that is not open, as `Margins` does.
    fn cross_margins(
        &self,
        block: &mut Block,
        z: Vector2<Expr>,
        log_prob: Expr,
        names: &[&'static str],
        cross: fn(&Margin<Expr>, Expr, &mut Expr) -> Expr,
    ) {
        let Some(margins) = self.flow.margins() else { return };
        for (&value, sides) in z.iter().zip(margins.0) {
            // The low side is kept as its mirror image.
            for (Margin { edge, width, inner }, sign) in sides.into_iter().zip([-1.0, 1.0]) {
                if edge == f32::MAX {
                    continue;
                }
                let margin = Margin {
                    edge: Expr::from(edge).single(),
                    width: width.into(),
                    inner: inner.into(),
                };
                block.trace(names, || {
                    let (sign, mut moved) = (Expr::from(sign), log_prob);
                    let image = sign * cross(&margin, sign * value, &mut moved);
                    vec![Statement::Assign(log_prob, moved), Statement::Assign(value, image)]
                });
            }
        }
    }
}
