//! Reads a bundle's launches with their types, for which `show` needs no device.

use clreplay_engine::internal::input::ProgramCache;
use clreplay_engine::internal::places::MemoryMap;
use clreplay_engine::internal::rules::{Checks, Rules};
use clreplay_engine::{ChunkStore, Input};
use clreplay_format::bundle;
use clreplay_format::launch::{Launch, LaunchId};
use clreplay_format::program::Program;
use clreplay_format::signature::Signature;
use std::cell::RefCell;
use std::sync::Arc;

/// The launches of one bundle, under some rules.
pub struct Launches<'a> {
    pub input: &'a Input,
    pub chunks: ChunkStore,
    rules: Rules,
    programs: RefCell<ProgramCache>,
}

/// A launch, with all that is known of its types.
pub struct Typed {
    pub launch: Launch,
    pub program: Arc<Program>,
    pub signature: Signature,
    pub checks: Checks,
}

impl<'a> Launches<'a> {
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
        let launch = self.input.bundle.launch(id)?;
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
