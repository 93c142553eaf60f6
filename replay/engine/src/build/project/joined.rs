//! Looks for an edit to a file that the application joins to the main file.
//!
//! The main file replaces the whole recorded text, so the other pieces are *lost*. The program
//! still builds if they only set macros that it has defaults for. Then an edit shows as a file that
//! sets one of those macros otherwise than the lost pieces did.

use super::files::{Location, ProjectFile, shared_ending};
use super::likeness::{Macro, all_macros, is_same_text, kernels, lines, tested_names, words};
use super::listing::Project;
use std::collections::{HashMap, HashSet};
use std::hash::Hash;

/// What the recorded texts have, and today's lack.
pub(super) struct LostPieces<'a> {
    project: &'a Project,
    recorded: &'a [&'a [u8]],
    built: &'a [&'a [u8]],
    lines: HashSet<&'a [u8]>,
    macros: HashSet<Macro>,
    /// The macros that today's texts define less often, whatever the value.
    names: HashSet<String>,
    /// The words of today's texts.
    used: HashSet<String>,
    /// The names that today's conditions test, if there is a sign of a joined text.
    switches: HashSet<String>,
}

impl<'a> LostPieces<'a> {
    /// Compares a program's texts. `seems_partial` says whether the main file looks like a piece.
    pub(super) fn new(
        project: &'a Project,
        recorded: &'a [&'a [u8]],
        built: &'a [&'a [u8]],
        seems_partial: bool,
    ) -> LostPieces<'a> {
        let names = |text| all_macros(text).into_iter().map(|it| it.name);
        let switches = built.iter().flat_map(|text| tested_names(text));
        LostPieces {
            project,
            recorded,
            built,
            lines: surplus(recorded, built, lines),
            macros: surplus(recorded, built, all_macros),
            names: surplus(recorded, built, names),
            used: words(built.iter().copied()),
            switches: switches.filter(|_| seems_partial).collect(),
        }
    }

    /// Returns a file that seems to be an edited version of a lost piece.
    pub(super) fn find_edited(&self) -> Option<ProjectFile> {
        if self.names.is_disjoint(&self.used) && self.switches.is_empty() {
            return None;
        }
        self.files().find(|file| {
            self.sets_macro_anew(file) && !self.is_built(file) && !self.is_another_programs(file)
        })
    }

    /// Returns the files in and around the project that could be a piece.
    fn files(&self) -> impl Iterator<Item = ProjectFile> {
        let around = self.project.surroundings().iter();
        let sources = around.filter(|it| it.may_be_source() && !it.is_in_build_folder());
        sources.filter_map(|location| location.read().ok())
    }

    /// Returns whether a file gives a macro a value that would change today's program.
    fn sets_macro_anew(&self, file: &ProjectFile) -> bool {
        let macros = all_macros(&file.text);
        let is_lost = |it: &&Macro| self.names.contains(&it.name);
        let lost_count = macros.iter().filter(is_lost).count();
        let is_like_piece = lost_count * 2 >= macros.len();
        let is_pointed_at = self.project.points_at(&file.location);
        let is_near = is_pointed_at || file.location.is_device_code();
        // Outside the user's folder, most headers are the host's.
        if !is_near && !is_like_piece {
            return false;
        }

        let is_new = |it: &&Macro| self.used.contains(&it.name) && !self.macros.contains(it);
        let (changed, added): (Vec<_>, Vec<_>) = macros.iter().filter(is_new).partition(is_lost);
        if is_near && !changed.is_empty() {
            return true;
        }
        // A macro that the file itself tests is its guard, or a default.
        let is_switch = |it: &&Macro| {
            self.switches.contains(&it.name) && !tested_names(&file.text).contains(&it.name)
        };
        let adds_switch = (is_pointed_at || lost_count > 0) && added.iter().any(is_switch);
        (adds_switch || !changed.is_empty()) && !self.are_unedited_besides(&file.location)
    }

    /// Returns whether all the lost pieces are still there as they were recorded. A namesake of
    /// `suspect` does not count, since it may be a stale copy.
    fn are_unedited_besides(&self, suspect: &Location) -> bool {
        let mut missing = self.lines.clone();
        let is_namesake = |it: &ProjectFile| shared_ending(&it.location.place, &suspect.place) > 0;
        for file in self.files().filter(|file| !is_namesake(file)) {
            if lines(&file.text).all(|line| self.lines.contains(line)) {
                missing.retain(|lost| !lines(&file.text).any(|line| line == *lost));
            }
        }
        missing.is_empty()
    }

    fn is_built(&self, file: &ProjectFile) -> bool {
        self.built.iter().any(|text| is_same_text(text, &file.text))
    }

    /// Returns whether a file belongs to a test or an example, or has kernels that show it to be
    /// another program's or a variant of the main file.
    fn is_another_programs(&self, file: &ProjectFile) -> bool {
        let own = kernels(&file.text);
        let lost = surplus(self.recorded, self.built, kernels);
        let is_aside = file.location.is_aside_from(&[&self.project.folder.place]);
        let is_variant = |text: &&[u8]| !own.is_disjoint(&kernels(text));
        (!own.is_empty() && own.is_disjoint(&lost))
            || self.built.iter().any(is_variant)
            || (is_aside && !self.project.points_at(&file.location))
    }
}

/// Returns the items that the recorded texts have more often than the built ones.
fn surplus<'a, Items: IntoIterator<Item: Eq + Hash>>(
    recorded: &[&'a [u8]],
    built: &[&'a [u8]],
    items: impl Fn(&'a [u8]) -> Items,
) -> HashSet<Items::Item> {
    let mut counts = HashMap::<_, isize>::new();
    for (texts, step) in [(recorded, 1), (built, -1)] {
        for item in texts.iter().flat_map(|text| items(text)) {
            *counts.entry(item).or_default() += step;
        }
    }
    counts.retain(|_, count| *count > 0);
    counts.into_keys().collect()
}
