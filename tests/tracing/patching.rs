use super::traced;
use crate::harness::{Driver, Sandbox, app};

#[test]
fn a_dump_holds_the_source_the_figures_and_the_machine_code() {
    let sandbox = Sandbox::new();
    sandbox
        .clreplay(&format!(
            "trace --dump-programs d -- {}",
            traced("sequence")
        ))
        .exits(0);
    let all = sandbox
        .shell("cat d/*/source.cl d/*/*/{options.txt,build.log,kernels.txt,device-0.asm}")
        .exits(0);
    all.says("in[i] * 3 + 1")
        .says("largest work-group: ")
        .says("<_pocl_kernel_target");
}

#[test]
fn edited_buffers_and_images_are_injected_and_captured() {
    let sandbox = Sandbox::new();
    sandbox
        .clreplay(&format!("trace --dump-buffers d -- {}", traced("images")))
        .exits(0)
        .says("sum 3");
    assert_eq!(sandbox.read("d/0-target/arg1.bin").len(), 64);
    sandbox.write("d/0-target/arg0.bin", [20; 16]);
    sandbox.write("d/0-target/arg2.bin", 100u32.to_ne_bytes());
    sandbox
        .clreplay(&format!(
            "trace --inject d --capture b -- {}",
            traced("images")
        ))
        .exits(0)
        .says("sum 121");
    sandbox.clreplay("b --dump after").exits(0);
    assert_eq!(
        sandbox.read("after/0-target/arg2.bin"),
        121u32.to_ne_bytes()
    );

    sandbox.write("d/0-target/arg2.bin", [0; 5]);
    sandbox.write("d/7-target/arg0.bin", [0; 16]);
    let run = sandbox
        .clreplay(&format!("trace --inject d -- {}", traced("images")))
        .exits(125);
    run.says("it has 5 bytes, and the argument has 4")
        .says("not injected: 7-target/arg0.bin");
}

#[test]
fn only_edited_memory_is_injected_or_kept() {
    let (mut sandbox, app) = (Sandbox::new(), traced("twice"));
    sandbox
        .clreplay(&format!(
            "trace --dump-programs d --dump-buffers d -- {app}"
        ))
        .exits(0)
        .says("sum 2.");
    sandbox
        .shell(&format!(
            "sed -i 's/+= 1/+= 100/' d/*/source.cl; clreplay trace --inject d -- {app}"
        ))
        .exits(0)
        .says("sum 200.");

    sandbox.write("d/1-target/arg0.bin", 50u32.to_ne_bytes());
    let run = sandbox
        .set("START", "7")
        .clreplay(&format!("trace --dump-buffers d -- {app}"))
        .exits(0);
    run.says("d/1-target/arg0.bin, which has been edited");
    assert_eq!(
        [0, 1].map(|launch| sandbox.read(&format!("d/{launch}-target/arg0.bin"))[0]),
        [7, 50]
    );
    sandbox
        .clreplay(&format!("trace --inject d -- {app}"))
        .exits(0)
        .says("sum 150.");
}

#[test]
fn a_refused_launch_is_neither_dumped_nor_counted_nor_injected() {
    let (sandbox, app) = (Sandbox::new(), traced("twice"));
    sandbox
        .clreplay(&format!("trace --dump-buffers d --count 1 -- {app}"))
        .exits(0)
        .says("the memory of 1 launch");
    assert!(sandbox.path("d/0-target/arg0.bin").exists() && !sandbox.path("d/0-refused").exists());
    sandbox.write("d/0-refused/arg0.bin", 50u32.to_ne_bytes());
    sandbox
        .clreplay(&format!("trace --inject d -- {app}"))
        .exits(125)
        .says("sum 2.")
        .says("not injected: 0-refused");
}

#[test]
fn another_binary_is_injected() {
    let (sandbox, app) = (Sandbox::new(), format!("{} from_binary", app("cases")));
    sandbox
        .clreplay(&format!("trace --dump-programs d -- {app}"))
        .exits(0);
    // The second run makes the binary of an edited source, and the third takes that in place of its own.
    let script = format!(
        "cp -r d e; rm -r $(dirname e/*/input.bin); sed -i 's/3 + 1/3 + 2/' e/*/source.cl
         clreplay trace --inject e --dump-programs f -- {app} || true
         cp f/*/input.bin d/*/input.bin; clreplay trace --inject d -- {app}"
    );
    let run = sandbox.shell(&script).exits(1).says("/input.bin");
    assert_eq!(run.stderr.matches("wrong result").count(), 2);
}

#[test]
#[ignore = "needs Intel's runtime from conda-forge"]
fn an_edited_disassembly_is_kept_and_injected_once_it_is_assembled() {
    let (sandbox, app) = (
        Sandbox::on(&[Driver::Intel]),
        format!("{} k.spv k '' 1 out", app("steps")),
    );
    sandbox.write("k.cl", "kernel void k(global uint *a) { a[0] = 12345; }");
    sandbox.write("out", [0; 4]);
    sandbox
        .shell("clang-15 -c -target spir64 -cl-std=CL1.2 -emit-llvm k.cl -o k.bc; llvm-spirv-15 k.bc -o k.spv")
        .exits(0);
    sandbox
        .clreplay(&format!("trace --dump-programs d -- {app}"))
        .exits(0);
    sandbox
        .shell("sed -i 's/ 12345$/ 777/' d/*/module.spvasm")
        .exits(0);
    let run = sandbox
        .clreplay(&format!("trace --dump-programs d --inject d -- {app}"))
        .exits(125);
    sandbox
        .shell(
            run.stderr
                .split_once("is injected; run ")
                .unwrap()
                .1
                .lines()
                .next()
                .unwrap(),
        )
        .exits(0);
    sandbox
        .shell(&format!(
            "clreplay trace --inject d --capture b -- {app}; clreplay b --dump after"
        ))
        .exits(0);
    assert_eq!(sandbox.read("after/0-k/arg0.bin"), 777u32.to_ne_bytes());
}

#[test]
fn switches_change_options_local_sizes_and_new_buffers() {
    let sandbox = Sandbox::new();
    sandbox
        .clreplay(&format!("trace -- {}", traced("switches")))
        .exits(1)
        .says("CL_INVALID_WORK_GROUP_SIZE");
    let line = format!(
        "trace --null-local-size --zero-buffers --add-options -DEXTRA=5 -- {}",
        traced("switches")
    );
    sandbox.clreplay(&line).exits(0).says("extra 5, rest 0");
}

#[test]
fn queries_are_overridden_or_said_not_to_be() {
    let sandbox = Sandbox::new();
    let run = |flags: &str| sandbox.clreplay(&format!("trace {flags} -- {}", traced("queries")));
    run("--override CL_DEVICE_NAME=Fake --override CL_DEVICE_MAX_COMPUTE_UNITS=77")
        .exits(0)
        .says("units 77, renamed 1");
    run("--override CL_DEVICE_MAX_COMPUTE_UNITS=1,2")
        .exits(125)
        .says("was not overridden");
    // The driver knows none of these.
    run("--override CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV=9 --override CL_DEVICE_GFXIP_MAJOR_AMD=11")
        .exits(0)
        .says("capability 9, gfxip 11");
    run("--override CL_DEVICE_GFXIP_MINOR_AMD=1")
        .exits(125)
        .says("gave the answer's size");
}
