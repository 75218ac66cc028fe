//! The threshold of a known density, from the model's own samples.

use flow_nostd::{LoadError, Sample};

use crate::geometry::{Bounds, InputMap, Setting, regress, sum_of_terms, term_count};
use crate::model::Model;
use crate::model::draft::{Draft, PLAIN_NAMES};
use crate::model::parts::Notes;
use crate::options::Options;

/// So many samples below a threshold place it within 5 %.
const FLAGGED: f64 = 400.0;
/// So many show well enough how it differs from one setting of the inputs to the next.
const FLAGGED_AT_EACH: f64 = 50.0;
/// The samples at each setting, at least, and at all of them, at most.
const SAMPLES: [usize; 2] = [1 << 13, 1 << 22];
/// No setting may have more than this many times its share of false alarms.
const UNEVEN: f64 = 2.0;

impl Draft {
    /// A model that flags the options' share of its own samples, and by default shows them.
    pub fn calibrate(&self, options: &Options, view: Option<Bounds>) -> Result<Model, LoadError> {
        self.calibrate_over(&[Vec::new()], options, view)
    }

    /// The same, with about that share flagged at each setting of the inputs in `values`.
    pub fn calibrate_over(
        &self,
        values: &[Vec<f32>],
        options: &Options,
        view: Option<Bounds>,
    ) -> Result<Model, LoadError> {
        let (whole, mut draft) = (self.provisional()?, self.clone());
        let (inputs, false_alarm) = (whole.inputs(), options.false_alarm);
        let count =
            (((FLAGGED / false_alarm) as usize).min(SAMPLES[1]) / values.len()).max(SAMPLES[0]);
        let (mut samples, mut scores) = (vec![Sample::default(); count], Vec::<Vec<f32>>::new());
        for (seed, values) in (0..).zip(values) {
            let model = whole.given(values).ok_or(LoadError::OutOfRange)?;
            model.sampler(seed).fill(&mut samples);
            scores.push(samples.iter().map(|sample| sample.log_prob).collect());
        }

        // The threshold is a quadratic in the inputs. Each setting's scores are counted from it.
        let maps = self.motion.as_ref().map_or(&[][..], |motion| &motion.maps);
        let scaled =
            |values: &Vec<f32>| InputMap::setting(maps, &InputMap::positions(maps, values));
        let settings: Vec<Setting> = values.iter().map(scaled).collect();
        let share = false_alarm.max(FLAGGED_AT_EACH / count as f64);
        let levels =
            settings.iter().zip(&mut scores).map(|(&at, own)| (at, [quantile(own, share).into()]));
        let rises = regress(inputs.len(), term_count(inputs.len()), levels);
        let mut highest = f32::MAX;
        for (setting, own) in settings.iter().zip(&mut scores) {
            let rise = sum_of_terms(&setting[..inputs.len()], &rises)[0] - rises[0][0];
            own.iter_mut().for_each(|score| *score -= rise as f32);
            // On a flat density, a threshold that is a little too high flags everything.
            highest = highest.min(quantile(own, UNEVEN * share));
        }
        let own_terms = draft.motion.iter_mut().flat_map(|motion| &mut motion.terms);
        own_terms.zip(&rises[1..]).for_each(|(term, &[rise])| term.1 = rise);

        let view = view.unwrap_or_else(|| {
            let points = samples[..SAMPLES[0]].iter().map(|sample| sample.point.cast().into());
            Bounds::view_of(&points.collect::<Vec<_>>())
        });
        let threshold = quantile(&mut scores.concat(), false_alarm).min(highest);
        let notes = Notes { persistence: options.persist, ..Notes::default() };
        draft.build(threshold, PLAIN_NAMES, view, notes)
    }
}

fn quantile(scores: &mut [f32], share: f64) -> f32 {
    let rank = ((share * scores.len() as f64) as usize).min(scores.len() - 1);
    *scores.select_nth_unstable_by(rank, f32::total_cmp).1
}
