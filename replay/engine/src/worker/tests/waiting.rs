//! How long a worker that stalls is waited for, and what is said meanwhile.

use crate::cancel::Cancel;
use crate::replay::{Options, Replayer};
use crate::testing::TestBundle;
use crate::worker::connection::{Connection, Disconnect};
use crate::worker::fake::{self, FakeDevice, Fault};
use crate::worker::protocol::{Reply, Request};
use crate::worker::{Stage, Timeouts, timeouts};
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

fn with_stall_timeout(seconds: u64) -> Options {
    Options {
        stall_timeout: Duration::from_secs(seconds),
        ..Options::default()
    }
}

#[test]
fn a_compiler_gets_ten_minutes_by_default() {
    let reason = reason_of_hanging_build(&Options::default());
    assert!(reason.contains("after 600 s"), "{reason}");
}

#[test]
fn a_compiler_that_does_nothing_gets_the_stall_timeout() {
    assert!(reason_of_hanging_build(&with_stall_timeout(7)).contains("after 7 s"));
}

#[test]
fn a_long_wait_is_reported_each_time_that_it_has_doubled() {
    reason_of_hanging_build(&with_stall_timeout(80));
    let expected = [10, 20, 40].map(|seconds| {
        format!(
            "still waiting for the compiler, after {seconds} s of at most 600 s; --timeout sets \
             the limit"
        )
    });
    assert_eq!(REPORTED.take(), expected);
}

/// A worker that never answers, and uses this share of a CPU.
struct Silent {
    cpu_share: f64,
    waited: Duration,
}

impl Connection for Silent {
    fn send(&mut self, _request: Request, _timeout: Duration) -> Result<(), Disconnect> {
        Ok(())
    }

    fn stays_silent_for(&mut self, time: Duration) -> bool {
        self.waited += time;
        true
    }

    fn cpu_time(&self) -> Option<Duration> {
        Some(self.waited.mul_f64(self.cpu_share))
    }

    fn receive(&mut self, timeout: Duration) -> Result<Reply, Disconnect> {
        self.waited += timeout;
        Err(Disconnect::TimedOut)
    }
}

/// Returns for how many seconds such a worker is waited for.
fn seconds_waited(stage: Stage, cpu_share: f64) -> u64 {
    let limits = Timeouts {
        kernel: Duration::from_secs(60),
        step: Duration::from_secs(600),
        stall: Duration::from_secs(5),
    };
    let mut worker = Silent {
        cpu_share,
        waited: Duration::ZERO,
    };
    assert!(timeouts::receive(&mut worker, Some(stage), limits, drop, &Cancel::default()).is_err());
    worker.waited.as_secs()
}

#[test]
fn a_compiler_that_is_at_work_has_not_stalled_even_on_a_crowded_machine() {
    assert_eq!(seconds_waited(Stage::Building, 1.0), 600);
    assert_eq!(seconds_waited(Stage::Building, 0.03), 600);
}

#[test]
fn a_driver_that_only_polls_has_stalled() {
    assert_eq!(seconds_waited(Stage::Copying, 0.001), 5);
}

#[test]
fn a_kernel_need_not_use_the_cpu() {
    assert_eq!(seconds_waited(Stage::Running, 0.0), 60);
}
