//! Who is blamed for a change, given the order of commands. No driver is needed.

use super::blame::{Finding, Launch, Suspect};
use super::canary::{self, Changes, Contents};
use super::ledger::{Ledger, NewCommand, Place, Watch};
use super::order::Command;
use crate::api::Handle;
use crate::os::CallStack;
use clreplay_wire::mutex::lock;
use clreplay_wire::trace::{Action, Certainty, HazardKind, HazardMemory, MemoryKind};
use std::sync::{Arc, OnceLock};

const PLACE: Place = Place {
    object: 1,
    bytes: 0..100,
};

/// A queue's handle, and whether it is in order.
type Queue = (u64, bool);
const FIRST: Queue = (1, true);
const SECOND: Queue = (2, true);
const UNORDERED: Queue = (3, false);

fn suspect(kernel: &str, number: u64) -> Arc<Suspect> {
    let launch = Launch {
        function: "clEnqueueNDRangeKernel",
        queue: Handle::NULL,
        kernel: kernel.into(),
        number,
        stack: CallStack::current(),
    };
    Arc::new(Suspect {
        launch: Arc::new(launch),
        argument: Some(0),
        is_innocent: OnceLock::new(),
    })
}

/// An application whose commands all use [`PLACE`].
#[derive(Default)]
struct Application {
    ledger: Ledger,
}

impl Application {
    fn begin(&mut self, (queue, is_in_order): Queue, after: &[&Arc<Command>]) -> NewCommand {
        NewCommand {
            command: self
                .ledger
                .order
                .begin(Handle::from_word(queue), is_in_order),
            awaited: after.iter().copied().cloned().collect(),
        }
    }

    fn end(&mut self, new: &NewCommand) {
        self.ledger.order.end_call(&new.command, None, &new.awaited);
    }

    fn write(&mut self, queue: Queue, after: &[&Arc<Command>]) -> Arc<Command> {
        let new = self.begin(queue, after);
        self.ledger.add_write(&new, &PLACE);
        self.end(&new);
        new.command
    }

    fn launch(&mut self, queue: Queue, after: &[&Arc<Command>]) -> Arc<Watch> {
        let new = self.begin(queue, after);
        let watch = self.ledger.add_watch(&new, PLACE, suspect("k", 0));
        self.end(&new);
        watch
    }
}

fn is_excused(watch: &Watch) -> bool {
    !lock(&watch.others).excused.is_empty()
}

fn rivals(watch: &Watch) -> usize {
    lock(&watch.others).rivals.len()
}

#[test]
fn writes_in_the_same_queue_excuse_nothing() {
    let mut app = Application::default();
    app.write(FIRST, &[]);
    let watch = app.launch(FIRST, &[]);
    app.write(FIRST, &[]);
    assert!(!is_excused(&watch));
}

#[test]
fn an_unordered_write_excuses_whether_it_comes_before_or_after() {
    let mut app = Application::default();
    let earlier = app.launch(FIRST, &[]);
    app.write(SECOND, &[]);
    let later = app.launch(FIRST, &[]);
    assert!(is_excused(&earlier) && is_excused(&later));
}

#[test]
fn waiting_for_a_write_orders_all_that_follows_in_the_queue() {
    let mut app = Application::default();
    let upload = app.write(SECOND, &[]);
    let waiting = app.launch(FIRST, &[&upload]);
    let next = app.launch(FIRST, &[]);
    app.write(SECOND, &[&waiting.command, &next.command]);
    assert!(!is_excused(&waiting) && !is_excused(&next));
}

#[test]
fn a_finish_ends_the_writes_of_its_queue_alone() {
    let mut app = Application::default();
    app.write(SECOND, &[]);
    let time = app.ledger.order.tick();
    app.ledger
        .order
        .note_finished(Handle::from_word(FIRST.0), time);
    assert!(is_excused(&app.launch(FIRST, &[])));
    app.ledger
        .order
        .note_finished(Handle::from_word(SECOND.0), time);
    assert!(!is_excused(&app.launch(FIRST, &[])));
}

