//! The end of a capture: sealing the rest, and closing the books.

use super::{Progress, Sealer};
use crate::seal::error::Error;
use crate::seal::summary::Summary;
use crate::seal::{manifest, retention};
use clreplay_wire::os::liveness::Holder;
use clreplay_wire::spool::{Control, Member};
use std::ops::ControlFlow;

impl Sealer {
    /// Seals the rest, and deletes the spool unless a process of the application is still running.
    ///
    /// `on_progress` may break, which gives [`Error::Interrupted`].
    pub fn finish(
        mut self,
        on_progress: impl FnMut(Progress) -> ControlFlow<()>,
    ) -> Result<Summary, Error> {
        let written = self.spool.control().get(Control::Written);
        // This is asked before sealing: all that a process wrote before it ended is then sealed.
        let mut members = self.spool.members();
        let mut is_live = members.iter().any(Member::is_running);
        self.seal_rest(written, is_live, on_progress)?;
        // A process that has joined meanwhile counts as running, since it may not all be sealed.
        for mut latecomer in self.spool.members().into_iter().skip(members.len()) {
            latecomer.holder.get_or_insert(Holder { pid: None });
            members.push(latecomer);
            is_live = true;
        }
        // A process that dies while it writes a launch's inputs leaves chunks that nothing names.
        self.output.needs_sweep |= members.iter().any(|member| !member.account.has_exited);
        self.end_sifting(&mut members);
        self.save_waiting(&members);

        let saved = self.output.writer.launches();
        self.summary.conclude(&self.spool, members, saved);
        if let Some(cause) = self.failure.take() {
            if self.is_resumed {
                return Err(Error::Unfinished {
                    bundle: self.output.writer.root().into(),
                    cause: Box::new(cause),
                });
            }
            // The disk is probably full, and the manifest needs room.
            for id in self.unsealed_volumes() {
                let _ = self.spool.delete_volume(id);
            }
        }
        let settings = self.spool.settings();
        manifest::conclude(
            &mut self.output.writer.manifest,
            &self.summary,
            settings,
            is_live,
        );
        self.output.publish(&self.spool)?;

        if !is_live {
            if self.output.needs_sweep {
                self.output.writer.sweep()?;
            }
            self.spool.delete()?;
        }
        Ok(self.summary)
    }

    /// Seals until nothing is left. A process that is still running could keep that going for ever,
    /// so if `is_live`, this ends once it has dealt with `written` bytes.
    fn seal_rest(
        &mut self,
        written: u64,
        is_live: bool,
        mut on_progress: impl FnMut(Progress) -> ControlFlow<()>,
    ) -> Result<(), Error> {
        if is_live {
            // An earlier sealer's count must not end this early: its journals are read again.
            self.spool.control().set(Control::Sealed, 0);
        }
        while self.seal_some() {
            let sealed = self.spool.control().get(Control::Sealed);
            if on_progress(Progress { sealed, written }).is_break() {
                return Err(Error::Interrupted);
            }
            if is_live && sealed >= written {
                break;
            }
        }
        Ok(())
    }

    /// Saves those of the waiting launches that are to be kept.
    fn save_waiting(&mut self, members: &[Member]) {
        let settings = self.spool.settings();
        let already_saved = self.output.writer.launches();
        let waiting = std::mem::take(&mut self.waiting);
        let ending = self.spool.control().ending();
        let chosen = retention::choose(waiting, already_saved.len(), ending, members, settings);
        for build in &chosen.left_out_builds {
            let log = build.failure.as_deref();
            self.summary.note_left_out(build.launch.id(), log);
        }
        if settings.last_in_spool().is_some() {
            // What an earlier sealer took for the last launches may be so no longer.
            for id in already_saved {
                self.output.writer.forget(id);
            }
            self.output.needs_sweep = true;
        }
        if let Err(error) = self
            .output
            .save(chosen.kept, &self.spool, &mut self.summary)
        {
            self.give_up(error);
        }
    }
}
