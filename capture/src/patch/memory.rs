//! Writes edited files into a launch's buffers, images and allocations, just before it runs.
//!
//! That must be done before the driver is called, which may then refuse the launch. So what is
//! overwritten is kept, to be put back, and problems are reported only for a launch that runs.

use super::edits;
use super::pending_launch::{Contents, MemoryArgument, PendingLaunch};
use crate::api::{Call, QueueRef};
use clreplay_wire::trace::{FileEvent, Problem, Record, Sender, dump};
use std::path::PathBuf;

/// An edited file, and the argument that it is for.
struct Edit {
    argument: MemoryArgument,
    /// Its name, from the folder to inject from.
    file: PathBuf,
    bytes: Vec<u8>,
}

/// What has come of a launch's edits.
#[derive(Default)]
struct Injection<'a> {
    /// What the overwritten memory held.
    originals: Vec<Contents<'a>>,
    problems: Vec<Problem>,
}

/// Forwards a launch with the edited files in its memory. For any other call, or if nothing has
/// been edited, it does nothing.
pub fn inject(sender: &Sender, call: &Call, launch: Option<&PendingLaunch>) {
    let Some(launch) = launch else {
        return;
    };
    let edits = edits_for(sender, launch);
    if edits.is_empty() {
        return;
    }
    let injection = apply(sender, launch, &edits);
    if call.forward_succeeds() {
        for problem in injection.problems {
            sender.report(problem);
        }
    } else {
        undo(sender, launch, &injection.originals);
    }
}

fn edits_for(sender: &Sender, launch: &PendingLaunch) -> Vec<Edit> {
    let folder = launch.folder();
    let root = sender.config.inject.as_ref();
    if !root.is_some_and(|root| root.join(&folder).is_dir()) {
        return Vec::new();
    }
    let edit_of = |argument: MemoryArgument| {
        let file = folder.join(dump::argument_file(argument.index));
        let bytes = edits::edited_memory_file(sender, &file)?;
        Some(Edit {
            argument,
            file,
            bytes,
        })
    };
    let arguments = launch.memory_arguments().into_iter();
    arguments.filter_map(edit_of).collect()
}

fn apply<'a>(sender: &Sender, launch: &PendingLaunch, edits: &'a [Edit]) -> Injection<'a> {
    let mut injection = Injection::default();
    let _diversion = match launch.wait_for_inputs() {
        Ok(diversion) => diversion,
        Err(obstacle) => {
            injection.problems.push(Problem::MemoryLeftAlone {
                launch: launch.number(),
                was_to_be_dumped: false,
                obstacle,
            });
            return injection;
        }
    };

    // All are read before any is written, since arguments may share memory.
    let reads: Vec<_> = edits
        .iter()
        .map(|edit| launch.read(&edit.argument))
        .collect();
    for (edit, read) in edits.iter().zip(reads) {
        let original = match read {
            Ok(original) => original,
            Err(problem) => {
                injection.problems.push(problem);
                continue;
            }
        };
        if original.bytes == edit.bytes {
            sender.send(&Record::File(FileEvent::Unchanged(edit.file.clone())));
            continue;
        }
        match overwrite(launch.queue, &original, edit) {
            Ok(()) => {
                sender.send(&Record::File(FileEvent::Injected(edit.file.clone())));
                injection.originals.push(original);
            }
            Err(problem) => injection.problems.push(problem),
        }
    }
    injection
}

fn overwrite(queue: QueueRef, original: &Contents, edit: &Edit) -> Result<(), Problem> {
    if edit.bytes.len() != original.bytes.len() {
        return Err(Problem::WrongSize {
            file: edit.file.clone(),
            found: edit.bytes.len() as u64,
            expected: original.bytes.len() as u64,
        });
    }
    let written = original.source.write_all(queue, &edit.bytes);
    written.map_err(|error| Problem::InjectionFailed {
        file: edit.file.clone(),
        cause: error.to_string(),
    })
}

/// Puts back what was overwritten for a launch that the driver has refused.
fn undo(sender: &Sender, launch: &PendingLaunch, originals: &[Contents]) {
    for original in originals {
        if let Err(error) = original.source.write_all(launch.queue, &original.bytes) {
            sender.report(Problem::NotRestored {
                folder: launch.folder(),
                cause: error.to_string(),
            });
        }
    }
    sender.send(&Record::File(FileEvent::LaunchRefused(launch.folder())));
}
