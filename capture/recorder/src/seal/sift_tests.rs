//! Sifts spools that the tests write themselves, as the capture library would.

use super::Omission;
use super::summary::Summary;
use super::test_capture::{BAD_BYTE, TestCapture, launch};
use clreplay_format::bundle::Bundle;
use clreplay_format::launch::Gap;
use clreplay_format::memory::{Access, Allocation, Identity, Storage};
use clreplay_format::select::{Condition, Selection, Unwatchable};
use clreplay_wire::settings::Settings;
use std::collections::HashSet;
use std::ops::Range;
use std::path::Path;
use walkdir::WalkDir;

/// A size of memory whose chunk goes in a data file.
const LARGE: usize = 256 << 10;
/// One whose chunk goes in the journal.
const SMALL: usize = 8 << 10;

/// An application with one buffer, which each launch rewrites.
struct Application {
    capture: TestCapture,
    size: usize,
    /// The launches that write the bad byte.
    bad: &'static [u64],
}

impl Application {
    fn start(settings: Settings, size: usize, bad: &'static [u64]) -> Application {
        let capture = TestCapture::start(settings);
        Application { capture, size, bad }
    }

    /// Returns what the buffer holds after so many launches.
    fn memory_after(&self, launches: u64) -> Vec<u8> {
        let mut bytes = vec![1; self.size];
        if self.bad.iter().any(|bad| bad + 1 == launches) {
            bytes[0] = BAD_BYTE;
        }
        bytes[1..9].copy_from_slice(&launches.to_le_bytes());
        bytes
    }

    /// Makes a launch of the kernel `even` or `odd`, and lets the sealer catch up.
    fn launch(&mut self, number: u64) {
        let volume = &self.capture.volume;
        let store = |launches| volume.store(&[&self.memory_after(launches)]).unwrap();
        let mut launch = launch(number);
        launch.kernel = ["even", "odd"][number as usize % 2].into();
        launch.allocations.push(Allocation {
            storage: Storage::Buffer,
            access: Access::ReadWrite,
            size: self.size as u64,
            identity: Some(Identity {
                object: 0,
                object_size: None,
                offset: 0,
                flags: 0,
                alignment: None,
                host_address: None,
            }),
            before: store(number).concat(),
            after: None,
        });
        let ticket = self.capture.begin(launch);
        self.capture.end(ticket, store(number + 1));
        volume.close_launch(ticket, || HashSet::from([0]));
        self.capture.let_sealer_catch_up();
    }

    fn run(&mut self, numbers: Range<u64>) {
        for number in numbers {
            self.launch(number);
        }
    }

    /// Ends the capture, checks that the bundle has the memory of each of its launches, and returns
    /// their numbers.
    fn finish(self) -> Vec<u64> {
        let states: Vec<_> = (0..=20).map(|it| self.memory_after(it)).collect();
        let finished = self.capture.finish();
        assert_eq!(finished.summary.omissions(), []);
        let bundle = Bundle::open(finished.folder.path()).unwrap();
        for &id in &finished.summary.saved {
            let buffer = &bundle.launch(id).unwrap().allocations[0];
            for (contents, expected) in buffer.states().zip(&states[id.number as usize..]) {
                let mut bytes = vec![0; self.size];
                bundle.chunk(contents[0], &mut bytes).unwrap();
                assert!(bytes == *expected, "{id}");
            }
        }
        numbers(&finished.summary)
    }
}

fn numbers(summary: &Summary) -> Vec<u64> {
    summary.saved.iter().map(|id| id.number).collect()
}

fn when_nan(change: impl FnOnce(&mut Settings)) -> Settings {
    let mut settings = Settings {
        when: Some(Condition::Nan),
        ..Settings::default()
    };
    change(&mut settings);
    settings
}

/// Returns what is kept of twenty launches, of which 5, 6 and 15 are hits.
fn kept(change: impl FnOnce(&mut Settings)) -> Vec<u64> {
    let mut application = Application::start(when_nan(change), LARGE, &[5, 6, 15]);
    application.run(0..20);
    application.finish()
}

#[test]
fn only_hits_are_kept() {
    assert_eq!(kept(|_| {}), [5, 6, 15]);
}

