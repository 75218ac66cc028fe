//! Nelder and Mead's descent, which needs no derivatives and adapts to any scale or slant.

use crate::source::energy::Landscape;

const MAX_ROUNDS: usize = 250;

/// A point with its energy.
pub(super) type Vertex = ([f64; 2], f64);
pub(super) type Simplex = [[f64; 2]; 3];

/// Descends from every simplex at once, so that the energy is evaluated in batches. A descent
/// ends when its energies agree within `tolerance`.
pub(super) fn descend(landscape: Landscape, starts: &[Simplex], tolerance: f64) -> Vec<Vertex> {
    let vertices = evaluate(landscape, starts.as_flattened());
    let mut simplices: Vec<[Vertex; 3]> = vertices.as_chunks().0.to_vec();
    let mut lowest = Vec::new();
    for round in 1..=MAX_ROUNDS {
        simplices.retain_mut(|simplex| {
            sort_by_energy(simplex);
            let going = simplex[2].1 - simplex[0].1 > tolerance && round < MAX_ROUNDS;
            lowest.extend((!going).then_some(simplex[0]));
            going
        });
        if simplices.is_empty() {
            break;
        }
        let points: Vec<_> = simplices.iter().map(trial_points).collect();
        let trials = evaluate(landscape, points.as_flattened());
        for (simplex, &trials) in simplices.iter_mut().zip(trials.as_chunks().0) {
            *simplex = choose(*simplex, trials);
        }
    }
    lowest
}

fn evaluate(landscape: Landscape, points: &[[f64; 2]]) -> Vec<Vertex> {
    points.iter().copied().zip(landscape.evaluate(points)).collect()
}

fn trial_points(&[(best, _), (middle, _), (worst, _)]: &[Vertex; 3]) -> [[f64; 2]; 5] {
    let along = |[x, y]: [f64; 2], to: [f64; 2], share: f64| {
        [x + share * (to[0] - x), y + share * (to[1] - y)]
    };
    let centre = along(best, middle, 0.5);
    let towards_worst = |share: f64| along(centre, worst, share);
    [towards_worst(-1.0), towards_worst(-2.0), towards_worst(0.5), centre, along(best, worst, 0.5)]
}

fn choose([best, middle, worst]: [Vertex; 3], trials: [Vertex; 5]) -> [Vertex; 3] {
    let [reflected, expanded, contracted, near_middle, near_worst] = trials;
    if reflected.1 < best.1 && expanded.1 < reflected.1 {
        [best, middle, expanded]
    } else if reflected.1 < middle.1 {
        [best, middle, reflected]
    } else if contracted.1 < worst.1 {
        [best, middle, contracted]
    } else {
        [best, near_middle, near_worst]
    }
}

/// Puts the lowest vertex first and the highest last.
fn sort_by_energy(simplex: &mut [Vertex; 3]) {
    for k in [0, 1, 0] {
        if simplex[k].1.total_cmp(&simplex[k + 1].1).is_gt() {
            simplex.swap(k, k + 1);
        }
    }
}
