//! Chooses which of a bundle's launches are worth examining.

use crate::cancel::{Cancel, Cancelled};
use crate::input::Input;
use crate::judge::Outcome;
use crate::replay::{Options, Replayer};
use crate::verdict::Status;
use clreplay_format::bundle::IndexEntry;
use std::collections::HashSet;

/// The launches to examine: one of each kernel, since more would tell the same story.
#[derive(Clone, Debug)]
pub enum Suspects<'a> {
    /// Each kernel's first launch that does not pass.
    NotPassing(Vec<IndexEntry<'a>>),
    /// Each kernel's first launch, because all launches pass.
    Passing(Vec<IndexEntry<'a>>),
}

impl<'a> Suspects<'a> {
    /// Replays launches to choose among them. A damaged launch is never chosen.
    ///
    /// `on_entry` is called for each entry in turn, with its outcome, or with `None` if it was not
    /// replayed because its kernel already has a suspect.
    pub fn choose(
        replayer: &mut Replayer,
        input: &Input,
        entries: &[IndexEntry<'a>],
        options: &Options,
        cancel: &Cancel,
        mut on_entry: impl FnMut(IndexEntry, Option<&Outcome>),
    ) -> Result<Suspects<'a>, Cancelled> {
        let mut not_passing = FirstOfEachKernel::default();
        let mut passing = FirstOfEachKernel::default();
        for &entry in entries {
            if not_passing.has_kernel_of(entry) {
                on_entry(entry, None);
                continue;
            }
            let outcome = replayer.replay(input, entry, options).outcome;
            cancel.check()?;
            on_entry(entry, Some(&outcome));
            match outcome.verdict.status() {
                Status::Passed => passing.offer(entry),
                Status::Failed | Status::NotJudged => not_passing.offer(entry),
                Status::BadInput => {}
            }
        }
        if not_passing.entries.is_empty() {
            return Ok(Suspects::Passing(passing.entries));
        }
        Ok(Suspects::NotPassing(not_passing.entries))
    }
}

/// The first launch of each kernel, among those that are offered.
#[derive(Default)]
struct FirstOfEachKernel<'a> {
    entries: Vec<IndexEntry<'a>>,
    /// The program and the name of each of their kernels.
    kernels: HashSet<(&'a str, &'a str)>,
}

impl<'a> FirstOfEachKernel<'a> {
    fn has_kernel_of(&self, entry: IndexEntry<'a>) -> bool {
        self.kernels.contains(&(entry.program, entry.kernel))
    }

    fn offer(&mut self, entry: IndexEntry<'a>) {
        if self.kernels.insert((entry.program, entry.kernel)) {
            self.entries.push(entry);
        }
    }
}
