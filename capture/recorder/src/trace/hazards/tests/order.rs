//! What orders two commands that write the same bytes, and what does not.

use super::application::*;
use clreplay_wire::trace::HazardKind::Race;
use clreplay_wire::trace::step::{Enqueue, Made, Progress, Role, Step};

/// Two queues, a buffer, and the event of a fill of it in the first queue.
struct Scene {
    app: Application,
    first: u64,
    second: u64,
    buffer: u64,
    filled: u64,
}

impl Scene {
    fn of_two_queues() -> Scene {
        let mut app = Application::new();
        let (first, second) = (app.queue(), app.queue());
        Scene::new(app, first, second)
    }

    /// Both queues are one, which is out of order.
    fn out_of_order() -> Scene {
        let mut app = Application::new();
        let queue = app.out_of_order_queue();
        Scene::new(app, queue, queue)
    }

    fn new(mut app: Application, first: u64, second: u64) -> Scene {
        let buffer = app.buffer();
        let filled = app.enqueue(first, &[], fill(all_of(buffer)));
        Scene {
            app,
            first,
            second,
            buffer,
            filled,
        }
    }

    /// Enqueues a command that touches another buffer, and returns its event.
    fn unrelated(&mut self, queue: u64, waits_for: &[u64], blocks: bool) -> u64 {
        let other = self.app.buffer();
        let command = self.app.command(queue, waits_for);
        self.app
            .submit(Enqueue { blocks, ..command }, [fill(all_of(other))])
    }

    fn fill_again(&mut self, waits_for: &[u64]) -> u64 {
        self.app
            .enqueue(self.second, waits_for, fill(all_of(self.buffer)))
    }

    fn races_after(mut self, waits_for: &[u64]) -> bool {
        self.fill_again(waits_for);
        self.has_race()
    }

    fn has_race(self) -> bool {
        let verdicts = self.app.verdicts();
        assert!(
            verdicts.is_empty() || verdicts == certain(Race),
            "{verdicts:?}"
        );
        !verdicts.is_empty()
    }
}

#[test]
fn nothing_but_a_queues_own_order_holds_by_itself() {
    assert!(Scene::of_two_queues().races_after(&[]));
    assert!(Scene::out_of_order().races_after(&[]));
    let mut scene = Scene::of_two_queues();
    scene.second = scene.first;
    assert!(!scene.races_after(&[]));
}

#[test]
fn events_order_through_any_number_of_queues() {
    let mut scene = Scene::of_two_queues();
    let third = scene.app.queue();
    let later_in_first = scene.unrelated(scene.first, &[], false);
    scene.unrelated(third, &[later_in_first], false);
    let later_in_third = scene.unrelated(third, &[], false);
    assert!(!scene.races_after(&[later_in_third]));
}

#[test]
fn a_wait_of_the_hosts_orders_only_what_it_waits_for() {
    let races_after = |wait: fn(&mut Scene)| {
        let mut scene = Scene::of_two_queues();
        wait(&mut scene);
        scene.races_after(&[])
    };
    assert!(!races_after(|it| it.app.finish(it.first)));
    assert!(races_after(|it| it.app.finish(it.second)));
    assert!(!races_after(|it| it.app.wait(it.filled)));
    assert!(!races_after(|it| _ = it.unrelated(it.first, &[], true)));
    assert!(races_after(|it| _ = it.unrelated(it.second, &[], true)));
}

#[test]
fn a_command_that_is_seen_running_has_not_ended_but_those_before_it_have() {
    for (is_later, races) in [(false, true), (true, false)] {
        let mut scene = Scene::of_two_queues();
        let later = scene.unrelated(scene.first, &[], false);
        scene.app.step(Step::Seen {
            event: if is_later { later } else { scene.filled },
            progress: Progress::Started,
        });
        assert_eq!(scene.races_after(&[]), races);
    }
}

#[test]
fn a_callback_orders_once_it_runs_even_if_its_event_is_released() {
    for has_run in [false, true] {
        let mut scene = Scene::of_two_queues();
        let (callback, event, progress) = (0, scene.filled, Progress::Ended);
        scene.app.step(Step::CallbackSet { callback, event });
        scene.app.release(event);
        if has_run {
            scene.app.step(Step::CallbackRuns { callback, progress });
        }
        assert_eq!(scene.races_after(&[]), !has_run);
    }
}

#[test]
fn out_of_order_a_barrier_holds_later_commands_back_and_a_marker_does_not() {
    let races = |role, waits_for_other: bool, is_awaited: bool| {
        let mut scene = Scene::out_of_order();
        let other = scene.unrelated(scene.first, &[], false);
        let list = Vec::from_iter(waits_for_other.then_some(other));
        let event = scene.app.order(scene.first, &list, role);
        scene.races_after(&Vec::from_iter(is_awaited.then_some(event)))
    };
    assert!(!races(Role::Barrier, false, false));
    assert!(races(Role::Barrier, true, false));
    assert!(races(Role::Marker, false, false));
    assert!(!races(Role::Marker, false, true));
    assert!(races(Role::Marker, true, true));
}

#[test]
fn out_of_order_a_blocking_call_and_a_sibling_order_nothing_else() {
    let mut scene = Scene::out_of_order();
    scene.unrelated(scene.first, &[], true);
    assert!(scene.races_after(&[]));

    let mut scene = Scene::out_of_order();
    let parent = scene.filled;
    scene.fill_again(&[parent]);
    assert!(scene.races_after(&[parent]));
}

#[test]
fn a_user_event_orders_what_the_host_has_seen_before_it_sets_that() {
    for has_waited in [false, true] {
        let mut scene = Scene::of_two_queues();
        let gate = scene.app.make(Made::UserEvent);
        scene.fill_again(&[gate]);
        if has_waited {
            scene.app.wait(scene.filled);
        }
        scene.app.set(gate);
        scene.app.finish(scene.first);
        assert_eq!(scene.has_race(), !has_waited);
    }
}

#[test]
fn a_command_that_is_refused_or_never_runs_races_with_none() {
    let mut scene = Scene::of_two_queues();
    let enqueue = scene.app.command(scene.second, &[]);
    let command = scene.app.begin(enqueue, [fill(all_of(scene.buffer))]);
    scene.app.step(Step::Refused { command });
    scene.second = scene.first;
    assert!(!scene.races_after(&[]));

    let mut scene = Scene::of_two_queues();
    let never_set = scene.app.make(Made::UserEvent);
    assert!(!scene.races_after(&[never_set]));
}

#[test]
fn a_race_is_reported_although_its_call_never_returns() {
    let mut scene = Scene::of_two_queues();
    let enqueue = scene.app.command(scene.second, &[]);
    scene.app.begin(enqueue, [fill(all_of(scene.buffer))]);
    assert!(scene.has_race());
}

#[test]
fn what_is_not_known_may_order_anything() {
    const FOREIGN_EVENT: u64 = 999;
    assert!(!Scene::of_two_queues().races_after(&[FOREIGN_EVENT]));

    let mut scene = Scene::of_two_queues();
    scene.app.step(Step::UnknownCall("clEnqueueMagic".into()));
    scene.fill_again(&[]);
    assert_eq!(scene.app.verdicts(), possible(Race));
}
