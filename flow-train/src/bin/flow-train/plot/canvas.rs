//! A sheet of panels with labelled axes, saved as a PNG.

use std::io::Read;

use anyhow::{Result, anyhow, ensure};
use flow_train::Bounds;
use plotters::coord::Shift;
use plotters::coord::types::RangedCoordf64;
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};

pub type Area<'a> = DrawingArea<BitMapBackend<'a>, Shift>;
/// The inside of a panel, in the user's units.
pub type Plane<'a> = DrawingArea<BitMapBackend<'a>, Cartesian2d<RangedCoordf64, RangedCoordf64>>;

const FONT: &str = "sans-serif";
/// Marks a PNG as a plot, which may be replaced by the next.
const SOFTWARE: &str = "flow-train";

// The pixels round a plane. They leave it square, so that a picture keeps its shape.
const LEFT: u32 = 84;
const RIGHT: u32 = 22;
const BOTTOM: u32 = 56;
const TOP: u32 = LEFT + RIGHT - BOTTOM;
/// The blank part of them.
const MARGIN: u32 = 10;

/// Has `draw` fill a grid of panels, each `side` pixels square. Returns the PNG.
pub fn sheet(
    rows: usize,
    columns: usize,
    side: u32,
    draw: impl FnOnce(&[Area]) -> Result<()>,
) -> Result<Vec<u8>> {
    plotters::style::register_font(FONT, FontStyle::Normal, dejavu::sans::regular())
        .map_err(|_| anyhow!("the font is damaged"))?;
    let (width, height) = (side * columns as u32, side * rows as u32);
    let mut pixels = vec![255; 3 * (width * height) as usize];
    draw(
        &BitMapBackend::with_buffer(&mut pixels, (width, height))
            .into_drawing_area()
            .split_evenly((rows, columns)),
    )?;

    let mut file = Vec::new();
    let mut encoder = png::Encoder::new(&mut file, width, height);
    encoder.set_color(png::ColorType::Rgb);
    encoder.set_compression(png::Compression::Fast);
    encoder.add_text_chunk("Software".into(), SOFTWARE.into())?;
    encoder.write_header()?.write_image_data(&pixels)?;
    Ok(file)
}

/// Whether `file` is a sheet that this program wrote.
pub fn is_ours(file: impl Read) -> bool {
    let mut start = Vec::new();
    file.take(100).read_to_end(&mut start).is_ok()
        && String::from_utf8_lossy(&start).contains(&format!("Software\0{SOFTWARE}"))
}

/// Draws a title and axes round a panel.
pub fn axes<'a>(area: &Area<'a>, title: &str, names: [&str; 2], view: Bounds) -> Result<Plane<'a>> {
    let spans = [view.x(), view.y()];
    labelled_axes(area, title, names, view, [&|&x| tick(x, spans[0]), &|&y| tick(y, spans[1])])
}

/// Like [`axes`], with the caller's own tick labels.
pub fn labelled_axes<'a>(
    area: &Area<'a>,
    title: &str,
    names: [&str; 2],
    view: Bounds,
    labels: [&dyn Fn(&f64) -> String; 2],
) -> Result<Plane<'a>> {
    let ([x0, x1], [y0, y1]) = (view.x(), view.y());
    // A model file can hold any box at all.
    ensure!(
        Bounds::new([x0, x1], [y0, y1]).is_ok() && view.is_finite(),
        "the box to draw is empty or too large"
    );
    let centred = TextStyle::from((FONT, 18)).pos(Pos::new(HPos::Center, VPos::Center));
    let middle = (area.dim_in_pixel().0 + LEFT - RIGHT) / 2;
    area.draw_text(title, &centred, (middle as i32, TOP as i32 * 3 / 5))?;
    let mut chart = ChartBuilder::on(area)
        .margin(MARGIN)
        .margin_top(TOP)
        .margin_right(RIGHT)
        .x_label_area_size(BOTTOM - MARGIN)
        .y_label_area_size(LEFT - MARGIN)
        .build_cartesian_2d(x0..x1, y0..y1)?;
    let [x_name, y_name] =
        names.map(|name| name.chars().filter(|c| !c.is_control()).take(40).collect::<String>());
    (chart.configure_mesh().disable_mesh().label_style((FONT, 14)).axis_desc_style((FONT, 16)))
        .x_labels(6)
        .y_labels(7)
        .x_label_formatter(labels[0])
        .y_label_formatter(labels[1])
        .x_desc(x_name)
        .y_desc(y_name)
        .draw()?;
    Ok(chart.plotting_area().clone())
}

/// A tick's label, with just the digits that tell it from its neighbours.
pub fn tick(value: f64, [from, to]: [f64; 2]) -> String {
    let last_digit = ((to - from) / 7.0).log10().floor();
    let first_digit = from.abs().max(to.abs()).log10().floor();
    if value.abs() < 1e-6 * (to - from) {
        "0".into()
    } else if (-4.0..6.0).contains(&first_digit) {
        let text = format!("{value:.*}", -last_digit as usize);
        if text.contains('.') {
            text.trim_end_matches('0').trim_end_matches('.').into()
        } else {
            text
        }
    } else {
        format!("{value:.*e}", (first_digit - last_digit) as usize)
    }
}
