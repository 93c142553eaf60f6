use crate::harness::{Sandbox, app, repository};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed, TestRunner};
use std::fs;

/// With a copy of every sample in `all`.
fn with_samples() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox
        .shell(&format!(
            "cp -r '{}' all",
            repository("fixtures/intercept-captures").display()
        ))
        .exits(0);
    sandbox
}

#[test]
fn every_sample_replays_and_its_script_is_never_run() {
    let sandbox = with_samples();
    sandbox.write("all/plain/Enqueue_0_target/run.py", "open('ran', 'w')");
    let verdicts = sandbox.verdicts("all", 0);
    assert_eq!(
        verdicts.len(),
        fs::read_dir(sandbox.path("all"))
            .unwrap()
            .flatten()
            .filter(|it| it.path().is_dir())
            .count()
    );
    assert!(verdicts.iter().all(|it| it.1 == "identical") && !sandbox.path("ran").exists());
    sandbox
        .clreplay("show all/local_memory_and_offsets")
        .exits(0)
        .says("16x4x4");
}

#[test]
fn what_is_changed_or_missing_never_passes() {
    let cases = [
        (
            "printf xxxx | dd of=$(echo Post/*Arg_1*) conv=notrunc",
            1,
            "differs",
        ),
        ("rm -r Post", 125, "unchecked"),
        (
            "rm Post/*Arg_1*",
            125,
            "Post/Enqueue_0000_Kernel_target_Arg_1_Buffer_0001.bin is missing",
        ),
        ("rm Pre/*Arg_1*", 125, "argument 1 was not saved"),
        ("truncate -s 9 Post/*Arg_1*", 2, "should have 1024 bytes"),
        ("rm kernelName.txt", 2, "kernelName.txt"),
        ("echo 256 > worksizes.txt", 2, "three lines"),
        ("mv kernel.cl .. && ln -s ../kernel.cl", 2, "it is a link"),
    ];
    for (edit, status, cause) in cases {
        with_samples()
            .shell(&format!(
                "cd all/plain/Enqueue_0_target; {edit}; clreplay ."
            ))
            .exits(status)
            .says(cause);
    }
}

#[test]
fn a_damaged_capture_beside_a_sound_one_is_not_passed_over() {
    for make in [
        "mkdir",
        "touch",
        "ln -s nowhere",
        "ln -s Enqueue_0_target",
        "cp -r Enqueue_0_target/Post",
    ] {
        let run = with_samples().shell(&format!(
            "cd all/plain; {make} Enqueue_1_target; clreplay ."
        ));
        run.exits(2).says("Enqueue_1_target").says("damaged");
    }
    with_samples()
        .shell("ln -s all/plain/Enqueue_0_target Enqueue_0_link; clreplay Enqueue_0_link")
        .exits(0);
}

/// A capture of a kernel with one argument of 512 words, of which it writes the last.
fn capture_of_words(body: &str, address: u64, offset: u64, first: u64, last: u64) -> Sandbox {
    let sandbox = Sandbox::new();
    let words = |last| {
        [
            [first; 511].map(u64::to_le_bytes).concat(),
            u64::to_le_bytes(last).into(),
        ]
        .concat()
    };
    sandbox.write(
        "c/kernel.cl",
        format!("kernel void k(global ulong *a) {{ a[511 - {offset} / 8] = {body}; }}"),
    );
    sandbox.write("c/kernelName.txt", "k");
    sandbox.write("c/worksizes.txt", "1\n0\n0\n");
    sandbox.write("c/Argument0.bin", address.to_le_bytes());
    sandbox.write("c/SVM_Arg_Offset_0.txt", offset.to_string());
    sandbox.write(
        "c/Pre/Enqueue_0000_Kernel_k_Arg_0_Buffer_0000.bin",
        words(0),
    );
    sandbox.write(
        "c/Post/Enqueue_0000_Kernel_k_Arg_0_Buffer_0000.bin",
        words(last),
    );
    sandbox
}

#[test]
fn pointers_into_svm_are_followed_and_numbers_near_a_handle_are_left_alone() {
    let (high, follow, number) = (
        0x5500_0000_0080,
        "*(global ulong *)a[0] == a[0]",
        "a[0] % 1009",
    );
    for offset in [0, 1024] {
        capture_of_words(follow, high, offset, high + 4000, 1)
            .clreplay("c")
            .exits(0);
    }
    for handle in [0x1325_2c00, high + 16] {
        capture_of_words(number, handle, 0, handle + 8, (handle + 8) % 1009)
            .clreplay("c")
            .exits(0);
    }
    capture_of_words(number, high, 0, high + 8, 2000)
        .clreplay("c")
        .exits(125)
        .says("it was taken for SVM");
}

#[test]
fn a_one_byte_source_gives_way_to_the_device_binary() {
    let sandbox = with_samples();
    sandbox
        .clreplay(&format!(
            "trace --dump-programs d -- {} from_binary",
            app("cases")
        ))
        .exits(0);
    let edit = "cd all/plain/Enqueue_0_target; printf '\\0' > kernel.cl; cp ../../../d/*/input.bin DeviceBinary0.bin";
    sandbox.shell(edit).exits(0);
    assert_eq!(sandbox.verdicts("all/plain", 0), [(0, "identical".into())]);
}

#[test]
fn no_mutation_of_a_capture_causes_a_panic() {
    let sandbox = with_samples();
    let files = sandbox.files("all");
    let words = [
        "0",
        "1",
        "\n",
        " ",
        "4294967296",
        "18446744073709551615",
        "-1",
        "=",
        "*",
        "\0",
        "é",
    ];
    let insertion = prop_oneof![
        prop::sample::select(words.to_vec()).prop_map(Vec::from),
        any::<Vec<u8>>()
    ];
    // Each case starts a process, so there are few unless more are asked for.
    let cases = std::env::var("PROPTEST_CASES").map_or(64, |cases| cases.parse().unwrap());
    let config = Config {
        cases,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Config::default()
    };
    let mutations = (
        prop::sample::select(files),
        any::<prop::sample::Index>(),
        0..12usize,
        insertion,
    );
    let outcome = TestRunner::new(config).run(&mutations, |(file, at, cut, insertion)| {
        let original = sandbox.read(&file);
        let at = at.index(original.len() + 1);
        sandbox.write(
            &file,
            [
                &original[..at],
                &insertion,
                original.get(at + cut..).unwrap_or_default(),
            ]
            .concat(),
        );
        let sample: Vec<_> = file.split('/').take(2).collect();
        let run = sandbox.clreplay(&format!("show {}", sample.join("/")));
        sandbox.write(&file, original);
        prop_assert!([0, 2].contains(&run.status), "{}", run.stderr);
        Ok(())
    });
    outcome.unwrap();
}
