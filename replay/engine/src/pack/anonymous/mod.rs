//! Taking the capturing machine's paths and command lines out of a bundle.
//!
//! Each folder's name is replaced by a neutral one, the same wherever it stands: `/home/ann/src`
//! becomes `/d0_/d1_/d2_`. The tree keeps its shape, so every `#include` and `-I` still leads to
//! the file that it did.
//!
//! `finder` tells paths from other text, `kept_names` says which names must not change, and
//! `renamer` rewrites.

mod finder;
mod kept_names;
mod renamer;

pub use renamer::Unrenamable;

use super::sub_bundle::SubBundle;
use clreplay_format::launch::{Coded, Launch};
use clreplay_format::program::Program;
use renamer::Renamer;
use std::collections::BTreeSet;
use std::mem;

/// Returns a program with its folders renamed, or `None` if it names no folder.
pub fn program(original: &Program) -> Result<Option<Program>, Unrenamable> {
    let mut renamer = Renamer::default();
    renamer.study(original);
    let mut renamed = original.clone();
    renamer.rename_in_program(&mut renamed)?;
    Ok(renamer.has_renamed_anything().then_some(renamed))
}

/// Returns whether a launch has a sentence, which may name a folder.
pub fn may_edit(launch: &Launch) -> bool {
    !launch.gaps.is_empty() || !launch.doubts.is_empty()
}

/// Takes the paths, command lines and process ids out of a bundle, which must hold each launch that
/// this [may edit](may_edit).
///
/// Returns the paths that remain in SPIR-V or device binaries, which cannot be edited.
pub fn sub_bundle(bundle: &mut SubBundle) -> Result<BTreeSet<String>, Unrenamable> {
    let mut renamer = Renamer::default();

    // The command lines go, but their paths may stand elsewhere too, and are then recognised.
    let mut command_words = mem::take(&mut bundle.manifest.command);
    for process in &mut bundle.manifest.processes {
        command_words.append(&mut process.command);
        process.pid = 0;
    }
    for word in &command_words {
        renamer.learn_path(word);
    }
    for program in bundle.programs.values() {
        renamer.study(program);
    }

    let mut remaining = BTreeSet::new();
    for program in bundle.programs.values_mut() {
        renamer.rename_in_program(program)?;
        remaining.extend(renamer.paths_in_compiled_code(program));
    }
    for launch in &mut bundle.launches {
        for gap in &mut launch.gaps {
            *gap = renamed(gap.coded(), &mut renamer).into();
        }
        for doubt in &mut launch.doubts {
            *doubt = renamed(doubt.coded(), &mut renamer).into();
        }
    }
    for note in &mut bundle.manifest.notes {
        *note = renamer.rename_in_sentence(note);
    }
    for loss in &mut bundle.manifest.losses {
        loss.text = renamer.rename_in_sentence(&loss.text);
    }
    if let Some(rules) = &mut bundle.rules {
        *rules = renamer.rename_in_prose(rules);
    }
    Ok(remaining)
}

/// Returns a gap or a doubt with the folders in its sentence renamed.
fn renamed(mut coded: Coded, renamer: &mut Renamer) -> Coded {
    coded.text = renamer.rename_in_sentence(&coded.text);
    coded
}
