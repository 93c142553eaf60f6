//! A capture for tests, which write its spool themselves, as the capture library would.

use super::sealer::{Sealer, finish_abandoned};
use super::sift::{Judge, Judgement};
use super::summary::Summary;
use clreplay_format::bundle;
use clreplay_format::files::write_atomically;
use clreplay_format::launch::{Launch, Work};
use clreplay_format::memory::Contents;
use clreplay_format::program::{Code, Program, Source};
use clreplay_format::readable::ReadableLaunch;
use clreplay_format::select::Condition;
use clreplay_wire::settings::Settings;
use clreplay_wire::spool::{Ending, Record, Spool, SpoolWriter, Ticket, VolumeWriter};
use std::ops::ControlFlow;
use std::path::Path;
use std::sync::Arc;
use tempfile::TempDir;

/// The key of the program that every volume holds.
pub const PROGRAM_KEY: &str = "key";

/// The byte with which a launch's first output must start, to be a hit.
pub const BAD_BYTE: u8 = 0xff;

/// A judge that goes by [`BAD_BYTE`], whatever the condition.
struct ByFirstByte;

impl Judge for ByFirstByte {
    fn examine(
        &mut self,
        readable: ReadableLaunch,
        _: Condition,
    ) -> Result<Judgement, bundle::Error> {
        let output = &readable.launch.allocations[0];
        let mut bytes = vec![0; output.chunk_len(0)];
        readable
            .chunks
            .chunk(output.after.as_ref().unwrap()[0], &mut bytes)?;
        Ok(Judgement {
            hit: (bytes[0] == BAD_BYTE).then(String::new),
            warnings: Vec::new(),
        })
    }

    fn announce(&mut self, _: &str) {}
}

/// Both ends of a spool with one process, and that one's volume.
pub struct TestCapture {
    folder: TempDir,
    sealer: Sealer,
    spool: SpoolWriter,
    pub volume: Arc<VolumeWriter>,
}

/// A capture that has ended.
pub struct Finished {
    /// The bundle's folder.
    pub folder: TempDir,
    pub summary: Summary,
}

impl TestCapture {
    /// Begins one in a new folder.
    pub fn start(settings: Settings) -> TestCapture {
        let folder = tempfile::tempdir().unwrap();
        let settings = Settings {
            output: folder.path().into(),
            ..settings
        };
        let sealer = Sealer::create(&settings, Vec::new(), Box::new(ByFirstByte)).unwrap();
        let spool = SpoolWriter::open(settings).unwrap();
        let membership = spool.join(None, Vec::new()).unwrap();
        let volume = spool.volume(&membership).unwrap();
        let program = Program {
            options: None,
            variables: false,
            code: Code::Source(Source::new(b"kernel void k() {}"[..].into())),
        };
        volume.write_program(PROGRAM_KEY, &program).unwrap();
        TestCapture {
            folder,
            sealer,
            spool,
            volume,
        }
    }

    /// Returns the bundle's folder.
    pub fn path(&self) -> &Path {
        self.folder.path()
    }

    /// Returns the spool as the launcher sees it.
    pub fn outside(&self) -> &Spool {
        self.sealer.spool()
    }

    /// Records the start of a launch or a build.
    pub fn begin(&self, launch: Launch) -> Ticket {
        let ticket = self.volume.new_ticket();
        let launch = Box::new(launch);
        self.volume.write(Record::Began { ticket, launch }).unwrap();
        ticket
    }

    /// Records the end of a launch, with what it left in each allocation.
    pub fn end(&self, ticket: Ticket, after: Vec<Contents>) {
        let finished = Record::Finished {
            ticket,
            after,
            doubts: Vec::new(),
        };
        self.volume.write(finished).unwrap();
    }

    /// Seals all that has been written.
    pub fn let_sealer_catch_up(&mut self) {
        while self.sealer.step() {}
    }

    /// Ends the application, as `--stop` does, and seals the rest.
    pub fn finish(self) -> Finished {
        // This ends the volume.
        drop((self.volume, self.spool));
        release_liveness_lock(self.folder.path());
        self.sealer.spool().control().set_ending(Ending::Stopped);
        let keep_going = |_| ControlFlow::Continue(());
        Finished {
            summary: self.sealer.finish(keep_going).unwrap(),
            folder: self.folder,
        }
    }

    /// Ends as if the sealer were killed, and has another one finish its work.
    pub fn finish_without_sealer(self) -> Finished {
        drop((self.volume, self.spool, self.sealer));
        release_liveness_lock(self.folder.path());
        let finished = finish_abandoned(self.folder.path(), |_| {});
        Finished {
            summary: finished.unwrap().unwrap(),
            folder: self.folder,
        }
    }
}

/// Returns a launch with no memory.
pub fn launch(number: u64) -> Launch {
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

/// Makes the application's process look as if it had ended. Its lock lasts as long as the tests
/// run, so the locked file is replaced with a copy.
fn release_liveness_lock(bundle: &Path) {
    let file = bundle.join("spool/process-0");
    write_atomically(&file, &std::fs::read(&file).unwrap()).unwrap();
}
