//! The selections of a sifted capture, as they stand for one process: that of the command line, or
//! one for each trigger.

use clreplay_format::launch::{Launch, Process};
use clreplay_format::select::{Candidate, Condition, Selector};
use clreplay_wire::settings::Settings;
use clreplay_wire::spool::{Control, Spool};

/// The selections that may yet take a launch of a process.
pub struct Choice {
    process: Process,
    open: Vec<Request>,
    triggers_read: u64,
}

struct Request {
    selector: Selector,
    when: Option<Condition>,
}

impl Choice {
    pub fn new(process: Process, settings: &Settings) -> Choice {
        let request = Request {
            selector: Selector::new(settings.selection.clone()),
            when: settings.when,
        };
        Choice {
            process,
            open: Vec::from_iter((!settings.on_demand).then_some(request)),
            triggers_read: 0,
        }
    }

    /// Adds the selections of the triggers that have come since the last call.
    pub fn read_triggers(&mut self, spool: &Spool) {
        let count = spool.control().get(Control::Triggers);
        let new = (self.triggers_read..count).filter_map(|index| spool.read_trigger(index));
        for Settings {
            selection, when, ..
        } in new
        {
            if selection.takes_process(self.process.index, self.process.rank) {
                self.open.push(Request {
                    selector: Selector::new(selection),
                    when: when.or(spool.settings().when),
                });
            }
        }
        self.triggers_read = count;
    }

    /// Counts a launch, and returns whether a selection takes it. `writes` is asked whether it
    /// wrote a kind of value, where that decides.
    pub fn takes(
        &mut self,
        launch: &Launch,
        settings: &Settings,
        mut writes: impl FnMut(Condition) -> bool,
    ) -> bool {
        // The kernels that the command line names also limit every trigger.
        if !settings.selection.takes_kernel(&launch.kernel) {
            return false;
        }
        let candidate = Candidate {
            process: self.process.index,
            rank: self.process.rank,
            number: launch.number,
            kernel: &launch.kernel,
            program: &launch.program,
        };
        let mut is_taken = false;
        for Request { selector, when } in &mut self.open {
            is_taken |= selector.takes_if(&candidate, || when.is_none_or(&mut writes));
        }
        self.open
            .retain(|it| !it.selector.has_reached_count(candidate.process));
        is_taken
    }

    /// Returns how many selections there have been, if none of them takes any more. That of the
    /// command line counts, even if there is none.
    pub fn completed(&self) -> Option<u64> {
        self.open.is_empty().then_some(self.triggers_read + 1)
    }
}
