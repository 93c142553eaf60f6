//! The application does not notice the capture.

use super::{saved, seeds};
use crate::harness::{CLREPLAY, Sandbox, app, repository};

#[test]
fn random_calls_give_the_same_results_with_and_without_capture() {
    let (sandbox, scenes) = (Sandbox::new(), app("scenes"));
    for seed in seeds(8) {
        let alone = sandbox
            .run(&scenes, &["random_calls", &seed.to_string()])
            .exits(0);
        let (selection, every) = if seed % 2 == 0 {
            ("", usize::MAX)
        } else {
            ("--skip 5 --count 20", 20)
        };
        let captured = sandbox
            .clreplay(&format!(
                "capture -f -o b {selection} -- {scenes} random_calls {seed}"
            ))
            .exits(0);
        assert_eq!(captured.stdout, alone.stdout, "seed {seed}");
        let is_launch = |line: &&str| matches!(line.split(' ').collect::<Vec<_>>()[..], [action, "0", _] if action.parse::<u32>().unwrap() > 6);
        assert_eq!(
            saved(&sandbox, "b").len(),
            alone.stdout.lines().filter(is_launch).count().min(every),
            "seed {seed}"
        );
    }
}

#[test]
fn a_million_creations_and_releases_leave_memory_flat() {
    let (sandbox, scenes) = (Sandbox::new(), app("scenes"));
    // Each round makes seven objects.
    let growth =
        |finished: crate::harness::Finished| finished.stdout.trim().parse::<i64>().unwrap();
    let rounds = seeds(150_000).end;
    let alone = growth(sandbox.run(&scenes, &["churn", &rounds.to_string()]));
    let captured = growth(
        sandbox
            .clreplay(&format!("capture -o b -- {scenes} churn {rounds}"))
            .says("launched no kernel"),
    );
    assert!(
        captured - alone < 512,
        "it grew by {captured} KiB, and by {alone} KiB alone"
    );
}

#[test]
fn status_input_and_output_pass_through() {
    let sandbox = Sandbox::new();
    let ran = sandbox.shell(&format!(
        "echo typed | clreplay capture -o b -- sh -c 'cat; {} sequence 4; exit 7'",
        app("scenes")
    ));
    assert_eq!(
        ran.exits(7).says("replay it with: clreplay b").stdout,
        "typed\nsum 42\n"
    );
}

#[test]
fn pyopencl_is_captured_with_its_headers() {
    let sandbox = Sandbox::new();
    let script = "import numpy, pyopencl as cl, pyopencl.clrandom as r\n\
                  queue = cl.CommandQueue(cl.Context(cl.get_platforms()[0].get_devices()))\n\
                  r.PhiloxGenerator(queue.context, seed=7).uniform(queue, 1000, numpy.float32).get().tofile('result')\n";
    sandbox.write("app.py", script);
    sandbox
        .shell("PYOPENCL_NO_CACHE=1 clreplay capture -o b -- /usr/bin/python3 app.py && clreplay b --dump out")
        .exits(0);
    assert!(
        sandbox
            .files("b/programs")
            .iter()
            .any(|file| file.ends_with("philox.cl"))
    );
    assert!(
        sandbox
            .files("out")
            .iter()
            .any(|file| sandbox.read(file) == sandbox.read("result"))
    );
}

#[test]
fn the_readme_example_captures_and_replays() {
    let mut sandbox = Sandbox::new();
    std::fs::copy(CLREPLAY, sandbox.path("clreplay")).unwrap();
    sandbox.set("CLREPLAY", &sandbox.path("clreplay").to_string_lossy());
    let ran = sandbox
        .run("bash", &[repository("docs/example.sh")])
        .exits(0);
    ran.says("a spike of 16 became 1 4 6 4 1")
        .says("2 identical");
}
