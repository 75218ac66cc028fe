//! The reference recipe's raw parameters, with a layer to each lane.

use fearless_simd::Simd;
use flow_nostd::{Layer, Real, Vector2};

use crate::autodiff::{Dual, Partials};
use crate::model::constraint::softplus_layer;
use crate::simd::{Block, Lanes, WIDTH};

/// wx, wy, ux, uy and b of up to [`WIDTH`] layers, or the derivatives with respect to them.
pub(super) type Group = [Block; 5];

pub(super) struct Parameters {
    pub groups: Vec<Group>,
    layers: usize,
}

impl Parameters {
    pub fn new(rows: &[[f32; 5]]) -> Self {
        // The spare lanes hold a harmless layer.
        let column = |rows: &[[f32; 5]], k: usize| {
            Block(std::array::from_fn(|lane| rows.get(lane).map_or(1.0, |row| row[k])))
        };
        let groups = rows.chunks(WIDTH).map(|rows| std::array::from_fn(|k| column(rows, k)));
        Self { groups: groups.collect(), layers: rows.len() }
    }

    /// The layers, through the constraint.
    #[inline(always)]
    pub fn layers<S: Simd>(&self, zero: Lanes<S>) -> Vec<Layer> {
        let mut layers = Vec::with_capacity(self.layers);
        for group in &self.groups {
            let mut blocks = [Block::default(); 6];
            for (block, entry) in blocks.iter_mut().zip(&constrain(zero, group)) {
                *block = entry.value.block();
            }
            let [wx, wy, ux, uy, b, c] = &blocks;
            for k in 0..WIDTH.min(self.layers - layers.len()) {
                let (w, u) = (Vector2::new(wx.0[k], wy.0[k]), Vector2::new(ux.0[k], uy.0[k]));
                layers.push(Layer { w, u, b: b.0[k], c: c.0[k] });
            }
        }
        layers
    }

    /// Carries each layer's partials back through the constraint.
    #[inline(always)]
    pub fn chain<S: Simd>(&self, zero: Lanes<S>, partials: &[Partials<f32>]) -> Vec<Group> {
        let mut gradient = vec![Group::default(); self.groups.len()];
        for ((gradient, group), partials) in
            gradient.iter_mut().zip(&self.groups).zip(partials.chunks(WIDTH))
        {
            let mut sum = Dual::fixed(zero);
            let entries = constrain(zero, group);
            for k in 0..6 {
                let mut column = Block::default();
                column.0.iter_mut().zip(partials).for_each(|(lane, partials)| *lane = partials[k]);
                sum = entries[k].mul_add(Dual::fixed(zero.load(&column)), sum);
            }
            for (k, block) in gradient.iter_mut().enumerate() {
                *block = sum.derivative(k).block();
            }
        }
        gradient
    }
}

/// Five numbers for each layer in `groups`, and for the spare lanes after them.
pub(super) fn rows(groups: &[Group]) -> impl Iterator<Item = [f64; 5]> {
    groups
        .iter()
        .flat_map(|group| (0..WIDTH).map(|k| group.each_ref().map(|block| block.0[k].into())))
}

/// The layers' entries, in the order of [`Partials`].
#[inline(always)]
fn constrain<S: Simd>(zero: Lanes<S>, group: &Group) -> Partials<Dual<Lanes<S>, 5>> {
    let mut raw = [Dual::fixed(zero); 5];
    for (k, variable) in raw.iter_mut().enumerate() {
        *variable = Dual::variable(zero.load(&group[k]), k);
    }
    let Layer { w, u, b, c } = softplus_layer(raw);
    [w.x, w.y, u.x, u.y, b, c]
}
