//! Finds the straight edges at which a target's density stops short, as at x = 0 under a log(x).
//!
//! A flow can only come close to such an edge. Taken as a bound, it is fitted well and never crossed.

use super::Survey;
use crate::geometry::Bounds;
use crate::source::energy::Landscape;

/// An edge matters if this share of the draws are nearer to it than this share of their spread.
const EDGE_SHARE: f64 = 0.002;
const NEAR: f64 = 0.01;
/// It is straight if this many lines from all over the target meet it in one place.
const LINES: usize = 64;
/// Enough to tell that place to the last digit of an `f32`, even where it is zero.
const BISECTIONS: usize = 200;

/// `bounds`, drawn in to any such edge that matters to one of `targets`, and is the same for all.
pub(crate) fn with_edges(
    mut bounds: Option<Bounds>,
    targets: &[(Landscape, &Survey)],
) -> Option<Bounds> {
    let extents = |(_, survey): &(_, &Survey)| {
        [0.0, EDGE_SHARE].map(|tail| Bounds::of_bulk(&survey.draws, tail))
    };
    let extents: Vec<_> = targets.iter().map(extents).collect();
    for (axis, side) in [(0, 0), (0, 1), (1, 0), (1, 1)] {
        let bracket = |[all, bulk]: &[Bounds; 2]| {
            let outwards =
                if side == 0 { -NEAR } else { NEAR } * (bulk.0[axis][1] - bulk.0[axis][0]);
            let (last, beyond) = (all.0[axis][side], bulk.0[axis][side] + outwards);
            ((beyond - last) * outwards > 0.0).then_some([last, beyond])
        };
        if let Some(edge) =
            extents.iter().filter_map(bracket).find_map(|ends| edge(targets, axis, ends))
        {
            bounds.get_or_insert(Bounds([[f64::NEG_INFINITY, f64::INFINITY]; 2])).0[axis][side] =
                edge;
        }
    }
    bounds
}

/// The place between `inside` and `outside` at which the density stops on every line, if any.
fn edge(
    targets: &[(Landscape, &Survey)],
    axis: usize,
    [mut inside, mut outside]: [f64; 2],
) -> Option<f64> {
    let has_mass = |at: f64| {
        let energies = |(landscape, survey): &(Landscape, &Survey)| {
            let mut points = survey.draws[..LINES].to_vec();
            points.iter_mut().for_each(|point| point[axis] = at);
            landscape.evaluate(&points)
        };
        let mut verdicts = targets.iter().flat_map(energies).map(f64::is_finite);
        verdicts.next().filter(|&first| verdicts.all(|other| other == first))
    };
    if has_mass(outside)? || !has_mass(inside)? {
        return None;
    }
    for _ in 0..BISECTIONS {
        if inside as f32 == outside as f32 {
            break;
        }
        let middle = inside.midpoint(outside);
        *(if has_mass(middle)? { &mut inside } else { &mut outside }) = middle;
    }
    // Adding zero leaves no sign on it.
    Some(f64::from(inside as f32 + 0.0))
}
