//! The Intercept Layer's captures are read like bundles. The samples are in
//! `fixtures/intercept-captures`, each a folder that holds one `Enqueue_*` capture.

use crate::harness::{Finished, Sandbox, app, repository};
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::{Config, RngSeed, TestRunner};
use std::{env, fs};

/// The capture of the sample `plain`, whose kernel reads argument 0 and writes argument 1.
const PLAIN: &str = "all/plain/Enqueue_0_target";

/// Returns a sandbox with a copy of every sample in `all`.
fn with_samples() -> Sandbox {
    let sandbox = Sandbox::new();
    let samples = repository("fixtures/intercept-captures");
    sandbox
        .shell(&format!("cp -r '{}' all", samples.display()))
        .exits(0);
    sandbox
}

#[test]
fn every_sample_replays_and_its_script_is_never_run() {
    let sandbox = with_samples();
    sandbox.write(&format!("{PLAIN}/run.py"), "open('ran', 'w')");
    let entries = fs::read_dir(sandbox.path("all")).unwrap().flatten();
    let samples = entries.filter(|entry| entry.path().is_dir()).count();

    let verdicts = sandbox.verdicts("all", 0);
    assert_eq!(verdicts.len(), samples);
    assert!(verdicts.iter().all(|(_, verdict)| verdict == "identical"));
    assert!(!sandbox.path("ran").exists());
}

#[test]
fn show_describes_an_imported_launch() {
    let shown = with_samples().clreplay("show all/local_memory_and_offsets");
    shown.exits(0).says("16x4x4");
}

/// Replays the capture [`PLAIN`], after a shell command has edited it.
fn replay_after(edit: &str) -> Finished {
    with_samples().shell(&format!("cd {PLAIN}; {edit}; clreplay ."))
}

test_cases! {
    mod a_capture_never_passes_if;
    an_output_is_changed =>
        replay_after("printf xxxx | dd of=$(echo Post/*Arg_1*) conv=notrunc").exits(1).says("differs");
    all_outputs_are_missing => replay_after("rm -r Post").exits(125).says("unchecked");
    one_output_is_missing => replay_after("rm Post/*Arg_1*")
        .exits(125)
        .says("Post/Enqueue_0000_Kernel_target_Arg_1_Buffer_0001.bin is missing");
    an_input_is_missing => replay_after("rm Pre/*Arg_1*").exits(125).says("argument 1 was not saved");
    an_output_is_cut_short =>
        replay_after("truncate -s 9 Post/*Arg_1*").exits(2).says("should have 1024 bytes");
    its_kernel_has_no_name => replay_after("rm kernelName.txt").exits(2).says("kernelName.txt");
    its_work_sizes_are_cut_short => replay_after("echo 256 > worksizes.txt").exits(2).says("three lines");
    its_source_is_a_link =>
        replay_after("mv kernel.cl .. && ln -s ../kernel.cl").exits(2).says("it is a link");
}

/// Has the command `make` create something with a capture's name, beside a sound capture.
#[track_caller]
fn assert_is_found_damaged(make: &str) {
    let script = format!("cd all/plain; {make} Enqueue_1_target; clreplay .");
    let replayed = with_samples().shell(&script);
    replayed.exits(2).says("Enqueue_1_target").says("damaged");
}

test_cases! {
    mod a_damaged_capture_beside_a_sound_one_is_not_passed_over_if_it_is;
    an_empty_folder => assert_is_found_damaged("mkdir");
    a_file => assert_is_found_damaged("touch");
    a_link_to_nothing => assert_is_found_damaged("ln -s nowhere");
    a_link_to_the_sound_one => assert_is_found_damaged("ln -s Enqueue_0_target");
    a_folder_of_dumps => assert_is_found_damaged("cp -r Enqueue_0_target/Post");
}

#[test]
fn a_link_that_the_user_names_is_followed() {
    let script = format!("ln -s {PLAIN} Enqueue_0_link; clreplay Enqueue_0_link");
    with_samples().shell(&script).exits(0);
}

/// An address that is high and aligned enough to be taken for SVM.
const SVM_ADDRESS: u64 = 0x5500_0000_0080;

/// A capture of a kernel with one argument, `a`, which points into 512 words. The kernel writes the
/// last of them.
struct WordsCapture {
    /// What the kernel writes, in OpenCL C.
    expression: &'static str,
    /// What the argument was set to: a buffer's handle, or the start of an SVM allocation.
    handle_or_address: u64,
    /// How many bytes into the memory `a` points.
    offset: u64,
    /// What each word but the last holds.
    input: u64,
    /// What the last word holds afterwards.
    output: u64,
}

impl WordsCapture {
    /// Returns the memory, with this last word.
    fn memory(&self, last: u64) -> Vec<u8> {
        let mut words = [self.input; 512];
        words[511] = last;
        words.map(u64::to_le_bytes).concat()
    }

