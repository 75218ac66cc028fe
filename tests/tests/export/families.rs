//! Models whose inputs have scales of their own, move weights, and lower the threshold.

use flow_train::export::{self, Format};
use flow_train::{FormulaFamily, Model, Options, Readings, train_conditional, train_data};
use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;
use rand_xoshiro::Xoshiro256PlusPlus;

fn options(places: usize) -> Options {
    Options { layers: places, ..Options::default() }
}

/// Three far modes, whose shares follow one input and whose height the logarithm of another.
pub fn modes() -> Model {
    let energy = "(y - log(a))^2/2 \
        - log(p*exp(-(x - 8)^2/2) + 0.4*exp(-x^2/2) + (1 - p)*exp(-(x + 8)^2/2))";
    let family = FormulaFamily::parse(energy, &["p", "a"]).unwrap();
    let inputs = ["p=0.05..0.95", "a=1..1000"].map(|input| input.parse().unwrap());
    train_conditional(&family, &inputs, &Options { components: Some(3), ..options(4) }, |_| ())
        .unwrap()
        .model
}

/// A log, whose model also serves inputs a little past those in it.
pub fn wave() -> Model {
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(0);
    let mut readings = Readings::given(["a", "b"], &["t"]);
    for _ in 0..2000 {
        let (t, noise): (f64, [f64; 2]) =
            (rng.random_range(0.0..10.0), [(); 2].map(|()| rng.sample(StandardNormal)));
        readings.push_given([3.0 * (t / 2.0).sin() + 0.2 * noise[0], noise[1]], &[t]);
    }
    train_data(&readings, &options(2), |_| ()).unwrap().model
}

#[test]
fn the_families_need_every_way_in_which_inputs_act() {
    let source = |name| export::source(&crate::model(name), Format::Python, None, "").unwrap();
    assert!(source("modes").contains("_SEGMENTS_1") && source("modes").contains("log_weights"));
    assert!(source("wave").contains("setting.threshold -="));
}
