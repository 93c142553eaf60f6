//! Whole pools on fake devices: what they report is what one worker would.

use super::{Jobs, Pool, Replayed, Wanted};
use crate::input::Input;
use crate::replay::{Options, Replayer};
use crate::suite::Part;
use crate::testing::TestBundle;
use crate::verdict::Verdict;
use crate::worker::fake::{self, FakeDevice, FakeLaunch, Fault};
use clreplay_format::select::Selection;
use opencl3::error_codes::{CL_MEM_OBJECT_ALLOCATION_FAILURE, CL_OUT_OF_RESOURCES};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, Barrier};
use std::thread;

/// Plays a kernel that adds 1 to its float and prints that, unless its name says otherwise.
fn play(launch: &mut FakeLaunch) -> Result<(), Fault> {
    let input = launch.read::<f32>(0)[0];
    launch.print(&input.to_string());
    match launch.kernel {
        "crash" => return Err(Fault::Crash),
        "hang" => return Err(Fault::Hang),
        "wrong" => launch.write(0, &[-1.0f32]),
        _ => launch.write(0, &[input + 1.0]),
    }
    Ok(())
}

/// Makes a bundle with a launch of each of these kernels.
fn bundle_of(device: &FakeDevice, kernels: &[&str]) -> TestBundle {
    let mut bundle = TestBundle::new(&device.identity());
    for (number, kernel) in kernels.iter().enumerate() {
        let input = number as f32;
        bundle.launch(kernel, &[input], &[input + 1.0]);
    }
    bundle
}

fn start(device: &FakeDevice, inputs: &[Input], jobs: usize) -> Pool {
    let replayer = Replayer::start(fake::command([device.clone()])).unwrap();
    let parts = inputs.iter().map(|input| Part {
        input,
        entries: input.bundle.select(&Selection::default()),
    });
    let parts: Vec<Part> = parts.collect();
    let jobs = jobs.to_string().parse().unwrap();
    Pool::start(replayer, &parts, &Options::default(), jobs, Wanted::Outputs).unwrap()
}

fn replay_all(device: &FakeDevice, inputs: &[Input], jobs: usize) -> Vec<Replayed> {
    let mut pool = start(device, inputs, jobs);
    let launches = inputs.iter().flat_map(|it| it.bundle.manifest.entries());
    launches.map(|_| pool.next_replay()).collect()
}

fn outcomes(results: &[Replayed]) -> Vec<String> {
    let outcomes = results.iter().map(|it| &it.replay.outcome);
    outcomes.map(|outcome| format!("{outcome:?}")).collect()
}

fn verdicts(results: &[Replayed]) -> Vec<Verdict> {
    results.iter().map(|it| it.replay.outcome.verdict).collect()
}

/// Replays four launches on two workers, of which one launch has this fault the first time.
fn with_one_mishap(fault: Fault) -> Vec<Replayed> {
    let has_happened = AtomicBool::new(false);
    let device = FakeDevice::new("fake").on_launch(move |launch| {
        if launch.kernel == "unlucky" && !has_happened.swap(true, Ordering::Relaxed) {
            return Err(fault.clone());
        }
        play(launch)
    });
    let mut bundle = bundle_of(&device, &["k", "unlucky", "k", "k"]);
    replay_all(&device, &[bundle.open()], 2)
}

#[test]
fn any_number_of_workers_gives_the_same_outcomes_in_the_same_order() {
    let device = FakeDevice::new("fake").on_launch(play);
    let kernels = ["k", "wrong", "k", "crash", "k", "hang", "hang", "k"].repeat(5);
    let mut bundles = [&kernels[..], &["k"], &kernels[3..]].map(|it| bundle_of(&device, it));
    let inputs = bundles.each_mut().map(TestBundle::open);

    let expected = outcomes(&replay_all(&device, &inputs, 1));
    for jobs in [2, 3, 16, 256] {
        assert_eq!(outcomes(&replay_all(&device, &inputs, jobs)), expected);
    }
}

#[test]
fn launches_run_at_the_same_time() {
    let all_running = Barrier::new(2);
    let device = FakeDevice::new("fake").on_launch(move |launch| {
        all_running.wait();
        play(launch)
    });
    let mut bundle = bundle_of(&device, &["k"; 2]);
    let results = replay_all(&device, &[bundle.open()], 2);
    assert_eq!(verdicts(&results), [Verdict::Identical; 2]);
}

#[test]
fn launches_take_turns_on_a_device_without_room_for_two() {
    let running = AtomicUsize::new(0);
    let mut device = FakeDevice::new("fake").on_launch(move |launch| {
        let others = running.fetch_add(1, Ordering::SeqCst);
        thread::yield_now();
        running.fetch_sub(1, Ordering::SeqCst);
        if others > 0 {
            return Err(Fault::Crash);
        }
        play(launch)
    });
    device.info.memory = 1 << 20;
    let mut bundle = bundle_of(&device, &["k"; 100]);
    let results = replay_all(&device, &[bundle.open()], 4);
    assert_eq!(verdicts(&results), [Verdict::Identical; 100]);
}

#[test]
fn a_launch_that_times_out_or_lacks_memory_beside_others_is_run_again() {
    for fault in [Fault::Hang, Fault::Refuse(CL_MEM_OBJECT_ALLOCATION_FAILURE)] {
        let results = with_one_mishap(fault);
        assert_eq!(verdicts(&results), [Verdict::Identical; 4]);
        assert!(results[1].setback.is_some());
    }
}

#[test]
fn a_kernel_that_crashes_gets_no_second_chance() {
    for fault in [Fault::Crash, Fault::Abort(CL_OUT_OF_RESOURCES)] {
        let results = with_one_mishap(fault);
        assert_eq!(results[1].replay.outcome.verdict, Verdict::Crashed);
    }
}

#[test]
fn launches_that_share_variables_run_once_each() {
    let device = FakeDevice::new("fake").on_launch(|launch| {
        launch.variables.push(0);
        launch.write(0, &[launch.variables.len() as f32]);
        Ok(())
    });
    let mut bundle = TestBundle::new(&device.identity());
    bundle.program_mut().variables = true;
    for number in 0..20_u64 {
        let launch = bundle.launch("k", &[0.0], &[number as f32 + 1.0]);
        launch.follows = number.checked_sub(1);
    }
    let results = replay_all(&device, &[bundle.open()], 4);
    assert_eq!(verdicts(&results), [Verdict::Identical; 20]);
    assert_eq!(device.launches(), 20);
}

#[test]
fn dropping_a_pool_ends_its_workers() {
    let token = Arc::new(());
    let held_by_device = token.clone();
    let device = FakeDevice::new("fake").on_launch(move |launch| {
        let _ = &held_by_device;
        play(launch)
    });
    let mut bundle = bundle_of(&device, &["k"; 50]);
    let mut pool = start(&device, &[bundle.open()], 4);
    pool.next_replay();
    drop((pool, device));
    assert_eq!(Arc::strong_count(&token), 1);
}

#[test]
#[should_panic = "the fake has a bug"]
fn a_panic_in_a_workers_thread_reaches_the_caller() {
    let device = FakeDevice::new("fake").on_launch(|_| panic!("the fake has a bug"));
    let mut bundle = bundle_of(&device, &["k"; 2]);
    replay_all(&device, &[bundle.open()], 2);
}

#[test]
fn the_number_of_workers_is_from_1_to_256() {
    for text in ["0", "257", "-1", "1.5", "", "99999999999999999999999"] {
        assert!(text.parse::<Jobs>().is_err(), "{text}");
    }
}
