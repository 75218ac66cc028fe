//! Fit against cost, for the models that the search met.

use anyhow::Result;
use flow_train::{Bounds, Candidate, Fit};
use plotters::prelude::*;

use super::canvas::{Area, labelled_axes, tick};
use super::panels::{ALARM, INK, decades, power_of_ten};

/// Draws the frontier in the lower half of `area`, if there is one. Returns what is left of it.
pub fn beneath<'a, Report>(area: &Area<'a>, fit: &Fit<Report>, name: &str) -> Result<Area<'a>> {
    if fit.frontier.len() < 2 {
        return Ok(area.clone());
    }
    let (upper, lower) = area.split_vertically(area.dim_in_pixel().1 / 2);
    draw(&lower, fit, name).map(|()| upper)
}

pub fn draw<Report>(area: &Area, fit: &Fit<Report>, name: &str) -> Result<()> {
    let Some(dearest) = fit.frontier.last() else { return Ok(()) };
    let place = |one: &Candidate| (f64::from(one.instructions), one.kl.clamp(1e-4, 1e4).log10());
    let points: Vec<_> = fit.frontier.iter().map(place).collect();
    let costs = [0.0, 1.1 * f64::from(dearest.instructions)];
    let view = Bounds::new(costs, decades(points.iter().map(|point| point.1)))?;
    let plane = labelled_axes(
        area,
        "Fit against cost",
        ["instructions", name],
        view,
        [&|&x| tick(x, costs), &power_of_ten],
    )?;
    plane.draw(&PathElement::new(points, INK.mix(0.4)))?;
    for one in &fit.frontier {
        let is_chosen =
            (one.layers, one.components) == (fit.model.layers().len(), fit.model.components());
        plane.draw(&if is_chosen {
            Circle::new(place(one), 5, ALARM.filled())
        } else {
            Circle::new(place(one), 3, INK.filled())
        })?;
    }
    Ok(())
}
