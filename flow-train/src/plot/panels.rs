//! What goes inside a panel: a density, points, or the training curve.

use crate::error::Result;
use crate::order;
use crate::report::Progress;
use plotters::prelude::*;

use super::axis::Axis;
use super::canvas::{Area, Plane, panel};

pub const INK: RGBColor = RGBColor(31, 90, 160);
pub const ALARM: RGBColor = RGBColor(255, 80, 60);

/// A log-density at every pixel of a plane, row by row from the top.
pub struct Raster {
    width: usize,
    log_densities: Vec<f64>,
}

impl Raster {
    pub fn new(plane: &Plane, log_density: impl FnOnce(&[[f64; 2]]) -> Vec<f64>) -> Self {
        let ((width, height), xs, ys) =
            (plane.dim_in_pixel(), plane.get_x_range(), plane.get_y_range());
        let along = |k: u32, count: u32, from: f64, to: f64| {
            from + (to - from) * (f64::from(k) + 0.5) / f64::from(count)
        };
        let centre = |k: u32| {
            [along(k % width, width, xs.start, xs.end), along(k / width, height, ys.end, ys.start)]
        };
        Self {
            width: width as usize,
            log_densities: log_density(&(0..width * height).map(centre).collect::<Vec<_>>()),
        }
    }

    /// The log-density that gets the brightest colour. A few pixels of a spike may be above it.
    pub fn peak(&self) -> f64 {
        const SPIKE: usize = 20;
        let mut values = self.log_densities.clone();
        order::select(&mut values, self.log_densities.len().saturating_sub(SPIKE + 1))
    }

    /// Colours by the root of the density, which keeps thin tails in sight.
    pub fn paint(&self, plane: &Plane, peak: f64) -> Result<()> {
        let palette: Vec<RGBColor> =
            (0..=255).map(|k| ViridisRGB::get_color(f64::from(k) / 255.0)).collect();
        let shade =
            |log_density: &f64| usize::from((255.0 * ((log_density - peak) / 2.0).exp()) as u8);
        self.draw(plane, self.log_densities.iter().map(|value| palette[shade(value)]).enumerate())
    }

    /// Draws the line on which the log-density is `level`, on its outer side so as to hide no row
    /// that is inside.
    pub fn contour(&self, plane: &Plane, level: f64) -> Result<()> {
        let is_inside = |k: usize| self.log_densities[k] >= level;
        let pixels = self.log_densities.len();
        let beside = (1..pixels).filter(|k| k % self.width != 0).map(|k| [k - 1, k]);
        let above = (self.width..pixels).map(|k| [k - self.width, k]);
        let edges = beside.chain(above).filter(|&[a, b]| is_inside(a) != is_inside(b));
        self.draw(plane, edges.map(|[a, b]| (if is_inside(a) { b } else { a }, ALARM)))
    }

    fn draw(&self, plane: &Plane, pixels: impl Iterator<Item = (usize, RGBColor)>) -> Result<()> {
        let screen = plane.strip_coord_spec();
        for (k, colour) in pixels {
            screen.draw_pixel(((k % self.width) as i32, (k / self.width) as i32), &colour)?;
        }
        Ok(())
    }
}

/// Whether `point` is in sight. Plotters would pile the others up along the edges.
fn shows(plane: &Plane, [x, y]: [f64; 2]) -> bool {
    plane.get_x_range().contains(&x) && plane.get_y_range().contains(&y)
}

pub fn scatter(plane: &Plane, points: impl Iterator<Item = ([f64; 2], RGBAColor)>) -> Result<()> {
    for ([x, y], colour) in points.filter(|&(point, _)| shows(plane, point)) {
        for offset in [(0, 0), (1, 0), (0, 1), (1, 1)] {
            plane.draw(&(EmptyElement::at((x, y)) + Pixel::new(offset, colour)))?;
        }
    }
    Ok(())
}

/// Draws `loss` against the step. A divergence spans decades, so it gets a logarithmic axis.
pub fn curve(
    area: &Area,
    curve: &[Progress],
    name: &str,
    is_divergence: bool,
    offset: f64,
) -> Result<()> {
    let shown = curve.iter().map(|at| (at.step as f64, at.loss + offset));
    let (steps, losses): (Vec<f64>, Vec<f64>) = shown.filter(|(_, loss)| loss.abs() < 1e20).unzip();
    let (loss, heights) = if is_divergence {
        Axis::decades(name, &losses, -5)
    } else {
        let [low, high] =
            [f64::min, f64::max].map(|end| losses.iter().copied().reduce(end).unwrap_or_default());
        let margin = 0.05 * (high - low + 1e-6 * high.abs()) + 0.01;
        (Axis::linear(name, [low - margin, high + margin]), losses)
    };
    let step = Axis::linear("step", [0.0, steps.last().map_or(1.0, |last| last.max(1.0))]);
    let points: Vec<_> = steps.into_iter().zip(heights).collect();
    Ok(panel(area, "Training", [step, loss])?.draw(&PathElement::new(points, INK))?)
}
