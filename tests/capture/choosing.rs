//! Which launches are saved. In `scenes sequence`, launch N runs `add`, `add_twice` or `scale`, by N % 3.

use super::saved;
use crate::harness::{Sandbox, app, wait_for};

#[test]
fn capture_and_replay_select_by_the_same_rules() {
    let (sandbox, scenes) = (Sandbox::new(), app("scenes"));
    sandbox
        .clreplay(&format!("capture -o all -- {scenes} sequence 12"))
        .exits(0)
        .says("saved 12 launches");
    let selections: [(&str, &[u64]); 7] = [
        ("-n 4", &[4]),
        ("-n 1-2,10- -n 5", &[1, 2, 5, 10, 11]),
        ("-k add", &[0, 3, 6, 9]),
        ("-k 'add_*' -k scale -n 0-5", &[1, 2, 4, 5]),
        ("--unique", &[0, 1, 2]),
        ("--unique -n 4- --skip 1", &[5, 6]),
        ("-k 'add*' --skip 3 --count 2", &[4, 6]),
    ];
    for (selection, numbers) in selections {
        sandbox
            .clreplay(&format!(
                "capture -f -o some {selection} -- {scenes} sequence 12"
            ))
            .exits(0);
        assert_eq!(saved(&sandbox, "some"), numbers, "{selection}");
        assert_eq!(
            saved(&sandbox, &format!("all {selection}")),
            numbers,
            "{selection}"
        );
    }
}

#[test]
fn a_refused_launch_takes_no_number_and_no_place() {
    let sandbox = Sandbox::new();
    sandbox
        .clreplay(&format!(
            "capture -o b --count 1 -- {} refused_calls_change_nothing",
            app("patterns")
        ))
        .exits(0);
    assert_eq!(saved(&sandbox, "b"), [0]);
}

#[test]
fn list_numbers_launches_and_groups_many() {
    let (sandbox, scenes) = (Sandbox::new(), app("scenes"));
    let [few, many] = [4, 100].map(|count| {
        sandbox
            .clreplay(&format!("list -- {scenes} sequence {count}"))
            .exits(0)
            .stdout
    });
    insta::assert_snapshot!(few + &many);
    assert!(sandbox.files("").is_empty());
}

#[test]
fn processes_land_in_one_bundle_and_can_be_told_apart() {
    let (sandbox, scenes) = (Sandbox::new(), app("scenes"));
    sandbox.write(
        "job",
        format!("for r in 1 2 3; do OMPI_COMM_WORLD_RANK=$r {scenes} sequence $r & done; wait"),
    );
    sandbox
        .clreplay("capture -o all -- sh job")
        .exits(0)
        .says("saved 6 launches of 3 processes");
    assert_eq!(saved(&sandbox, "all").len(), 6);
    assert_eq!(saved(&sandbox, "all --rank 2"), [0, 1]);
    assert_eq!(
        (0..3)
            .map(|process| saved(&sandbox, &format!("all -p {process}")).len())
            .product::<usize>(),
        6
    );
    sandbox
        .clreplay("capture -o one --rank 3 -- sh job")
        .exits(0);
    assert_eq!(saved(&sandbox, "one"), [0, 1, 2]);
    sandbox
        .clreplay(&format!("capture -o none --rank 0 -- {scenes} sequence"))
        .exits(125)
        .says("no process has an MPI");
}

#[test]
fn on_demand_saves_only_what_triggers_ask_for() {
    let sandbox = Sandbox::new();
    let capture = sandbox.start_clreplay(&format!(
        "capture -o b --on-demand -- {} service 30",
        app("scenes")
    ));
    for (at, trigger) in [
        (0, None),
        (10, Some("trigger b")),
        (20, Some("trigger b -k add --count 2")),
    ] {
        wait_for("the application", || {
            sandbox.path(&format!("at-{at}")).exists()
        });
        trigger
            .into_iter()
            .for_each(|line| drop(sandbox.clreplay(line).exits(0)));
        if at == 20 {
            sandbox
                .clreplay("trigger b -n 3")
                .exits(2)
                .says("launch 3 has passed");
            wait_for(
                "the first trigger's launch, while the application runs",
                || sandbox.clreplay("b").status == 0,
            );
        }
        sandbox.write(&format!("go-{at}"), "");
    }
    capture.finish().exits(0);
    assert_eq!(saved(&sandbox, "b"), [10, 21, 24]);
    sandbox
        .clreplay("trigger b")
        .exits(2)
        .says("no capture is running");
}

#[test]
fn stop_ends_an_application_that_would_wait_for_ever() {
    let sandbox = Sandbox::new();
    sandbox.write("go-0", "");
    for selection in ["-n 3-4", "--skip 3 --count 2"] {
        sandbox
            .clreplay(&format!(
                "capture -f -o b --stop {selection} -- sh -c '{} service 30; true'",
                app("scenes")
            ))
            .exits(0);
        assert_eq!(saved(&sandbox, "b"), [3, 4]);
    }
}

#[test]
fn last_keeps_the_launches_before_a_crash_and_nothing_older() {
    let sandbox = Sandbox::new();
    sandbox
        .clreplay(&format!(
            "capture -o b --last 3 -- {} noise -60",
            app("scenes")
        ))
        .exits(139);
    let expected = [(57, "identical"), (58, "identical"), (59, "crashed")]
        .map(|(number, verdict)| (number, verdict.into()));
    assert_eq!(sandbox.verdicts("b", 1), expected);
    assert_eq!(sandbox.files("b/chunks").len(), 3);
}

#[test]
fn max_size_bounds_the_bundle_and_says_what_is_left_out() {
    let sandbox = Sandbox::new();
    sandbox
        .clreplay(&format!(
            "capture -o b --max-size 4.5M -- {} noise 20",
            app("scenes")
        ))
        .exits(125)
        .says("left out 16 selected");
    assert!(
        sandbox
            .files("b")
            .iter()
            .map(|file| sandbox.read(file).len())
            .sum::<usize>()
            <= 9 << 19
    );
    assert_eq!(saved(&sandbox, "b"), [0, 1, 2, 3]);
}

#[test]
fn the_application_waits_while_sealing_is_behind() {
    use rustix::process::{Signal, kill_process};
    let sandbox = Sandbox::new();
    let script = format!(
        "touch started; until [ -e go ]; do sleep 0.01; done; {} noise 30; touch ended",
        app("scenes")
    );
    let capture =
        sandbox.start_clreplay(&format!("capture -o b --spool-size 3M -- sh -c '{script}'"));
    wait_for("the application", || sandbox.path("started").exists());
    kill_process(capture.pid(), Signal::STOP).unwrap();
    sandbox.write("go", "");
    let spooled = || {
        sandbox
            .files("b/spool")
            .iter()
            .filter(|file| file.contains("data-"))
            .count()
    };
    wait_for("the spool to fill", || spooled() >= 3);
    std::thread::sleep(std::time::Duration::from_millis(500));
    assert!(spooled() <= 4 && !sandbox.path("ended").exists());
    kill_process(capture.pid(), Signal::CONT).unwrap();
    capture.finish().exits(0);
    assert_eq!(saved(&sandbox, "b").len(), 30);
}
