use flow_nostd::file::Header;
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

#[test]
fn lanes_agree_with_f64_in_both_directions() {
    for model in [Direction::BaseToData, Direction::DataToBase].map(model) {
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
