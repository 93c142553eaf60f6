//! A test for each small application in `fixtures/apps`, on each pair of drivers.
//!
//! The application is captured, and its bundle is moved away from all else that it left behind. The
//! replay must pass, and must reproduce the result that the application itself checked on the host.
//! The applications list their own cases, so a new case needs no change here.

#[allow(dead_code, unused_imports, reason = "these tests use a part of it")]
mod harness;

use harness::{Driver, Sandbox, app};
use libtest_mimic::{Arguments, Completion, Trial};
use std::process::ExitCode;

/// The exit status of a case that needs a feature which the driver lacks.
const LACKS_FEATURE: i32 = 77;
/// The exit status of a replay that could not be judged.
const NOT_JUDGED: i32 = 125;
/// The applications put this in memory that their kernels cannot reach.
const SECRET: &[u8] = b"SECRET";

/// The cases of one application, on one pair of drivers.
#[derive(Clone, Copy)]
struct Series {
    name: &'static str,
    application: &'static str,
    via: &'static str,
    capture_on: Driver,
    replay_on: Driver,
    /// A case may be passed over for a missing feature only if its name holds one of these.
    may_lack: &'static [&'static str],
    /// If these are given, the other cases are left to the exhaustive run.
    usual_cases: Option<&'static [&'static str]>,
}

const ALL_SERIES: [Series; 5] = [
    Series {
        name: "on_pocl",
        application: "cases",
        via: "layer",
        capture_on: Driver::Pocl,
        replay_on: Driver::Pocl,
        may_lack: &["spirv", "usm"],
        usual_cases: None,
    },
    Series {
        name: "on_pocl_through_the_shim",
        application: "patterns",
        via: "shim",
        capture_on: Driver::Pocl,
        replay_on: Driver::Pocl,
        may_lack: &[
            "usm",
            "device_address",
            "variable",
            "image_2d_over",
            "space",
        ],
        usual_cases: None,
    },
    Series {
        name: "from_pocl_on_rusticl",
        application: "cases",
        via: "shim",
        capture_on: Driver::Pocl,
        replay_on: Driver::Rusticl,
        may_lack: &["spirv", "usm", "svm"],
        usual_cases: None,
    },
    Series {
        name: "from_intel_on_pocl_7",
        application: "cases",
        via: "layer",
        capture_on: Driver::Intel,
        replay_on: Driver::Pocl7,
        may_lack: &[],
        usual_cases: Some(&["spirv_with_specialization", "usm_pointer_in_struct"]),
    },
    Series {
        name: "on_intel",
        application: "patterns",
        via: "layer",
        capture_on: Driver::Intel,
        replay_on: Driver::Intel,
        may_lack: &["device_address", "taken_back"],
        usual_cases: None,
    },
];

fn main() -> ExitCode {
    let trials = ALL_SERIES.into_iter().flat_map(Series::trials).collect();
    libtest_mimic::run(&Arguments::from_args(), trials).exit_code()
}

impl Series {
    /// Returns a test for each case that the application lists.
    fn trials(self) -> Vec<Trial> {
        let listing = Sandbox::new().run(&app(self.application), &[] as &[&str]);
        let listing = listing.exits(0).stdout;
        let cases: Vec<&str> = listing.lines().collect();
        assert!(!cases.is_empty(), "{} lists no case", self.application);
        for usual in self.usual_cases.unwrap_or_default() {
            assert!(cases.contains(usual), "there is no case {usual}");
        }
        cases.iter().map(|case| self.trial(case)).collect()
    }

    fn trial(self, case: &str) -> Trial {
        let is_usual = self.usual_cases.is_none_or(|usual| usual.contains(&case));
        let prefix = if is_usual { "" } else { "exhaustive_" };
        let name = format!("{}::{}::{prefix}{case}", self.application, self.name);
        let needs_conda = self.capture_on == Driver::Intel;
        let case = case.to_owned();
        let test = Trial::ignorable_test(name, move || Ok(self.capture_and_replay(&case)));
        test.with_ignored_flag(needs_conda)
    }

    fn capture_and_replay(self, case: &str) -> Completion {
        let there = Sandbox::on(&[self.capture_on]);
        let application = app(self.application);
        let via = self.via;
        let captured = there.clreplay(&format!(
            "capture -o bundle --via {via} -k 'target*' -- {application} {case}"
        ));
        if captured.status == LACKS_FEATURE {
            return self.pass_over(case);
        }
        captured.exits(0);
        let applications_result = there.read("result.bin");

        let here = Sandbox::on(&[self.replay_on]);
        std::fs::rename(there.path("bundle"), here.path("moved")).unwrap();
        drop(there);
        let replayed = here.clreplay("moved --dump out");
        if self.capture_on != self.replay_on && replayed.status == NOT_JUDGED {
            replayed.says("lacks; pick another with --device");
            return self.pass_over(case);
        }
        replayed.exits(0);

        let any_file_holds = |folder: &str, bytes: &[u8]| {
            let mut contents = here.files(folder).into_iter().map(|file| here.read(&file));
            contents.any(|file| memchr::memmem::find(&file, bytes).is_some())
        };
        assert!(
            !any_file_holds("", SECRET),
            "the bundle holds something that the launch does not use"
        );
        assert!(
            any_file_holds("out", &applications_result),
            "no output of the replay is the application's result"
        );
        Completion::Completed
    }

    /// Ends a case that a driver lacks a feature for, and fails if the driver should have it.
    fn pass_over(self, case: &str) -> Completion {
        let is_expected = self.may_lack.iter().any(|word| case.contains(word));
        assert!(is_expected, "the driver should be able to run {case}");
        Completion::ignored_with("the driver lacks a feature")
    }
}
