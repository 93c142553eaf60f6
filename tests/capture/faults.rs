//! Our failures do not harm the application, and nothing half-written is taken as whole.

use super::{saved, seeds};
use crate::harness::{Sandbox, app, compile, wait_for};
use rustix::process::{Pid, Signal, kill_process, kill_process_group};

/// Whatever the bundle lists must be whole. Only the last launch may lack its outputs.
#[track_caller]
fn only_whole_launches(sandbox: &Sandbox) -> usize {
    if !sandbox.path("b").exists()
        || sandbox
            .clreplay("verify b")
            .stderr
            .contains("holds no launch")
    {
        return 0;
    }
    let replayed = sandbox
        .clreplay("b --allow-unjudged --json report.json")
        .exits(0);
    let report = sandbox.json("report.json");
    let launches = report["launches"].as_array().unwrap();
    for (index, launch) in launches.iter().enumerate() {
        let may_be_cut = index + 1 == launches.len() && launch["verdict"] == "unchecked";
        assert!(
            launch["verdict"] == "identical" || may_be_cut,
            "{}",
            replayed.stdout
        );
    }
    launches.len()
}

#[test]
fn a_kill_at_any_moment_leaves_only_whole_launches() {
    const LAUNCHES: usize = 24;
    let scenes = app("scenes");
    let alone = Sandbox::new()
        .run(&scenes, &["noise", &LAUNCHES.to_string()])
        .exits(0)
        .stdout;
    let mut cut_short = 0;
    for seed in seeds(8) {
        let sandbox = Sandbox::new();
        sandbox.write(
            "job",
            format!(
                "{scenes} noise {LAUNCHES} > output & echo $! > pid; wait $!; echo $? > status"
            ),
        );
        let capture = sandbox.start_clreplay("capture -o b --spool-size 4M -- sh job");
        // The moment is one of the capture's own, however fast the machine is.
        let random = (seed + 1).wrapping_mul(0x9E37_79B9_7F4A_7C15) >> 32;
        let (reached, delay) = (
            random as usize % LAUNCHES,
            std::time::Duration::from_micros(random / 32 % 3000),
        );
        wait_for("the moment", || {
            sandbox
                .path("pid")
                .metadata()
                .is_ok_and(|file| file.len() > 0)
                && sandbox.files("b/chunks").len() >= reached
        });
        std::thread::sleep(delay);
        let application = Pid::from_raw(
            String::from_utf8(sandbox.read("pid"))
                .unwrap()
                .trim()
                .parse()
                .unwrap(),
        )
        .unwrap();
        let _ = match seed % 4 {
            0 if sandbox.path("status").exists() => Ok(()),
            0 => kill_process(application, Signal::KILL),
            1 => kill_process(capture.pid(), Signal::KILL),
            2 => kill_process_group(capture.pid(), Signal::KILL),
            _ => kill_process_group(capture.pid(), Signal::TERM),
        };
        let said = capture.finish().stderr;
        if seed % 4 == 1 {
            wait_for("the application", || {
                sandbox
                    .path("status")
                    .metadata()
                    .is_ok_and(|file| file.len() > 0)
            });
            assert_eq!(
                (sandbox.read("status"), sandbox.read("output")),
                (b"0\n".into(), alone.clone().into()),
                "seed {seed}"
            );
            assert_eq!(saved(&sandbox, "b").len(), LAUNCHES, "seed {seed}");
            continue;
        }
        let count = only_whole_launches(&sandbox);
        assert!(
            !said.contains(": saved") || said.contains(&format!("saved {count} launch")),
            "seed {seed}: {count} launches, but {said}"
        );
        cut_short += usize::from(count < LAUNCHES);
    }
    assert!(cut_short > 0, "no kill came in time");
}

#[test]
fn when_writes_fail_the_application_runs_on_and_the_loss_is_named() {
    let scenes = app("scenes");
    let sandbox = Sandbox::new();
    let alone = sandbox.run(&scenes, &["sequence", "1000"]).exits(0).stdout;
    let captured = sandbox.clreplay(&format!("capture -o b -- {scenes} limited 1000"));
    assert_eq!(
        captured
            .exits(125)
            .says("could not be written: File too large")
            .stdout,
        alone
    );
    assert!((10..1000).contains(&only_whole_launches(&sandbox)));
    sandbox.clreplay("show b").says("could not be written");
}

#[test]
fn without_the_launcher_a_failed_sealing_can_be_repeated_and_losses_are_never_a_pass() {
    let (sandbox, scenes) = (Sandbox::new(), app("scenes"));
    let library = "clreplay library lib; export OPENCL_LAYERS=$PWD/lib/libclreplay.so";
    sandbox
        .shell(&format!(
            "{library}; CLREPLAY_OUTPUT=b {scenes} limited 1000"
        ))
        .exits(0)
        .says("being lost");
    sandbox.write("b/chunks", "in the way");
    sandbox.clreplay("verify b").exits(2).says("left as it was");
    std::fs::remove_file(sandbox.path("b/chunks")).unwrap();
    sandbox
        .clreplay("b")
        .exits(125)
        .says("its capture lost launches");
    assert!(only_whole_launches(&sandbox) > 10);
}

#[test]
fn when_sealing_cannot_write_the_application_runs_on() {
    let sandbox = Sandbox::new();
    let script = format!("touch b/chunks; {} noise 20", app("scenes"));
    sandbox
        .clreplay(&format!("capture -o b --spool-size 1M -- sh -c '{script}'"))
        .exits(125)
        .says("noise ")
        .says("cannot write");
}

#[test]
fn a_driver_error_at_any_call_harms_no_one_and_passes_nothing_wrong() {
    let layer = compile("faulty_layer", &["-shared", "-fPIC"]);
    let scenes = [
        ("cases", "behind_user_event"),
        ("cases", "host_no_access"),
        ("cases", "normalized_sampler_to_image"),
        ("cases", "svm_pointers_in_memory"),
        ("patterns", "gated_across_queues"),
    ];
    for (name, case) in scenes.into_iter().take(seeds(1).end as usize) {
        let (sandbox, app) = (Sandbox::new(), app(name));
        sandbox.clreplay("library lib").exits(0);
        let (mut ours, mut call, mut polls) = (0, 0, 0);
        loop {
            let _ = std::fs::remove_dir_all(sandbox.path("b"));
            let ran = sandbox.shell(&format!(
                "FAIL_CALL={call} OPENCL_LAYERS={layer}:$PWD/lib/libclreplay.so CLREPLAY_OUTPUT=b {app} {case}"
            ));
            if !ran.stderr.contains("failing") {
                break;
            }
            // Polls come in long runs, and are all alike.
            polls = if ran.stderr.contains("failing clGetEventInfo") {
                polls + 1
            } else {
                0
            };
            call += 1 << (polls / 2);
            // The application's own failed call reaches it, as it must.
            if ran.stderr.contains("returned -5") || ran.status == 77 {
                continue;
            }
            let said = ran.exits(0).stderr;
            let replayed = sandbox.clreplay("b --dump out");
            assert!(
                [0, 125].contains(&replayed.status),
                "{case}, call {call}: {said}{}{}",
                replayed.stdout,
                replayed.stderr
            );
            assert!(
                replayed.status != 0
                    || sandbox
                        .files("out")
                        .iter()
                        .any(|file| sandbox.read(file) == sandbox.read("result.bin"))
            );
            let _ = std::fs::remove_dir_all(sandbox.path("out"));
            ours += 1;
        }
        println!("{case}: {ours} of our calls failed");
        assert!(ours > 20, "{case}: only {ours} of our calls were failed");
    }
}
