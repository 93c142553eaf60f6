//! Real compilers, given a program that was built with another vendor's options.

use crate::harness::{Driver, Sandbox};

/// Returns a sandbox whose bundle `b` seems to have been built on `platform` with `options`.
fn built_with(platform: &str, options: &str) -> Sandbox {
    let sandbox = Sandbox::with_scale(1);
    let launch = &sandbox.files("b/launches")[0];
    sandbox.edit_json(launch, |it| it["device"]["platform"] = platform.into());
    let files = sandbox.files("b/programs");
    let recipe = files.iter().find(|file| file.ends_with("program.json"));
    sandbox.edit_json(recipe.unwrap(), |it| it["options"] = options.into());
    sandbox
}

#[test]
fn tuning_options_are_dropped_with_their_values_and_types_are_still_found() {
    let options = "-O3 -mllvm -amdgpu-early-inline-all=true -cl-nv-arch sm_35";
    // Only the compiler can tell that `real` is `float`, which the tolerance needs.
    built_with("AMD Accelerated Parallel Processing", options)
        .clreplay(&format!("b {} --ulp 32", super::NUDGE))
        .exits(0)
        .says("built without -mllvm -amdgpu-early-inline-all=true")
        .says("built without -cl-nv-arch sm_35");
}

#[test]
#[ignore = "needs Intel's runtime, from conda-forge"]
fn intels_cpu_runs_what_was_tuned_for_its_gpus() {
    built_with("Intel(R) OpenCL Graphics", "-cl-intel-256-GRF-per-thread")
        .switch_to(&[Driver::Intel])
        .clreplay("b")
        .exits(0);
}

fn is_not_judged_on(driver: Driver) {
    let mut sandbox = built_with("Another", "-cl-std=CL1.2 -cl-unheard-of");
    sandbox
        .switch_to(&[driver])
        .clreplay("b")
        .exits(125)
        .says("it needs the build option -cl-unheard-of");
    sandbox.clreplay("b --options -cl-std=CL1.2").exits(0);
}

test_cases! {
    mod an_unknown_option_is_named_and_not_judged;
    on_pocl => is_not_judged_on(Driver::Pocl);
    on_rusticl => is_not_judged_on(Driver::Rusticl);
}