#[test]
fn in_an_out_of_order_queue_only_a_barrier_or_an_event_orders() {
    let mut app = Application::default();
    let upload = app.write(UNORDERED, &[]);
    assert!(is_excused(&app.launch(UNORDERED, &[])));
    assert!(!is_excused(&app.launch(UNORDERED, &[&upload])));

    let barrier = app.begin(UNORDERED, &[]);
    app.ledger.order.note_barrier(&barrier.command);
    let behind = app.launch(UNORDERED, &[]);
    assert!(!is_excused(&behind) && rivals(&behind) == 0);
}

#[test]
fn another_thread_can_get_between_a_launch_and_its_check() {
    let mut app = Application::default();
    let launch = app.begin(FIRST, &[]);
    let watch = app.ledger.add_watch(&launch, PLACE, suspect("k", 0));
    app.write(FIRST, &[]);
    assert!(is_excused(&watch));
}

#[test]
fn many_unordered_writes_still_excuse_the_oldests_bytes() {
    let mut app = Application::default();
    for start in (0..1000).map(|index| index * 100) {
        let new = app.begin(UNORDERED, &[]);
        let bytes = start..start + 100;
        app.ledger.add_write(&new, &Place { bytes, ..PLACE });
        app.end(&new);
    }
    assert!(is_excused(&app.launch(FIRST, &[])));
}

#[test]
fn launches_are_rivals_only_while_nothing_orders_them() {
    let mut app = Application::default();
    let first = app.launch(FIRST, &[]);
    let ordered = app.launch(SECOND, &[&first.command]);
    assert_eq!([rivals(&first), rivals(&ordered)], [0, 0]);
    let unordered = app.launch(FIRST, &[]);
    assert_eq!(
        [rivals(&first), rivals(&ordered), rivals(&unordered)],
        [0, 1, 1]
    );
}

/// Returns the verdict on launch 1 of `k`, whose rival is launch 0 of some kernel.
fn verdict(kernel: &str, is_innocent: bool) -> (Certainty, Vec<(u64, Action)>) {
    let rival = suspect(kernel, 0);
    let finding = Finding {
        kind: HazardKind::Overflow,
        certainty: Certainty::Certain,
        memory: HazardMemory {
            kind: MemoryKind::Buffer,
            handle: 1,
            size: 100,
            bytes: 100..104,
        },
        suspect: suspect("k", 1),
        rivals: vec![rival.clone()],
    };
    assert!(!finding.is_ripe());
    rival.is_innocent.set(is_innocent).unwrap();
    assert!(finding.is_ripe());
    let hazard = finding.into_hazard();
    let parties = hazard.parties.into_iter();
    let named = parties.map(|party| (party.launch.unwrap().number.unwrap(), party.action));
    (hazard.certainty, named.collect())
}

#[test]
fn a_rival_whose_own_watch_saw_nothing_is_not_named() {
    assert_eq!(
        verdict("other", true),
        (Certainty::Certain, vec![(1, Action::Writes)])
    );
}

#[test]
fn with_a_suspect_rival_only_a_shared_kernel_is_certain() {
    let both = vec![(0, Action::MayWrite), (1, Action::MayWrite)];
    assert_eq!(verdict("other", false), (Certainty::Possible, both.clone()));
    assert_eq!(verdict("k", false), (Certainty::Certain, both));
}

#[test]
fn a_change_runs_from_the_first_byte_to_the_last_that_is_not_excused() {
    let before = vec![0; 10_000];
    let mut after = before.clone();
    for index in [5, 70, 9000] {
        after[index] = 1;
    }
    let contents = Contents {
        start: 100,
        before: &before,
        after: &after,
        canary: &[],
    };
    let expected = Changes {
        unexcused: Some(170..9101),
        has_excused: true,
    };
    assert_eq!(canary::compare(&contents, &[0..50, 100..110]), expected);
}

#[test]
fn a_canary_that_a_rivals_check_writes_is_no_change() {
    let canary = canary::of(1, 64);
    let contents = Contents {
        start: 0,
        before: &[0; 64],
        after: canary,
        canary,
    };
    assert_eq!(canary::compare(&contents, &[]), Changes::default());
    assert_ne!(canary, canary::of(2, 64));
}
