//! Each small application is captured, moved away from all that it left behind, and replayed. The replay must pass,
//! and must reproduce the result that the application itself checked against the host.

use crate::harness::{Driver, Sandbox, app};

const LACKS_FEATURE: i32 = 77;

fn check_all(name: &str, via: &str, capture_on: Driver, replay_on: Driver) -> Vec<String> {
    let cases = Sandbox::new()
        .run(&app(name), &[] as &[&str])
        .exits(0)
        .stdout;
    check(
        name,
        &cases.lines().collect::<Vec<_>>(),
        via,
        capture_on,
        replay_on,
    )
}

/// Checks cases of an application, and returns those that the driver lacks a feature for.
fn check(
    name: &str,
    cases: &[&str],
    via: &str,
    capture_on: Driver,
    replay_on: Driver,
) -> Vec<String> {
    let app = app(name);
    let is_lacking = |case: &&str| {
        println!("case {case}");
        let (there, here) = (Sandbox::on(&[capture_on]), Sandbox::on(&[replay_on]));
        let captured = there.clreplay(&format!(
            "capture -o bundle --via {via} -k 'target*' -- {app} {case}"
        ));
        if captured.status == LACKS_FEATURE {
            return true;
        }
        captured.exits(0);
        let result = there.read("result.bin");
        std::fs::rename(there.path("bundle"), here.path("moved")).unwrap();
        drop(there);
        let leaks = |file: &String| memchr::memmem::find(&here.read(file), b"SECRET").is_some();
        let replayed = here.clreplay("moved --dump out");
        if capture_on != replay_on && replayed.status == 125 {
            replayed.says("lacks; pick another with --device");
            return true;
        }
        replayed.exits(0);
        assert!(
            !here.files("").iter().any(leaks),
            "the bundle holds something that the launch does not use"
        );
        assert!(
            here.files("out")
                .iter()
                .any(|file| memchr::memmem::find(&here.read(file), &result).is_some())
        );
        false
    };
    cases
        .iter()
        .copied()
        .filter(is_lacking)
        .map(String::from)
        .collect()
}

/// Fails if a case was passed over that the driver should be able to run.
#[track_caller]
fn lacks_only(lacking: Vec<String>, words: &[&str]) {
    assert!(
        lacking
            .iter()
            .all(|case| words.iter().any(|word| case.contains(word))),
        "{lacking:?}"
    );
}

#[test]
fn every_case_replays_on_pocl() {
    lacks_only(
        check_all("cases", "layer", Driver::Pocl, Driver::Pocl),
        &["spirv", "usm"],
    );
}

#[test]
fn every_pattern_replays_on_pocl_through_the_stand_in() {
    let lacking = check_all("patterns", "shim", Driver::Pocl, Driver::Pocl);
    lacks_only(
        lacking,
        &[
            "usm",
            "device_address",
            "variable",
            "image_2d_over",
            "space",
        ],
    );
}

#[test]
fn cases_from_pocl_replay_on_rusticl_unless_they_need_svm() {
    lacks_only(
        check_all("cases", "shim", Driver::Pocl, Driver::Rusticl),
        &["spirv", "usm", "svm"],
    );
}

#[test]
fn deferred_launches_do_not_deadlock_a_driver_that_batches_commands() {
    // `gated_across_queues` is left out: rusticl 22.3 gets it wrong without capture too.
    for (case, launches) in [
        ("launched_from_a_callback", 1),
        ("many_launches_behind_one_event_then_exit", 50),
    ] {
        let sandbox = Sandbox::on(&[Driver::Rusticl]);
        sandbox
            .clreplay(&format!("capture -o b -- {} {case}", app("patterns")))
            .exits(0);
        assert_eq!(super::saved(&sandbox, "b").len(), launches);
    }
}

#[test]
fn sub_buffers_replay_on_a_device_with_coarser_alignment() {
    let mut sandbox = Sandbox::new();
    sandbox
        .clreplay(&format!(
            "capture -o b -- {} finely_aligned_sub_buffers",
            app("patterns")
        ))
        .exits(0);
    sandbox
        .switch_to(&[Driver::Rusticl])
        .clreplay("b")
        .exits(0)
        .says("argument 1 ran on a copy");
}

#[test]
#[ignore = "needs SPIR-V and USM, from conda-forge"]
fn spirv_and_usm_from_intel_replay_on_pocl_7() {
    let cases = ["spirv_with_specialization", "usm_pointer_in_struct"];
    lacks_only(
        check("cases", &cases, "layer", Driver::Intel, Driver::Pocl7),
        &[],
    );
}

#[test]
#[ignore = "slow, and needs drivers from conda-forge"]
fn exhaustive_cases_from_intel_replay_on_pocl_7() {
    lacks_only(
        check_all("cases", "layer", Driver::Intel, Driver::Pocl7),
        &[],
    );
}

#[test]
#[ignore = "needs USM, program-scope variables and 2D images from buffers, from conda-forge"]
fn every_pattern_replays_on_intel() {
    lacks_only(
        check_all("patterns", "layer", Driver::Intel, Driver::Intel),
        &["device_address", "taken_back"],
    );
}

#[test]
#[ignore = "needs device addresses and command buffers, from conda-forge"]
fn extensions_of_pocl_7_replay_there_and_on_a_driver_without_them() {
    for case in [
        "device_address",
        "command_buffer_of_several_commands",
        "usm_of_each_kind",
    ] {
        let mut sandbox = Sandbox::on(&[Driver::Pocl7]);
        sandbox
            .clreplay(&format!("capture -o b -- {} {case}", app("patterns")))
            .exits(0);
        assert_eq!(
            super::saved(&sandbox, "b"),
            super::saved(sandbox.switch_to(&[Driver::Pocl]), "b")
        );
    }
}
