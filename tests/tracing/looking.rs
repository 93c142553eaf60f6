use super::{row, traced};
use crate::harness::{Driver, Sandbox, app};
use serde_json::Value;

#[test]
fn calls_are_logged_by_name_through_the_layer_and_the_stand_in() {
    for via in ["layer", "shim"] {
        let run = Sandbox::new()
            .clreplay(&format!(
                "trace --calls --via {via} -- {}",
                traced("sequence")
            ))
            .exits(0);
        assert_eq!(run.stderr.matches("clEnqueueNDRangeKernel(").count(), 3);
        run.says("flags=CL_MEM_COPY_HOST_PTR, size=1024")
            .says("global_work_size={256}")
            .says("CL_SUCCESS, launch 1");
    }
}

#[test]
fn timing_counts_everything_and_its_command_captures_the_launch() {
    let sandbox = Sandbox::new();
    sandbox
        .clreplay(&format!("trace --json t.json -- {}", traced("sequence")))
        .exits(0)
        .says("CL_INVALID_WORK_DIMENSION");
    let report = sandbox.json("t.json");
    let (calls, kernel) = (
        row(&report, "calls", "clEnqueueNDRangeKernel"),
        row(&report, "kernels", "target"),
    );
    assert_eq!(
        [&calls["count"], &calls["failed"], &kernel["count"]],
        [3, 1, 2]
    );
    assert_eq!(
        row(&report, "transfers", "clEnqueueWriteBuffer")["bytes"],
        1024
    );
    sandbox
        .shell(kernel["slowest"]["capture"].as_str().unwrap())
        .exits(0);
    let launch = kernel["slowest"]["launch"].as_u64().unwrap();
    assert_eq!(
        sandbox.verdicts(&format!("target-{launch}"), 0),
        [(launch, "identical".into())]
    );

    let patches = "--add-options -DPATCHED --in-order --override CL_DEVICE_MAX_COMPUTE_UNITS=1";
    sandbox
        .shell(&format!(
            "rm -r target-*; clreplay trace {patches} --json t.json -- {}",
            traced("sequence")
        ))
        .exits(0);
    let command = row(&sandbox.json("t.json"), "kernels", "target")["slowest"]["capture"]
        .as_str()
        .unwrap()
        .to_owned();
    assert!(command.replace('\'', "").contains(patches), "{command}");
    sandbox
        .shell(&format!("{command}; clreplay show target-*"))
        .exits(0)
        .says("-DPATCHED");
}

#[test]
fn a_trace_and_a_capture_share_one_run() {
    let sandbox = Sandbox::on(&[Driver::Rusticl]);
    sandbox
        .clreplay(&format!(
            "trace --capture b -n 1 --json t.json -- {}",
            traced("sequence")
        ))
        .exits(0);
    assert_eq!(
        row(&sandbox.json("t.json"), "calls", "clEnqueueReadBuffer")["count"],
        1
    );
    assert_eq!(sandbox.verdicts("b", 0), [(1, "identical".into())]);
}

#[test]
fn profiling_does_not_show_in_the_applications_queries() {
    let sandbox = Sandbox::new();
    let alone = sandbox
        .shell(&traced("queries"))
        .exits(0)
        .says("flags 1,")
        .says("profiling -7")
        .says("the child sees 1");
    for flags in ["--timing", "--finish-each --in-order"] {
        assert_eq!(
            sandbox
                .clreplay(&format!("trace {flags} -- {}", traced("queries")))
                .exits(0)
                .stdout,
            alone.stdout
        );
    }
}

#[test]
fn the_report_and_the_call_in_progress_survive_a_crash() {
    let sandbox = Sandbox::new();
    let line = format!(
        "trace --calls --timing --finish-each --json t.json -- {} crash",
        app("workloads")
    );
    sandbox.clreplay(&line).exits(139).says("did not return");
    let report = sandbox.json("t.json");
    assert!(
        report["unfinished_calls"][0]
            .as_str()
            .unwrap()
            .starts_with("clEnqueueNDRangeKernel(")
    );
    assert_eq!(report["kernels"][0]["count"], 3);
}

#[test]
fn no_record_is_lost_when_threads_fill_the_ring_many_times() {
    let sandbox = Sandbox::new();
    let line = format!(
        "trace --calls --interval 0.01 --log log --json t.json -- {} small 5000 3",
        app("workloads")
    );
    sandbox.clreplay(&line).exits(0);
    let report = sandbox.json("t.json");
    assert_eq!(
        [
            &row(&report, "calls", "clSetKernelArg")["count"],
            &report["kernels"][0]["count"]
        ],
        [60_000, 15_000]
    );
    assert!(
        String::from_utf8(sandbox.read("log"))
            .unwrap()
            .contains("so far:")
    );
}

