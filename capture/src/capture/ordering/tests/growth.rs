//! The protocol's work follows the number of the application's calls, and not that number times the
//! number of its queues or of its staged launches.

use super::application::Application;
use super::device::EventId;
use crate::cl::EventState::Complete;

const FEW: usize = 100;
const MANY: usize = 4 * FEW;

/// Checks that `workload` takes about as much work for each of many as for each of few.
#[track_caller]
fn assert_linear(workload: impl Fn(&Application, usize)) {
    let work_for_each = |count| {
        let app = Application::new();
        // However many kernels double it, it cannot overflow.
        app.fake.device().memory = 0;
        workload(&app, count);
        let work = app.fake.device().work;
        work / count
    };
    let of_few = work_for_each(FEW);
    let of_many = work_for_each(MANY);
    assert!(of_many <= of_few * 3 / 2, "{of_few}, and then {of_many}");
}

/// Runs `enqueue` behind a user event, sets that, and finishes the staged launches.
fn behind_user_event(app: &Application, enqueue: impl FnOnce(EventId)) {
    let user_event = app.user_event();
    enqueue(user_event);
    app.set_user_event(user_event, Complete);
    app.protocol.run_background();
}

#[test]
fn launches_behind_one_user_event_take_linear_work() {
    assert_linear(|app, count| {
        behind_user_event(app, |user_event| {
            for _ in 0..count {
                app.launch_in(app.queue, &[user_event]);
            }
        });
        assert!(!app.has_doubt());
    });
}

#[test]
fn commands_beside_staged_launches_take_linear_work() {
    assert_linear(|app, count| {
        let other = app.in_order_queue();
        behind_user_event(app, |user_event| {
            for _ in 0..count {
                app.launch_in(app.queue, &[user_event]);
                app.write_elsewhere(other, &[user_event]);
            }
        });
        assert!(!app.has_doubt());
    });
}

#[test]
fn asking_about_the_launches_of_an_out_of_order_queue_takes_linear_work() {
    assert_linear(|app, count| {
        let queue = app.out_of_order_queue();
        behind_user_event(app, |user_event| {
            for _ in 0..count {
                app.launch_in(queue, &[user_event]);
                app.protocol.catch_up();
            }
        });
    });
}

#[test]
fn a_chain_of_launches_in_an_out_of_order_queue_takes_linear_work() {
    assert_linear(|app, count| {
        let queue = app.out_of_order_queue();
        behind_user_event(app, |mut previous| {
            for _ in 0..count {
                previous = app.launch_in(queue, &[previous]);
            }
            app.fake.device().is_slow = true;
        });
    });
}

#[test]
fn launches_in_queues_of_their_own_take_linear_work() {
    assert_linear(|app, count| {
        for _ in 0..count {
            app.launch_in(app.in_order_queue(), &[]);
        }
    });
}

#[test]
fn launches_beside_queues_that_write_other_memory_take_linear_work() {
    assert_linear(|app, count| {
        for _ in 0..count {
            app.write_elsewhere(app.in_order_queue(), &[]);
            app.launch();
        }
    });
}

#[test]
fn a_write_among_many_idle_queues_is_still_a_doubt() {
    let app = Application::new();
    let queues: Vec<_> = (0..MANY).map(|_| app.in_order_queue()).collect();
    for &queue in &queues {
        app.write(queue, 1, &[]);
    }
    app.launch();
    assert!(!app.has_doubt());

    app.write(queues[FEW], 1, &[app.delay()]);
    app.launch();
    assert!(app.has_doubt());
}
