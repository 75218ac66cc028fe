//! Fit against cost, for the models that the search met.

use crate::error::Result;
use crate::job::Training;
use plotters::prelude::*;

use super::axis::Axis;
use super::canvas::{Area, legend, panel};
use super::panels::{ALARM, INK};

/// Draws the frontier in the lower half of `area`, if there is one. Returns what is left of it.
pub fn beneath<'a>(area: &Area<'a>, training: &Training, name: &str) -> Result<Area<'a>> {
    if training.fit.frontier.len() < 2 {
        return Ok(area.clone());
    }
    let (upper, lower) = area.split_vertically(area.dim_in_pixel().1 / 2);
    draw(&lower, training, name).map(|()| upper)
}

pub fn draw(area: &Area, Training { fit, options, .. }: &Training, name: &str) -> Result<()> {
    let (costs, kls): (Vec<f64>, Vec<f64>) =
        fit.frontier.iter().map(|one| (f64::from(one.instructions), one.kl.min(1e4))).unzip();
    let Some(dearest) = costs.iter().copied().reduce(f64::max) else { return Ok(()) };
    let cost =
        Axis::linear(&format!("instructions on an {}", options.core.name()), [0.0, 1.1 * dearest]);
    let (kl, heights) = Axis::decades(name, &kls, -4);
    let plane = panel(area, "Fit against cost", [cost, kl])?;
    legend(area, &[(ALARM, "this model"), (INK, "others")])?;
    let points: Vec<_> = costs.into_iter().zip(heights).collect();
    plane.draw(&PathElement::new(&points[..], INK.mix(0.4)))?;
    for (point, one) in points.into_iter().zip(&fit.frontier) {
        let (radius, colour) = if one.is(&fit.model) { (5, ALARM) } else { (3, INK) };
        plane.draw(&Circle::new(point, radius, colour.filled()))?;
    }
    Ok(())
}
