//! Reading a bundle's programs and rules once, however many launches share them.

use crate::build::{Edits, ProjectCache, Provenance};
use crate::error::Error;
use crate::input::Input;
use crate::rules::Rules;
use clreplay_format::bundle::Bundle;
use clreplay_format::launch::Launch;
use clreplay_format::program::Program;
use std::collections::HashMap;
use std::sync::{Arc, Weak};

/// The cache starts afresh once it holds this many programs.
const MAX_PROGRAMS: usize = 256;

/// A program of the bundle, before and after the edits.
#[derive(Clone)]
pub(super) struct LoadedProgram {
    pub(super) recorded: Arc<Program>,
    pub(super) edited: Arc<Program>,
    pub(super) provenance: Provenance,
}

#[derive(PartialEq, Eq, Hash)]
struct ProgramKey {
    /// The program's key in the bundle.
    program: String,
    /// With other source, the kernel decides which file is looked for and which part it replaces.
    kernel: Option<String>,
    edits: Edits,
}

/// What has been read from the bundle that was used last.
#[derive(Default)]
pub(super) struct BundleCache {
    /// That bundle. One that is opened anew is another, since its files may have changed.
    bundle: Weak<Bundle>,
    rules: Arc<Rules>,
    programs: HashMap<ProgramKey, LoadedProgram>,
    /// The listing of the source folder, which the bundles of a suite share.
    project: ProjectCache,
}

impl BundleCache {
    /// Returns the bundle's rules.
    pub(super) fn rules(&mut self, input: &Input) -> Result<Arc<Rules>, Error> {
        self.switch_to(input)?;
        Ok(self.rules.clone())
    }

    /// Returns the program of one of the bundle's launches.
    pub(super) fn program(
        &mut self,
        input: &Input,
        launch: &Launch,
        edits: &Edits,
    ) -> Result<LoadedProgram, Error> {
        self.switch_to(input)?;
        let key = ProgramKey {
            program: launch.program.clone(),
            kernel: edits.source.is_some().then(|| launch.kernel.clone()),
            edits: edits.clone(),
        };
        if let Some(known) = self.programs.get(&key) {
            return Ok(known.clone());
        }

        let recorded = Arc::new(input.bundle.program(&launch.program)?);
        let edited = edits.edit(&recorded, &launch.kernel, &mut self.project)?;
        let loaded = LoadedProgram {
            recorded,
            edited: edited.program,
            provenance: edited.provenance,
        };
        if self.programs.len() >= MAX_PROGRAMS {
            self.programs.clear();
        }
        self.programs.insert(key, loaded.clone());
        Ok(loaded)
    }

    fn switch_to(&mut self, input: &Input) -> Result<(), Error> {
        if self.bundle.as_ptr() == Arc::as_ptr(&input.bundle) {
            return Ok(());
        }
        self.rules = Arc::new(Rules::read(&input.bundle, &input.name)?);
        self.programs.clear();
        self.bundle = Arc::downgrade(&input.bundle);
        Ok(())
    }
}
