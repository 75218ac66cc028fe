//! Nelder and Mead's descent, which needs no derivatives and adapts to any scale or slant.

use nalgebra::Vector2;

use crate::source::energy::Landscape;

const MAX_ROUNDS: usize = 250;

/// A point with its energy.
pub(super) type Vertex = ([f64; 2], f64);

/// Descends from every triangle at once, so that the energy is evaluated in batches.
pub(super) fn descend(landscape: Landscape, starts: &[[[f64; 2]; 3]]) -> Vec<Vertex> {
    let vertices = evaluate(landscape, starts.as_flattened().to_vec());
    let mut triangles: Vec<[Vertex; 3]> = vertices.as_chunks().0.to_vec();
    let mut lowest = Vec::new();
    for round in 1..=MAX_ROUNDS {
        triangles.retain_mut(|triangle| {
            triangle.sort_by(|a, b| a.1.total_cmp(&b.1));
            let going = triangle[2].1 - triangle[0].1 > 1e-4 && round < MAX_ROUNDS;
            lowest.extend((!going).then_some(triangle[0]));
            going
        });
        if triangles.is_empty() {
            break;
        }
        let trials = evaluate(landscape, triangles.iter().flat_map(trial_points).collect());
        for (triangle, &trials) in triangles.iter_mut().zip(trials.as_chunks().0) {
            *triangle = choose(*triangle, trials);
        }
    }
    lowest
}

fn evaluate(landscape: Landscape, points: Vec<[f64; 2]>) -> Vec<Vertex> {
    let energies = landscape.evaluate(&points);
    points.into_iter().zip(energies).collect()
}

fn trial_points(triangle: &[Vertex; 3]) -> [[f64; 2]; 5] {
    let [best, middle, worst] = triangle.map(|(point, _)| Vector2::from(point));
    let centre = (best + middle) / 2.0;
    let away = centre - worst;
    [centre + away, centre + 2.0 * away, centre - away / 2.0, centre, (best + worst) / 2.0]
        .map(Into::into)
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
