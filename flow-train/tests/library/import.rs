use flow_train::{Convention, Evidence, ImportError, Model, Vector2, import};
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

fn assumed(file: &[u8]) -> Result<Model, ImportError> {
    import(file, Evidence::Assume(Convention::default()), 0.01).map(|imported| imported.model)
}

fn load(tensors: &Tensors) -> Result<Model, ImportError> {
    assumed(&save(tensors, Dtype::F64))
}

/// The weights of a case, and its rows of x, y and log_prob.
fn case(name: &str) -> (Vec<u8>, Vec<[f64; 3]>) {
    let stem = format!("{}/tests/cases/weights/{name}", env!("CARGO_MANIFEST_DIR"));
    let scored = std::fs::read_to_string(format!("{stem}.csv")).unwrap();
    let rows = cases(&scored).map(|row| [row[0], row[1], row[2]]).collect();
    (std::fs::read(format!("{stem}.safetensors")).unwrap(), rows)
}

#[test]
fn twenty_points_show_the_convention_and_the_rest_score_as_they_did() {
    for (name, convention) in [
        ("pytorch-16", "softplus"),
        ("normflows-16", "softplus"),
        ("bare-index", "softplus"),
        ("raw-u", "raw"),
        ("weight-scale-bias", "raw"),
        ("norm-not-squared", "unsquared"),
        ("data-to-base", "softplus-from-data"),
    ] {
        let (weights, rows) = case(name);
        let shifted: Vec<_> =
            rows[..20].iter().map(|&[x, y, log_prob]| [x, y, log_prob + 1.8]).collect();
        let checked = import(&weights, Evidence::Points(&shifted), 0.01).unwrap();
        assert_eq!(checked.convention.name(), convention, "{name}");
        assert_near(checked.agreement.unwrap().offset, 1.8, 1e-3);
        for &[x, y, log_prob] in &rows[20..] {
            assert_near(
                checked.model.flow().log_prob(Vector2::new(x, y).cast()).into(),
                log_prob,
                1e-3,
            );
        }
        let named = import(&weights, Evidence::Assume(convention.parse().unwrap()), 0.01).unwrap();
        assert_eq!(named.model.bytes(), checked.model.bytes());
    }
}

#[test]
fn points_that_settle_nothing_are_refused() {
    let refusal = |weights: &[u8], rows: &[[f64; 3]]| {
        import(weights, Evidence::Points(rows), 0.01).unwrap_err()
    };
    let (leaky, rows) = case("leaky-relu");
    assert!(refusal(&leaky, &rows[..20]).to_string().contains("leaky ReLU"));
    let (weights, mut rows) = case("raw-u");
    assert_eq!(
        refusal(&weights, &[rows[0], rows[1], rows[0], [f64::NAN; 3]]),
        ImportError::TooFewPoints
    );
    let [x, y, log_prob] = rows[0];
    let huddled = [0.0, 1e-5, 2e-5].map(|step| [x + step, y, log_prob]);
    assert!(matches!(refusal(&weights, &huddled), ImportError::Ambiguous(..)));
    rows[7][2] += 0.1;
    assert!(matches!(refusal(&weights, &rows), ImportError::NoMatch { .. }));
}

#[test]
fn a_folding_layer_is_refused_unless_it_is_constrained() {
    // Numbered from 1, with w·u = −2.5 and then −0.75.
    let mut tensors = stack("planar", 3).split_off(3);
    tensors[1].1 = vec![-1.5, -2.0];
    let file = save(&tensors, Dtype::F64);
    let softplus = (-2.5f64).exp().ln_1p();
    let layers = [([-1.5, -2.0], (softplus + 1.5) / 1.25, 1.0), ([0.25, -2.0], 0.0, 2.0)];
    let rows = [[0.3, 0.1], [-1.0, 0.7], [-2.0, -1.1], [0.5, -1.9]].map(|[x, y]: [f64; 2]| {
        let mut row = [x, y, -(x * x + y * y) / 2.0];
        for (u, shift, b) in layers {
            let (u, t) = ([u[0] + shift, u[1] + shift / 2.0], (row[0] + row[1] / 2.0 + b).tanh());
            let det = 1.0 + (u[0] + u[1] / 2.0) * (1.0 - t * t);
            row = [row[0] + u[0] * t, row[1] + u[1] * t, row[2] - det.ln()];
        }
        row
    });
    assert_eq!(
        import(&file, Evidence::Points(&rows), 0.01).unwrap().convention.name(),
        "if-needed"
    );
    tensors.extend(stack("planar", 1));
    let raw = import(&save(&tensors, Dtype::F64), Evidence::Assume("raw".parse().unwrap()), 0.01);
    assert_eq!(raw.unwrap_err(), ImportError::NotInvertible("planar.1.w".into()));
}

#[test]
fn types_and_prefixes_change_nothing_and_layers_keep_their_order() {
    let plain = load(&stack("layers", 12)).unwrap();
    assert!(plain.layers().iter().map(|layer| layer.b).eq((0..12u8).map(f32::from)));
    for dtype in [Dtype::F16, Dtype::BF16, Dtype::F32] {
        assert_eq!(
            assumed(&save(&stack("module.net.steps", 12), dtype)).unwrap().bytes(),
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
    assert_eq!(
        edited(|t| t.push(("q0.loc".into(), vec![0.0; 2]))),
        ImportError::Missing("q0.log_scale".into())
    );
    assert_eq!(edited(|t| t.retain(|(name, _)| !name.ends_with('u'))), ImportError::NoLayers);
    assert_eq!(edited(|t| *t = stack("layers", 257)), ImportError::TooManyLayers(257));
    assert!(matches!(edited(|t| t[1].1[0] = 1e300), ImportError::Extreme(_)));
    assert_eq!(
        assumed(&save(&stack("layers", 1), Dtype::I64)).unwrap_err(),
        ImportError::Type("layers.0.w".into())
    );
    assert!(matches!(assumed(b"hello"), Err(ImportError::NotSafetensors(_))));
    let advice = |file: &[u8]| assumed(file).unwrap_err().to_string();
    assert!(advice(b"PK\x03\x04").contains("weights_only=True"));
    let old = advice(b"\x80\x02\x8a\x0a");
    assert!(old.contains("older than") && !old.contains("torch.load"));
}
