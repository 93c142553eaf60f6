//! Reading a bundle's programs and rules once, however many launches share them.

use crate::build::{Edits, ProjectCache, Provenance};
use crate::error::Error;
use crate::input::{Input, ProgramCache, program_bytes};
use crate::rules::Rules;
use clreplay_format::bundle::Bundle;
use clreplay_format::launch::Launch;
use clreplay_format::program::Program;
use std::collections::HashMap;
use std::sync::{Arc, Weak};

/// The edited programs are forgotten once they have this many bytes.
const MAX_EDITED_BYTES: usize = 256 << 20;

/// A program of the bundle, before and after the edits.
#[derive(Clone)]
pub(crate) struct LoadedProgram {
    pub(crate) recorded: Arc<Program>,
    pub(crate) edited: Arc<Program>,
    pub(crate) provenance: Provenance,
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
pub(crate) struct BundleCache {
    /// That bundle. One that is opened anew is another, since its files may have changed.
    bundle: Weak<Bundle>,
    rules: Arc<Rules>,
    pub(crate) recorded: ProgramCache,
    programs: HashMap<ProgramKey, LoadedProgram>,
    /// The size of `programs`.
    edited_bytes: usize,
    /// The source folder, which the bundles of a suite share.
    project: ProjectCache,
}

impl BundleCache {
    /// Returns the bundle's rules.
    pub(crate) fn rules(&mut self, input: &Input) -> Result<Arc<Rules>, Error> {
        self.switch_to(input)?;
        Ok(self.rules.clone())
    }

    /// Returns the program of one of the bundle's launches.
    pub(crate) fn program(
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

        let recorded = self.recorded.read(&input.bundle, &launch.program)?;
        let edited = edits.edit(&recorded, &launch.kernel, &mut self.project)?;
        let loaded = LoadedProgram {
            recorded,
            edited: edited.program,
            provenance: edited.provenance,
        };
        if self.edited_bytes > MAX_EDITED_BYTES {
            self.forget_edited();
        }
        self.edited_bytes += program_bytes(&loaded.edited);
        self.programs.insert(key, loaded.clone());
        Ok(loaded)
    }

    fn switch_to(&mut self, input: &Input) -> Result<(), Error> {
        if self.bundle.as_ptr() == Arc::as_ptr(&input.bundle) {
            return Ok(());
        }
        self.rules = Arc::new(Rules::read(&input.bundle, &input.name)?);
        self.recorded = ProgramCache::default();
        self.forget_edited();
        self.bundle = Arc::downgrade(&input.bundle);
        Ok(())
    }

    fn forget_edited(&mut self) {
        self.programs.clear();
        self.edited_bytes = 0;
    }
}
