//! Seals spools that the tests write themselves, as the capture library would.

use super::sealer::Sealer;
use super::summary::Summary;
use super::{Damage, Omission, Remark, Unjudged};
use clreplay_format::launch::{Launch, Work};
use clreplay_format::memory::{Access, Allocation, ChunkId, Storage};
use clreplay_format::program::{Code, Program, Source};
use clreplay_wire::settings::Settings;
use clreplay_wire::spool::{Ending, Record, SpoolWriter, Ticket, VolumeWriter};
use std::ops::ControlFlow;

const PROGRAM_KEY: &str = "key";

/// Seals what `application` writes to a volume that already holds a program.
fn seal(settings: Settings, application: impl FnOnce(&VolumeWriter)) -> Summary {
    let bundle = tempfile::tempdir().unwrap();
    let settings = Settings {
        output: bundle.path().into(),
        ..settings
    };
    let sealer = Sealer::create(&settings, Vec::new()).unwrap();
    let spool = SpoolWriter::open(settings).unwrap();
    let membership = spool.join(None, Vec::new()).unwrap();
    let volume = spool.volume(&membership).unwrap();
    let program = Program {
        options: None,
        variables: false,
        code: Code::Source(Source::new(b"kernel void k() {}"[..].into())),
    };
    volume.write_program(PROGRAM_KEY, &program).unwrap();
    application(&volume);
    // This ends the volume.
    drop((volume, spool));
    let keep_going = |_| ControlFlow::Continue(());
    sealer.spool().control().set_ending(Ending::Stopped);
    sealer.finish(keep_going).unwrap()
}

fn launch(number: u64) -> Launch {
    Launch {
        number,
        kernel: "k".into(),
        program: PROGRAM_KEY.into(),
        work: Work {
            global: vec![1],
            ..Work::default()
        },
        ..Launch::default()
    }
}

fn begin(volume: &VolumeWriter, launch: Launch) -> Ticket {
    let ticket = volume.new_ticket();
    let launch = Box::new(launch);
    volume.write(Record::Began { ticket, launch }).unwrap();
    ticket
}

fn run(volume: &VolumeWriter, launch: Launch) {
    let finished = Record::Finished {
        ticket: begin(volume, launch),
        after: Vec::new(),
        doubts: Vec::new(),
    };
    volume.write(finished).unwrap();
}

fn fail_to_build(volume: &VolumeWriter) {
    let build = Launch {
        program: PROGRAM_KEY.into(),
        ..Launch::default()
    };
    let failed = Record::Failed {
        ticket: begin(volume, build),
        cause: "a warning\nan error".into(),
    };
    volume.write(failed).unwrap();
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
    let summary = seal(settings, |volume| {
        for number in 0..5 {
            run(volume, launch(number));
        }
    });
    assert_eq!(saved_numbers(&summary), [3, 4]);
}

#[test]
fn a_launch_that_never_ended_is_saved_and_cannot_be_judged() {
    let summary = seal(Settings::default(), |volume| {
        begin(volume, launch(7));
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
    let summary = seal(Settings::default(), |volume| {
        fail_to_build(volume);
        run(volume, launch(4));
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
    let summary = seal(Settings::default(), |volume| {
        begin(volume, damaged);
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
    let summary = seal(settings, |volume| {
        run(volume, launch(0));
        run(volume, launch(1));
    });
    assert_eq!(summary.omissions(), [Omission::OverMaxSize(2)]);
}
