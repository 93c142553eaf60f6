//! The application does not notice the capture.

use super::{saved, scene, seeds};
use crate::harness::{CLREPLAY, Finished, Sandbox, repository};
use std::fs;

/// Counts the launches that the driver accepted in a run of `random_calls`. That prints a line for
/// each call: the action's number, the status, and a digest.
fn accepted_launches(output: &str) -> usize {
    const FIRST_LAUNCH_ACTION: u32 = 7;
    let is_accepted_launch = |line: &&str| match line.split(' ').collect::<Vec<_>>()[..] {
        [action, "0", _] => action.parse::<u32>().unwrap() >= FIRST_LAUNCH_ACTION,
        _ => false,
    };
    output.lines().filter(is_accepted_launch).count()
}

#[test]
fn random_calls_give_the_same_results_with_and_without_capture() {
    let sandbox = Sandbox::new();
    for seed in seeds(8) {
        let application = scene(&format!("random_calls {seed}"));
        let (selection, most_saved) = match seed % 2 {
            0 => ("", usize::MAX),
            _ => ("--skip 5 --count 20", 20),
        };
        let alone = sandbox.shell(&application).exits(0);
        let captured = sandbox
            .capture(&format!("-f -o b {selection}"), &application)
            .exits(0);

        assert_eq!(captured.stdout, alone.stdout, "seed {seed}");
        let expected = accepted_launches(&alone.stdout).min(most_saved);
        assert_eq!(saved(&sandbox, "b").len(), expected, "seed {seed}");
    }
}

#[test]
fn a_million_creations_and_releases_leave_memory_flat() {
    // Each round makes and releases seven objects.
    const ROUNDS: u32 = 150_000;
    const ALLOWED_KIB: i64 = 512;
    let growth_in_kib = |run: Finished| run.stdout.trim().parse::<i64>().unwrap();

    let sandbox = Sandbox::new();
    let application = scene(&format!("churn {ROUNDS}"));
    let alone = growth_in_kib(sandbox.shell(&application));
    let captured = growth_in_kib(
        sandbox
            .capture("-o b", &application)
            .says("launched no kernel"),
    );
    assert!(
        captured - alone < ALLOWED_KIB,
        "it grew by {captured} KiB, and by {alone} KiB alone"
    );
}

#[test]
fn status_input_and_output_pass_through() {
    let application = format!("sh -c 'cat; {}; exit 7'", scene("sequence 4"));
    let script = format!("echo typed | clreplay capture -o b -- {application}");
    let captured = Sandbox::new().shell(&script).exits(7);
    assert_eq!(captured.stdout, "typed\nsum 42\n");
    captured.says("replay it with: clreplay b");
}

#[test]
fn pyopencl_is_captured_with_its_headers() {
    const SCRIPT: &str = "\
import numpy, pyopencl as cl, pyopencl.clrandom as r
queue = cl.CommandQueue(cl.Context(cl.get_platforms()[0].get_devices()))
r.PhiloxGenerator(queue.context, seed=7).uniform(queue, 1000, numpy.float32).get().tofile('result')
";
    let mut sandbox = Sandbox::new();
    sandbox.write("app.py", SCRIPT);
    sandbox.set("PYOPENCL_NO_CACHE", "1");
    sandbox.capture("-o b", "/usr/bin/python3 app.py").exits(0);
    sandbox.clreplay("b --dump out").exits(0);

    let program_files = sandbox.files("b/programs");
    assert!(program_files.iter().any(|file| file.ends_with("philox.cl")));
    assert!(sandbox.holds_copy_of("out", "result"));
}

#[test]
fn the_readme_example_captures_and_replays() {
    let mut sandbox = Sandbox::new();
    let copy = sandbox.path("clreplay");
    fs::copy(CLREPLAY, &copy).unwrap();
    sandbox.set("CLREPLAY", &copy.to_string_lossy());
    let example = sandbox.run("bash", &[repository("docs/example.sh")]);
    example
        .exits(0)
        .says("a spike of 16 became 1 4 6 4 1")
        .says("2 identical");
}
