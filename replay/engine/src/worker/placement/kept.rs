//! The memory that earlier runs have left on the device: which of it a launch takes, and which is
//! given up.
//!
//! A lot is found by its form and by what it holds, so no launch need say which object it had. To
//! take the wrong one costs only time. Kept memory never raises the worker's peak by more than
//! [`SPARE_BYTES`] above what its largest launch has needed, unless launches take
//! [turns](super::turns) over more, and the device has the room.

use super::form::{Form, Need};
use super::held::Holdings;
use super::turns::Turns;
use crate::plan::Relocation;
use clreplay_format::launch::Launch;
use clreplay_format::memory::CHUNK;
use std::cmp::Reverse;
use std::collections::VecDeque;
use std::sync::Arc;

/// A smaller lot is about as quick to make again as to check.
const MIN_KEPT_BYTES: u64 = CHUNK as u64;
/// How much more than the largest launch's memory may be held.
const SPARE_BYTES: u64 = 32 << 20;

/// Memory that has been through a run.
pub(super) struct Lot<M> {
    pub form: Form,
    /// The memory of each part, and what it holds.
    pub parts: Vec<(M, Holdings)>,
    /// The relocation of that run.
    pub relocation: Arc<Relocation>,
}

impl<M> Lot<M> {
    /// Returns for each of its chunks whether that is the launch's input. It must have the need's
    /// form.
    fn agreement(&self, need: &Need, launch: &Launch) -> impl Iterator<Item = bool> {
        let parts = self.parts.iter().zip(&need.allocations);
        parts.flat_map(|((_, holdings), &allocation)| {
            let inputs = &launch.allocations[allocation].before;
            (0..inputs.len()).map(move |index| holdings.agrees_at(index, inputs))
        })
    }
}

/// Lots that no run is using.
struct Lots<M>(VecDeque<Lot<M>>);

impl<M> Lots<M> {
    /// Removes a lot that holds all the inputs for `need`.
    fn take_exact(&mut self, need: &Need, launch: &Launch) -> Option<Lot<M>> {
        let is_exact = |lot: &Lot<M>| {
            lot.form == need.form && lot.agreement(need, launch).all(|agrees| agrees)
        };
        let position = self.0.iter().position(is_exact)?;
        self.0.remove(position)
    }

    /// Removes the lot that holds the most inputs for `need`, if those are `least` chunks or more.
    fn take_best(&mut self, need: &Need, launch: &Launch, least: usize) -> Option<Lot<M>> {
        let lots = self.0.iter().enumerate();
        let (position, count) = lots
            .filter(|(_, lot)| lot.form == need.form)
            .map(|(position, lot)| (position, lot.agreement(need, launch)))
            .map(|(position, agreement)| (position, agreement.filter(|&it| it).count()))
            .max_by_key(|&(_, count)| count)?;
        self.0.remove((count >= least).then_some(position)?)
    }

    /// Removes and returns the lots that do not fit in `room`. The largest stay, since they cost
    /// the most to fill again.
    fn evict(&mut self, mut room: u64) -> Lots<M> {
        let mut lots = Vec::from(std::mem::take(&mut self.0));
        lots.sort_by_key(|lot| Reverse(lot.form.footprint()));
        let mut evicted = VecDeque::new();
        for lot in lots {
            match room.checked_sub(lot.form.footprint()) {
                Some(rest) => {
                    room = rest;
                    self.0.push_back(lot);
                }
                None => evicted.push_back(lot),
            }
        }
        Lots(evicted)
    }
}

/// The memory that is kept between the runs of one bundle on one device.
pub(super) struct Kept<M> {
    lots: Lots<M>,
    /// The most memory that any of those runs has needed.
    peak: u64,
    turns: Turns,
    /// The most that may be held for launches that take turns, with the launch's own memory.
    pub room_for_turns: u64,
}

impl<M> Kept<M> {
    pub(super) fn new() -> Kept<M> {
        Kept {
            lots: Lots(VecDeque::new()),
            peak: 0,
            turns: Turns::default(),
            room_for_turns: 0,
        }
    }

    pub(super) fn is_empty(&self) -> bool {
        self.lots.0.is_empty()
    }

    /// Frees all of it.
    pub(super) fn release(&mut self) {
        self.lots.0.clear();
        self.turns = Turns::default();
    }

    /// Returns a lot for each need that it can meet, and frees enough for the others to be made.
    pub(super) fn take(&mut self, needs: &[Need], launch: &Launch) -> Vec<Option<Lot<M>>> {
        // The better matches go first, so that no need takes the lot that another fits.
        let mut taken: Vec<_> = needs
            .iter()
            .map(|need| self.lots.take_exact(need, launch))
            .collect();
        for (lot, need) in unmet(&mut taken, needs) {
            let half = need.form.size().div_ceil(2 * CHUNK as u64) as usize;
            *lot = self.lots.take_best(need, launch, half);
        }

        for (lot, need) in taken.iter().zip(needs) {
            if self.room_for_turns > 0 && need.form.size() >= MIN_KEPT_BYTES {
                self.turns.note(launch, need, lot.is_none());
            }
        }

        let own: u64 = needs.iter().map(|need| need.form.footprint()).sum();
        let mut evicted = self
            .lots
            .evict(self.allowance().saturating_sub(own) + SPARE_BYTES);
        // To write over memory is quicker than to free it and allocate more.
        for (lot, need) in unmet(&mut taken, needs) {
            *lot = evicted.take_best(need, launch, 0);
        }

        for (_, holdings) in self.lots.0.iter_mut().flat_map(|lot| &mut lot.parts) {
            holdings.has_sat_out = true;
        }
        taken
    }

    /// Returns how much may be held during a run, apart from the spare bytes.
    fn allowance(&self) -> u64 {
        let with_turns = self.peak + self.turns.missed_bytes();
        with_turns.min(self.room_for_turns).max(self.peak)
    }

    /// Takes the lots of a run that has ended, and frees those that are not worth keeping.
    pub(super) fn put_back(&mut self, lots: Vec<Lot<M>>) {
        let own = lots.iter().map(|lot| lot.form.footprint()).sum();
        self.peak = self.peak.max(own);
        // They stay in their order, in which the next launch is likely to ask for them.
        for lot in lots.into_iter().rev() {
            if lot.form.size() >= MIN_KEPT_BYTES {
                self.lots.0.push_front(lot);
            }
        }
    }
}

/// Returns the needs that have no lot yet, each with the place for one.
fn unmet<'a, M>(
    taken: &'a mut [Option<Lot<M>>],
    needs: &'a [Need],
) -> impl Iterator<Item = (&'a mut Option<Lot<M>>, &'a Need)> {
    taken.iter_mut().zip(needs).filter(|(lot, _)| lot.is_none())
}
