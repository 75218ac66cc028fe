//! A model's base, where that is a mixture of Gaussians.

use flow_nostd::Affine;
pub use flow_nostd::Gaussian;

/// The Gaussians in the contents of a base section.
pub(super) fn decode(section: &[u8]) -> Vec<Gaussian> {
    let numbers: Vec<_> = super::floats(section).collect();
    numbers.as_chunks().0.iter().copied().map(Gaussian::new).collect()
}

/// The base section of the mixture that `affine` makes of these Gaussians.
pub(super) fn fold(gaussians: &[Gaussian], affine: &Affine) -> Vec<u8> {
    let rows = affine.matrix.map(|row| row.map(f64::from));
    let fold = |gaussian: &Gaussian| {
        let ([x, y], [first, second]) =
            (gaussian.mean.map(f64::from), gaussian.sigma.map(f64::from));
        let [mean_x, mean_y] =
            [0, 1].map(|i| rows[i][0] * x + rows[i][1] * y + f64::from(affine.offset[i]));
        // What p and q add to each coordinate. Turning (p, q) takes q out of the first.
        let [[a, b], [c, d]] =
            rows.map(|[a, b]| [(a + b * f64::from(gaussian.shear)) * first, b * second]);
        let sigma = a.hypot(b);
        let (rest, shear) = ((a * d - b * c).abs() / sigma, (a * c + b * d) / (sigma * sigma));
        [gaussian.weight.into(), mean_x, mean_y, sigma, rest, shear]
    };
    gaussians.iter().flat_map(fold).flat_map(|number| (number as f32).to_le_bytes()).collect()
}
