//! What the default trainer writes, the chip computes accurately.

use flow_nostd::{Fixed, Float};
use flow_tests::figures::largest_error;
use flow_tests::models::{assortment, of_formula, of_motion};
use flow_train::{Bounds, Options};

#[test]
fn trained_models_score_as_they_do_in_f64() {
    let default = Options::default();
    let cheap = Options { kl: Some(0.005), seed: 1, ..Options::default() };
    let bounds = Bounds::new([0.0, 3.0], [-1.0, 1.0]).ok();
    let bounded = of_formula("x + y^2", &Options { bounds, ..Options::default() });
    let others = [("bounded", bounded), ("motion", of_motion(&default))];
    let (mut models, mut misses) = (0, Vec::new());
    for (name, model) in assortment(&default).chain(assortment(&cheap)).chain(others) {
        let (float, fixed) = (largest_error::<Float>(&model), largest_error::<Fixed>(&model));
        if !(float < 1e-3 && fixed < 1e-2) {
            misses.push(format!("{models}, {name}: Flow {float:.1e}, FixedFlow {fixed:.1e}"));
        }
        models += 1;
    }
    assert!(models >= 20 && misses.is_empty(), "{misses:#?}");
}
