//! `--dump-buffers`: writes the memory arguments of the selected launches, as each finds them.
//!
//! That must be done before the driver is called, which may then refuse the launch. Such a launch
//! counts for nothing, so its dump is removed, and its problems are not reported.

use super::files::{self, Saved};
use crate::api::Call;
use crate::patch::PendingLaunch;
use crate::selection::Selector;
use clreplay_wire::settings::InvalidSetting;
use clreplay_wire::trace::{BufferDump, DumpedLaunch, FileEvent, Problem, Record, Sender, dump};
use std::path::PathBuf;

/// Chooses launches as a capture does, and dumps their memory.
pub struct MemoryDumper {
    sender: &'static Sender,
    request: &'static BufferDump,
    selector: Selector,
}

/// What has come of dumping one launch.
#[derive(Default)]
struct Dumped {
    files: Vec<PathBuf>,
    problems: Vec<Problem>,
}

impl MemoryDumper {
    /// Returns a dumper, if the configuration asks for one.
    pub fn new(sender: &'static Sender) -> Result<Option<MemoryDumper>, InvalidSetting> {
        let Some(request) = &sender.config.dump_buffers else {
            return Ok(None);
        };
        let selector = Selector::new(request.selection()?);
        Ok(Some(MemoryDumper {
            sender,
            request,
            selector,
        }))
    }

    /// The stage that dumps the launch which a call makes, if that is selected.
    pub fn dump(&self, call: &Call, launch: &PendingLaunch, enqueue: u64) {
        let kernel = &launch.launch.kernel;
        let range = self.request.enqueues.as_ref();
        let is_in_range = range.is_none_or(|range| range.contains(&enqueue));
        // The command line takes no selection by rank together with a dump.
        let rank = None;
        if !is_in_range || !self.selector.wants(launch.process, rank, kernel.name()) {
            return;
        }

        let offer = self.selector.offer(kernel, launch.number());
        let dumped = offer.is_taken().then(|| self.save(launch));
        if call.forward_succeeds() {
            for problem in dumped.into_iter().flat_map(|dumped| dumped.problems) {
                self.sender.report(problem);
            }
            return;
        }
        self.selector.withdraw(kernel, offer);
        if let Some(dumped) = dumped {
            self.remove(launch, &dumped);
        }
    }

    fn save(&self, launch: &PendingLaunch) -> Dumped {
        let mut dumped = Dumped::default();
        let _diversion = match launch.wait_for_inputs() {
            Ok(diversion) => diversion,
            Err(obstacle) => {
                dumped.problems.push(Problem::MemoryLeftAlone {
                    launch: launch.number(),
                    was_to_be_dumped: true,
                    obstacle,
                });
                return dumped;
            }
        };
        let folder = self.request.folder.join(launch.folder());
        for argument in launch.memory_arguments() {
            let path = folder.join(dump::argument_file(argument.index));
            match launch.read(&argument) {
                Ok(contents) => {
                    if files::save_memory_file(self.sender, &path, &contents.bytes)
                        == Saved::Written
                    {
                        dumped.files.push(path);
                    }
                }
                Err(problem) => dumped.problems.push(problem),
            }
        }
        let event = FileEvent::DumpedLaunch(DumpedLaunch {
            process: launch.process,
            number: launch.number(),
            kernel: launch.launch.kernel.name().into(),
            folder,
        });
        self.sender.send(&Record::File(event));
        dumped
    }

    fn remove(&self, launch: &PendingLaunch, dumped: &Dumped) {
        for file in &dumped.files {
            files::remove_memory_file(file);
        }
        self.sender
            .send(&Record::File(FileEvent::LaunchRefused(launch.folder())));
    }
}
