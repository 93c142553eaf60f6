// OLD
#![allow(missing_docs)]
pub use super::edits::Edits;
use super::project::ProjectCache;
use anyhow::Result;
use clreplay_format::program::{Code, Program, Source};
use clreplay_format::signature::Signature;
use std::sync::Arc;
#[derive(Clone, Default)]
pub struct Origin {
    pub files: Vec<String>,
    pub notes: Vec<String>,
    pub seems_partial: bool,
}
impl Edits {
    pub fn apply(&self, recorded: &Arc<Program>, kernel: &str) -> Result<Arc<Program>> {
        Ok(self.apply_with_origin(recorded, kernel, &mut None)?.0)
    }
    pub fn apply_with_origin(
        &self,
        recorded: &Arc<Program>,
        kernel: &str,
        scanned: &mut Option<ProjectCache>,
    ) -> Result<(Arc<Program>, Origin)> {
        let edited = self.edit(recorded, kernel, scanned.get_or_insert_default())?;
        let from = edited.provenance;
        let notes = from.notes.iter().map(ToString::to_string).collect();
        Ok((
            edited.program,
            Origin {
                files: from.files,
                notes,
                seems_partial: from.seems_partial,
            },
        ))
    }
}
pub fn same_signature(old: &Signature, new: &Signature, has_signs: bool) -> Result<(), String> {
    let code = if has_signs {
        Code::Source(Source::new([].into()))
    } else {
        Code::Il {
            module: [].into(),
            constants: Vec::new(),
        }
    };
    super::signature::compare_signatures(
        old,
        new,
        &Program {
            options: None,
            variables: false,
            code,
        },
    )
    .map_err(|it| it.to_string())
}
