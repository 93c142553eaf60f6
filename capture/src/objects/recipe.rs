//! A recipe: all that is needed to build a program again, on another machine.

use crate::api::Handle;
use crate::os;
use clreplay_format::limits;
use clreplay_format::program::{Blob, Code, Header, Program, Source};
use clreplay_source::tokens;
use std::collections::BTreeMap;
use std::sync::{Arc, OnceLock};

const CREATE_LIBRARY: &str = "-create-library";

/// One build of a program, as a bundle records it.
pub struct Recipe {
    pub program: Program,
    /// A hash of all of it.
    pub key: String,
    may_enqueue: OnceLock<bool>,
}

/// The recipe of a program for each device, by the device's handle.
pub(super) type Recipes = BTreeMap<Handle, Arc<Recipe>>;

impl Recipe {
    pub(super) fn new(code: Code, options: Option<String>) -> Arc<Recipe> {
        let mut program = Program {
            options,
            variables: false,
            code,
        };
        program.variables = program.declares_variables();
        Recipe::of(program)
    }

    /// Returns what stands for a program that we know nothing of.
    pub fn empty() -> Arc<Recipe> {
        Recipe::new(Code::Source(Source::new(Blob::default())), None)
    }

    /// Returns the same recipe, marked as having program-scope variables.
    pub(super) fn with_variables(&self) -> Arc<Recipe> {
        Recipe::of(Program {
            variables: true,
            ..self.program.clone()
        })
    }

    /// Returns what `clBuildProgram` makes of it. A library must be linked once more to be run.
    pub(super) fn executable(self: &Arc<Recipe>) -> Arc<Recipe> {
        let mut options = self.program.options_text().split_whitespace();
        let is_link = matches!(self.program.code, Code::Linked { .. });
        if !is_link || !options.any(|option| option == CREATE_LIBRARY) {
            return self.clone();
        }
        let inputs = vec![self.program.clone()];
        Recipe::new(Code::Linked { inputs }, None)
    }

    fn of(program: Program) -> Arc<Recipe> {
        Arc::new(Recipe {
            key: program.fingerprint(),
            program,
            may_enqueue: OnceLock::new(),
        })
    }

    /// Returns whether its kernels may enqueue others. Without source there is no telling.
    pub fn may_enqueue(&self) -> bool {
        let part_may_enqueue = |part: &Program| match &part.code {
            Code::Source(source) => source.texts().any(calls_enqueue_kernel),
            _ => true,
        };
        let parts = || self.program.parts().into_iter();
        *self
            .may_enqueue
            .get_or_init(|| parts().any(part_may_enqueue))
    }
}

fn calls_enqueue_kernel(text: &[u8]) -> bool {
    tokens::tokens(&tokens::clean(text)).any(|token| token == "enqueue_kernel")
}

/// Returns a source with the headers that a build with these options would include from disk.
///
/// They are read when the program is built, because they may be gone by the time of its launches.
pub(super) fn source_with_headers(text: &Blob, options: &str, embedded: Vec<Header>) -> Source {
    let working_dir = std::env::current_dir().unwrap_or_else(|_| "/".into());
    let mut source = Source {
        working_dir: working_dir.to_string_lossy().into(),
        embedded,
        ..Source::new(text.clone())
    };
    let mut read = |path: &str| {
        // The folder's name may not be UTF-8, so a path inside it is joined to the real name.
        let inside = path
            .strip_prefix(&source.working_dir)
            .and_then(|rest| rest.strip_prefix('/'));
        let file = working_dir.join(inside.unwrap_or(path));
        os::read_regular_file(&file, limits::PROGRAM_BYTES).map(Blob::from)
    };
    source.headers = source.find_headers(options, &mut read);
    if source.headers.is_empty() {
        source.working_dir.clear();
    }
    source
}
