use super::{captured, captured_on, edit_launch, edit_program, pretend_nvidia};
use crate::harness::{Driver, Sandbox, app};
use rayon::prelude::*;

const COMPILE: &str = "cc -Wall -Wextra -Werror main.c -lOpenCL";
const PYTHON: &str = "/usr/bin/python3";
const BEYOND_PYOPENCL: [&str; 2] = ["svm_pointers_in_memory", "usm_pointer_in_struct"];

/// Each language's exit status, run in the folders `c` and `python`.
fn run_both(sandbox: &Sandbox, arguments: &str) -> [i32; 2] {
    [
        format!("cd c; ./a.out {arguments}"),
        format!("{PYTHON} python/main.py {arguments}"),
    ]
    .map(|script| {
        let finished = sandbox.shell(&script);
        println!("{}{}", finished.stdout, finished.stderr);
        finished.status
    })
}

fn export_both(sandbox: &Sandbox, flags: &str) {
    let export = format!("clreplay export bundle {flags} --format");
    sandbox
        .shell(&format!(
            "rm -rf c python; {export} c -o c; {export} python -o python; cd c; {COMPILE}"
        ))
        .exits(0);
}

fn check_case(case: &str, driver: Driver) {
    let sandbox = Sandbox::on(&[driver]);
    sandbox
        .clreplay(&format!(
            "capture -o bundle -k 'target*' -- {} {case}",
            app("cases")
        ))
        .exits(0);
    sandbox
        .shell(&format!(
            "clreplay export bundle -o c; cd c; {COMPILE}; ./a.out"
        ))
        .exits(0)
        .says("PASSED");
    let python = sandbox.clreplay("export bundle --format python -o python");
    if BEYOND_PYOPENCL.contains(&case) {
        python.exits(125).says("PyOpenCL cannot express");
        assert!(!sandbox.path("python").exists());
    } else {
        python.exits(0);
        sandbox
            .run(PYTHON, &["python/main.py"])
            .exits(0)
            .says("PASSED");
    }
    // A kernel that does nothing; or, where there is no source to edit, a launch of the first work-item alone.
    let sources: Vec<_> = sandbox
        .files("c")
        .into_iter()
        .filter(|file| file.ends_with(".cl"))
        .collect();
    for file in &sources {
        let text = String::from_utf8(sandbox.read(file)).unwrap();
        if let Some(body) = text
            .find("void target")
            .and_then(|at| Some(at + text[at..].find('{')? + 1))
        {
            sandbox.write(file, format!("{} return; {}", &text[..body], &text[body..]));
        }
    }
    let shrink =
        format!("sed -i 's/global = .*/global = (const size_t[]){{1}};/' main.c; {COMPILE}");
    sandbox
        .shell(&format!(
            "cd c; {}; ./a.out",
            if sources.is_empty() { &shrink } else { ":" }
        ))
        .exits(1)
        .says("differ");
}

fn needs_pocl_7(case: &str) -> bool {
    case.starts_with("spirv") || case.starts_with("usm")
}

fn cases() -> Vec<String> {
    Sandbox::new()
        .run(&app("cases"), &[] as &[&str])
        .exits(0)
        .stdout
        .lines()
        .map(String::from)
        .collect()
}

#[test]
fn each_kind_of_case_passes_and_fails_once_its_kernel_is_broken() {
    let cases = [
        "by_value_arguments",
        "sub_buffers",
        "headers_on_disk",
        "compiled_and_linked",
        "from_binary",
    ];
    let cases = cases
        .into_iter()
        .chain(["normalized_sampler_to_image", "svm_pointers_in_memory"]);
    cases.for_each(|case| check_case(case, Driver::Pocl));
}

#[test]
#[ignore = "slow"]
fn exhaustive_every_case_passes_and_fails_once_its_kernel_is_broken() {
    cases()
        .par_iter()
        .filter(|case| !needs_pocl_7(case))
        .for_each(|case| check_case(case, Driver::Pocl));
}

#[test]
#[ignore = "needs PoCL 7 from conda-forge"]
fn spirv_and_usm_pass_and_fail_once_their_kernels_are_broken() {
    cases()
        .iter()
        .filter(|case| needs_pocl_7(case))
        .for_each(|case| check_case(case, Driver::Pocl7));
}

#[test]
fn views_run_on_a_device_with_another_alignment() {
    let mut sandbox = Sandbox::new();
    sandbox
        .clreplay(&format!(
            "capture -o bundle -k target -- {} sub_buffers",
            app("cases")
        ))
        .exits(0);
    export_both(&sandbox, "");
    sandbox.switch_to(&[Driver::Rusticl]);
    assert_eq!(run_both(&sandbox, ""), [0, 0]);
}

#[test]
fn the_device_can_be_chosen() {
    let mut sandbox = captured("differs_by_driver");
    sandbox.switch_to(&[Driver::Rusticl, Driver::Pocl]);
    export_both(&sandbox, "");
    for (device, status) in [("", 0), ("portable", 0), ("LLVMpipe", 1), ("9", 125)] {
        assert_eq!(run_both(&sandbox, device), [status; 2], "{device}");
    }
}

