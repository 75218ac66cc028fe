//! The sheet for a fit to a log.

use anyhow::Result;
use flow_train::{DataReport, Fit, Readings};
use plotters::style::Color;

use super::canvas::sheet;
use super::panels::{INK, curve, scatter};
use super::{POINTS, SIDE, WITH_ALARM, axes, density_with_alarm, price, samples};

/// The rows, the learned density, samples and the training curve.
pub fn data_fit(fit: &Fit<DataReport>, readings: &Readings) -> Result<Vec<u8>> {
    sheet(2, 2, SIDE, |areas| {
        let raster = density_with_alarm(&areas[1], WITH_ALARM, &fit.model)?;
        let plane = axes(&areas[0], "Rows, and the alarm contour", &fit.model)?;
        let rows = readings.kept().iter().step_by(readings.kept().len().div_ceil(2 * POINTS));
        scatter(&plane, rows.map(|&row| (row, INK.mix(0.35))))?;
        raster.contour(&plane, fit.model.header().threshold.into())?;
        samples(&areas[2], &fit.model)?;
        let course = price::beneath(&areas[3], fit, "nats behind the best")?;
        curve(&course, &fit.curve, "NLL (nats)", false, 0.0)
    })
}
