//! `clreplay cliloader` stands in for the Intercept Layer's launcher.

use super::traced;
use crate::harness::{CLREPLAY, Finished, Sandbox, repository};
use std::fs;
use std::os::unix::fs::symlink;

/// Returns a sandbox that is also the home folder, where the configuration and the dumps belong.
fn sandbox_as_home() -> Sandbox {
    let mut sandbox = Sandbox::new();
    let home = sandbox.path("");
    sandbox.set("HOME", home.to_str().unwrap());
    sandbox
}

/// Captures the command of this enqueue number, with `d` as the dump folder.
fn capture_enqueue(sandbox: &Sandbox, number: u32) -> Finished {
    let application = traced("sequence");
    sandbox.clreplay(&format!(
        "cliloader --capture-enqueue {number} --dump-dir d {application}"
    ))
}

#[test]
fn enqueue_numbers_count_every_command() {
    let sandbox = sandbox_as_home();
    // The write and the refused launch have enqueue numbers, but no launch numbers.
    capture_enqueue(&sandbox, 3).exits(0);
    assert_eq!(sandbox.verdicts("d/Replay", 0), [(1, "identical".into())]);
    capture_enqueue(&sandbox, 0).exits(125);
}

#[test]
fn a_second_capture_goes_beside_the_first() {
    let sandbox = sandbox_as_home();
    capture_enqueue(&sandbox, 3).exits(0).says("d/Replay ");
    capture_enqueue(&sandbox, 3).exits(0).says("d/Replay-1 ");
}

#[test]
fn under_that_name_it_takes_flags_variables_and_the_configuration_file() {
    let mut sandbox = sandbox_as_home();
    symlink(CLREPLAY, sandbox.path("cliloader")).unwrap();
    // It is saved as on Windows, with a byte-order mark and CR LF.
    let configuration = "\u{feff}DeviceName = Fake\r\n// DeviceMaxComputeUnits=3\r\n";
    sandbox.write("clintercept.conf", configuration);
    sandbox.set("CLI_DeviceMaxComputeUnits", "9");

    let ran = sandbox.shell(&format!(
        "./cliloader -c -h -d -cdt -f {}",
        traced("queries")
    ));
    ran.exits(0).says("units 9, renamed 1");
    let dumped = |name| sandbox.read_to_string(&format!("CLIntercept_Dump/traced/{name}"));
    assert!(dumped("clintercept_log.txt").contains("name=CL_QUEUE_PROPERTIES"));
    assert!(dumped("clintercept_report.txt").contains("device time by transfer"));
    assert!(dumped("clintercept_trace.json").contains("queue 1 on"));
}

#[test]
fn what_is_lacking_is_named_unless_it_is_switched_off() {
    let mut sandbox = sandbox_as_home();
    sandbox.set("CLI_AubCapture", "1");
    sandbox.set("CLI_ITTCallLogging", "0");
    let ran = sandbox.clreplay(&format!("cliloader --mdapi-ebs {}", traced("leaks")));
    assert!(!ran.stderr.contains("ITT"), "{ran}");
    ran.exits(125)
        .says("--mdapi-ebs is not supported")
        .says("CLI_AubCapture is not supported");
}

#[test]
fn an_unknown_flag_is_refused() {
    let ran = sandbox_as_home().clreplay("cliloader --bogus true");
    ran.exits(2).says("--bogus");
}

#[test]
fn the_manual_names_every_supported_control() {
    let page = fs::read_to_string(repository("docs/intercept-layer.md")).unwrap();
    let listed = sandbox_as_home().clreplay("cliloader --controls");
    let controls = listed.exits(0).says("CallLogging").stdout;
    let is_missing = |control: &&str| !page.contains(&format!("`{control}`"));
    let missing: Vec<&str> = controls.lines().filter(is_missing).collect();
    assert!(missing.is_empty(), "{missing:?}");
}
