//! Runs in which any bytes say how one party's messages change. Fuzzers drive this.

use tss_core::{Transcript, rand_core::Rng};

use super::Suite;
use crate::Conditions;

impl Suite<'_> {
    /// Two bytes of `script` pick the operation and the cheater, and the rest are for
    /// [`Conditions::edit`].
    pub fn mutate(&self, script: &[u8]) {
        let Some((&[scene, cheater], edits)) = script.split_first_chunk() else { return };
        let mut scenes = self.scenes();
        let number = usize::from(scene) % scenes.len();
        let scene = scenes.swap_remove(number);
        let mut senders = self.senders.borrow_mut();
        let senders = senders.entry(number).or_insert_with(|| {
            let parties = self.cost(&scene).1.parties.into_iter();
            parties.map(|(id, usage)| (id, usage.messages)).filter(|&(_, sent)| sent > 0).collect()
        });
        let (cheater, count) = senders[usize::from(cheater) % senders.len()];
        let conditions = Conditions::new().edit(cheater, count, edits);
        self.play(&scene, conditions, Some(cheater), "a mutated run");
    }

    /// A few random scripts for [`Suite::mutate`].
    pub fn mutated_runs_do_no_harm(&self) {
        let mut rng = Transcript::new("mutations").rng();
        for scene in 0..if self.is_sampled { 2 } else { 14 } {
            let mut script = [scene; 2 + 2 * 9];
            rng.fill_bytes(&mut script[1..]);
            (script[8], script[17]) = (2, 2);
            self.mutate(&script);
        }
    }
}
