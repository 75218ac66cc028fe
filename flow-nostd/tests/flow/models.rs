//! Models to test on, made without the trainer.

use flow_nostd::file::{self, Header, Section};
use flow_nostd::{Affine, Arithmetic, Direction, GenericFlow, Layer, Vector2};
use rand_core::{Rng, SeedableRng};
use rand_xoshiro::Xoshiro128PlusPlus;

pub const DIRECTIONS: [Direction; 2] = [Direction::BaseToData, Direction::DataToBase];
pub const SKEWED: Affine = Affine { matrix: [[2.0, 0.5], [-0.25, 0.75]], offset: [3.0, -1.0] };

pub fn header(direction: Direction, affine: Affine) -> Header<'static> {
    Header { direction, affine, threshold: -6.0, names: [b"x", b"y"], view: [-4.0, 4.0, -2.0, 2.0] }
}

pub fn encode(header: &Header, layers: &[Layer]) -> Vec<u8> {
    encode_with(header, layers, &[])
}

/// A model with sections, each given as its tag and its contents.
pub fn encode_with(header: &Header, layers: &[Layer], sections: &[(u8, Vec<u8>)]) -> Vec<u8> {
    let sections: Vec<_> =
        sections.iter().map(|(tag, bytes)| Section { tag: *tag, bytes }).collect();
    file::encode_with(header, layers, &sections, &mut [0; 1 << 15]).unwrap().to_vec()
}

pub fn floats(numbers: &[f32]) -> Vec<u8> {
    numbers.iter().flat_map(|number| number.to_le_bytes()).collect()
}

/// The section of a base whose Gaussians each have a weight, μ₁, μ₂, σ₁, σ₂ and k.
pub fn base(gaussians: &[[f32; 6]]) -> (u8, Vec<u8>) {
    (file::tag::BASE, floats(gaussians.as_flattened()))
}

/// The section of bounds that give each axis its two edges and then their margins.
pub fn bounds(axes: [[f32; 4]; 2]) -> (u8, Vec<u8>) {
    (file::tag::BOUNDS, floats(axes.as_flattened()))
}

/// The section of inputs with these ranges, and random slopes for the terms and for `layers`.
pub fn inputs(ranges: &[[f32; 2]], layers: &[Layer], seed: u64) -> (u8, Vec<u8>) {
    let (n, mut uniform) = (ranges.len(), uniform(seed));
    let mut numbers = ranges.as_flattened().to_vec();
    numbers.extend((0..6 * (n + n * (n + 1) / 2)).map(|_| uniform() / n as f32));
    for own in layers {
        for _ in ranges {
            // At the worst corner this leaves a tenth of 1 + c.
            let c = 0.9 * (1.0 + own.c) * uniform() / n as f32;
            let Layer { u, b, .. } = layer(own.w, uniform(), c, 0.2 * uniform());
            numbers.extend([u[0], u[1], b]);
        }
    }
    (file::tag::INPUTS, [vec![n as u8], floats(&numbers)].concat())
}

/// Gaussians of many weights and shapes, which overlap here and there.
pub fn random_gaussians(count: usize, seed: u64) -> Vec<[f32; 6]> {
    let mut uniform = uniform(seed);
    let one = |_| {
        let [weight, x, y, first, second, shear] = [(); 6].map(|()| uniform());
        [weight.exp(), 2.0 * x, 2.0 * y, 0.3 * first.exp(), 0.2 * second.exp(), 0.7 * shear]
    };
    (0..count).map(one).collect()
}

/// Draws from −1 to 1.
pub fn uniform(seed: u64) -> impl FnMut() -> f32 {
    let mut rng = rng(seed);
    move || rng.next_u32() as i32 as f32 / 2f32.powi(31)
}

pub fn load<A: Arithmetic>(bytes: &[u8]) -> GenericFlow<A, 256> {
    GenericFlow::from_bytes(bytes).unwrap()
}

pub fn rng(seed: u64) -> Xoshiro128PlusPlus {
    Xoshiro128PlusPlus::seed_from_u64(seed)
}

/// The layer with this w, b and c, and this much u across w.
pub fn layer(w: Vector2<f32>, b: f32, c: f32, shear: f32) -> Layer {
    let u = w * (c / w.norm_squared()) + Vector2::new(-w.y, w.x).normalize() * shear;
    Layer::new(w, u, b)
}

/// Layers at all angles, which bend the plane about as much in all, however many there are.
pub fn random_layers(count: usize, seed: u64) -> Vec<Layer> {
    let mut uniform = uniform(seed);
    let strength = 3.0 / (count.max(9) as f32).sqrt();
    let one = |_| {
        let (sin, cos) = (4.0 * uniform()).sin_cos();
        let w = Vector2::new(cos, sin) * (1.5 + uniform());
        layer(w, 2.0 * uniform(), (strength * uniform()).exp_m1(), strength * uniform() / 2.0)
    };
    (0..count).map(one).collect()
}

/// The same random layers, running each way.
pub fn both_ways(count: usize, seed: u64, affine: Affine) -> [Vec<u8>; 2] {
    DIRECTIONS.map(|direction| encode(&header(direction, affine), &random_layers(count, seed)))
}
