//! Adding up the evidence of successive rows, and giving the verdict.

use super::channel::Scored;
use super::features::{Intake, Track};
use super::formulas::{smooth, surprise};
use super::{Machine, MachineState, blame};
use crate::monitor::{Score, Verdict};

/// Blame is only worked out once the evidence is past this share of what makes an anomaly.
pub const SUSPICIOUS: f32 = 0.5;

/// The last steps of [`update`](Self::update), for `flow-train`.
impl Machine<'_> {
    /// Adds what each channel made of the `features` to its evidence, and to the columns' blame.
    #[inline]
    pub fn weigh(
        &self,
        state: &mut MachineState,
        tracks: &mut [Track],
        features: &[f32],
        scores: [Scored<f32>; 2],
        sums: &mut [[f32; 2]],
    ) {
        let mut surprises = [0.0; 2];
        let channels = self.channels.iter().zip(scores).zip(&mut state.evidence);
        for (own, ((channel, score), evidence)) in surprises.iter_mut().zip(channels) {
            *own = surprise(score.log_prob, channel.usual, channel.weight);
            *evidence = smooth(*evidence, *own, self.rate);
        }
        let margin = self.channels[0].usual - self.threshold;
        let was_suspicious = state.is_suspicious;
        state.is_suspicious = self.evidence(state) > (SUSPICIOUS * margin).min(margin);
        state.has_score = true;
        if !state.is_suspicious {
            return;
        }

        let Some(sensors) = tracks.get_mut(..self.sensors) else { return };
        let kept = if was_suspicious { 1.0 - self.rate } else { 0.0 };
        sensors.iter_mut().for_each(|track| track.blame *= kept);
        let channels = self.channels.iter().zip(self.split(features));
        for ((channel, own), (score, surprise)) in channels.zip(scores.iter().zip(surprises)) {
            if surprise > margin && !own.is_empty() {
                let row = (own, score.regime as u8);
                blame::share_out(channel, row, surprise - margin, sums, sensors);
            }
        }
    }

    /// The greater of the channels' evidence.
    #[inline]
    fn evidence(&self, &MachineState { evidence: [levels, changes], .. }: &MachineState) -> f32 {
        if self.watches_changes() && changes > levels { changes } else { levels }
    }

    /// The verdict on a row, once any features that it gave have been [weighed](Self::weigh).
    #[inline]
    pub fn verdict(&self, state: &mut MachineState, tracks: &[Track], intake: Intake) -> Verdict {
        let mut verdict = Verdict::of(None);
        match intake {
            Intake::Refused { column, missing } => {
                (verdict.sensor, verdict.missing) = (column.map(usize::from), missing);
            }
            Intake::Taken { frozen, .. } => {
                if state.has_score {
                    let log_prob = self.channels[0].usual - self.evidence(state);
                    verdict = Verdict::of(Some(Score { log_prob, threshold: self.threshold }));
                } else {
                    verdict.anomaly = false;
                }
                if let Some(column) = frozen {
                    (verdict.anomaly, verdict.frozen) = (true, true);
                    verdict.sensor = Some(column.into());
                } else if verdict.anomaly {
                    verdict.sensor = blame::culprit(tracks);
                }
            }
        }
        let alarm = self.policy.sounds(&mut state.alarm, verdict.anomaly, intake.counts());
        Verdict { alarm, ..verdict }
    }
}
