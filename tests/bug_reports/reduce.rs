use super::{captured, captured_on, pretend_nvidia, unzip, without_oclgrind};
use crate::harness::{Driver, Sandbox, wait_for};
use rustix::process::{Signal, kill_process_group};

/// The source and the sizes of the allocations in `small.zip`.
fn contents(sandbox: &Sandbox) -> (String, Vec<u64>) {
    let files = unzip(sandbox, "small.zip");
    let file = |part: &str| {
        &files
            .iter()
            .find(|(name, _)| name.contains(part))
            .unwrap()
            .1
    };
    let launch: serde_json::Value = serde_json::from_slice(file("launches/")).unwrap();
    let sizes = launch["allocations"]
        .as_array()
        .unwrap()
        .iter()
        .map(|it| it["size"].as_u64().unwrap());
    (
        String::from_utf8_lossy(file("source.cl")).into(),
        sizes.collect(),
    )
}

fn shrinks(case: &str, most_bytes: u64) {
    let mut sandbox = captured(case);
    // Other tests build the same source at the same time, and one is killed as it does.
    let cache = sandbox.path("cache");
    sandbox.set("POCL_CACHE_DIR", &cache.to_string_lossy());
    sandbox
        .clreplay("reduce bundle --add-options -DFAULT -o small.zip")
        .exits(0)
        .says("it still fails: differs");
    assert!(sandbox.read("small.zip").len() < 5000);
    let (source, sizes) = contents(&sandbox);
    assert!(source.contains("helper7"), "{source}");
    assert!(
        ["other", "helper8", "unused.h"]
            .iter()
            .all(|it| !source.contains(it)),
        "{source}"
    );
    assert!(
        sizes.iter().all(|&size| size <= most_bytes),
        "{case}: {sizes:?}"
    );
    assert!(
        !sandbox
            .clreplay("pack small.zip --dry-run")
            .says("-DSALT=5 -DFAULT")
            .stdout
            .contains("UNUSED")
    );
    sandbox.clreplay("small.zip").exits(1).says("1 differs");
    sandbox.clreplay("small.zip --options -DSALT=5").exits(0);
}

#[test]
fn a_haystack_shrinks_to_its_needle() {
    shrinks("needle_by_value", 256);
}

#[test]
#[ignore = "slow"]
fn exhaustive_a_haystack_shrinks_however_the_kernel_finds_its_place() {
    shrinks("needle_by_group", 256);
    shrinks("needle_by_index", 2 << 20);
}

#[test]
fn the_bug_is_not_traded_for_an_access_out_of_bounds() {
    for has_oclgrind in [true, false] {
        let mut sandbox = captured("indexes_by_its_input");
        if !has_oclgrind {
            sandbox = without_oclgrind(sandbox);
        }
        let reduced = sandbox
            .clreplay("reduce bundle --options -DFAULT -o small.zip")
            .exits(0);
        assert_eq!(
            reduced.stderr.contains("Oclgrind is not installed"),
            !has_oclgrind
        );
        assert!(contents(&sandbox).1.iter().sum::<u64>() < 2048);
        sandbox.set("PATH", &std::env::var("PATH").unwrap());
        sandbox
            .clreplay("diagnose small.zip --options ''")
            .exits(0)
            .says("Nothing found")
            .says("no complaint");
    }
}

#[test]
fn a_disagreement_between_devices_is_reduced_and_found_among_other_launches() {
    let mut sandbox = captured("differs_by_driver");
    sandbox.switch_to(&[Driver::Pocl, Driver::Rusticl]);
    sandbox
        .clreplay("reduce bundle -d llvmpipe --good-device pocl -o small")
        .exits(0)
        .says("64 work-items");
    sandbox.clreplay("small").exits(1);
    sandbox.clreplay("small -d pocl").exits(0);
    let sandbox = captured("two_programs");
    sandbox
        .clreplay("reduce bundle --good-add-options -cl-opt-disable -o small.zip")
        .exits(0)
        .says("taking launch 1");
    sandbox
        .clreplay("small.zip --add-options -cl-opt-disable")
        .exits(0);
}

