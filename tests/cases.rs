//! Each small application is captured, moved away from all that it left behind, and replayed. The replay must pass,
//! and must reproduce the result that the application itself checked against the host.

use crate::harness::{Driver, Sandbox, app};

const LACKS_FEATURE: i32 = 77;

/// Checks every case of an application, and returns those that the driver lacks a feature for.
pub fn check_all(name: &str, via: &str, capture_on: Driver, replay_on: Driver) -> Vec<String> {
    let app = app(name);
    let cases = Sandbox::new().run(&app, &[] as &[&str]).exits(0).stdout;
    let is_lacking = |case: &&str| {
        println!("case {case}");
        let (there, here) = (Sandbox::on(&[capture_on]), Sandbox::on(&[replay_on]));
        let captured = there.clreplay(&format!("capture -o bundle --via {via} -k 'target*' -- {app} {case}"));
        if captured.status == LACKS_FEATURE {
            return true;
        }
        captured.exits(0);
        let result = there.read("result.bin");
        std::fs::rename(there.path("bundle"), here.path("moved")).unwrap();
        drop(there);
        let replayed = here.clreplay("moved --dump out");
        if capture_on != replay_on && replayed.status == 125 {
            replayed.says("lacks; pick another with --device");
            return true;
        }
        replayed.exits(0);
        assert!(here.files("out").iter().any(|file| memchr::memmem::find(&here.read(file), &result).is_some()));
        false
    };
    cases.lines().filter(is_lacking).map(String::from).collect()
}

#[test]
fn every_case_replays_on_pocl() {
    let lacking = check_all("cases", "layer", Driver::Pocl, Driver::Pocl);
    assert!(lacking.iter().all(|case| case.starts_with("spirv") || case.starts_with("usm")), "{lacking:?}");
}
