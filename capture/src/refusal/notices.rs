//! The refusals that a capture tells its user of.
//!
//! Applications probe with calls that are meant to fail, and ignore one failure a million times. So
//! a capture tells only of calls that bear on what is launched, of each sort once, and of few in all.

use super::explanation::{explain, is_refused, kernel_name};
use crate::api::{Call, Effect, Id, Kind, names};
use crate::warnings;
use clreplay_format::kernel_name::readable;
use clreplay_wire::mutex::lock;
use std::collections::BTreeSet;
use std::sync::Mutex;

/// How many refusals of one process are told of.
const MOST_TOLD: usize = 5;

static SEEN: Mutex<Seen> = Mutex::new(Seen::new());

/// What makes two refusals the same to the user.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Sort {
    function: &'static str,
    kernel: Option<String>,
    status: i32,
}

/// The sorts of refusal that there have been, and how many of them were worth telling.
struct Seen {
    sorts: BTreeSet<Sort>,
    worth_telling: usize,
}

impl Seen {
    const fn new() -> Seen {
        Seen {
            sorts: BTreeSet::new(),
            worth_telling: 0,
        }
    }

    /// Notes a refusal, and returns whether it is the first of its sort and may yet be told of.
    fn is_news(&mut self, sort: Sort) -> bool {
        self.worth_telling <= MOST_TOLD && self.sorts.insert(sort)
    }

    /// Returns what to say in place of a message: itself, once that there are more, or nothing.
    fn ration(&mut self, message: String) -> Option<String> {
        self.worth_telling += 1;
        match self.worth_telling.checked_sub(MOST_TOLD) {
            None | Some(0) => Some(message),
            Some(1) => Some(
                "the driver refused further calls; `clreplay trace --errors` explains each".into(),
            ),
            Some(_) => None,
        }
    }
}

/// Forwards a call, and tells the launcher if the driver has refused it and the user would care.
#[inline]
pub fn tell_if_refused(call: &Call) {
    if is_refused(call) {
        tell(call);
    }
}

#[cold]
fn tell(call: &Call) {
    if !bears_on_launches(call) || !warnings::has_launcher() {
        return;
    }
    let function = call.entry.name;
    let status = call.forward_for_status();
    let kernel = kernel_name(call);
    let sort = Sort {
        function,
        kernel: kernel.clone(),
        status,
    };
    if !lock(&SEEN).is_news(sort) {
        return;
    }
    // Whatever else fails for no reason that we can name is most likely a probe.
    let reason = explain(call);
    if reason.is_none() && !call.entry.has(Effect::Launches) {
        return;
    }

    let mut message = format!("the driver refused {function}");
    if let Some(kernel) = kernel {
        message += &format!(" for {}", readable(&kernel));
    }
    if !call.forward_succeeds() {
        message += &format!(" with {}", names::status(status));
    }
    if let Some(reason) = reason {
        message += &format!(": {reason}");
    }
    let rationed = lock(&SEEN).ration(message);
    if let Some(message) = rationed {
        warnings::tell_of_refusal(&message);
    }
}

/// Returns whether a call enqueues a command, sets an argument, or makes a kernel or memory.
fn bears_on_launches(call: &Call) -> bool {
    let entry = call.entry;
    let sets_argument = matches!(
        entry.id(),
        Id::clSetKernelArg | Id::clSetKernelArgSVMPointer | Id::clSetKernelArgMemPointerINTEL
    );
    let allocates = entry.has(Effect::AllocatesSvm) || entry.has(Effect::AllocatesUsm);
    let creates = matches!(entry.result, Kind::Kernel | Kind::Mem);
    entry.has(Effect::Enqueues) || sets_argument || allocates || creates
}

#[cfg(test)]
mod tests {
    use super::*;

    fn launch_of(kernel: usize) -> Sort {
        Sort {
            function: "clEnqueueNDRangeKernel",
            kernel: Some(kernel.to_string()),
            status: -54,
        }
    }

    #[test]
    fn a_repeated_refusal_is_no_news() {
        let mut seen = Seen::new();
        let news = [0, 1, 0].map(|kernel| seen.is_news(launch_of(kernel)));
        assert_eq!(news, [true, true, false]);
    }

    #[test]
    fn after_a_few_refusals_one_line_stands_for_the_rest() {
        let mut seen = Seen::new();
        let said: Vec<String> = (0..100).filter_map(|_| seen.ration("it".into())).collect();
        assert_eq!(said[..MOST_TOLD], ["it"; MOST_TOLD]);
        assert_eq!(said.len(), MOST_TOLD + 1);
        assert!(!seen.is_news(launch_of(0)));
    }
}
