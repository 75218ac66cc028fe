//! A flow's memory, and the order in which a point meets its layers.

use core::ops::{Add, Sub};

use bytemuck::Zeroable;

/// The memory of one layer, or of one Gaussian of a mixture, in either arithmetic.
pub type Place = [u32; 8];

/// The memory of how one layer follows one input: what a unit of it adds to u₁, u₂, b and c.
pub type Slope = [u32; 4];

/// Which way a model's layers run. That way is closed-form; the other solves an equation a layer.
///
/// ```
/// use flow_nostd::{Direction, file};
/// # let bytes = include_bytes!("../tests/models/split-ring.bin");
/// assert_eq!(file::read(bytes)?.header.direction, Direction::BaseToData); // trained on an energy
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

/// A point on its way through the layers.
pub trait Visitor {
    /// Applies the layer.
    fn forward(&mut self, layer: &Place);
    /// Undoes the layer.
    fn inverse(&mut self, layer: &Place);
    /// Called after every run of layers.
    fn end_run(&mut self) {}
}

/// What a flow's places hold: first the layers, and then the Gaussians of a mixture.
#[derive(Clone, Copy, Debug, Zeroable)]
#[repr(C)]
pub struct Layout {
    pub direction: Direction,
    pub layers: u16,
    pub gaussians: u16,
    /// Whether the base is in the user's units, with no layers and no affine map to apply.
    pub mixture_only: bool,
    pub bounded: bool,
    /// How many Gaussians there are if there are no margins to apply either, and otherwise 0.
    pub shortcut: u16,
}

/// A flow's places.
#[derive(Clone, Copy)]
pub struct Chain<'a> {
    pub layout: &'a Layout,
    pub places: &'a [Place],
}

impl<'a> Chain<'a> {
    #[inline(always)]
    pub fn layers(self) -> &'a [Place] {
        self.places.get(..self.layout.layers.into()).unwrap_or(self.places)
    }

    /// The base's Gaussians, unless it is the standard normal.
    #[inline(always)]
    pub fn mixture(self) -> Option<&'a [Place]> {
        let Layout { layers, gaussians: count @ 1.., .. } = *self.layout else { return None };
        let first = usize::from(layers);
        self.places.get(first..first + usize::from(count))
    }

    /// Takes `visitor` to the other end, `run` layers (one or more) at a time.
    #[inline(always)]
    pub fn walk(self, towards: Direction, run: usize, visitor: &mut impl Visitor) {
        let mut rest = self.layers();
        if towards == self.layout.direction {
            loop {
                let (mut now, later) = rest.split_at(run.min(rest.len()));
                while let Some(layer) = now.split_off_first() {
                    visitor.forward(layer);
                }
                visitor.end_run();
                let [_, ..] = later else { return };
                rest = later;
            }
        }
        loop {
            let (later, mut now) = rest.split_at(rest.len().saturating_sub(run));
            while let Some(layer) = now.split_off_last() {
                visitor.inverse(layer);
            }
            visitor.end_run();
            let [_, ..] = later else { return };
            rest = later;
        }
    }

    /// The change of variables: adds or subtracts the layers' log-determinant.
    #[inline(always)]
    pub fn density<T: Add<Output = T> + Sub<Output = T>>(self, log_prob: T, log_det: T) -> T {
        match self.layout.direction {
            Direction::BaseToData => log_prob - log_det,
            Direction::DataToBase => log_prob + log_det,
        }
    }
}
