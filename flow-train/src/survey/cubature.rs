//! Integrates exp(−energy), in whichever coordinates the target's shape allows.

use super::chart::Chart;
use super::mesh::{Mesh, Stop};
use super::modes::Mode;
use super::{Effort, MAX_COORDINATE};
use crate::error::TrainError;
use crate::source::energy::Landscape;

/// The most cells in a mesh, which is some 80 MB.
pub(super) const MAX_CELLS: usize = 400_000;
/// A chart that suits the target needs far fewer than this.
const FEW_CELLS: usize = MAX_CELLS / 12;
/// A mesh that has this many nats less mass than an unfinished one has lost part of the target.
const MAX_LOST_NATS: f64 = 0.02;

/// A target is slanted if it is this many times as long as it is wide.
const SLANTED: f64 = 3.0;

/// A mesh that covers the target.
pub(super) fn integrate<'a>(
    landscape: Landscape<'a>,
    modes: &[Mode],
    effort: Effort,
) -> Result<Mesh<'a>, TrainError> {
    let program = landscape.energy.formula().map(|formula| &formula.0).filter(|p| p.can_hide());
    let mesh_in = |chart, program| Mesh::new(landscape, modes, chart, program, effort);
    let is_covered = |mesh: &mut Mesh, cells: usize| match mesh.cover(cells) {
        Ok(()) => Ok(true),
        Err(Stop::OutOfCells) => Ok(false),
        Err(Stop::Refused(error)) => Err(error),
    };

    let mut mesh = mesh_in(Chart::Upright, program);
    if is_covered(&mut mesh, FEW_CELLS)? {
        return Ok(mesh);
    }
    if let Some(axis) = endless_axis(landscape, &modes[0]) {
        return Err(TrainError::NoDecay(["x", "y"][axis]));
    }
    // A thin slanted target needs a host of upright cells, and few that lean with it.
    let spread = mesh.gaussian().matrix;
    let is_slanted = spread.m21.abs() > SLANTED * spread.m22;
    let straight =
        if is_slanted { Chart::Sheared(spread.m21 / spread.m11) } else { Chart::Upright };
    let Mode { at, width, .. } = modes[0];
    let valley = |axis: usize| Chart::Valley { axis, from: at[axis], width: width[axis] };
    if !is_slanted && is_covered(&mut mesh, MAX_CELLS)? {
        return Ok(mesh);
    }
    // Last, do without intervals, which can be hopelessly wide where terms cancel.
    let attempts = [
        is_slanted.then_some((straight, program, MAX_CELLS)),
        Some((valley(1), None, FEW_CELLS)),
        Some((valley(0), None, FEW_CELLS)),
        (is_slanted || program.is_some()).then_some((Chart::Upright, None, MAX_CELLS)),
        (is_slanted && program.is_some()).then_some((straight, None, MAX_CELLS)),
    ];
    let (mut seen, place) = (mesh.log_z_so_far(), mesh.least_resolved());
    for (chart, program, cells) in attempts.into_iter().flatten() {
        mesh = mesh_in(chart, program);
        if is_covered(&mut mesh, cells)? && mesh.log_z() > seen - MAX_LOST_NATS {
            return Ok(mesh);
        }
        seen = seen.max(mesh.log_z_so_far());
    }
    Err(TrainError::TooFine(place))
}

/// An axis along which the density is still near its peak, absurdly far from `mode`.
fn endless_axis(landscape: Landscape, mode: &Mode) -> Option<usize> {
    (0..2).find(|&axis| {
        let far = |k: i32| {
            let mut point = mode.at;
            point[axis] += (1e12 * mode.width[axis] * (-1.01f64).powi(k))
                .clamp(-MAX_COORDINATE, MAX_COORDINATE);
            point
        };
        let energies = landscape.evaluate(&(0..256).map(far).collect::<Vec<_>>());
        energies.iter().any(|&energy| energy < mode.energy + 1.0)
    })
}
