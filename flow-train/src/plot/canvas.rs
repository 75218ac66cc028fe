//! A sheet of panels with labelled axes, saved as a PNG.

use std::io;

use plotters::coord::Shift;
use plotters::coord::types::RangedCoordf64;
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};

use super::axis::Axis;
use crate::error::{Error, Result};
use crate::files::SOFTWARE;

pub type Area<'a> = DrawingArea<BitMapBackend<'a>, Shift>;
/// The inside of a panel, in the user's units.
pub type Plane<'a> = DrawingArea<BitMapBackend<'a>, Cartesian2d<RangedCoordf64, RangedCoordf64>>;

const FONT: &str = "sans-serif";

// The pixels round a plane. They leave it square, so that a picture keeps its shape.
const LEFT: i32 = 84;
const RIGHT: i32 = 22;
const BOTTOM: i32 = 54;
const TOP: i32 = LEFT + RIGHT - BOTTOM;
/// The length of a tick, and the least space between two texts.
const GAP: i32 = 5;

// The heights of text.
const TITLE: i32 = 18;
const NAME: i32 = 16;
const LABEL: i32 = 14;

/// Has `draw` fill a grid of panels, each `side` pixels square. Returns the PNG.
pub fn sheet(
    rows: usize,
    columns: usize,
    side: u32,
    draw: impl FnOnce(&[Area]) -> Result<()>,
) -> Result<Vec<u8>> {
    let size = [columns, rows].map(|count| side * count as u32);
    canvas(size, |whole| draw(&whole.split_evenly((rows, columns))))
}

/// Has `draw` fill so many pixels. Returns the PNG.
pub fn canvas(
    [width, height]: [u32; 2],
    draw: impl FnOnce(&Area) -> Result<()>,
) -> Result<Vec<u8>> {
    plotters::style::register_font(FONT, FontStyle::Normal, dejavu::sans::regular())
        .map_err(|_| Error::Refused("the font is damaged".into()))?;
    let mut pixels = vec![255; 3 * (width * height) as usize];
    draw(&BitMapBackend::with_buffer(&mut pixels, (width, height)).into_drawing_area())?;

    let mut file = Vec::new();
    let mut encoder = png::Encoder::new(&mut file, width, height);
    encoder.set_color(png::ColorType::Rgb);
    encoder.set_compression(png::Compression::Fast);
    encoder.add_text_chunk("Software".into(), SOFTWARE.into()).map_err(io::Error::from)?;
    let written = encoder.write_header().and_then(|mut writer| writer.write_image_data(&pixels));
    written.map_err(io::Error::from)?;
    Ok(file)
}

impl<E: std::error::Error + Send + Sync> From<DrawingAreaErrorKind<E>> for Error {
    fn from(error: DrawingAreaErrorKind<E>) -> Self {
        Self::Refused(format!("cannot draw the plot: {error}"))
    }
}

/// Draws a title and any axes round a panel, so that no text runs into another or over the edge.
pub fn panel<'a>(area: &Area<'a>, title: &str, [x, y]: [Axis; 2]) -> Result<Plane<'a>> {
    let (width, height) = (area.dim_in_pixel().0 as i32, area.dim_in_pixel().1 as i32);
    let widest = |axis: &Axis| axis.ticks.iter().map(|(_, label)| length(label, LABEL)).max();
    let [x_width, y_width] = [&x, &y].map(|axis| widest(axis).unwrap_or_default());
    let left = LEFT.max(y_width + NAME + 4 * GAP);
    let (right, bottom) = (width - RIGHT, height - BOTTOM);
    let inside = area.margin(TOP, BOTTOM, left, RIGHT);
    let chart =
        ChartBuilder::on(&inside).build_cartesian_2d(x.span[0]..x.span[1], y.span[0]..y.span[1])?;

    let line = |from, to| area.draw(&PathElement::new([from, to], BLACK));
    line((left - 1, TOP), (left - 1, bottom))?;
    line((left - 1, bottom), (right - 1, bottom))?;
    for (along, label) in spaced(&x, right - left, x_width + 2 * GAP) {
        let (at, half) = (left + along, length(label, LABEL) / 2);
        line((at, bottom), (at, bottom + GAP))?;
        let middle = (at.min(width - half - 1), bottom + GAP + LABEL * 3 / 4);
        area.draw_text(label, &style(LABEL, HPos::Center), middle)?;
    }
    for (along, label) in spaced(&y, bottom - TOP, LABEL + GAP) {
        let at = bottom - 1 - along;
        line((left - 1 - GAP, at), (left - 1, at))?;
        area.draw_text(label, &style(LABEL, HPos::Right), (left - 2 * GAP, at))?;
    }

    let caption = |text: &str, size: i32, room: i32, turn: FontTransform, at| {
        let text: String = text.chars().filter(|c| !c.is_control()).take(80).collect();
        let size = size.min(size * room / length(&text, size).max(1));
        area.draw_text(&text, &style(size, HPos::Center).transform(turn), at)
    };
    let (middle, room) = ((left + right) / 2, right - left + 2 * (RIGHT - GAP));
    caption(title, TITLE, room, FontTransform::None, (middle, TITLE + GAP))?;
    caption(&x.name, NAME, room, FontTransform::None, (middle, height - NAME - GAP))?;
    let beside = (GAP + NAME / 2, (TOP + bottom) / 2);
    caption(&y.name, NAME, height - 2 * GAP, FontTransform::Rotate270, beside)?;
    Ok(chart.plotting_area().clone())
}

/// Says what each colour means, in a line under the title.
pub fn legend(area: &Area, entries: &[(RGBColor, &str)]) -> Result<()> {
    let room = |text: &str| length(text, LABEL) + 5 * GAP;
    let whole: i32 = entries.iter().map(|(_, text)| room(text)).sum();
    let mut at = (area.dim_in_pixel().0 as i32 + LEFT - RIGHT - whole) / 2 + GAP;
    let level = TOP - 2 * GAP;
    for (colour, text) in entries {
        let corners = [(at, level - GAP + 1), (at + 2 * GAP - 2, level + GAP - 1)];
        area.draw(&Rectangle::new(corners, colour.filled()))?;
        area.draw_text(text, &style(LABEL, HPos::Left), (at + 3 * GAP - 2, level))?;
        at += room(text);
    }
    Ok(())
}

/// The pixel and the label of every tick, or every second and so on, to keep them `least` apart.
fn spaced(axis: &Axis, pixels: i32, least: i32) -> Vec<(i32, &str)> {
    let [from, to] = axis.span;
    let pixel = |place: f64| ((place - from) / (to - from) * f64::from(pixels - 1)).round() as i32;
    let ticks = axis.ticks.iter().map(|(place, label)| (pixel(*place), label.as_str()));
    let mut thinned = (1..=axis.ticks.len()).map(|stride| ticks.clone().step_by(stride).collect());
    let is_clear =
        |ticks: &Vec<(i32, &str)>| ticks.windows(2).all(|two| two[1].0 - two[0].0 >= least);
    thinned.find(is_clear).unwrap_or_default()
}

fn style(size: i32, anchor: HPos) -> TextStyle<'static> {
    TextStyle::from((FONT, size)).pos(Pos::new(anchor, VPos::Center))
}

/// In pixels.
fn length(text: &str, size: i32) -> i32 {
    style(size, HPos::Left).font.box_size(text).map_or(0, |(width, _)| width as i32)
}
