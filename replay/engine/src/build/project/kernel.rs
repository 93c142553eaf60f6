//! All that a search of a project asks about the kernel that it is for.
//!
//! A search takes time in proportion to the program, which may have thousands of kernels. It learns
//! of its kernel only through [`Kernel`], which notes each answer. So its result holds for any
//! other kernel that gives the same [`Answers`].

use super::files::{Location, ProjectFile};
use crate::build::error::EditError;
use clreplay_format::memory::ChunkId;
use clreplay_format::program::Program;
use clreplay_format::signature;
use clreplay_source::parameters::Functions;
use std::cell::RefCell;
use std::collections::HashMap;
use std::sync::Arc;

/// The functions of each text that has been asked about, by the text's hash.
#[derive(Default)]
pub(super) struct FunctionCache(RefCell<HashMap<ChunkId, Arc<Functions>>>);

impl FunctionCache {
    fn of(&self, text: &[u8]) -> Arc<Functions> {
        let mut known = self.0.borrow_mut();
        let functions = known.entry(ChunkId::fast(text));
        let read = || Arc::new(Functions::read([text], ""));
        functions.or_insert_with(read).clone()
    }

    /// Returns whether a project's file defines a kernel of this name.
    fn file_defines(&self, file: &ProjectFile, kernel: &str) -> bool {
        let contains = |word: &str| memchr::memmem::find(&file.text, word.as_bytes()).is_some();
        // This is much cheaper than scanning the file, and rules most files out.
        if !contains(kernel) {
            return false;
        }
        // A header of the host's code may define a function that has the kernel's name.
        let is_host_code =
            file.location.may_be_host_code() && !(contains("kernel") && contains("global"));
        !is_host_code && self.of(&file.text).has(kernel)
    }
}

/// Something that a search has learnt of its kernel.
enum Answer {
    /// Whether a text with these functions defines it.
    InText(Arc<Functions>, bool),
    /// Whether this file defines it.
    InFile(Location, bool),
    /// Something that is not worth asking of another kernel.
    Other,
}

/// All that one search has learnt of its kernel.
pub(super) struct Answers(Vec<Answer>);

impl Answers {
    /// Returns whether a search for the kernel of this name would learn the same.
    pub(super) fn hold_for(&self, kernel: &str, functions: &FunctionCache) -> bool {
        self.0.iter().all(|answer| match answer {
            Answer::InText(text, is_there) => text.has(kernel) == *is_there,
            Answer::InFile(location, is_there) => {
                let file = location.read();
                file.is_ok_and(|file| functions.file_defines(&file, kernel) == *is_there)
            }
            Answer::Other => false,
        })
    }
}

/// The kernel that a search is for.
pub(super) struct Kernel<'a> {
    name: &'a str,
    functions: &'a FunctionCache,
    answers: RefCell<Vec<Answer>>,
}

impl<'a> Kernel<'a> {
    pub(super) fn new(name: &'a str, functions: &'a FunctionCache) -> Kernel<'a> {
        Kernel {
            name,
            functions,
            answers: RefCell::default(),
        }
    }

    /// Returns its name, on which only an error may depend.
    pub(super) fn name_for_error(&self) -> String {
        self.name.into()
    }

    pub(super) fn is_defined_in(&self, text: &[u8]) -> bool {
        let functions = self.functions.of(text);
        let is_there = functions.has(self.name);
        self.note(Answer::InText(functions, is_there));
        is_there
    }

    pub(super) fn is_mentioned_in(&self, part: &Program) -> bool {
        self.note(Answer::Other);
        signature::mentions(part, self.name)
    }

    /// Reads those of these files that define it.
    pub(super) fn files_among(&self, files: &[&Location]) -> Result<Vec<ProjectFile>, EditError> {
        let mut defining = Vec::new();
        for &location in files {
            let file = location.read()?;
            let is_there = self.functions.file_defines(&file, self.name);
            self.note(Answer::InFile(location.clone(), is_there));
            if is_there {
                defining.push(file);
            }
        }
        Ok(defining)
    }

    pub(super) fn into_answers(self) -> Answers {
        Answers(self.answers.into_inner())
    }

    fn note(&self, answer: Answer) {
        self.answers.borrow_mut().push(answer);
    }
}
