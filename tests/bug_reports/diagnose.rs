use super::{captured, edit_launch, without_oclgrind};
use crate::harness::{Driver, Sandbox, app};

/// The titles of the findings.
fn findings(sandbox: &Sandbox, flags: &str, status: i32) -> Vec<String> {
    let report = sandbox
        .clreplay(&format!("diagnose bundle {flags}"))
        .exits(status)
        .stdout;
    println!("{report}");
    report
        .lines()
        .filter_map(|line| Some(line.strip_prefix("**")?.split_once(".**")?.0.into()))
        .collect()
}

#[test]
fn planted_faults_are_told_apart() {
    for (case, flags, title) in [
        ("writes_out_of_bounds", "", "A write out of bounds"),
        ("reads_out_of_bounds", "", "A read out of bounds"),
        (
            "rounding",
            "--options -DRECIPROCAL",
            "A rounding difference",
        ),
        ("optimization", "", "A fault that depends on optimization"),
    ] {
        assert_eq!(findings(&captured(case), flags, 1), [title]);
    }
    // Whether the race shows, in the recording or in a replay, is chance.
    let raced = findings(&captured("race"), "", 1);
    assert!(
        raced[0] == "A data race" && !raced.iter().any(|title| title.contains("bounds")),
        "{raced:?}"
    );
}

#[test]
fn guard_bands_find_accesses_out_of_bounds_without_oclgrind() {
    for (case, words) in [
        (
            "writes_out_of_bounds",
            "**4 bytes written** outside `out` (1020 bytes), from byte 1020",
        ),
        ("reads_out_of_bounds", "**A read out of bounds.**"),
        (
            "crashes_between_bands",
            "**A failure between guard bands.**",
        ),
    ] {
        let sandbox = without_oclgrind(captured(case));
        sandbox
            .clreplay("diagnose bundle")
            .exits(1)
            .says(words)
            .says("not run: it is not installed");
    }
}

#[test]
fn nothing_is_found_in_a_healthy_kernel_on_any_device() {
    let mut sandbox = captured("healthy");
    sandbox.switch_to(&[Driver::Pocl, Driver::Rusticl]);
    assert_eq!(findings(&sandbox, "", 0), ["Nothing found"]);
    let diagnosed = sandbox
        .clreplay("diagnose bundle --timeout 90.5 --repeat 3")
        .says("--timeout 90.5 --repeat 3");
    let report = diagnosed.says("llvmpipe").says("no complaint").stdout;
    sandbox
        .shell(
            report
                .lines()
                .find(|line| line.starts_with("clreplay run"))
                .unwrap(),
        )
        .exits(0)
        .says("1 identical");
}

#[test]
fn aliasing_images_and_stored_pointers_survive_the_guard_bands() {
    for case in ["sub_buffers", "image_over_buffer", "svm_pointers_in_memory"] {
        let sandbox = Sandbox::new();
        sandbox
            .clreplay(&format!(
                "capture -o bundle -k target -- {} {case}",
                app("cases")
            ))
            .exits(0);
        sandbox
            .clreplay("diagnose bundle")
            .exits(0)
            .says("intact; the outputs do not depend on them");
    }
}

#[test]
fn a_device_that_alone_disagrees_is_named_as_the_suspect() {
    let mut sandbox = captured("differs_by_driver");
    sandbox.switch_to(&[Driver::Pocl, Driver::Rusticl]);
    assert_eq!(
        findings(&sandbox, "-d llvmpipe", 1),
        ["This device stands alone"]
    );
    assert_eq!(findings(&sandbox, "-d pocl", 1), ["Devices disagree"]);
}

#[test]
fn a_launch_with_a_gap_is_not_judged_and_its_words_stay_inert() {
    let sandbox = captured("healthy");
    edit_launch(&sandbox, |launch| {
        launch["gaps"] = ["`<img src=x>` | \n# title \u{1b}[2J"].into()
    });
    assert_eq!(findings(&sandbox, "", 125), ["Not judged"]);
    sandbox
        .clreplay("diagnose bundle")
        .says("`` the capture has a gap: `<img src=x>` \\| \\n# title \\u{1b}[2J `` |");
}
