//! What is kept from one search of a project for the next, so that many kernels cost one search.

use super::kernel::{Answers, FunctionCache, Kernel};
use super::listing::Project;
use super::search::ProjectSearch;
use crate::build::error::EditError;
use crate::build::provenance::Provenance;
use clreplay_format::program::Program;
use std::collections::VecDeque;
use std::path::Path;
use std::sync::Arc;

/// How many results of searches are kept.
const MAX_RESULTS: usize = 32;

/// A program with the user's files in it, and where they came from.
type Found = (Arc<Program>, Provenance);

/// A search that has succeeded.
struct Search {
    recorded: Arc<Program>,
    /// What else, beside the kernel, its result depends on.
    settings: Settings,
    answers: Answers,
    found: Found,
}

/// The build options that replace the recorded ones, and those that are added.
type Settings = [Option<String>; 2];

/// The project that was searched last, with the latest results.
#[derive(Default)]
pub(crate) struct ProjectCache {
    project: Option<Project>,
    functions: FunctionCache,
    /// The latest comes first.
    searches: VecDeque<Search>,
}

impl ProjectCache {
    /// Returns what `edit` makes of a search of `source` for a kernel of `recorded`. It is not
    /// called if it would do what it did for another kernel.
    pub(in crate::build) fn search(
        &mut self,
        source: &Path,
        recorded: &Arc<Program>,
        kernel: &str,
        settings: Settings,
        edit: impl FnOnce(ProjectSearch) -> Result<Found, EditError>,
    ) -> Result<Found, EditError> {
        let project = match self.project.take() {
            Some(known) if known.named == source => known,
            _ => {
                *self = ProjectCache::default();
                Project::open(source)?
            }
        };
        let project = self.project.insert(project);
        let serves = |earlier: &&Search| {
            (Arc::ptr_eq(&earlier.recorded, recorded) || earlier.recorded == *recorded)
                && earlier.settings == settings
                && earlier.answers.hold_for(kernel, &self.functions)
        };
        if let Some(earlier) = self.searches.iter().find(serves) {
            return Ok(earlier.found.clone());
        }

        let kernel = Kernel::new(kernel, &self.functions);
        let found = edit(ProjectSearch::new(project, recorded, &kernel)?)?;
        self.searches.push_front(Search {
            recorded: recorded.clone(),
            settings,
            answers: kernel.into_answers(),
            found: found.clone(),
        });
        self.searches.truncate(MAX_RESULTS);
        Ok(found)
    }
}