#[test]
fn unique_skip_and_count_apply_to_the_hits() {
    assert_eq!(kept(|it| it.selection.unique = true), [5, 6]);
    let second = |it: &mut Settings| (it.selection.skip, it.selection.count) = (1, Some(1));
    assert_eq!(kept(second), [6]);
}

#[test]
fn the_launches_before_a_hit_keep_memory_that_the_library_has_forgotten() {
    assert_eq!(kept(|it| it.before = 3), [2, 3, 4, 5, 6, 12, 13, 14, 15]);
}

#[test]
fn last_keeps_the_last_hits_and_the_launches_before_them() {
    let last_two = |it: &mut Settings| (it.last, it.before) = (Some(2), 1);
    assert_eq!(kept(last_two), [5, 6, 14, 15]);
}

#[test]
fn before_needs_no_condition_and_takes_any_kernel() {
    let before_third_odd = |settings: &mut Settings| {
        settings.when = None;
        settings.before = 2;
        settings.selection = Selection {
            kernels: vec!["odd".parse().unwrap()],
            skip: 2,
            count: Some(1),
            ..Selection::default()
        };
    };
    assert_eq!(kept(before_third_odd), [3, 4, 5]);
}

#[test]
fn a_trigger_takes_the_next_hit_with_launches_from_before_it_came() {
    let settings = when_nan(|it| (it.on_demand, it.before) = (true, 2));
    let mut application = Application::start(settings, LARGE, &[2, 6, 8]);
    application.run(0..6);
    let one = Selection {
        count: Some(1),
        ..Selection::default()
    };
    application.capture.outside().trigger(one, None).unwrap();
    application.run(6..10);
    assert_eq!(application.finish(), [4, 5, 6]);
}

#[test]
fn the_process_hears_when_the_count_is_reached() {
    let settings = when_nan(|it| it.selection.count = Some(1));
    let mut application = Application::start(settings, LARGE, &[3]);
    let heard = |application: &Application| {
        let spool = application.capture.outside();
        let retired = spool.ledger(0).unwrap().retired_selections();
        (retired, spool.members()[0].account.done)
    };
    application.run(0..3);
    assert_eq!(heard(&application), (0, false));
    application.launch(3);
    assert_eq!(heard(&application), (1, true));
}

fn size_of_files(folder: &Path) -> u64 {
    let entries = WalkDir::new(folder).into_iter().flatten();
    let files = entries.filter(|entry| entry.file_type().is_file());
    files.map(|file| file.metadata().unwrap().len()).sum()
}

#[test]
fn the_folders_peak_does_not_grow_with_ten_times_the_launches() {
    for size in [SMALL, LARGE] {
        let mut application = Application::start(when_nan(|it| it.before = 2), size, &[]);
        let mut peak_over = |numbers: Range<u64>| {
            let sizes = numbers.map(|number| {
                application.launch(number);
                size_of_files(application.capture.path())
            });
            sizes.max().unwrap()
        };
        let (early, late) = (peak_over(0..60), peak_over(60..600));
        // A journal takes its room in steps.
        assert!(late <= early + (256 << 10), "{early} grew to {late}");
    }
}

#[test]
fn a_launch_without_outputs_is_named_and_not_kept() {
    let mut application = Application::start(when_nan(|_| {}), SMALL, &[0]);
    application.launch(0);
    let mut with_gap = launch(1);
    with_gap.gaps.push(Gap::SystemSvm);
    application.capture.begin(with_gap);
    application.capture.begin(launch(2));

    let summary = application.capture.finish().summary;
    assert_eq!(numbers(&summary), [0]);
    let named = summary.omissions().into_iter().map(|it| match it {
        Omission::Unwatched(launches, reason) => (launches.first.number, reason),
        other => panic!("{other}"),
    });
    let expected = [(1, Unwatchable::Gap), (2, Unwatchable::Unfinished)];
    assert_eq!(named.collect::<Vec<_>>(), expected);
}

#[test]
fn a_killed_launcher_loses_the_rest_unless_the_count_was_reached() {
    let omissions_with = |count| {
        let settings = when_nan(|it| it.selection.count = Some(count));
        let mut application = Application::start(settings, SMALL, &[3]);
        application.run(0..6);
        let summary = application.capture.finish_without_sealer().summary;
        (numbers(&summary), summary.omissions())
    };
    assert_eq!(omissions_with(1), (vec![3], Vec::new()));
    assert!(omissions_with(2).1.contains(&Omission::Unsifted));
}
