//! A capture reads only the chunks that are new, and still misses no change.
//!
//! `gpu_layer` makes a CPU device pass for a GPU, so that the fingerprint kernel runs on it.
//! Only as the shim does the capture library lie above that layer.

use crate::harness::{Driver, Finished, Sandbox, app, layer};
use clreplay_format::bundle::Bundle;
use clreplay_format::memory::{CHUNK, ChunkId, Contents, is_zero};
use clreplay_format::select::Selection;

/// The layout of the pool of `fixtures/apps/edits.c`.
const CHUNK_WORDS: usize = CHUNK / size_of::<u32>();
const POOL_WORDS: usize = 128 * CHUNK_WORDS + 25;
const FILLED_WORDS: usize = 4 * CHUNK_WORDS;
const CHUNK_WITH_POINTER: usize = 127;

/// How often the pool is read from a GPU, the last time beside the kernel's build.
const READS_UNTIL_BUILT: usize = 9;

/// The index of a word, and its new value.
type Edit = (usize, u32);

#[derive(Clone, Copy)]
enum Step {
    Kernel([Edit; 2]),
    Host(Edit),
    RetainContext,
}

fn first_value(index: usize) -> u32 {
    let filled = (index as u32).wrapping_mul(2_654_435_761).wrapping_add(1);
    if index < FILLED_WORDS { filled } else { 0 }
}

/// Returns changes that a careless fingerprint, or trust in `const`, would miss.
fn subtle_steps() -> Vec<Step> {
    let plus = |index, amount| (index, first_value(index).wrapping_add_signed(amount));
    let nothing = [plus(0, 0); 2];
    let flipped_bit = (CHUNK_WORDS + 7, first_value(CHUNK_WORDS + 7) ^ 1 << 31);
    let (one, other) = (2 * CHUNK_WORDS + 64, 2 * CHUNK_WORDS + 80);
    let swapped = [(one, first_value(other)), (other, first_value(one))];
    let cancelling = [plus(3 * CHUNK_WORDS, 1), plus(3 * CHUNK_WORDS + 16, -1)];
    let far_away = [(100 * CHUNK_WORDS - 1, 1), (POOL_WORDS - 1, 1)];
    let undone = [plus(flipped_bit.0, 0), (far_away[0].0, 0)];
    let changes = [
        Step::Kernel([flipped_bit; 2]),
        Step::Kernel(swapped),
        Step::RetainContext,
        Step::Kernel(cancelling),
        Step::Host((50 * CHUNK_WORDS, 1)),
        Step::Kernel(far_away),
        Step::Kernel(undone),
    ];
    [
        &[Step::Kernel(nothing); READS_UNTIL_BUILT - 1][..],
        &changes,
    ]
    .concat()
}

fn command(memory: &str, steps: &[Step]) -> String {
    let words = steps.iter().map(|step| match step {
        Step::Kernel([(i, v), (j, w)]) => format!("kernel:{i}={v},{j}={w}"),
        Step::Host((i, v)) => format!("host:{i}={v}"),
        Step::RetainContext => "retain".into(),
    });
    format!(
        "{} {memory} {}",
        app("edits"),
        Vec::from_iter(words).join(" ")
    )
}

/// Returns the pool's chunks before and after each launch, as `name` names them.
fn expected_states(steps: &[Step], name: fn(&[u8]) -> ChunkId) -> Vec<Contents> {
    let mut pool = vec![0; POOL_WORDS * size_of::<u32>()];
    let set = |pool: &mut [u8], (index, value): Edit| {
        pool.as_chunks_mut().0[index] = value.to_ne_bytes();
    };
    for index in 0..FILLED_WORDS {
        set(&mut pool, (index, first_value(index)));
    }
    let entry = |chunk: &[u8]| (!is_zero(chunk)).then(|| name(chunk));
    let contents = |pool: &[u8]| pool.chunks(CHUNK).map(entry).collect();

    let mut states = Vec::new();
    for &step in steps {
        match step {
            Step::Kernel(edits) => {
                states.push(contents(&pool));
                for edit in edits {
                    set(&mut pool, edit);
                }
                states.push(contents(&pool));
            }
            Step::Host(edit) => set(&mut pool, edit),
            Step::RetainContext => {}
        }
    }
    states
}

