//! The order in which a point meets the layers, and whether it goes with them or against them.

/// Which way a model's layers run. That way is closed-form; the other solves an equation a layer.
///
/// ```
/// use flow_nostd::{Direction, file};
/// # let bytes = include_bytes!("../tests/models/split-ring.bin");
/// let header = file::decode(bytes, |_| Ok(()))?;
/// assert_eq!(header.direction, Direction::BaseToData); // trained on an energy
/// # Ok::<(), flow_nostd::LoadError>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub enum Direction {
    /// Sampling is closed-form.
    BaseToData,
    /// Scoring is closed-form.
    DataToBase,
}

/// A point on its way through layers of type `L`, with the determinants that it has met.
pub trait Traveller<L> {
    /// Applies the layer.
    fn forward(&mut self, layer: &L);
    /// Undoes the layer.
    fn inverse(&mut self, layer: &L);
    /// Called after every run of layers.
    fn settle(&mut self) {}
}

/// A model's layers, and the components of its base: none for the standard normal.
#[derive(Clone, Copy)]
pub struct Chain<'a, L, C> {
    pub direction: Direction,
    pub layers: &'a [L],
    pub base: &'a [C],
}

impl<L, C> Chain<'_, L, C> {
    /// Takes `traveller` to the other end, `run` layers (one or more) at a time.
    #[inline(always)]
    pub fn walk(&self, towards: Direction, run: usize, traveller: &mut impl Traveller<L>) {
        let mut rest = self.layers;
        if towards == self.direction {
            loop {
                let (mut now, later) = rest.split_at(run.min(rest.len()));
                while let Some(layer) = now.split_off_first() {
                    traveller.forward(layer);
                }
                traveller.settle();
                let [_, ..] = later else { break };
                rest = later;
            }
        } else {
            loop {
                let (later, mut now) = rest.split_at(rest.len().saturating_sub(run));
                while let Some(layer) = now.split_off_last() {
                    traveller.inverse(layer);
                }
                traveller.settle();
                let [_, ..] = later else { break };
                rest = later;
            }
        }
    }

    /// The change of variables: adds or subtracts the layers' log-determinant.
    #[inline(always)]
    pub fn density<T>(&self, log_prob: T, log_det: T) -> T
    where
        T: core::ops::Add<Output = T> + core::ops::Sub<Output = T>,
    {
        match self.direction {
            Direction::BaseToData => log_prob - log_det,
            Direction::DataToBase => log_prob + log_det,
        }
    }
}
