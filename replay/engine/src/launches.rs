//! Reads a bundle's launches with their types, for which no device is needed.

use crate::input::{Input, ProgramCache};
use crate::memory::ChunkStore;
use crate::places::MemoryMap;
use crate::rules::{Checks, Rules};
use clreplay_format::bundle;
use clreplay_format::launch::{Launch, LaunchId};
use clreplay_format::program::Program;
use clreplay_format::signature::Signature;
use std::cell::RefCell;
use std::sync::Arc;

/// The launches of one bundle, under some rules.
pub struct Launches<'a> {
    /// The bundle.
    pub input: &'a Input,
    /// Its memory.
    pub chunks: ChunkStore,
    rules: Rules,
    programs: RefCell<ProgramCache>,
}

/// A launch, with all that is known of its types.
pub struct Typed {
    /// The launch.
    pub launch: Launch,
    /// Its program.
    pub program: Arc<Program>,
    /// Its kernel's parameters.
    pub signature: Signature,
    /// What the rules make of its arguments.
    pub checks: Checks,
}

impl<'a> Launches<'a> {
    /// Makes a reader of launches whose types these rules may state.
    pub fn new(input: &'a Input, rules: Rules) -> Launches<'a> {
        Launches {
            input,
            chunks: input.chunks(),
            rules,
            programs: RefCell::default(),
        }
    }

    /// Reads a launch and its program.
    pub fn read(&self, id: LaunchId) -> Result<Typed, bundle::Error> {
        self.with_types(self.input.bundle.launch(id)?)
    }

    /// Reads the program of one of the bundle's launches.
    pub fn with_types(&self, launch: Launch) -> Result<Typed, bundle::Error> {
        let mut programs = self.programs.borrow_mut();
        let program = programs.read(&self.input.bundle, &launch.program)?;
        let signature = programs.signature(&launch, &program);
        Ok(Typed {
            checks: self.rules.checks_for(&launch, &launch.device, &signature),
            launch,
            program,
            signature,
        })
    }

    /// Returns what lies where in a launch's memory.
    pub fn map<'m>(&'m self, typed: &'m Typed) -> MemoryMap<'m> {
        typed.checks.map(&typed.launch, &self.chunks)
    }
}