/// Returns the same of the bundle `b`, each of whose launches must have so many allocations.
fn recorded_states(sandbox: &Sandbox, allocations: usize) -> Vec<Contents> {
    let bundle = Bundle::open(&sandbox.path("b")).unwrap();
    let mut states = Vec::new();
    for entry in bundle.select(&Selection::default()) {
        let launch = bundle.launch(entry.id).unwrap();
        assert_eq!(launch.allocations.len(), allocations, "{}", entry.id);
        let pool = launch.allocations[0].clone();
        states.extend([pool.before, pool.after.unwrap()]);
    }
    // An address differs from run to run.
    for state in &mut states {
        state[CHUNK_WITH_POINTER] = None;
    }
    states
}

/// Captures the subtle steps, and asserts that the bundle has each. The application fails if it
/// finds anything of ours left behind.
#[track_caller]
fn assert_every_change_is_recorded(sandbox: &Sandbox, flags: &str, memory: &str) -> Finished {
    let steps = subtle_steps();
    let application = command(memory, &steps);
    let captured = sandbox
        .capture(&format!("-o b --via shim {flags}"), &application)
        .exits(0);

    let name = match flags {
        "--hashes-only" => ChunkId::fast,
        _ => ChunkId::sha256,
    };
    let allocations = if ["svm", "usm"].contains(&memory) {
        2
    } else {
        1
    };
    assert!(recorded_states(sandbox, allocations) == expected_states(&steps, name));
    captured
}

/// Makes a sandbox whose device passes for a GPU, and logs what it is asked to do.
fn on_gpu(driver: Driver) -> Sandbox {
    let mut sandbox = Sandbox::on(&[driver]);
    sandbox.set("OPENCL_LAYERS", &layer("gpu_layer"));
    sandbox.set("GPU_LOG", "gpu.log");
    sandbox
}

fn count_in_log(sandbox: &Sandbox, event: &str) -> usize {
    let log = sandbox.read_to_string("gpu.log");
    log.lines().filter(|&line| line == event).count()
}

/// Returns how many times over the capture has read the pool, rounded down.
fn pools_read(sandbox: &Sandbox) -> usize {
    let log = sandbox.read_to_string("gpu.log");
    let sizes = log
        .lines()
        .filter_map(|line| line.strip_prefix("read ").or(line.strip_prefix("svm ")));
    let bytes: usize = sizes.map(|size| size.parse::<usize>().unwrap()).sum();
    bytes / (POOL_WORDS * size_of::<u32>())
}

fn check_cpu(driver: Driver, memory: &str) {
    assert_every_change_is_recorded(&Sandbox::on(&[driver]), "", memory);
}

fn check_gpu(driver: Driver, flags: &str, memory: &str) {
    let sandbox = on_gpu(driver);
    assert_every_change_is_recorded(&sandbox, flags, memory);
    assert_eq!(count_in_log(&sandbox, "build"), 1);
    // A kernel that has lost our trust would not be launched for each of the later outputs.
    assert!(count_in_log(&sandbox, "scan") > 5);
    assert!(pools_read(&sandbox) <= READS_UNTIL_BUILT);
}

fn check_bad_driver(fault: &str) {
    let mut sandbox = on_gpu(Driver::Pocl);
    sandbox.set("FINGERPRINTS", fault);
    assert_every_change_is_recorded(&sandbox, "", "buffer").says("all memory is read");
    assert_eq!(count_in_log(&sandbox, "build"), 1);
    assert!(count_in_log(&sandbox, "scan") <= 3);
}

