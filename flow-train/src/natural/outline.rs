//! The Gaussian that a search starts from.

use super::strata::Draw;
use crate::geometry::{Frame, Placement, regress, term_count};

/// The Gaussian that is about like `draws` at each setting of the inputs. The draws are in standard
/// units, so with no inputs it is the standard normal.
pub(crate) fn outline(draws: &[Draw], inputs: usize) -> Placement {
    let mut outline = Placement::identity(inputs);
    if inputs > 0 {
        let means =
            regress(inputs, term_count(inputs), draws.iter().map(|draw| (draw.inputs, draw.point)));
        outline
            .coefficients
            .iter_mut()
            .zip(means)
            .for_each(|(all, mean)| all[3..].copy_from_slice(&mean));
        let residuals: Vec<_> =
            draws.iter().map(|draw| outline.at(&draw.inputs).inverse().apply(draw.point)).collect();
        outline.coefficients[0][..3].copy_from_slice(&Frame::of_bulk(&residuals).parameters()[..3]);
    }
    outline
}
