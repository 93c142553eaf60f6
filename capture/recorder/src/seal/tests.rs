//! Seals spools that the tests write themselves, as the capture library would.

use super::summary::Summary;
use super::test_capture::{PROGRAM_KEY, TestCapture, launch};
use super::{Damage, Omission, Remark, Unjudged};
use clreplay_format::launch::Launch;
use clreplay_format::memory::{Access, Allocation, ChunkId, Storage};
use clreplay_wire::settings::Settings;
use clreplay_wire::spool::Record;

/// Seals what `application` records.
fn seal(settings: Settings, application: impl FnOnce(&TestCapture)) -> Summary {
    let capture = TestCapture::start(settings);
    application(&capture);
    capture.finish().summary
}

fn run(capture: &TestCapture, launch: Launch) {
    capture.end(capture.begin(launch), Vec::new());
}

fn fail_to_build(capture: &TestCapture) {
    let build = Launch {
        program: PROGRAM_KEY.into(),
        ..Launch::default()
    };
    let failed = Record::Failed {
        ticket: capture.begin(build),
        cause: "a warning\nan error".into(),
    };
    capture.volume.write(failed).unwrap();
}

fn saved_numbers(summary: &Summary) -> Vec<u64> {
    summary.saved.iter().map(|id| id.number).collect()
}

#[test]
fn last_keeps_only_the_newest_launches() {
    let settings = Settings {
        last: Some(2),
        ..Settings::default()
    };
    let summary = seal(settings, |capture| {
        for number in 0..5 {
            run(capture, launch(number));
        }
    });
    assert_eq!(saved_numbers(&summary), [3, 4]);
}

#[test]
fn last_keeps_the_newest_of_a_run_that_takes_many_steps_to_seal() {
    let settings = Settings {
        last: Some(2),
        ..Settings::default()
    };
    let summary = seal(settings, |capture| {
        let slow = capture.begin(launch(0));
        for number in 1..5000 {
            run(capture, launch(number));
        }
        capture.end(slow, Vec::new());
    });
    assert_eq!(saved_numbers(&summary), [4998, 4999]);
}

#[test]
fn a_launch_that_never_ended_is_saved_and_cannot_be_judged() {
    let summary = seal(Settings::default(), |capture| {
        capture.begin(launch(7));
    });
    let reasons: Vec<_> = summary.unjudged().map(|group| &group.reason).collect();
    assert_eq!(saved_numbers(&summary), [7]);
    assert_eq!(reasons, [&Unjudged::Unfinished]);
}

#[test]
fn a_failed_build_is_saved_where_no_launch_is() {
    let summary = seal(Settings::default(), fail_to_build);
    let reasons: Vec<_> = summary.remarks().map(|group| &group.reason).collect();
    assert_eq!(reasons, [&Remark::BuildFailed("an error".into())]);
}

#[test]
fn a_failed_build_is_dropped_where_a_launch_follows() {
    let summary = seal(Settings::default(), |capture| {
        fail_to_build(capture);
        run(capture, launch(4));
    });
    assert_eq!(saved_numbers(&summary), [4]);
}

#[test]
fn a_launch_whose_chunk_is_missing_is_an_omission() {
    let mut damaged = launch(0);
    damaged.allocations.push(Allocation {
        storage: Storage::Buffer,
        access: Access::ReadWrite,
        size: 3,
        identity: None,
        before: vec![Some(ChunkId::fast(b"abc"))],
        after: None,
    });
    let expected = Omission::Damage(Damage::MissingMemory(damaged.id()));
    let summary = seal(Settings::default(), |capture| {
        capture.begin(damaged);
    });
    assert_eq!(summary.saved, []);
    assert_eq!(summary.omissions(), [expected]);
}

#[test]
fn launches_past_the_size_limit_are_counted_as_left_out() {
    let settings = Settings {
        max_size: Some(1),
        ..Settings::default()
    };
    let summary = seal(settings, |capture| {
        run(capture, launch(0));
        run(capture, launch(1));
    });
    assert_eq!(summary.omissions(), [Omission::OverMaxSize(2)]);
}
