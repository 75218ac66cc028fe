//! A closure as the energy: where is a beacon, given noisy ranges from two stations?

use flow_train::{Options, Sample, TrainError, train_energy};

/// Each station's place, and the range that it measured.
const RANGES: [([f64; 2], f64); 2] = [([0.0, 0.0], 5.0), ([8.0, 0.0], 5.0)];
const NOISE: f64 = 0.3;

fn main() -> Result<(), TrainError> {
    let energy = |x: f64, y: f64| {
        let misfit = |([sx, sy], range): ([f64; 2], f64)| ((x - sx).hypot(y - sy) - range) / NOISE;
        RANGES.map(misfit).iter().map(|z| z * z / 2.0).sum()
    };
    let fit = train_energy(&energy, &Options::default(), |_| {})?;
    println!("KL {:.4} nats in {} bytes", fit.report.kl, fit.model.bytes().len());

    let mut samples = vec![Sample::default(); 10_000];
    fit.model.sampler(0).fill(&mut samples);
    let north = samples.iter().filter(|sample| sample.point.y > 0.0).count();
    println!("{north} of 10,000 samples are north of the stations");
    assert!((4_700..5_300).contains(&north), "two ranges cannot tell north from south");
    Ok(())
}
