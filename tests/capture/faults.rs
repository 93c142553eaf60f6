//! Our failures do not harm the application, and nothing half-written is taken as whole.

use super::{LACKS_FEATURE, saved, scene, seeds};
use crate::harness::{Finished, Sandbox, Started, app, layer, wait_for};
use rustix::process::{Pid, Signal, kill_process, kill_process_group};
use std::time::Duration;
use std::{fs, thread};

/// Asserts that whatever the bundle `b` lists is whole, and returns how many launches that is. Only
/// the last may lack its outputs.
#[track_caller]
fn count_whole_launches(sandbox: &Sandbox) -> usize {
    if !sandbox.path("b").exists() {
        return 0;
    }
    if sandbox
        .clreplay("verify b")
        .stderr
        .contains("holds no launch")
    {
        return 0;
    }
    let verdicts = sandbox.verdicts("b --allow-unjudged", 0);
    for (index, (_, verdict)) in verdicts.iter().enumerate() {
        let is_last = index + 1 == verdicts.len();
        let is_whole = verdict == "identical" || (is_last && verdict == "unchecked");
        assert!(is_whole, "{verdicts:?}");
    }
    verdicts.len()
}

/// How many launches the application that is killed would make.
const LAUNCHES: usize = 24;

/// What a kill is aimed at, and how.
#[derive(Clone, Copy, PartialEq)]
enum Kill {
    Application,
    Launcher,
    Both,
    BothWithSigterm,
}

impl Kill {
    const ALL: [Kill; 4] = [
        Kill::Application,
        Kill::Launcher,
        Kill::Both,
        Kill::BothWithSigterm,
    ];

    /// Sends the signal. Its target may have ended already.
    fn send(self, sandbox: &Sandbox, capture: &Started) {
        let _ = match self {
            // The id of an application that has ended may belong to a stranger.
            Kill::Application if sandbox.path("status").exists() => return,
            Kill::Application => {
                let pid = sandbox.read_to_string("pid").trim().parse().unwrap();
                kill_process(Pid::from_raw(pid).unwrap(), Signal::KILL)
            }
            Kill::Launcher => kill_process(capture.pid(), Signal::KILL),
            Kill::Both => kill_process_group(capture.pid(), Signal::KILL),
            Kill::BothWithSigterm => kill_process_group(capture.pid(), Signal::TERM),
        };
    }
}

/// Returns whether a file exists, and has been written to.
fn is_written(sandbox: &Sandbox, name: &str) -> bool {
    sandbox
        .path(name)
        .metadata()
        .is_ok_and(|file| file.len() > 0)
}

/// Waits for the moment of a capture that the seed stands for. That is a number of sealed chunks
/// and a short delay, so it falls inside the capture however fast the machine is.
fn wait_for_moment(sandbox: &Sandbox, seed: u64) {
    /// Fibonacci hashing's multiplier, which scatters neighbouring seeds.
    const SCATTER: u64 = 0x9E37_79B9_7F4A_7C15;
    const LONGEST_DELAY_US: u64 = 3000;

    let random = (seed + 1).wrapping_mul(SCATTER) >> 32;
    let chunks = random as usize % LAUNCHES;
    // The low five bits have gone into the number of chunks.
    let delay = Duration::from_micros((random >> 5) % LONGEST_DELAY_US);
    wait_for("the moment", || {
        is_written(sandbox, "pid") && sandbox.files("b/chunks").len() >= chunks
    });
    thread::sleep(delay);
}

#[test]
fn a_kill_at_any_moment_leaves_only_whole_launches() {
    let application = scene(&format!("noise {LAUNCHES}"));
    let job = format!("{application} > output & echo $! > pid; wait $!; echo $? > status");
    let output_alone = Sandbox::new().shell(&application).exits(0).stdout;

    let mut was_any_cut_short = false;
    for (seed, kill) in seeds(8).zip(Kill::ALL.into_iter().cycle()) {
        let sandbox = Sandbox::new();
        sandbox.write("job", &job);
        let capture = sandbox.start_clreplay("capture -o b --spool-size 4M -- sh job");
        wait_for_moment(&sandbox, seed);
        kill.send(&sandbox, &capture);
        let said = capture.finish().stderr;

        if kill == Kill::Launcher {
            // The application runs on, and the next command seals all that it launched.
            wait_for("the application", || is_written(&sandbox, "status"));
            assert_eq!(sandbox.read_to_string("status"), "0\n", "seed {seed}");
            assert_eq!(
                sandbox.read_to_string("output"),
                output_alone,
                "seed {seed}"
            );
            assert_eq!(saved(&sandbox, "b").len(), LAUNCHES, "seed {seed}");
            continue;
        }
        let count = count_whole_launches(&sandbox);
        if said.contains(": saved") {
            let is_true = said.contains(&format!("saved {count} launch"));
            assert!(is_true, "seed {seed}: {count} launches, but {said}");
        }
        was_any_cut_short |= count < LAUNCHES;
    }
    assert!(was_any_cut_short, "no kill came in time");
}

