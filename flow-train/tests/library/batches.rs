use flow_nostd::file::{self, Header, Section, tag};
use flow_train::{Convention, Direction, Evidence, Model, Sample, Vector2, import};

use crate::{assert_near, draw};

fn model(direction: Direction) -> Model {
    let model = import(
        include_bytes!("../cases/weights/pytorch-16.safetensors"),
        Evidence::Assume(Convention::default()),
        0.01,
    )
    .unwrap()
    .model;
    Model::encode(&Header { direction, ..model.header() }, &model.layers()[..6]).unwrap()
}

/// Layers on two Gaussians, within a box, with a quarter of the weight on the left.
fn bounded_mixture(layers: usize) -> Model {
    let bytes = |numbers: &[f32]| numbers.iter().flat_map(|v| v.to_le_bytes()).collect::<Vec<_>>();
    let base = bytes(&[1.0, -3.0, 0.0, 0.3, 1.0, 0.5, 3.0, 3.0, 1.0, 0.5, 0.2, -1.0]);
    let bounds = bytes(&[-4.0, 4.0, 1.0, 1.5, -2.0, f32::MAX, 1.0, 0.0]);
    let sections =
        [(tag::BASE, &base), (tag::BOUNDS, &bounds)].map(|(tag, bytes)| Section { tag, bytes });
    let (plain, buffer) = (model(Direction::BaseToData), &mut [0; 512]);
    let header = Header { affine: flow_nostd::Affine::IDENTITY, ..plain.header() };
    let file = file::encode_with(&header, &plain.layers()[..layers], &sections, buffer);
    Model::from_bytes(file.unwrap()).unwrap()
}

#[test]
fn a_mixture_keeps_its_weights_and_its_bounds() {
    let model = bounded_mixture(0);
    let (samples, bounds) = (draw(&model, 1_000_000), model.bounds().unwrap());
    assert!(samples.iter().all(|sample| bounds.contains(sample.point.cast().into())));
    let left = samples.iter().filter(|sample| sample.point.x < 0.0).count();
    assert_near(left as f64 / 1e6, 0.25, 0.002);
    let points = [[4.01, 0.0], [3.0, -2.01], [3.0, 1.0]].map(Vector2::from);
    let scores = model.log_probs(&points);
    assert!(scores[..2] == [f32::MIN; 2] && scores[2] > -1.0, "{scores:?}");
}

#[test]
fn rows_are_scored_by_the_model_for_their_inputs() {
    let rings = Model::from_bytes(include_bytes!("../cases/rings.bin")).unwrap();
    let (point, radii) = (Vector2::new(0.0, 4.0), [4.0, 2.0, 5.5, f32::NAN]);
    let scores = rings.score_rows(&[point; 4], &radii);
    assert_eq!(
        scores.iter().map(|score| score.map(|s| s.is_anomaly())).collect::<Vec<_>>(),
        [Some(false), Some(true), None, None]
    );
    for (radius, score) in radii.into_iter().zip(scores) {
        let ring = rings.given(&[radius]);
        assert_eq!(ring.is_some(), score.is_some());
        let Some((ring, score)) = ring.zip(score) else { continue };
        assert_near(ring.log_probs(&[point])[0].into(), score.log_prob.into(), 1e-3);
        assert_eq!(ring.flow().threshold(), score.threshold);
    }
    assert_eq!(rings.log_probs(&[point]), [f32::MIN]);
}

#[test]
fn lanes_agree_with_f64_in_both_directions() {
    let plain = [Direction::BaseToData, Direction::DataToBase].map(model);
    for model in plain.into_iter().chain([0, 2].map(bounded_mixture)) {
        let samples = draw(&model, 1001);
        let scores =
            model.log_probs(&samples.iter().map(|sample| sample.point).collect::<Vec<_>>());
        assert_eq!(scores.len(), 1001);
        for (sample, score) in samples.iter().zip(scores) {
            let exact = model.flow().pull(sample.point.cast::<f64>()).1;
            assert_near(sample.log_prob.into(), exact, 1e-3);
            assert_near(score.into(), exact, 1e-3);
        }
    }
}

#[test]
fn samples_come_from_a_standard_normal() {
    // The squared radius gives a uniform number, and so does the angle.
    let model = model(Direction::BaseToData);
    let mut counts = [0.0; 100];
    for sample in draw(&model, 500_000) {
        let z = model.flow().pull(sample.point.cast::<f64>()).0;
        let [ring, sector] =
            [(-z.norm_squared() / 2.0).exp(), z.y.atan2(z.x) / std::f64::consts::TAU + 0.5];
        counts[10 * (ring * 9.999_999) as usize + (sector * 9.999_999) as usize] += 1.0;
    }
    let chi_squared: f64 = counts.iter().map(|count| (count - 5000.0f64).powi(2) / 5000.0).sum();
    assert!((55.0..150.0).contains(&chi_squared), "{chi_squared} with 99 degrees of freedom");
}

#[test]
fn a_stream_is_the_same_however_it_is_cut() {
    let model = model(Direction::BaseToData);
    let (mut sampler, mut pieces) = (model.sampler(1), vec![Sample::default(); 500]);
    let mut rest = &mut pieces[..];
    for length in [1, 0, 7, 100, 31, 361] {
        sampler.fill(rest.split_off_mut(..length).unwrap());
    }
    assert_eq!(pieces, draw(&model, 500));
}

#[test]
fn hopeless_points_score_very_low_and_spare_their_neighbours() {
    for model in [Direction::BaseToData, Direction::DataToBase].map(model) {
        let points = [0.5, f32::NAN, f32::INFINITY, f32::MAX, -1e20].map(|x| Vector2::new(x, 0.5));
        let scores = model.log_probs(&points);
        assert_near(scores[0].into(), model.flow().log_prob(points[0]).into(), 1e-3);
        assert!(scores[1..].iter().all(|score| (f32::MIN..-1e30).contains(score)), "{scores:?}");
    }
}
