//! The order in which a point meets the layers, and whether it goes with them or against them.

use bytemuck::{Pod, Zeroable, must_cast_slice};

/// Which way a model's layers run. That way is closed-form; the other solves an equation a layer.
///
/// ```
/// use flow_nostd::{Direction, file};
/// # let bytes = include_bytes!("../tests/models/split-ring.bin");
/// let header = file::decode(bytes, |_| Ok(()))?;
/// assert_eq!(header.direction, Direction::BaseToData); // trained on an energy
/// # Ok::<(), flow_nostd::LoadError>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Zeroable)]
#[repr(u32)] // A `Result` of a flow keeps its tag here, and a whole word keeps its copies aligned.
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

/// What a flow's places hold: first the layers, and then the Gaussians of a mixture.
#[derive(Clone, Copy, Debug, Zeroable)]
#[repr(C)]
pub struct Layout {
    pub direction: Direction,
    pub layers: u16,
    pub gaussians: u16,
    /// As [`Contents::is_bare`](crate::file::Contents::is_bare).
    pub bare: bool,
    pub bounded: bool,
    /// How many Gaussians there are if they are the whole model, and otherwise 0.
    pub alone: u16,
}

/// A flow's places.
#[derive(Clone, Copy)]
pub struct Chain<'a, L> {
    pub layout: &'a Layout,
    pub places: &'a [L],
}

impl<'a, L: Pod> Chain<'a, L> {
    #[inline(always)]
    pub fn layers(self) -> &'a [L] {
        self.places.get(..self.layout.layers.into()).unwrap_or(self.places)
    }

    /// The base's components, unless it is the standard normal.
    #[inline(always)]
    pub fn mixture<C: Pod>(self) -> Option<&'a [C]> {
        let Layout { layers, gaussians: count @ 1.., .. } = *self.layout else { return None };
        let first = usize::from(layers);
        self.places.get(first..first + usize::from(count)).map(must_cast_slice)
    }

    /// Takes `traveller` through the layers, `run` (one or more) at a time.
    #[inline(always)]
    fn apply(self, run: usize, traveller: &mut impl Traveller<L>) {
        let mut rest = self.layers();
        loop {
            let (mut now, later) = rest.split_at(run.min(rest.len()));
            while let Some(layer) = now.split_off_first() {
                traveller.forward(layer);
            }
            traveller.settle();
            let [_, ..] = later else { break };
            rest = later;
        }
    }

    /// Takes `traveller` back through them.
    #[inline(always)]
    fn undo(self, run: usize, traveller: &mut impl Traveller<L>) {
        let mut rest = self.layers();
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

    /// Takes `traveller` to the other end.
    #[inline(always)]
    pub fn walk(self, towards: Direction, run: usize, traveller: &mut impl Traveller<L>) {
        if towards == self.layout.direction {
            self.apply(run, traveller)
        } else {
            self.undo(run, traveller)
        }
    }

    /// The change of variables: adds or subtracts the layers' log-determinant.
    #[inline(always)]
    pub fn density<T>(self, log_prob: T, log_det: T) -> T
    where
        T: core::ops::Add<Output = T> + core::ops::Sub<Output = T>,
    {
        match self.layout.direction {
            Direction::BaseToData => log_prob - log_det,
            Direction::DataToBase => log_prob + log_det,
        }
    }
}
