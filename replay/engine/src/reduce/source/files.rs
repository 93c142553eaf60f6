//! Lists and replaces the source files of a program.

use crate::reduce::case::Case;
use clreplay_format::program::{Blob, Code, Program, Source};

/// A main text or a header.
#[derive(Clone, PartialEq)]
pub(crate) struct File {
    /// The index of the program's part that has it.
    part: usize,
    /// A header's path. A main text has none.
    path: Option<String>,
    pub(crate) text: Blob,
}

impl File {
    /// Returns the same file with another text.
    pub(crate) fn with_text(&self, text: Blob) -> File {
        File {
            text,
            ..self.clone()
        }
    }

    /// Puts this file's text in the place of its namesake's.
    fn replace_in(&self, source: &mut Source) {
        let Some(path) = &self.path else {
            source.text = self.text.clone();
            return;
        };
        let headers = source.headers.iter_mut().chain(&mut source.embedded);
        for header in headers.filter(|header| header.path == *path) {
            header.text = self.text.clone();
        }
    }
}

/// Returns the files of a program: each part's main text, and then its headers.
pub(crate) fn files(program: &Program) -> Vec<File> {
    let mut files = Vec::new();
    for (part, program) in program.parts().into_iter().enumerate() {
        let Code::Source(source) = &program.code else {
            continue;
        };
        files.push(File {
            part,
            path: None,
            text: source.text.clone(),
        });
        files.extend(source.all_headers().map(|header| File {
            part,
            path: Some(header.path.clone()),
            text: header.text.clone(),
        }));
    }
    files
}

/// Returns a case in which both configurations have these files in the place of their namesakes.
pub(crate) fn with_files(case: &Case, edited: &[File]) -> Case {
    case.with_edited_programs(|program| {
        let mut parts = program.parts_mut();
        for file in edited {
            if let Code::Source(source) = &mut parts[file.part].code {
                file.replace_in(source);
            }
        }
        drop_unreached_headers(program);
    })
}

/// Drops the headers that nothing includes any longer.
pub(crate) fn drop_unreached_headers(program: &mut Program) {
    for part in program.parts_mut() {
        if let Code::Source(source) = &mut part.code {
            source.headers = source.headers_reached(part.options.as_deref().unwrap_or_default());
        }
    }
}
