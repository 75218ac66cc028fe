//! The default trainer: natural gradient, inside a search over a model's size and layout.

mod base;
mod cholesky;
mod divergence;
mod em;
mod fisher;
mod frontier;
mod gaussian;
mod grow_prune;
mod layer;
mod likelihood;
mod moves;
mod network;
mod objective;
mod optimiser;

mod rounding;
mod scores;
mod search;
mod strata;

pub(crate) use divergence::Divergence;
pub(crate) use frontier::Rated;
pub(crate) use likelihood::Likelihood;
pub(crate) use network::Network;

pub(crate) use search::Search;
pub(crate) use strata::Draw;

type Rng = rand_xoshiro::Xoshiro256PlusPlus;
