//! How long a worker that stalls is waited for, and what is said meanwhile.

use crate::replay::{Options, Replayer};
use crate::testing::TestBundle;
use crate::worker::fake::{self, FakeDevice, Fault};
use crate::worker::{Stage, Timeouts};
use std::cell::RefCell;
use std::time::Duration;

thread_local! {
    /// The long waits that this thread's test was told of.
    static REPORTED: RefCell<Vec<String>> = RefCell::default();
}

/// Returns the reason of a launch whose compiler hangs.
fn reason_of_hanging_build(options: &Options) -> String {
    let device = FakeDevice::new("here").on_build(|_| Err(Fault::Hang));
    let mut bundle = TestBundle::new(&device.identity());
    bundle.launch("k", &[1.0], &[2.0]);
    let input = bundle.open();
    let command = fake::command([device])
        .on_long_wait(|wait| REPORTED.with_borrow_mut(|all| all.push(wait.to_string())));
    let entry = input.bundle.manifest.entries()[0];
    let replay = Replayer::start(command)
        .unwrap()
        .replay(&input, entry, options);
    replay.outcome.reason.unwrap().to_string()
}

fn with_timeouts(kernel: u64, step: u64) -> Options {
    Options {
        timeout: Duration::from_secs(kernel),
        step_timeout: Duration::from_secs(step),
        ..Options::default()
    }
}

#[test]
fn a_compiler_gets_ten_minutes_by_default() {
    let reason = reason_of_hanging_build(&Options::default());
    assert!(reason.contains("after 600 s"), "{reason}");
}

#[test]
fn a_compiler_gets_the_step_timeout_or_the_kernels_if_that_is_longer() {
    assert!(reason_of_hanging_build(&with_timeouts(1, 7)).contains("after 7 s"));
    assert!(reason_of_hanging_build(&with_timeouts(9, 7)).contains("after 9 s"));
}

#[test]
fn a_long_wait_is_reported_each_time_that_it_has_doubled() {
    reason_of_hanging_build(&with_timeouts(1, 80));
    let expected = [10, 20, 40].map(|seconds| {
        format!(
            "still waiting for the compiler, after {seconds} s of at most 80 s; --timeout sets \
             the limit"
        )
    });
    assert_eq!(REPORTED.take(), expected);
}

#[test]
fn a_copy_of_much_memory_gets_longer() {
    let step = Duration::from_secs(10);
    let timeouts = Timeouts::new(step, step, 2000 << 20);
    assert_eq!(timeouts.of(Stage::Copying), Duration::from_secs(110));
    assert_eq!(timeouts.of(Stage::Building), step);
}
