//! The launches that the library saves in a sifted capture, for the sealer to choose from.

use crate::settings::Settings;
use clreplay_format::select::{Numbers, Selection};

impl Settings {
    /// Returns the launches that the library saves for a selection.
    pub(super) fn candidates(&self, selection: Selection) -> Selection {
        if !self.is_sifted() {
            return selection;
        }
        let mut candidates = selection.uncounted();
        if self.before > 0 {
            candidates.kernels.clear();
            candidates.numbers = selection.numbers.map(|it| self.with_those_before(&it));
        }
        candidates
    }

    fn with_those_before(&self, numbers: &Numbers) -> Numbers {
        let leading_to = |first: u64| Numbers::from(first.saturating_sub(self.before)..=first);
        let mut sets = Vec::from_iter(numbers.ranges().map(|range| leading_to(range.start)));
        sets.push(numbers.clone());
        Numbers::union(&sets).unwrap_or_default()
    }

    /// Returns the settings as the library goes by them.
    pub(super) fn for_library(self) -> Settings {
        Settings {
            selection: self.candidates(self.selection.clone()),
            list: self.list && !self.is_sifted(),
            on_demand: self.on_demand && !self.watches_ahead_of_triggers(),
            ..self
        }
    }
}
