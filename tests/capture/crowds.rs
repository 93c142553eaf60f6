//! Applications that have many of something, which are the cases of `fixtures/apps/crowds.c`.
//!
//! A capture looks only at the objects that matter to a launch, and must miss none of those.

use super::saved;
use crate::harness::{Sandbox, app};

/// Captures the selected launches of a case, and asserts that so many replay as identical.
#[track_caller]
fn assert_saved(case: &str, selection: &str, launches: usize) {
    let sandbox = Sandbox::new();
    let application = format!("{} {case}", app("crowds"));
    let flags = format!("-o b {selection}");
    sandbox.capture(&flags, &application).exits(0);
    assert_eq!(saved(&sandbox, "b").len(), launches);
}

test_cases! {
    mod launches_replay;
    among_allocations_that_come_and_go => assert_saved("allocations 1000", "--skip 995", 5);
    that_follow_a_long_list => assert_saved("linked_list 200", "", 1);
    among_thousands_of_queues => assert_saved("queues 2000", "--skip 1995", 5);
    that_are_staged_in_an_in_order_queue => assert_saved("user_events 100", "", 100);
    of_threads_that_wait_in_line => assert_saved("threads 400", "--skip 350", 50);
}
