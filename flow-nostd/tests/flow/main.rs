//! flow-nostd through its public interface.

mod bounds;
mod conditional;
mod density;
mod elementary;
mod file;
mod layer;
mod machine;
mod mixture;
mod models;
mod monitor;
mod reference;
mod robustness;

/// Runs `check`, which is generic over the arithmetic, as one test for each.
macro_rules! for_both {
    ($check:ident) => {
        mod $check {
            #[test]
            fn float() {
                super::$check::<flow_nostd::Float>(1e-3);
            }

            #[test]
            fn fixed() {
                super::$check::<flow_nostd::Fixed>(1e-2);
            }
        }
    };
}
use for_both;

/// The same cases on every run.
fn seeded(cases: u32) -> proptest::test_runner::Config {
    let rng_seed = proptest::test_runner::RngSeed::Fixed(1);
    proptest::test_runner::Config {
        cases,
        rng_seed,
        failure_persistence: None,
        ..Default::default()
    }
}
