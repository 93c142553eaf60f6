//! Without the launcher, the processes of one job share a folder, and two jobs never do.

use super::{ending, saved};
use crate::harness::Sandbox;

/// The launch numbers of one run of an [`ending`], and of two.
const ONE_RUN: [u64; 3] = [0, 1, 2];
const TWO_RUNS: [u64; 6] = [0, 1, 2, 0, 1, 2];

/// Runs a script in which `$FIRST` makes its launches and stays, `await` waits for that, `$SECOND`
/// makes its launches, and `touch go` ends the first. Returns the sandbox and the error output.
fn run_together(script: &str) -> (Sandbox, String) {
    let mut sandbox = Sandbox::new();
    sandbox.clreplay("library lib").exits(0);
    sandbox.set("FIRST", &ending("pauses"));
    sandbox.set("SECOND", &ending("returns"));
    let ran = sandbox.shell(&format!(
        "export OPENCL_LAYERS=$PWD/lib/libclreplay.so
         await() {{ until [ -e paused ]; do sleep 0.01; done; }}
         export -f await
         {script}"
    ));
    let errors = ran.exits(0).stderr;
    (sandbox, errors)
}

/// Returns a script that starts each process by itself, with these further variables.
fn apart(first: &str, second: &str) -> String {
    format!(
        "{first} CLREPLAY_OUTPUT=b $FIRST & await
         {second} CLREPLAY_OUTPUT=b $SECOND; touch go; wait"
    )
}

fn assert_one_job(script: &str) {
    let (sandbox, errors) = run_together(script);
    assert_eq!(errors, "");
    assert_eq!(saved(&sandbox, "b"), TWO_RUNS);
}

fn assert_two_jobs(script: &str) {
    let (sandbox, errors) = run_together(script);
    assert!(errors.contains("b/job-2"), "{errors}");
    assert_eq!(saved(&sandbox, "b"), ONE_RUN);
    assert_eq!(saved(&sandbox, "b/job-2"), ONE_RUN);
    sandbox.clreplay("b").says("b/job-2 is passed over");
}

test_cases! {
    mod one_job;
    of_a_scripts_children => assert_one_job(
        "CLREPLAY_OUTPUT=b bash -c '$FIRST & await; bash -c \"$SECOND; true\"; touch go; wait'"
    );
    of_ranks => assert_one_job(&apart("PMI_RANK=0", "PMI_RANK=1"));
    of_a_rank_whose_launcher_is_elsewhere_and_has_used_opencl => assert_one_job(
        &format!("cp ${{FIRST% *}} mpirun; FIRST='./mpirun pauses'\n{}", apart("", "PMI_RANK=0"))
    );
    by_its_name => assert_one_job(&apart("CLREPLAY_JOB=x", "CLREPLAY_JOB=x"));
}

test_cases! {
    mod two_jobs;
    of_one_shell => assert_two_jobs(&apart("", ""));
    with_the_same_rank => assert_two_jobs(&apart("PMI_RANK=0", "PMI_RANK=0"));
    whose_ranks_interleave => assert_two_jobs(
        &apart("PMIX_NAMESPACE=x PMIX_RANK=0", "PMIX_NAMESPACE=y PMIX_RANK=1")
    );
    by_their_names => assert_two_jobs(&apart("CLREPLAY_JOB=x", "CLREPLAY_JOB=y"));
}
