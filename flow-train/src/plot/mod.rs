//! The sheets of plots, as PNGs.

mod axis;
mod canvas;
mod evaluation;
mod frontier;
mod layers;
mod log;
mod monitor;
mod panels;
mod target;
mod trace;

use flow_nostd::{LoadError, Sample, Vector2};
use plotters::style::{Color, RGBColor};

use self::axis::Axis;
use self::canvas::{Area, Plane, legend, panel, sheet};
use self::panels::{ALARM, INK, Raster, scatter};
pub(crate) use self::trace::Trace;
use crate::alarm::evaluation::Evaluation;
use crate::error::{Result, ensure};
use crate::geometry::Bounds;
use crate::job::{Fitted, Training};
use crate::model::Model;
use crate::options::Input;
use crate::source::family::NoInputs;
use crate::summary::{shortened, spell};

const SIDE: u32 = 460;
/// For sheets of many panels.
const SMALL_SIDE: u32 = 380;
const POINTS: usize = 6000;
const CONTOUR: (RGBColor, &str) = (ALARM, "alarm threshold");

impl Training {
    /// A PNG of what was fitted, the model's density and samples, and the course of training.
    pub fn plot(&self) -> Result<Vec<u8>> {
        match &self.target {
            Fitted::Energy(family) => target::fit(self, &**family),
            Fitted::Picture(picture) => target::fit(self, &NoInputs(picture)),
            Fitted::Rows(readings) => log::data_fit(self, readings),
            Fitted::Machine => self.fit.model.plot(&[]),
        }
    }
}

impl Evaluation {
    /// A PNG of the score, the alarm and the sensors over time, and of what other thresholds give.
    pub fn plot(&self) -> Result<Vec<u8>> {
        evaluation::sheet(self)
    }
}

impl Model {
    /// A PNG of the density, the alarm's contour and samples. Unless the inputs are set by `at`, it
    /// shows them at their least, their middle and their greatest.
    pub fn plot(&self, at: &[(String, f32)]) -> Result<Vec<u8>> {
        if self.monitor().is_some() {
            return monitor::regimes(self, at);
        }
        if !at.is_empty() || self.inputs().is_empty() {
            let view = View::at(self, &self.setting(at)?)?;
            return sheet(1, 2, SIDE, |areas| view.density(&areas[0]).and(view.samples(&areas[1])));
        }
        const SHARES: [f32; 3] = [0.0, 0.5, 1.0];
        sheet(2, SHARES.len(), SMALL_SIDE, |areas| {
            for (column, share) in SHARES.into_iter().enumerate() {
                let value =
                    |&Input { range: [low, high], .. }: &Input| (1.0 - share) * low + share * high;
                let view = View::at(self, &self.inputs().iter().map(value).collect::<Vec<_>>())?;
                view.density(&areas[column])?;
                view.samples(&areas[SHARES.len() + column])?;
            }
            Ok(())
        })
    }

    /// A PNG of the base being carried to the data, layer by layer.
    pub fn plot_layers(&self, at: &[(String, f32)]) -> Result<Vec<u8>> {
        layers::layers(&View::at(self, &self.setting(at)?)?)
    }
}

/// A model at one setting of its inputs, if it has any.
struct View {
    model: Model,
    /// The setting, to end a title with.
    place: String,
    /// The box that is shown.
    frame: Bounds,
}

impl View {
    /// One setting may fill little of the whole's box, so it gets one round its own samples.
    fn at(whole: &Model, setting: &[f32]) -> Result<Self> {
        let model = whole.given(setting).ok_or(LoadError::OutOfRange)?;
        if setting.is_empty() {
            return Ok(Self { model, place: String::new(), frame: whole.view() });
        }
        let values = whole.inputs().iter().zip(setting);
        let short: Vec<f32> = values.map(|(input, &value)| shortened(input, value)).collect();
        let place = format!(" at {}", spell(whole.inputs(), &short));
        Ok(Self { frame: Bounds::view_of(&draw(&model, POINTS)), model, place })
    }

    fn axes<'a>(&self, area: &Area<'a>, title: &str) -> Result<Plane<'a>> {
        let (Bounds(spans), names) = (self.frame, self.model.names());
        // A model file can hold any box at all.
        let is_box = Bounds::new(spans[0], spans[1]).is_ok() && self.frame.is_finite();
        ensure!(is_box, "the box to draw is empty or too large");
        panel(area, title, [0, 1].map(|k| Axis::linear(&names[k], spans[k])))
    }

    fn raster(&self, plane: &Plane) -> Raster {
        Raster::new(plane, |points| {
            let points: Vec<_> = points.iter().map(|&point| Vector2::from(point).cast()).collect();
            self.model.log_probs(&points).into_iter().map(f64::from).collect()
        })
    }

    fn density(&self, area: &Area) -> Result<()> {
        let plane = self.axes(area, &format!("Flow{}", self.place))?;
        legend(area, &[CONTOUR])?;
        let raster = self.raster(&plane);
        raster.paint(&plane, raster.peak())?;
        raster.contour(&plane, self.model.header().threshold.into())
    }

    fn samples(&self, area: &Area) -> Result<()> {
        let points = draw(&self.model, POINTS).into_iter().map(|point| (point, INK.mix(0.35)));
        scatter(&self.axes(area, "Samples")?, points)
    }
}

/// Every model makes its samples of the same base points.
fn draw(model: &Model, count: usize) -> Vec<[f64; 2]> {
    let mut samples = vec![Sample::default(); count];
    model.sampler(0).fill(&mut samples);
    samples.iter().map(|sample| sample.point.cast().into()).collect()
}
