//! Decides whether a launch is selected. Every launch of the application passes through here.

use super::selectors::{Counted, Selectors};
use super::state::Session;
use crate::objects::kernels::Kernel;
use crate::objects::launches::LaunchNumber;
use crate::os;
use clreplay_wire::mutex::lock;
use clreplay_wire::spool::{Control, Record};

/// The decision about one launch. It must be passed to [`Session::launched`] or
/// [`Session::refused`] once the driver has answered.
pub struct Choice {
    number: u64,
    counted: Vec<Counted>,
    is_selected: bool,
}

impl Choice {
    #[inline(always)]
    pub fn is_selected(&self) -> bool {
        self.is_selected
    }
}

impl Session {
    /// Decides about a launch before the driver sees it. `is_admitted` says whether tracing allows
    /// its capture, and is asked only if a selector may take it.
    #[inline(always)]
    pub fn choose(
        &self,
        kernel: &Kernel,
        LaunchNumber { number, .. }: LaunchNumber,
        is_admitted: impl FnOnce() -> bool,
    ) -> Choice {
        if self.spool.control().get(Control::Triggers) != self.selectors.triggers_read() {
            self.read_triggers();
        }
        if self.selectors.is_stale(&kernel.selection) {
            self.examine_kernel(kernel);
        }
        if Selectors::may_take(&kernel.selection, number) && is_admitted() {
            return self.offer(kernel, number);
        }
        Choice {
            number,
            counted: Vec::new(),
            is_selected: false,
        }
    }

    #[cold]
    fn read_triggers(&self) {
        let _uncancelled = os::Uncancelled::new();
        let count = self.spool.control().get(Control::Triggers);
        self.selectors
            .add_triggers(count, |index| self.spool.trigger(index));
    }

    /// Works out which selectors want a kernel, and tells the spool of its name.
    #[cold]
    fn examine_kernel(&self, kernel: &Kernel) {
        let _uncancelled = os::Uncancelled::new();
        let Some(process) = self.process() else {
            return;
        };
        let name = kernel.name();
        // The processes and kernels that the command line names also limit every trigger.
        let outer = &self.settings().selection;
        let is_allowed =
            outer.takes_process(process.index, process.rank) && outer.takes_kernel(name);
        self.selectors.refresh(&kernel.selection, |selector| {
            is_allowed && selector.wants(process.index, process.rank, name)
        });

        let is_new = lock(&self.announced_kernels).insert(name.into());
        if is_new && let Ok(volume) = self.volume() {
            // The names serve only for a message, so nothing is lost if this fails.
            let _ = volume.write(Record::Kernel(name.into()));
        }
    }

    #[inline(never)]
    fn offer(&self, kernel: &Kernel, number: u64) -> Choice {
        let counted = self.selectors.offer(kernel, number);
        let mut is_selected = counted.iter().any(|counted| counted.offer.is_taken());
        let control = self.spool.control();
        if is_selected && control.get(Control::Full) != 0 {
            control.add(Control::Dropped, 1);
            is_selected = false;
        }
        if is_selected {
            self.hold_off_stop();
        }
        Choice {
            number,
            counted,
            is_selected,
        }
    }

    /// Notes that the driver took the launch.
    #[inline(always)]
    pub fn launched(&self, choice: &Choice) {
        if choice.counted.iter().any(|it| it.selector.is_exhausted()) {
            self.completion.end_now();
        }
        if choice.is_selected {
            self.allow_stop();
        } else if self.completion.is_last(choice.number) {
            self.report_if_done();
        }
    }

    /// Notes that the driver refused the launch, which then counts for nothing.
    #[cold]
    pub fn refused(&self, kernel: &Kernel, choice: &Choice) {
        self.selectors.withdraw(kernel, &choice.counted);
        if choice.is_selected {
            self.spool.control().add(Control::Refused, 1);
            self.completion.end_launch();
        }
    }
}