#[test]
fn a_crash_and_a_failed_build_are_reduced() {
    let sandbox = captured("crashes_on_request");
    sandbox
        .clreplay("reduce bundle --options -DCRASH -o small.zip")
        .exits(0)
        .says("64 work-items");
    assert_eq!(sandbox.verdicts("small.zip", 1), [(0, "crashed".into())]);
    let sandbox = captured("needle_by_value");
    sandbox
        .clreplay("reduce bundle --add-options -DFAULT=nonsense -o small.zip")
        .exits(0);
    sandbox
        .clreplay("small.zip")
        .exits(1)
        .says("undeclared identifier 'nonsense'");
    assert!(!contents(&sandbox).0.contains("other"));
}

#[test]
fn the_result_is_built_without_another_vendors_options() {
    let sandbox = without_oclgrind(captured("indexes_by_its_input"));
    pretend_nvidia(&sandbox);
    sandbox
        .clreplay("reduce bundle --add-options -DFAULT --budget 0.001 -o small")
        .exits(0)
        .says("still fails: differs");
    assert_eq!(sandbox.verdicts("small", 1), [(0, "differs".into())]);
}

#[test]
fn a_result_that_fails_in_another_way_is_not_confirmed() {
    let sandbox = without_oclgrind(captured("healthy"));
    // PoCL gives the source a new name for each build.
    sandbox.write("k.cl", "_Static_assert(0, __FILE__);");
    let reduced = sandbox
        .clreplay("reduce bundle --source k.cl --budget 0.001 -o small")
        .exits(125);
    reduced.says("does not fail in the same way");
}

#[test]
fn what_does_not_fail_is_not_reduced() {
    let sandbox = captured("healthy");
    sandbox
        .clreplay("reduce bundle -o small.zip")
        .exits(125)
        .says("--good-device");
    sandbox
        .clreplay("reduce bundle --good-options -DX -o small.zip")
        .exits(125)
        .says("the same outputs");
    sandbox
        .clreplay("reduce bundle --good-options -Dtile=+ -o small.zip")
        .exits(2)
        .says("good configuration cannot");
    sandbox
        .clreplay("reduce bundle -o bundle")
        .exits(2)
        .says("exists already");
    assert!(!sandbox.path("small.zip").exists());
}

#[test]
fn the_best_result_is_kept_when_time_is_up_and_on_ctrl_c() {
    let sandbox = captured_on(Sandbox::new(), "needle_by_index");
    sandbox
        .clreplay("reduce bundle --add-options -DFAULT --budget 0.001 -o late.zip")
        .exits(0)
        .says("the time is up");
    sandbox.clreplay("late.zip").exits(1);
    let script = format!(
        "exec {} reduce bundle --add-options -DFAULT --cvise -o small.zip 2>log",
        crate::harness::CLREPLAY
    );
    let started = sandbox.start("sh", &["-c", &script]);
    wait_for("progress", || {
        std::fs::read_to_string(sandbox.path("log")).is_ok_and(|log| log.contains("cut out"))
    });
    kill_process_group(started.pid(), Signal::INT).unwrap();
    started.finish().exits(130);
    assert!(sandbox.read("small.zip").len() < 50_000);
    assert_eq!(sandbox.verdicts("small.zip", 1), [(0, "differs".into())]);
}

/// A failed build makes for quick trials.
#[test]
#[ignore = "C-Vise asks for hundreds of builds"]
fn exhaustive_cvise_goes_on_into_the_body() {
    let sandbox = captured("healthy");
    sandbox.write("k.cl", "kernel void target() {\nint kept = nonsense;\n}\n");
    sandbox
        .clreplay("reduce bundle --source k.cl --cvise -o small.zip")
        .exits(0)
        .says("with C-Vise");
    let source = contents(&sandbox).0;
    assert!(
        source.contains("nonsense") && !source.contains("kernel"),
        "{source}"
    );
}
