//! The folders that programs and builds have in a dump.
//!
//! A folder is named after what the application gave, before any patch, so that it is the same in
//! the run that dumps and in the run that injects. The registry cannot say that, since it sees the
//! patched calls.

use crate::api::{Args, Call, Code, Handle, kind};
use crate::cl;
use clreplay_wire::mutex::lock;
use clreplay_wire::trace::dump::{self, INPUT_BINARY, MODULE, SOURCE};
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

/// The code that a new program is given, as a file of a dump.
pub struct CodeFile {
    /// The program's folder.
    pub folder: String,
    /// The file's name in that folder.
    pub name: &'static str,
    pub contents: Vec<u8>,
}

impl CodeFile {
    /// Returns the code of a call that creates a program, unless it has none.
    pub fn of(call: &Call) -> Option<CodeFile> {
        let (name, contents) = match call.code()? {
            Code::Source(text) => (SOURCE, text),
            Code::Il(module) => (MODULE, module.to_vec()),
            // The first device's binary stands for all.
            Code::Binaries(binaries) => (INPUT_BINARY, binaries.first()?.1.to_vec()),
        };
        Some(CodeFile {
            folder: dump::program_folder(&contents),
            name,
            contents,
        })
    }

    /// Returns the file's path in a dump.
    pub fn path(&self) -> PathBuf {
        Path::new(&self.folder).join(self.name)
    }
}

/// The folders of a program and of one of its builds.
pub struct Folders {
    program: String,
    /// It is empty for a program that has not been built.
    build: String,
}

impl Folders {
    /// Returns the path of the build's folder in a dump.
    pub fn path(&self) -> PathBuf {
        Path::new(&self.program).join(&self.build)
    }
}

/// The folders of each program and of its last build. An entry lasts until its handle is used
/// again.
#[derive(Default)]
pub struct DumpNames {
    by_program: Mutex<BTreeMap<Handle, Folders>>,
}

impl DumpNames {
    /// Returns the folders for the build, compilation or link that a call is about to make.
    pub fn of_build(&self, call: &Call) -> Option<Folders> {
        let known = lock(&self.by_program);
        let program = if let Args::clLinkProgram(args) = call.args() {
            // A linked program has no code of its own, so it is named after its inputs' builds.
            let inputs = args.input_programs.items().iter();
            let names: String = inputs
                .filter_map(|input| known.get(&input.handle()))
                .flat_map(|folders| [folders.program.as_str(), folders.build.as_str()])
                .collect();
            dump::program_folder(names.as_bytes())
        } else {
            let built = call.get::<kind::Program>()?;
            known.get(&built.handle())?.program.clone()
        };
        let build = dump::build_folder(options_of(call));
        Some(Folders { program, build })
    }

    /// Notes the folder of a new program, or that it has none.
    pub(super) fn remember_program(&self, program: Handle, folder: Option<String>) {
        let mut known = lock(&self.by_program);
        match folder {
            Some(folder) => known.insert(
                program,
                Folders {
                    program: folder,
                    build: String::new(),
                },
            ),
            None => known.remove(&program),
        };
    }

    /// Notes the folders of the build that a call has made, if the compiler ran.
    pub(super) fn remember_build(&self, call: &Call, folders: Folders) {
        if !cl::compiler_ran(call.forward_for_status()) {
            return;
        }
        let built = call.get::<kind::Program>().map(|program| program.handle());
        if let Some(program) = built.or_else(|| call.forward_for_handle()) {
            lock(&self.by_program).insert(program, folders);
        }
    }
}

/// Returns the options of a call that builds, compiles or links.
pub fn options_of<'a>(call: &Call<'a>) -> &'a [u8] {
    let options = call.get::<kind::Text>();
    options.and_then(|text| text.bytes()).unwrap_or_default()
}
