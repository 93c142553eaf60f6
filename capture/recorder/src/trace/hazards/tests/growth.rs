//! What is kept does not grow with the run, and what is dropped for that is said.

use super::application::*;
use crate::trace::hazards::order::{Clock, Queue};
use crate::trace::hazards::process::Finding;
use clreplay_wire::trace::HazardKind::Race;
use clreplay_wire::trace::Unwatched;

#[test]
fn clocks_stay_small_in_a_long_graph_that_the_host_never_waits_for() {
    let mut queue = Queue::new(false);
    let mut add_after = |mut clock: Clock| {
        let (stamp, waits_for) = queue.add(std::mem::take(&mut clock), false);
        clock = waits_for;
        clock.extend([&stamp]);
        clock
    };
    let mut joined = Clock::default();
    for _ in 0..1000 {
        let mut branches = add_after(joined.clone());
        branches.extend(add_after(joined).stamps());
        joined = add_after(branches);
    }
    assert!(joined.lanes() <= 3, "{}", joined.lanes());
}

#[test]
fn repeated_launches_do_not_push_an_earlier_command_out() {
    let mut app = Application::new();
    let (first, second, buffer) = (app.queue(), app.queue(), app.buffer());
    app.enqueue(first, &[], fill(all_of(buffer)));
    let launch = app.launch(Some("n = p[i];"), buffer, 0);
    for _ in 0..1000 {
        app.enqueue(first, &[], launch.clone());
    }
    app.enqueue(second, &[], launch);
    assert_eq!(app.verdicts(), certain(Race));
}

#[test]
fn forgotten_commands_are_named_only_if_one_could_have_raced() {
    let mut app = Application::new();
    let (first, second, buffer) = (app.queue(), app.queue(), app.buffer());
    for start in 0..BYTES {
        app.enqueue(first, &[], fill(part_of(buffer, start..start + 1)));
    }
    assert_eq!(app.findings, []);
    app.enqueue(second, &[], fill(part_of(buffer, 0..1)));
    assert_eq!(app.findings, [Finding::Unwatched(Unwatched::OldCommands)]);
}
