//! What goes inside a panel: a density, points, or the training curve.

use anyhow::Result;
use flow_train::{Bounds, Progress};
use plotters::prelude::*;

use super::canvas::{Area, Plane, labelled_axes, tick};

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
        let mut values = self.log_densities.clone();
        *values.select_nth_unstable_by(20, |a, b| b.total_cmp(a)).1
    }

    /// Colours by the root of the density, which keeps thin tails in sight.
    pub fn paint(&self, plane: &Plane, peak: f64) -> Result<()> {
        let palette: Vec<RGBColor> =
            (0..=255).map(|k| ViridisRGB::get_color(f64::from(k) / 255.0)).collect();
        let shade =
            |log_density: &f64| usize::from((255.0 * ((log_density - peak) / 2.0).exp()) as u8);
        self.draw(plane, self.log_densities.iter().map(|value| palette[shade(value)]).enumerate())
    }

    /// Draws the line on which the log-density is `level`.
    pub fn contour(&self, plane: &Plane, level: f64) -> Result<()> {
        let is_inside = |k: usize| self.log_densities[k] >= level;
        let inner =
            (0..self.log_densities.len() - self.width).filter(|k| (k + 1) % self.width != 0);
        let edges = inner.filter(|&k| {
            is_inside(k) != is_inside(k + 1) || is_inside(k) != is_inside(k + self.width)
        });
        self.draw(plane, edges.map(|k| (k, ALARM)))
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
pub fn shows(plane: &Plane, [x, y]: [f64; 2]) -> bool {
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
    let height =
        |loss: f64| if is_divergence { (loss + offset).max(1e-5).log10() } else { loss + offset };
    let points: Vec<(f64, f64)> = curve
        .iter()
        .map(|at| (at.step as f64, height(at.loss)))
        .filter(|p| p.1.abs() < 1e20)
        .collect();
    let (low, high) =
        points.iter().fold((f64::MAX, f64::MIN), |(low, high), p| (low.min(p.1), high.max(p.1)));
    let heights = match (points.is_empty(), is_divergence) {
        (true, _) => [0.0, 1.0],
        (false, true) => decades([low, high].into_iter()),
        (false, false) => [low - 0.05 * (high - low) - 0.01, high + 0.05 * (high - low) + 0.01],
    };
    let steps = [0.0, points.last().map_or(1.0, |last| last.0.max(1.0))];
    let label = |y: &f64| if is_divergence { power_of_ten(y) } else { tick(*y, heights) };
    let plane = labelled_axes(
        area,
        "Training",
        ["step", name],
        Bounds::new(steps, heights)?,
        [&|&x| tick(x, steps), &label],
    )?;
    Ok(plane.draw(&PathElement::new(points, INK.stroke_width(1)))?)
}

/// The whole powers of ten round these logarithms.
pub fn decades(logs: impl Iterator<Item = f64> + Clone) -> [f64; 2] {
    let low = logs.clone().fold(f64::MAX, f64::min).floor();
    [low, logs.fold(low + 1.0, f64::max).ceil()]
}

/// A tick's label on a logarithmic axis.
pub fn power_of_ten(&log: &f64) -> String {
    if (log - log.round()).abs() < 1e-6 {
        10f32.powf(log as f32).to_string()
    } else {
        String::new()
    }
}
