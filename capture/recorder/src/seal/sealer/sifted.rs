//! What the sealer does besides in a [sifted](crate::seal::sift) capture.

use super::Sealer;
use crate::seal::error::Error;
use crate::seal::reasons::Damage;
use crate::seal::sift::Tally;
use crate::seal::volume::{Context, Step};
use clreplay_wire::spool::Member;
use std::io;

impl Sealer {
    /// Notes in the account of each process whose selections are complete that they are, once the
    /// manifest lists their launches. `--stop` goes by that, and so does the audit after a kill.
    pub(super) fn report_completed_selections(&mut self) -> Result<(), Error> {
        let volumes = self.open_volumes.values();
        for (sieve, selections) in volumes.filter_map(|volume| volume.completed(&self.spool)) {
            if !self.output.is_published() {
                self.output.publish(&self.spool)?;
            }
            sieve.report_saved(selections, &self.spool);
        }
        Ok(())
    }

    /// Fails if a journal is damaged. Its process begins no other volume, and would wait for ever
    /// for the rest to be sifted.
    pub(super) fn check_sifted_journals(&self) -> io::Result<()> {
        let mut volumes = self.open_volumes.values();
        if self.sifting.is_some() && volumes.any(|volume| volume.is_damaged) {
            return Err(io::Error::other("a journal is damaged"));
        }
        Ok(())
    }

    /// Adds the outcome of the sifting, if there was any, to the summary and to the accounts.
    pub(super) fn end_sifting(&mut self, members: &mut [Member]) {
        if let Err(error) = self.save_held() {
            self.give_up(error);
        }
        if let Some(sifting) = self.sifting.take() {
            sifting.tally.amend(members, &self.spool);
            self.summary.sifted = Some(sifting.tally);
            self.summary.warnings.extend(sifting.warnings);
            let damage = sifting.damaged.into_iter().map(Damage::MissingMemory);
            self.summary.setbacks.damage.extend(damage);
        } else if self.summary.setbacks.is_unsifted {
            Tally::default().amend(members, &self.spool);
        }
    }

    /// Saves the launches that are held back for processes which are still running.
    fn save_held(&mut self) -> Result<(), Error> {
        let mut step = Step::default();
        let context = &mut Context {
            spool: &self.spool,
            bundle: self.output.writer.root(),
            summary: &mut self.summary,
            sifting: self.sifting.as_mut(),
        };
        for volume in self.open_volumes.values_mut() {
            volume.end_sifting(&mut step, context)?;
        }
        self.save_step(step)
    }
}