test_cases! {
    mod a_cpu_s_changes_are_found_in;
    a_sub_buffer => check_cpu(Driver::Pocl, "sub_buffer");
    a_buffer_that_the_host_may_not_read => check_cpu(Driver::Pocl, "no_host_access");
    #[ignore = "needs Intel's runtime"]
    usm_that_holds_a_pointer => check_cpu(Driver::Intel, "usm");
    a_buffer_of_rusticl => check_cpu(Driver::Rusticl, "sub_buffer");
    #[ignore = "needs Intel's runtime"]
    a_buffer_of_intel => check_cpu(Driver::Intel, "sub_buffer");
}

test_cases! {
    mod the_kernel_finds_the_changes_in;
    a_read_only_buffer => check_gpu(Driver::Pocl, "", "buffer");
    a_sub_buffer => check_gpu(Driver::Pocl, "", "sub_buffer");
    a_buffer_that_the_host_may_not_read => check_gpu(Driver::Pocl, "", "no_host_access");
    a_capture_of_hashes => check_gpu(Driver::Pocl, "--hashes-only", "buffer");
    svm_that_holds_a_pointer => check_gpu(Driver::Pocl, "", "svm");
    #[ignore = "needs Intel's runtime"]
    usm_that_holds_a_pointer => check_gpu(Driver::Intel, "", "usm");
}

test_cases! {
    mod everything_is_read_if_the_driver;
    cannot_build_the_kernel => check_bad_driver("unbuilt");
    miscompiles_the_kernel => check_bad_driver("wrong");
    stops_running_the_kernel => check_bad_driver("skipped");
    comes_to_run_only_a_part_of_the_kernel => check_bad_driver("cut_short");
}

#[test]
fn read_all_reads_both_sides_of_every_launch_and_builds_nothing() {
    let sandbox = on_gpu(Driver::Pocl);
    assert_every_change_is_recorded(&sandbox, "--read-all", "buffer");
    assert_eq!(count_in_log(&sandbox, "build"), 0);
    assert_eq!(pools_read(&sandbox), recorded_states(&sandbox, 1).len());
}

/// Captures launches that change little, with these steps of `edits.c` before them and after them,
/// and as many launches again. Returns how often the kernel was built.
fn builds_around(sandbox: &Sandbox, before: &str, between: &str) -> usize {
    let launches = "kernel:0=0,1=1 ".repeat(READS_UNTIL_BUILT);
    let steps = format!("{before} {launches} {between} {launches}");
    let application = format!("{} buffer {steps}", app("edits"));
    sandbox.capture("-o b --via shim", &application).exits(0);
    count_in_log(sandbox, "build")
}

#[test]
fn a_context_that_is_released_before_its_queue_keeps_no_kernel_and_gets_none() {
    assert_eq!(builds_around(&on_gpu(Driver::Pocl), "", "release"), 1);
    assert_eq!(builds_around(&on_gpu(Driver::Pocl), "release", ""), 0);
}

#[test]
fn a_wrong_kernel_is_not_tried_again_after_a_question_about_the_context() {
    let mut sandbox = on_gpu(Driver::Pocl);
    sandbox.set("FINGERPRINTS", "wrong");
    assert_eq!(builds_around(&sandbox, "", "count"), 1);
}

#[test]
fn a_single_small_launch_builds_nothing() {
    let sandbox = on_gpu(Driver::Pocl);
    let application = command("buffer", &[Step::Kernel([(0, 0); 2])]);
    sandbox.capture("-o b --via shim", &application).exits(0);
    assert_eq!(count_in_log(&sandbox, "build"), 0);
}

fn check_cpu_copies_little(memory: &str) {
    let mut sandbox = on_gpu(Driver::Pocl);
    sandbox.set("STAY_A_CPU", "1");
    assert_every_change_is_recorded(&sandbox, "", memory);
    assert_eq!(count_in_log(&sandbox, "build"), 0);
    assert_eq!(pools_read(&sandbox), 0);
}

test_cases! {
    mod a_cpu_s_unchanged_chunks_are_not_copied_from;
    a_buffer => check_cpu_copies_little("buffer");
    a_host_array => check_cpu_copies_little("host_array");
    svm => check_cpu_copies_little("svm");
}
