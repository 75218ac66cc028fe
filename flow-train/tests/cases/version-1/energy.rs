// Written by `flow-train export` from "energy.bin".
// x is "x" and y is "y".

/// The model, as a `Flow`.
#[allow(dead_code, clippy::approx_constant)]
pub static FLOW: flow_nostd::Flow<16> = flow_nostd::Flow::from_parts(
    flow_nostd::Direction::BaseToData,
    flow_nostd::Affine { matrix: [[0.39414012, 0.0], [0.5019871, 0.5117256]], offset: [-0.042716775, 0.05701233] },
    -5.76547,
    &FLOW_WEIGHTS,
)
.expect("the model's numbers have been changed");

/// The model, as a `FixedFlow`.
#[allow(dead_code, clippy::approx_constant)]
pub static FIXED_FLOW: flow_nostd::FixedFlow<16> = flow_nostd::FixedFlow::from_parts(
    flow_nostd::Direction::BaseToData,
    flow_nostd::Affine { matrix: [[0.39414012, 0.0], [0.5019871, 0.5117256]], offset: [-0.042716775, 0.05701233] },
    -5.76547,
    &FLOW_WEIGHTS,
)
.expect("the model's numbers have been changed");

#[allow(clippy::approx_constant)]
const FLOW_WEIGHTS: [flow_nostd::Weights; 16] = [
    flow_nostd::Weights { w: [-1.0090752, 0.44615042], u: [-0.9146627, -0.46483126], b: 0.42077908 },
    flow_nostd::Weights { w: [1.3018401, 1.1129657], u: [0.6896975, -0.7565555], b: -2.8774674 },
    flow_nostd::Weights { w: [5.1941395, 2.5310216], u: [0.683198, -0.86014074], b: 0.14919938 },
    flow_nostd::Weights { w: [1.0685842, 1.0878475], u: [1.7067806, -1.6312195], b: 1.917792 },
    flow_nostd::Weights { w: [4.2708206, 6.1912546], u: [1.394326, -0.30031857], b: -0.47689965 },
    flow_nostd::Weights { w: [-1.6147563, -0.40377215], u: [-0.34670156, 0.03147395], b: -3.0036783 },
    flow_nostd::Weights { w: [-1.5706335, -1.0394033], u: [0.1894206, 0.105956], b: 0.13386895 },
    flow_nostd::Weights { w: [-5.9915404, 1.3275876], u: [-0.23296054, 0.22315046], b: 9.972123 },
    flow_nostd::Weights { w: [0.40567175, 0.83203655], u: [1.9450798, 0.17220537], b: 0.25534144 },
    flow_nostd::Weights { w: [-0.60459614, 0.40867603], u: [0.82502323, 0.02935114], b: 2.6160078 },
    flow_nostd::Weights { w: [-1.1400056, 3.471027], u: [-0.35405782, 0.24771015], b: 5.379021 },
    flow_nostd::Weights { w: [0.9582827, -0.07796174], u: [0.37079135, -2.0747836], b: 3.192367 },
    flow_nostd::Weights { w: [-3.2681494, 1.3971151], u: [-0.30088848, 0.70673203], b: 12.651559 },
    flow_nostd::Weights { w: [-0.62130105, 0.10190879], u: [-0.3489941, 2.0390217], b: -3.7599204 },
    flow_nostd::Weights { w: [-1.1755397, -0.057677668], u: [-0.3166254, 1.5314242], b: 6.625807 },
    flow_nostd::Weights { w: [-2.0349154, 0.116907254], u: [-0.43233645, 0.8585218], b: 5.4161816 },
];
