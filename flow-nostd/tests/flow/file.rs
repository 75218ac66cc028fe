//! The model file: its bytes, and each cause of refusal.

use flow_nostd::{Affine, Direction, FixedFlow, Flow, Layer, LoadError, Vector2, file};

use crate::models::{SKEWED, base, bounds, encode, encode_with, header, inputs, random_layers};

const LAYER: Layer =
    Layer { w: Vector2::new(1.0, 2.0), u: Vector2::new(0.5, 0.25), b: -1.0, c: 1.0 };

fn model(affine: Affine, layers: &[Layer]) -> Vec<u8> {
    encode(&header(Direction::DataToBase, affine), layers)
}

/// Why both kinds of flow refuse these bytes.
#[track_caller]
fn refusal(bytes: &[u8]) -> LoadError {
    let error = Flow::<16>::from_bytes(bytes).unwrap_err();
    assert_eq!(FixedFlow::<16>::from_bytes(bytes).unwrap_err(), error);
    error
}

/// A one-layer model, edited and then given a valid checksum.
fn edited(edit: impl FnOnce(&mut Vec<u8>)) -> Vec<u8> {
    let mut bytes = model(SKEWED, &[LAYER]);
    bytes.truncate(bytes.len() - 4);
    edit(&mut bytes);
    bytes.extend(crc::Crc::<u32>::new(&crc::CRC_32_ISO_HDLC).checksum(&bytes).to_le_bytes());
    bytes
}

/// Python's `struct` and `zlib` made these bytes from the specification.
#[test]
fn the_bytes_are_as_specified() {
    let fields: [&[u8]; 13] = [
        b"FLOW",                                                             // magic
        b"\x02",                                                             // version
        b"\x01",                                                             // direction
        b"\x00\x00\x00\x40\x00\x00\x00\x3f\x00\x00\x80\xbe\x00\x00\x40\x3f", // matrix
        b"\x00\x00\x40\x40\x00\x00\x80\xbf",                                 // offset
        b"\x01",                                                             // number of layers
        b"\x00\x00\x80\x3f\x00\x00\x00\x40",                                 // w
        b"\x00\x00\x00\x3f\x00\x00\x80\x3e",                                 // u
        b"\x00\x00\x80\xbf",                                                 // b
        b"\x00\x00\xc0\xc0",                                                 // threshold
        b"\x01\x78\x01\x79",                                                 // names
        b"\x00\x00\x80\xc0\x00\x00\x80\x40\x00\x00\x00\xc0\x00\x00\x00\x40", // view
        b"\x87\xa7\x25\x17",                                                 // checksum
    ];
    assert_eq!(model(SKEWED, &[LAYER]), fields.concat());
    let (bytes, mut layers) = (fields.concat(), Vec::new());
    let decoded = file::decode(&bytes, |layer| {
        layers.push(layer);
        Ok(())
    });
    assert_eq!((decoded, layers), (Ok(header(Direction::DataToBase, SKEWED)), vec![LAYER]));
}

#[test]
fn every_truncation_and_every_changed_byte_is_refused() {
    let bytes = model(SKEWED, &random_layers(16, 0));
    for at in 0..bytes.len() {
        let expected = if at < 4 { LoadError::NotAModel } else { LoadError::Damaged };
        assert_eq!(refusal(&bytes[..at]), expected);
        for change in 1..=255 {
            let mut changed = bytes.clone();
            changed[at] ^= change;
            assert_eq!(refusal(&changed), expected);
        }
    }
    assert_eq!(refusal(&[&bytes[..], &[0]].concat()), LoadError::Damaged);
}

#[test]
fn a_valid_checksum_does_not_excuse_the_contents() {
    assert!(Flow::<1>::from_bytes(&edited(|_| ())).is_ok());
    assert_eq!(refusal(&edited(|bytes| bytes[4] = 3)), LoadError::NewerVersion);
    assert_eq!(refusal(&edited(|bytes| bytes[4] = 0)), LoadError::Damaged);
    assert_eq!(refusal(&edited(|bytes| bytes[5] = 2)), LoadError::Damaged);
    assert_eq!(refusal(&edited(|bytes| bytes[30] = 9)), LoadError::Damaged);
    assert_eq!(refusal(&edited(|bytes| bytes.push(0))), LoadError::Damaged);
    assert_eq!(refusal(&edited(|bytes| bytes.truncate(60))), LoadError::Damaged);
    for number in [6, 22, 31, 39, 47, 51, 71] {
        for bad in [f32::NAN, f32::INFINITY] {
            let bytes = edited(|bytes| bytes[number..][..4].copy_from_slice(&bad.to_le_bytes()));
            assert_eq!(refusal(&bytes), LoadError::NotFinite);
        }
    }
}

#[test]
fn a_section_is_skipped_only_if_its_tag_allows() {
    let with = |sections: &[u8]| edited(|bytes| bytes.extend(sections));
    assert!(Flow::<1>::from_bytes(&with(&[200, 2, 7, 7, 201, 0])).is_ok());
    assert_eq!(refusal(&with(&[63, 2, 7, 7])), LoadError::NewerVersion);
    for out_of_order_or_short in [&[200, 0, 200, 0][..], &[201, 0, 200, 0], &[200, 2, 7]] {
        assert_eq!(refusal(&with(out_of_order_or_short)), LoadError::Damaged);
    }
    let in_version_one = edited(|bytes| {
        bytes[4] = 1;
        bytes.extend([200, 0]);
    });
    assert_eq!(refusal(&in_version_one), LoadError::Damaged);
}

#[test]
fn decode_refuses_what_it_would_lose() {
    for (section, error) in [
        (base(&[[1.0, 0.0, 0.0, 1.0, 1.0, 0.0]; 2]), LoadError::NotPlain),
        (bounds([[0.0, 1.0, 0.1, 0.1]; 2]), LoadError::NotPlain),
        (inputs(&[[0.0, 1.0]], &[LAYER], 0), LoadError::NeedsInputs),
    ] {
        let bytes = encode_with(&header(Direction::DataToBase, SKEWED), &[LAYER], &[section]);
        assert_eq!(file::decode(&bytes, |_| Ok(())), Err(error));
    }
}

#[test]
fn too_many_layers_are_refused() {
    assert_eq!(refusal(&model(SKEWED, &[LAYER; 17])), LoadError::TooManyLayers);
    let past_the_format = Flow::<300>::from_bytes(&model(SKEWED, &[LAYER; 257]));
    assert_eq!(past_the_format.err(), Some(LoadError::TooManyLayers));
}

#[test]
fn what_has_no_inverse_is_refused() {
    let folded = Layer::new(LAYER.w, -LAYER.u, LAYER.b);
    assert_eq!(refusal(&model(SKEWED, &[folded])), LoadError::NotInvertible);
    let flat = Affine { matrix: [[1.0, 2.0], [2.0, 4.0]], ..SKEWED };
    assert_eq!(refusal(&model(flat, &[LAYER])), LoadError::NotInvertible);
}

#[test]
fn a_buffer_that_is_too_small_is_refused() {
    let header = header(Direction::DataToBase, SKEWED);
    for length in 0..model(SKEWED, &[LAYER]).len() {
        assert_eq!(file::encode(&header, &[LAYER], &mut vec![0; length]), None);
    }
}
