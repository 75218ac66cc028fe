//! Files that a program is handed, and has not trained itself.

use flow_nostd::file::{self, Section, tag};
use flow_train::{LoadError, Model};

fn rings() -> Model {
    Model::from_bytes(include_bytes!("../cases/rings.bin")).unwrap()
}

#[test]
fn a_model_with_inputs_has_a_flow_only_once_they_are_given() {
    assert_eq!(rings().try_flow().err(), Some(LoadError::NeedsInputs));
    assert!(rings().at_middle().unwrap().try_flow().is_ok());
}

#[test]
fn the_largest_number_opens_only_the_side_that_it_lies_beyond() {
    let (rings, most, room) = (rings(), f32::MAX, &mut [0; 256]);
    let numbers = [-most, most, 1.0, 1.0, -most, -most, 1.0, 1.0].map(f32::to_le_bytes);
    let section = Section { tag: tag::BOUNDS, bytes: numbers.as_flattened() };
    let bytes = file::encode_with(&rings.header(), &[], &[section], room).unwrap();
    let bounds = Model::from_bytes(bytes).unwrap().bounds().unwrap();
    assert_eq!(bounds.x(), [f64::NEG_INFINITY, f64::INFINITY]);
    assert_eq!(bounds.y(), [f64::NEG_INFINITY, (-most).into()]);
}
