//! `--dump-programs`: writes each program's code, and the options and results of each build.

use super::build_results::{self, StillBuilding};
use super::files;
use crate::api::{Call, Handle, Id, Kind, kind};
use crate::cl::{self, KeptProgram};
use crate::patch::{CodeFile, DumpNames, options_of};
use clreplay_wire::mutex::lock;
use clreplay_wire::trace::dump::OPTIONS;
use clreplay_wire::trace::{FileEvent, Record, Sender};
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

/// Dumps programs, if the configuration asks for that.
pub struct ProgramDumper {
    sender: &'static Sender,
    /// The folder of each build that was still going on when its call returned, by program.
    unfinished: Mutex<BTreeMap<Handle, PathBuf>>,
}

impl ProgramDumper {
    pub fn new(sender: &'static Sender) -> ProgramDumper {
        ProgramDumper {
            sender,
            unfinished: Mutex::default(),
        }
    }

    /// Looks at a call that is not a build, for a new program or a sign that a build has ended.
    pub fn observe(&self, call: &Call) {
        let Some(root) = &self.sender.config.dump_programs else {
            return;
        };
        match call.entry.id() {
            Id::clCreateKernel | Id::clCreateKernelsInProgram => self.finish_build(call),
            // No program is going to be made of it.
            Id::clCreateProgramWithBinary if self.sender.config.reject_binaries => {}
            _ if call.entry.result == Kind::Program => self.save_code(call, root),
            _ => {}
        }
    }

    fn save_code(&self, call: &Call, root: &Path) {
        if let Some(file) = CodeFile::of(call) {
            files::save_program_file(self.sender, &root.join(file.path()), &file.contents);
        }
    }

    /// Saves the options of a call that is about to build, compile or link. Returns the build's
    /// folder, if it is being dumped.
    pub fn save_options(&self, call: &Call, names: &DumpNames) -> Option<PathBuf> {
        let root = self.sender.config.dump_programs.as_ref()?;
        let folder = root.join(names.of_build(call)?.path());
        let line = [options_of(call), b"\n"].concat();
        files::save_program_file(self.sender, &folder.join(OPTIONS), &line);
        self.sender
            .send(&Record::File(FileEvent::DumpedBuild(folder.clone())));
        Some(folder)
    }

    /// Saves the results of that call, now or once the build has ended.
    pub fn save_results(&self, call: &Call, kept: &KeptProgram, folder: PathBuf) {
        if !cl::compiler_ran(call.forward_for_status()) {
            return;
        }
        let Some(program) = kept.program(call) else {
            return;
        };
        if let Err(StillBuilding) = build_results::save(self.sender, program, &folder) {
            lock(&self.unfinished).insert(program.handle(), folder);
        }
    }

    /// Saves the results of an unfinished build. A program that gives kernels has been built.
    fn finish_build(&self, call: &Call) {
        let Some(program) = call
            .get::<kind::Program>()
            .filter(|_| call.forward_succeeds())
        else {
            return;
        };
        let folder = lock(&self.unfinished).remove(&program.handle());
        if let Some(folder) = folder {
            // Only a build for a further device can still be going on, and it is not waited for.
            let _ = build_results::save(self.sender, program, &folder);
        }
    }
}
