//! Building a program with further options, for an experiment.

use clreplay_format::program::{Code, Program};
use std::sync::Arc;

/// Returns the program with `added` after the options of each part that goes through a compiler.
/// Returns `None` if it has no such part, as when it is a device binary.
pub(crate) fn with_added_options(program: &Program, added: &str) -> Option<Arc<Program>> {
    let mut program = program.clone();
    let mut parts = program.parts_mut();
    parts.retain(|part| matches!(part.code, Code::Source(_) | Code::Il { .. }));
    if parts.is_empty() {
        return None;
    }
    for part in parts {
        let options = part.options.as_deref().unwrap_or_default();
        part.options = Some(format!("{options} {added}").trim().into());
    }
    Some(Arc::new(program))
}
