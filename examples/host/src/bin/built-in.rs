//! Uses the model that `build.rs` trained. Firmware would do the same.

use flow_nostd::Vector2;

include!(concat!(env!("OUT_DIR"), "/model.rs"));

fn main() {
    let (on_the_ring, centre) = (Vector2::new(0.0, 3.0), Vector2::new(0.0, 0.0));
    println!("log-density on the ring: {:.2}", FLOW.log_prob(on_the_ring));
    println!("log-density at the centre: {:.2}", FLOW.log_prob(centre));
    assert!(!FLOW.is_anomaly(on_the_ring) && FLOW.is_anomaly(centre));
}