#[test]
fn when_writes_fail_the_application_runs_on_and_the_loss_is_named() {
    let sandbox = Sandbox::new();
    let alone = sandbox.shell(&scene("sequence 1000")).exits(0);
    // `limited` is `sequence` with a limit on the size of files.
    let captured = sandbox.capture("-o b", &scene("limited 1000")).exits(125);
    assert_eq!(captured.stdout, alone.stdout);
    captured.says("could not be written: File too large");

    assert!((10..1000).contains(&count_whole_launches(&sandbox)));
    sandbox.clreplay("show b").says("could not be written");
}

#[test]
fn without_the_launcher_a_failed_sealing_can_be_repeated_and_losses_are_never_a_pass() {
    let sandbox = Sandbox::new();
    sandbox.clreplay("library lib").exits(0);
    let variables = "OPENCL_LAYERS=$PWD/lib/libclreplay.so CLREPLAY_OUTPUT=b";
    let ran = sandbox.shell(&format!("{variables} {}", scene("limited 1000")));
    ran.exits(0).says("being lost");

    sandbox.write("b/chunks", "in the way");
    sandbox.clreplay("verify b").exits(2).says("left as it was");
    fs::remove_file(sandbox.path("b/chunks")).unwrap();
    sandbox
        .clreplay("b")
        .exits(125)
        .says("its capture lost launches");
    assert!(count_whole_launches(&sandbox) > 10);
}

#[test]
fn when_sealing_cannot_write_the_application_runs_on() {
    // A file takes the name of the folder for chunks.
    let application = format!("sh -c 'touch b/chunks; {}'", scene("noise 20"));
    let captured = Sandbox::new().capture("-o b --spool-size 1M", &application);
    captured.exits(125).says("noise ").says("cannot write");
}

/// Captures the application into `b`, over a layer that fails the driver call of this number.
fn capture_with_failing_call(sandbox: &Sandbox, application: &str, call: u64) -> Finished {
    for leftover in ["b", "out"] {
        let _ = fs::remove_dir_all(sandbox.path(leftover));
    }
    let layers = format!("{}:$PWD/lib/libclreplay.so", layer("faulty_layer"));
    sandbox.shell(&format!(
        "FAIL_CALL={call} OPENCL_LAYERS={layers} CLREPLAY_OUTPUT=b {application}"
    ))
}

/// Asserts that the bundle `b` is either not judged, or reproduces the application's own result.
#[track_caller]
fn assert_right_or_unjudged(sandbox: &Sandbox, context: &str) {
    let replayed = sandbox.clreplay("b --dump out");
    match replayed.status {
        0 => assert!(sandbox.holds_copy_of("out", "result.bin"), "{context}"),
        125 => {}
        status => panic!("{context}: the replay exits with {status}\n{replayed}"),
    }
}

/// Fails each driver call of a case's capture in turn, one in each run.
#[track_caller]
fn assert_survives_every_driver_error(fixture: &str, case: &str) {
    /// Fewer failed calls of ours would mean that the layer is not below us.
    const FEWEST_OF_OURS: u32 = 21;

    let sandbox = Sandbox::new();
    sandbox.clreplay("library lib").exits(0);
    let application = format!("{} {case}", app(fixture));
    let mut failed_calls_of_ours = 0;
    let mut polls_in_a_row = 0;
    let mut call = 0;
    loop {
        let ran = capture_with_failing_call(&sandbox, &application, call);
        if !ran.stderr.contains("failing") {
            break; // There is no call of that number.
        }
        let context = format!("call {call}: {}", ran.stderr);
        // Polls come in long runs and are all alike, so the step doubles with every second one.
        if ran.stderr.contains("failing clGetEventInfo") {
            polls_in_a_row += 1;
        } else {
            polls_in_a_row = 0;
        }
        call += 1 << (polls_in_a_row / 2);

        // The failure of one of the application's own calls reaches it, as it must.
        let was_applications_call =
            ran.stderr.contains("returned -5") || ran.status == LACKS_FEATURE;
        if !was_applications_call {
            ran.exits(0);
            assert_right_or_unjudged(&sandbox, &context);
            failed_calls_of_ours += 1;
        }
    }
    assert!(
        failed_calls_of_ours >= FEWEST_OF_OURS,
        "only {failed_calls_of_ours} of our calls were failed"
    );
}

test_cases! {
    mod a_driver_error_at_any_call_harms_no_one_and_passes_nothing_wrong;
    behind_a_user_event => assert_survives_every_driver_error("cases", "behind_user_event");
    without_host_access => assert_survives_every_driver_error("cases", "host_no_access");
    with_images => assert_survives_every_driver_error("cases", "normalized_sampler_to_image");
    with_pointers_in_svm => assert_survives_every_driver_error("cases", "svm_pointers_in_memory");
    across_queues => assert_survives_every_driver_error("patterns", "gated_across_queues");
}