#[test]
fn the_timeline_joins_each_enqueue_to_its_execution_in_every_process() {
    let sandbox = Sandbox::new();
    sandbox
        .clreplay(&format!(
            "trace --timeline t.json -- sh -c '{0} && {0}'",
            traced("sequence")
        ))
        .exits(0);
    let timeline = sandbox.json("t.json");
    let of = |phase: &'static str| {
        timeline["traceEvents"]
            .as_array()
            .unwrap()
            .iter()
            .filter(move |it| it["ph"] == phase)
    };
    let time = |event: &Value, field: &str| (event[field].as_f64().unwrap() * 1e3).round() as u64;
    let slices_at = |point: &Value| -> Vec<_> {
        let holds = |it: &Value| {
            (time(it, "ts")..=time(it, "ts") + time(it, "dur")).contains(&time(point, "ts"))
        };
        of("X")
            .filter(|it| it["pid"] == point["pid"] && it["tid"] == point["tid"] && holds(it))
            .collect()
    };
    assert_eq!(of("M").filter(|it| it["name"] == "process_name").count(), 2);
    assert_eq!((of("s").count(), of("f").count()), (8, 8));
    for (from, to) in of("s").zip(of("f")) {
        assert!(from["id"] == to["id"] && time(from, "ts") <= time(to, "ts"));
        let ([call], [.., command]) = (&slices_at(from)[..], &slices_at(to)[..]) else {
            panic!("{from} {to}")
        };
        assert!(
            call["name"].as_str().unwrap().starts_with("clEnqueue") && command["cat"] == "device"
        );
        // The blocking read returns after every command has ended, on the one clock.
        let read = of("X").find(|it| {
            it["pid"] == call["pid"] && it["name"] == "clEnqueueReadBuffer" && it["cat"].is_null()
        });
        assert!(time(command, "ts") <= time(read.unwrap(), "ts") + time(read.unwrap(), "dur"));
    }
}

#[test]
fn leaks_are_what_was_never_released() {
    let sandbox = Sandbox::new();
    sandbox
        .clreplay(&format!(
            "trace --leaks --json t.json -- {}",
            traced("leaks")
        ))
        .exits(0)
        .says("traced+0x");
    let report = sandbox.json("t.json");
    let leaks = report["leaks"].as_array().unwrap().iter();
    let found: Vec<_> = leaks
        .map(|it| {
            (
                it["call"].as_str().unwrap().split('(').next().unwrap(),
                it["bytes"].as_u64().unwrap(),
            )
        })
        .collect();
    assert_eq!(found, [("clCreateBuffer", 200), ("clSVMAlloc", 400)]);
}

#[test]
fn names_are_demangled_and_the_applications_text_stays_inert() {
    let run = Sandbox::new()
        .clreplay(&format!("trace -- {}", traced("hostile")))
        .exits(0);
    let ours = &run.stderr[run.stderr.find("clBuildProgram(").unwrap()..];
    assert!(!ours.contains('\x1b'), "{ours}");
    run.says("void scale<float>()")
        .says("build log on")
        .says("CL_INVALID_ARG_SIZE");
}

#[test]
fn a_program_may_be_released_by_the_callback_of_its_build() {
    let mut sandbox = Sandbox::new();
    // Freed memory is overwritten, so that using it crashes.
    sandbox.set("MALLOC_PERTURB_", "165");
    let app = traced("released_by_callbacks");
    sandbox
        .clreplay(&format!(
            "trace --errors --leaks --dump-programs d --json t.json -- {app}"
        ))
        .exits(0)
        .says("build log on");
    let report = sandbox.json("t.json");
    assert_eq!(
        report["leaks"]
            .as_array()
            .unwrap()
            .iter()
            .filter(|leak| leak["kind"] == "program")
            .count(),
        1
    );
    sandbox.clreplay(&format!("capture -o b -- {app}")).exits(0);
}

fn a_callback_may_ask_and_enqueue(driver: Driver) {
    let (sandbox, app) = (Sandbox::on(&[driver]), traced("calls_from_a_callback"));
    sandbox
        .clreplay(&format!(
            "trace --timing --finish-each --json t.json -- {app}"
        ))
        .exits(0);
    assert_eq!(
        sandbox.json("t.json")["unfinished_commands"],
        serde_json::json!([])
    );
    sandbox
        .clreplay(&format!("trace --dump-buffers d -n 1 -- {app}"))
        .exits(125)
        .says("enqueued from a callback");
}

#[test]
fn a_callback_may_ask_and_enqueue_on_rusticl() {
    a_callback_may_ask_and_enqueue(Driver::Rusticl);
}

#[test]
#[ignore = "needs Intel's runtime from conda-forge"]
fn a_callback_may_ask_and_enqueue_on_intel() {
    a_callback_may_ask_and_enqueue(Driver::Intel);
}

#[test]
fn timing_does_not_hold_destructors_back() {
    let sandbox = Sandbox::new();
    sandbox
        .clreplay(&format!("trace --json t.json -- {}", traced("destructors")))
        .exits(0);
    assert_eq!(
        row(&sandbox.json("t.json"), "transfers", "clEnqueueFillBuffer")["count"],
        4
    );
}

#[test]
fn a_log_that_cannot_be_written_is_a_problem_in_the_json() {
    let sandbox = Sandbox::new();
    sandbox
        .clreplay(&format!(
            "trace --json t.json --log /dev/full -- {}",
            traced("leaks")
        ))
        .exits(125);
    assert!(
        sandbox.json("t.json")["problems"][0]
            .as_str()
            .unwrap()
            .starts_with("cannot write /dev/full")
    );
}

#[test]
fn a_trace_that_saw_nothing_or_cannot_start_is_no_success() {
    let sandbox = Sandbox::new();
    sandbox
        .clreplay("trace -- true")
        .exits(125)
        .says("no OpenCL call");
    sandbox.clreplay("trace -- ./missing").exits(127);
    sandbox
        .clreplay("trace --timeline . -- true")
        .exits(2)
        .says("it is a folder");
    sandbox
        .clreplay("trace --inject missing -- true")
        .exits(2)
        .says("no such folder");
    sandbox
        .clreplay("trace --override CL_DEVICE_COLOUR=1 -- true")
        .exits(2)
        .says("not a query");
}
