//! What the default trainer writes, the chip computes accurately.

use flow_nostd::{Fixed, Float};
use flow_tests::figures::largest_error;
use flow_tests::models::assortment;
use flow_train::Options;

#[test]
fn trained_models_score_as_they_do_in_f64() {
    let (mut models, mut misses) = (0, Vec::new());
    for seed in 0..2 {
        for (name, model) in assortment(&Options { seed, ..Options::default() }) {
            let (float, fixed) = (largest_error::<Float>(&model), largest_error::<Fixed>(&model));
            if !(float < 1e-3 && fixed < 1e-2) {
                misses
                    .push(format!("{name}, seed {seed}: Flow {float:.1e}, FixedFlow {fixed:.1e}"));
            }
            models += 1;
        }
    }
    assert!(models >= 20 && misses.is_empty(), "{misses:#?}");
}
