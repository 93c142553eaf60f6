//! The counts of a sifted capture.

use clreplay_format::launch::{Launch, LaunchId};
use clreplay_format::select::Unwatchable;
use clreplay_wire::spool::{Control, Member, Spool};
use std::collections::BTreeMap;

/// What became of the candidates.
#[derive(Debug, Default)]
pub struct Tally {
    /// How many had their values looked at.
    pub watched: u64,
    /// How many of those wrote a value of the kind.
    pub hits: u64,
    /// How many the selection took, by their process. Those before them do not count.
    pub chosen: BTreeMap<u32, u64>,
    /// Those whose values should have been looked at, and could not be.
    pub(crate) unwatched: BTreeMap<Unwatchable, Unwatched>,
    /// How many were dropped, by their process.
    pub(super) dropped: BTreeMap<u32, u64>,
}

/// Some launches that could not be watched, for one reason.
#[derive(Clone, Debug, PartialEq)]
pub struct Unwatched {
    pub first: LaunchId,
    /// The kernel of the first.
    pub kernel: String,
    pub count: u64,
}

impl Tally {
    pub(super) fn note_unwatched(&mut self, launch: &Launch, reason: Unwatchable) {
        let unwatched = self.unwatched.entry(reason).or_insert_with(|| Unwatched {
            first: launch.id(),
            kernel: launch.kernel.clone(),
            count: 0,
        });
        unwatched.count += 1;
    }

    /// Makes the processes' accounts, which are of candidates, those of the launches to be kept.
    pub(crate) fn amend(&self, members: &mut [Member], spool: &Spool) {
        let triggers = spool.control().get(Control::Triggers);
        for Member {
            process, account, ..
        } in members
        {
            let dropped = self.dropped.get(&process.index).copied().unwrap_or(0);
            account.selected = account.selected.saturating_sub(dropped);
            if account.saved_selections > triggers {
                account.outstanding = 0..0;
            }
        }
    }
}
