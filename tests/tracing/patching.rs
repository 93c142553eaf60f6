use super::traced;
use crate::harness::Sandbox;

#[test]
fn a_dump_holds_the_source_the_figures_and_the_machine_code() {
    let sandbox = Sandbox::new();
    sandbox.clreplay(&format!("trace --dump-programs d -- {}", traced("sequence"))).exits(0);
    let all = sandbox.shell("cat d/*/source.cl d/*/*/{options.txt,build.log,kernels.txt,device-0.asm}").exits(0);
    all.says("in[i] * 3 + 1").says("largest work-group: ").says("<_pocl_kernel_target");
}

#[test]
fn edited_buffers_and_images_are_injected_and_captured() {
    let sandbox = Sandbox::new();
    sandbox.clreplay(&format!("trace --dump-buffers d -- {}", traced("images"))).exits(0).says("sum 3");
    assert_eq!(sandbox.read("d/0-target/arg1.bin").len(), 64);
    sandbox.write("d/0-target/arg0.bin", [20; 16]);
    sandbox.write("d/0-target/arg2.bin", 100u32.to_ne_bytes());
    sandbox.clreplay(&format!("trace --inject d --capture b -- {}", traced("images"))).exits(0).says("sum 121");
    sandbox.clreplay("b --dump after").exits(0);
    assert_eq!(sandbox.read("after/0-target/arg2.bin"), 121u32.to_ne_bytes());

    sandbox.write("d/0-target/arg2.bin", [0; 5]);
    sandbox.write("d/7-target/arg0.bin", [0; 16]);
    let run = sandbox.clreplay(&format!("trace --inject d -- {}", traced("images"))).exits(125);
    run.says("it has 5 bytes, and the argument has 4").says("not injected: 7-target/arg0.bin");
}

#[test]
fn switches_change_options_local_sizes_and_new_buffers() {
    let sandbox = Sandbox::new();
    sandbox.clreplay(&format!("trace -- {}", traced("switches"))).exits(1).says("CL_INVALID_WORK_GROUP_SIZE");
    let line = format!("trace --null-local-size --zero-buffers --add-options -DEXTRA=5 -- {}", traced("switches"));
    sandbox.clreplay(&line).exits(0).says("extra 5, rest 0");
}

#[test]
fn queries_are_overridden_or_said_not_to_be() {
    let sandbox = Sandbox::new();
    let run = |flags: &str| sandbox.clreplay(&format!("trace {flags} -- {}", traced("queries")));
    run("--override CL_DEVICE_NAME=Fake --override CL_DEVICE_MAX_COMPUTE_UNITS=77")
        .exits(0)
        .says("units 77, renamed 1");
    run("--override CL_DEVICE_MAX_COMPUTE_UNITS=1,2").exits(125).says("was not overridden");
}