    /// Writes the capture's files, and replays them.
    fn replay(&self) -> Finished {
        const DUMP: &str = "Enqueue_0000_Kernel_k_Arg_0_Buffer_0000.bin";
        let Self {
            expression, offset, ..
        } = self;
        let source =
            format!("kernel void k(global ulong *a) {{ a[511 - {offset} / 8] = {expression}; }}");

        let sandbox = Sandbox::new();
        sandbox.write("c/kernel.cl", source);
        sandbox.write("c/kernelName.txt", "k");
        sandbox.write("c/worksizes.txt", "1\n0\n0\n");
        sandbox.write("c/Argument0.bin", self.handle_or_address.to_le_bytes());
        sandbox.write("c/SVM_Arg_Offset_0.txt", offset.to_string());
        sandbox.write(&format!("c/Pre/{DUMP}"), self.memory(0));
        sandbox.write(&format!("c/Post/{DUMP}"), self.memory(self.output));
        sandbox.clreplay("c")
    }
}

/// Returns a capture of SVM whose words point to one of themselves. It passes only if they are
/// moved.
fn follows_a_pointer(offset: u64) -> WordsCapture {
    WordsCapture {
        expression: "*(global ulong *)a[0] == a[0]",
        handle_or_address: SVM_ADDRESS,
        offset,
        input: SVM_ADDRESS + 4000,
        output: 1,
    }
}

/// Returns a capture of a buffer whose numbers happen to lie just above its handle. It passes only
/// if they are left alone.
fn computes_on_numbers_near(handle: u64) -> WordsCapture {
    WordsCapture {
        expression: "a[0] % 1009",
        handle_or_address: handle,
        offset: 0,
        input: handle + 8,
        output: (handle + 8) % 1009,
    }
}

test_cases! {
    mod pointers_into_svm_are_followed;
    without_an_offset => follows_a_pointer(0).replay().exits(0);
    with_an_offset => follows_a_pointer(1024).replay().exits(0);
}

test_cases! {
    mod numbers_are_left_alone_near_a_handle_that_is;
    low => computes_on_numbers_near(0x1325_2c00).replay().exits(0);
    not_aligned => computes_on_numbers_near(SVM_ADDRESS + 16).replay().exits(0);
}

#[test]
fn a_mismatch_in_memory_that_was_guessed_to_be_svm_is_not_judged() {
    let capture = WordsCapture {
        // No remainder is this large, wherever the memory is put.
        output: 2000,
        ..computes_on_numbers_near(SVM_ADDRESS)
    };
    capture.replay().exits(125).says("it was taken for SVM");
}

#[test]
fn a_one_byte_source_gives_way_to_the_device_binary() {
    let sandbox = with_samples();
    // This case has the same kernel, so its dump provides a binary for this driver.
    let application = format!("{} from_binary", app("cases"));
    sandbox.trace("--dump-programs d", &application).exits(0);
    sandbox
        .shell(&format!("cp d/*/input.bin {PLAIN}/DeviceBinary0.bin"))
        .exits(0);
    sandbox.write(&format!("{PLAIN}/kernel.cl"), "\0");
    assert_eq!(sandbox.verdicts("all/plain", 0), [(0, "identical".into())]);
}

/// Returns bytes to put into a file: either any, or a word that is likely to trouble a parser.
fn insertions() -> impl Strategy<Value = Vec<u8>> {
    let numbers = ["0", "1", "4294967296", "18446744073709551615", "-1"];
    let others = ["\n", " ", "=", "*", "\0", "é"];
    let words = [&numbers[..], &others[..]].concat();
    prop_oneof![select(words).prop_map(Vec::from), any::<Vec<u8>>()]
}

/// Returns a runner that tries the same cases each time. Each starts a process, so there are few
/// unless `PROPTEST_CASES` asks for more.
fn seeded_runner() -> TestRunner {
    const FEW_CASES: u32 = 64;
    let cases = env::var("PROPTEST_CASES").map_or(FEW_CASES, |cases| cases.parse().unwrap());
    TestRunner::new(Config {
        cases,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Config::default()
    })
}

#[test]
fn no_mutation_of_a_capture_causes_a_panic() {
    const MOST_BYTES_CUT: usize = 11;
    let sandbox = with_samples();
    let mutations = (
        select(sandbox.files("all")),
        any::<Index>(),
        0..=MOST_BYTES_CUT,
        insertions(),
    );

    let outcome = seeded_runner().run(&mutations, |(file, position, cut, insertion)| {
        let original = sandbox.read(&file);
        let (head, tail) = original.split_at(position.index(original.len() + 1));
        let kept_tail = tail.get(cut..).unwrap_or_default();
        sandbox.write(&file, [head, &insertion, kept_tail].concat());

        let sample = file.split('/').nth(1).unwrap();
        let shown = sandbox.clreplay(&format!("show all/{sample}"));
        sandbox.write(&file, original);
        prop_assert!([0, 2].contains(&shown.status), "{}", shown.stderr);
        Ok(())
    });
    outcome.unwrap();
}
