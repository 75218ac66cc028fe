//! Importance sampling: the weights p/q make estimates exact, though the flow is only close.

use std::error::Error;

use flow_train::{Formula, Options, Sample, train_energy};

fn main() -> Result<(), Box<dyn Error>> {
    let banana: Formula = "x^2/2 + 2*(y - x^2)^2".parse()?;
    let fit = train_energy(&banana, &Options::default(), |_| {})?;
    let mut samples = vec![Sample::default(); 200_000];
    fit.model.sampler(0).fill(&mut samples);

    let (mut total, mut squares, mut weighted_y) = (0.0, 0.0, 0.0);
    for Sample { point, log_prob } in &samples {
        let (x, y) = (f64::from(point.x), f64::from(point.y));
        let weight = (-banana.at(x, y) - f64::from(*log_prob)).exp();
        total += weight;
        squares += weight * weight;
        weighted_y += weight * y;
    }
    let (z, mean_y) = (total / samples.len() as f64, weighted_y / total);
    println!("Z = {z:.4} (exactly pi), mean of y = {mean_y:.3} (exactly 1)");
    println!("effective samples: {:.0}", total * total / squares);
    assert!((z - std::f64::consts::PI).abs() < 0.01 && (mean_y - 1.0).abs() < 0.02);
    Ok(())
}
