use flow_train::{ImportError, Model, Vector2, import};
use half::{bf16, f16};
use safetensors::Dtype;
use safetensors::tensor::TensorView;

use crate::{assert_near, cases};

type Tensors = Vec<(String, Vec<f64>)>;

fn save(tensors: &Tensors, dtype: Dtype) -> Vec<u8> {
    let encode = |&value: &f64| match dtype {
        Dtype::F16 => f16::from_f64(value).to_le_bytes().to_vec(),
        Dtype::BF16 => bf16::from_f64(value).to_le_bytes().to_vec(),
        Dtype::F32 => (value as f32).to_le_bytes().to_vec(),
        _ => value.to_le_bytes().to_vec(),
    };
    let data: Vec<Vec<u8>> =
        tensors.iter().map(|(_, values)| values.iter().flat_map(encode).collect()).collect();
    let views = tensors.iter().zip(&data).map(|((name, values), data)| {
        (name, TensorView::new(dtype, vec![1, values.len()], data).unwrap())
    });
    safetensors::serialize(views, None).unwrap()
}

/// Layer k has b = k. Every weight is exact in all four types.
fn stack(stem: &str, layers: u32) -> Tensors {
    let layer = |k: u32| {
        [("w", vec![1.0, 0.5]), ("u", vec![0.25, -2.0]), ("b", vec![k.into()])]
            .map(|(part, v)| (format!("{stem}.{k}.{part}"), v))
    };
    (0..layers).flat_map(layer).collect()
}

fn load(tensors: &Tensors) -> Result<Model, ImportError> {
    import(&save(tensors, Dtype::F64), 0.01)
}

#[test]
fn both_peers_flows_score_as_the_peers_did() {
    let files: [(&[u8], _); 2] = [
        (
            include_bytes!("../cases/pytorch-16.safetensors"),
            include_str!("../cases/pytorch-16.csv"),
        ),
        (
            include_bytes!("../cases/normflows-16.safetensors"),
            include_str!("../cases/normflows-16.csv"),
        ),
    ];
    for (weights, scored) in files {
        let model = import(weights, 0.01).unwrap();
        for row in cases(scored) {
            assert_near(
                model.flow().log_prob(Vector2::new(row[0], row[1]).cast()).into(),
                row[2],
                1e-3,
            );
        }
    }
}

#[test]
fn types_and_prefixes_change_nothing_and_layers_keep_their_order() {
    let plain = load(&stack("layers", 12)).unwrap();
    assert!(plain.layers().iter().map(|layer| layer.b).eq((0..12u8).map(f32::from)));
    for dtype in [Dtype::F16, Dtype::BF16, Dtype::F32] {
        assert_eq!(
            import(&save(&stack("module.net.layers", 12), dtype), 0.01).unwrap().bytes(),
            plain.bytes()
        );
    }
}

#[test]
fn a_layer_at_the_edge_of_invertibility_still_loads() {
    let mut tensors = stack("layers", 1);
    tensors[1].1 = vec![-60.0, 13.0];
    assert!(load(&tensors).unwrap().layers()[0].c > -1.0);
}

#[test]
fn each_refusal_has_its_cause() {
    let edited = |edit: fn(&mut Tensors)| {
        let mut tensors = stack("layers", 3);
        edit(&mut tensors);
        load(&tensors).unwrap_err()
    };
    assert_eq!(edited(|t| drop(t.remove(4))), ImportError::Missing("layers.1.u".into()));
    assert_eq!(edited(|t| drop(t.drain(3..6))), ImportError::Missing("layers.1.w".into()));
    assert_eq!(
        edited(|t| t[0].1.push(1.0)),
        ImportError::Shape { name: "layers.0.w".into(), shape: vec![1, 3] }
    );
    assert_eq!(edited(|t| t[2].1[0] = f64::NAN), ImportError::NotFinite("layers.0.b".into()));
    assert_eq!(edited(|t| t[0].1.fill(0.0)), ImportError::ZeroNormal("layers.0.w".into()));
    assert_eq!(
        edited(|t| t[7].0 = "layers.2.z_0".into()),
        ImportError::Foreign("layers.2.z_0".into())
    );
    assert_eq!(
        edited(|t| t.extend(stack("ema.layers", 1))),
        ImportError::Foreign("layers.0.b".into())
    );
    assert_eq!(edited(|t| *t = stack("flows", 2)), ImportError::Missing("q0.log_scale".into()));
    assert_eq!(edited(|t| *t = stack("encoder", 2)), ImportError::NoLayers);
    assert_eq!(edited(|t| *t = stack("layers", 257)), ImportError::TooManyLayers(257));
    assert!(matches!(edited(|t| t[1].1[0] = 1e300), ImportError::Extreme(_)));
    assert_eq!(
        import(&save(&stack("layers", 1), Dtype::I64), 0.01).unwrap_err(),
        ImportError::Type("layers.0.w".into())
    );
    assert!(matches!(import(b"hello", 0.01), Err(ImportError::NotSafetensors(_))));
    assert!(
        import(b"\x80\x02\x8a\x0a", 0.01)
            .unwrap_err()
            .to_string()
            .contains("save_file(torch.load(")
    );
}
