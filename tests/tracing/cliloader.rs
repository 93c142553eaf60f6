use super::traced;
use crate::harness::{CLREPLAY, Sandbox, repository};

fn sandbox() -> Sandbox {
    let mut sandbox = Sandbox::new();
    let home = sandbox.path("");
    sandbox.set("HOME", home.to_str().unwrap());
    sandbox
}

#[test]
fn enqueue_numbers_count_every_command() {
    let sandbox = sandbox();
    sandbox
        .clreplay(&format!(
            "cliloader --capture-enqueue 3 --dump-dir d {}",
            traced("sequence")
        ))
        .exits(0);
    assert_eq!(sandbox.verdicts("d/Replay", 0), [(1, "identical".into())]);
    sandbox
        .clreplay(&format!(
            "cliloader --capture-enqueue 0 --dump-dir d {}",
            traced("sequence")
        ))
        .exits(125);
}

#[test]
fn under_that_name_it_takes_flags_variables_and_the_configuration_file() {
    let mut sandbox = sandbox();
    std::os::unix::fs::symlink(CLREPLAY, sandbox.path("cliloader")).unwrap();
    sandbox.write(
        "clintercept.conf",
        "\u{feff}DeviceName = Fake\r\n// DeviceMaxComputeUnits=3\r\n",
    );
    sandbox.set("CLI_DeviceMaxComputeUnits", "9");
    sandbox
        .shell(&format!(
            "./cliloader -c -h -d -cdt -f {}",
            traced("queries")
        ))
        .exits(0)
        .says("units 9, renamed 1");
    let files = sandbox
        .shell("cat CLIntercept_Dump/traced/clintercept_{log.txt,report.txt,trace.json}")
        .exits(0);
    files
        .says("name=CL_QUEUE_PROPERTIES")
        .says("device time by transfer")
        .says("queue 1 on");
}

#[test]
fn what_is_lacking_is_named() {
    let mut sandbox = sandbox();
    sandbox
        .set("CLI_AubCapture", "1")
        .set("CLI_ITTCallLogging", "0");
    let run = sandbox
        .clreplay(&format!("cliloader --mdapi-ebs {}", traced("leaks")))
        .exits(125);
    assert!(!run.stderr.contains("ITT"));
    run.says("--mdapi-ebs is not supported")
        .says("CLI_AubCapture is not supported");
    sandbox
        .clreplay("cliloader --bogus true")
        .exits(2)
        .says("--bogus");
}

#[test]
fn the_manual_names_every_supported_control() {
    let page = std::fs::read_to_string(repository("docs/intercept-layer.md")).unwrap();
    let controls = sandbox()
        .clreplay("cliloader --controls")
        .exits(0)
        .says("CallLogging")
        .stdout;
    let missing: Vec<_> = controls
        .lines()
        .filter(|control| !page.contains(&format!("`{control}`")))
        .collect();
    assert!(missing.is_empty(), "{missing:?}");
}
