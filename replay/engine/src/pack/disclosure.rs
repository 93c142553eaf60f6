//! What a bundle would tell whoever receives it, so that its owner can look before sharing it.

use super::sub_bundle::SubBundle;
use clreplay_format::launch::Device;
use clreplay_format::program::{Code, Program, Role};
use std::collections::{BTreeMap, BTreeSet, HashSet};

/// The things in a bundle that its owner may not want to share.
#[derive(Debug, Default)]
pub struct Disclosure {
    /// The number of launches and builds.
    pub launches: usize,
    /// The names of their kernels. That of a build is empty.
    pub kernels: BTreeSet<String>,
    /// Their programs, by key.
    pub programs: BTreeMap<String, DisclosedProgram>,
    /// The options of every build and link.
    pub options: BTreeSet<String>,
    /// The size of the memory, or `None` if there are only hashes of it.
    pub memory_bytes: Option<u64>,
    /// The paths of headers and working directories.
    pub paths: BTreeSet<String>,
    /// The command lines of the application and its processes.
    pub commands: BTreeSet<Vec<String>>,
    /// The devices that the launches ran on.
    pub devices: HashSet<Device>,
    /// The manifest's notes.
    pub notes: BTreeSet<String>,
    /// Whether there is a rules file.
    pub has_rules: bool,
}

/// What a bundle holds of one program.
#[derive(Debug, Default)]
pub struct DisclosedProgram {
    /// The kinds of its files, in order. A run of one kind stands once.
    pub kinds: Vec<CodeKind>,
    /// The size of all its files.
    pub bytes: u64,
}

/// A kind of file that a program has.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum CodeKind {
    Source,
    Headers,
    Il,
    Binary,
}

impl Disclosure {
    /// Lists what is in a bundle that is about to be written.
    pub fn of(bundle: &SubBundle) -> Disclosure {
        let manifest = &bundle.manifest;
        let mut disclosure = Disclosure {
            launches: bundle.count(),
            kernels: bundle.copied.kernels.clone(),
            devices: bundle.copied.devices.clone(),
            memory_bytes: (!manifest.hashes_only).then(|| bundle.memory_bytes()),
            notes: manifest.notes.iter().cloned().collect(),
            has_rules: bundle.rules.is_some(),
            ..Disclosure::default()
        };
        for launch in &bundle.launches {
            disclosure.kernels.insert(launch.kernel.clone());
            disclosure.devices.insert(launch.device.clone());
            disclosure.devices.extend(launch.further_devices().cloned());
        }
        for (key, program) in &bundle.programs {
            disclosure.add_files(key, program);
            disclosure.add_build_settings(program);
        }
        let of_processes = manifest.processes.iter().map(|process| &process.command);
        for command in of_processes.chain([&manifest.command]) {
            if !command.is_empty() {
                disclosure.commands.insert(command.clone());
            }
        }
        disclosure
    }

    fn add_files(&mut self, key: &str, program: &Program) {
        let mut disclosed = DisclosedProgram::default();
        for (role, file) in program.files() {
            disclosed.bytes += file.len() as u64;
            disclosed.kinds.push(match role {
                Role::Source => CodeKind::Source,
                Role::Header(_) => CodeKind::Headers,
                Role::Il => CodeKind::Il,
                Role::Binary => CodeKind::Binary,
            });
            if let Role::Header(path) = role {
                self.paths.insert(path.into());
            }
        }
        disclosed.kinds.dedup();
        self.programs.insert(key.into(), disclosed);
    }

    /// Adds the options and working directories of a program, and of all that is linked into it.
    fn add_build_settings(&mut self, program: &Program) {
        if !program.options_text().is_empty() {
            self.options.insert(program.options_text().into());
        }
        match &program.code {
            Code::Source(source) if !source.working_dir.is_empty() => {
                self.paths.insert(source.working_dir.clone());
            }
            Code::Linked { inputs } => {
                for input in inputs {
                    self.add_build_settings(input);
                }
            }
            _ => {}
        }
    }
}