#[test]
fn tolerances_judge_as_replay_does() {
    let sandbox = captured("rounding");
    for (tolerance, status) in [
        ("", 1),
        ("--ulp 0", 1),
        ("--ulp 2", 0),
        ("--rel 1e-9", 1),
        ("--rel 1e-6", 0),
        ("--abs 200", 0),
    ] {
        let flags = format!("--options -DRECIPROCAL {tolerance}");
        sandbox
            .clreplay(&format!("run bundle {flags}"))
            .exits(status);
        export_both(&sandbox, &flags);
        assert_eq!(run_both(&sandbox, ""), [status; 2], "{tolerance}");
    }
}

#[test]
fn large_data_goes_in_files_and_no_device_is_needed_to_export() {
    let mut sandbox = captured_on(Sandbox::new(), "needle_by_value");
    export_both(sandbox.switch_to(&[]), "");
    assert_eq!(sandbox.files("c/data").len(), 2);
    assert!(sandbox.read("c/main.c").len() < 4000);
    assert_eq!(run_both(&sandbox, ""), [125, 125]);
    assert_eq!(run_both(sandbox.switch_to(&[Driver::Pocl]), ""), [0, 0]);
    sandbox
        .clreplay("export bundle -o c")
        .exits(2)
        .says("exists already");
}

#[test]
fn a_launch_without_a_reference_never_passes_and_one_with_a_gap_is_refused() {
    let sandbox = captured("healthy");
    edit_launch(&sandbox, |launch| {
        launch["finished"] = false.into();
        launch["allocations"]
            .as_array_mut()
            .unwrap()
            .iter_mut()
            .for_each(|it| it["after"] = ().into());
    });
    export_both(&sandbox, "");
    assert_eq!(run_both(&sandbox, ""), [125, 125]);
    edit_launch(&sandbox, |launch| launch["gaps"] = ["a pipe"].into());
    sandbox
        .clreplay("export bundle -o gap")
        .exits(125)
        .says("a pipe");
    assert!(!sandbox.path("gap").exists());
}

#[test]
fn a_mismatch_that_a_doubt_would_explain_is_not_judged() {
    let sandbox = captured("rounding");
    edit_launch(&sandbox, |launch| {
        launch["doubts"] = ["a stray pointer"].into()
    });
    export_both(&sandbox, "--options -DRECIPROCAL");
    for script in ["cd c; ./a.out".into(), format!("{PYTHON} python/main.py")] {
        sandbox.shell(&script).exits(125).says("a stray pointer");
    }
}

#[test]
fn another_vendors_options_are_left_out_for_the_device_and_pyopencl_keeps_no_cache() {
    let sandbox = captured("healthy");
    pretend_nvidia(&sandbox);
    sandbox
        .clreplay("export bundle -o as_recorded")
        .exits(0)
        .says("export with --device");
    export_both(&sandbox, "-d pocl");
    sandbox
        .shell("sed -i 's/^sys.exit/assert cl._PYOPENCL_NO_CACHE\\n&/' python/main.py")
        .exits(0);
    assert_eq!(run_both(&sandbox, ""), [0, 0]);
}

#[test]
fn embedded_headers_of_any_name_are_found_and_written_nowhere() {
    let sandbox = captured("embedded_headers");
    let absolute = sandbox.path("secret/absolute.h").display().to_string();
    let up = format!(
        "{}{}",
        "../".repeat(20),
        &sandbox.path("planted.h").display().to_string()[1..]
    );
    edit_program(&sandbox, |program| {
        let part = &mut program["code"]["inputs"][0];
        part["options"] = format!("-DUP=<{up}> -DABSOLUTE=<{absolute}>").into();
        part["code"]["embedded"][0]["path"] = up.into();
        part["code"]["embedded"][1]["path"] = absolute.into();
    });
    sandbox
        .shell("clreplay bundle; clreplay pack bundle --anonymize -o bug.zip; clreplay bug.zip")
        .exits(0);
    assert!(
        !sandbox
            .clreplay("pack bug.zip --dry-run")
            .says("absolute.h")
            .stdout
            .contains("secret")
    );
    export_both(&sandbox, "");
    assert_eq!(run_both(&sandbox, ""), [0, 0]);
    assert!(!sandbox.path("planted.h").exists());
}

#[test]
fn text_from_the_bundle_stays_text() {
    let sandbox = captured("healthy");
    let text = "*/ \"\"\" \"); exit(3); ??/ \\\n#error é %s\nraise SystemExit(3) #";
    edit_launch(&sandbox, |launch| {
        launch["device"]["name"] = text.into();
        launch["doubts"] = [text].into();
        launch["arguments"]
            .as_array_mut()
            .unwrap()
            .iter_mut()
            .for_each(|it| it["name"] = text.into());
    });
    export_both(&sandbox, "");
    assert_eq!(run_both(&sandbox, ""), [0, 0]);
}
