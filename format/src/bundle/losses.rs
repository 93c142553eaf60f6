//! Decides which of a bundle's losses concern a selection.
//!
//! A bundle with a [`Loss`] must not pass as a whole. A selection may, if no lost launch could have
//! been part of it.

use super::loss::Loss;
use super::open::Bundle;
use crate::select::{Numbers, Selection};
use std::collections::BTreeMap;

/// Launch numbers, by the index of their process.
type ByProcess = BTreeMap<u32, Numbers>;

impl Bundle {
    /// Returns the losses that may have cost the selection a launch, each narrowed to the launches
    /// in question. If there are none, all that the selection asks for is in the bundle.
    pub fn losses_among(&self, selection: &Selection) -> Vec<Loss> {
        if self.manifest.losses.is_empty() {
            return Vec::new();
        }
        let held = self.numbers_of(&Selection::default());
        let taken = self.numbers_of(selection);
        let nothing = Numbers::default();

        let mut losses = self.manifest.losses.clone();
        for loss in &mut losses {
            if loss.launches.is_empty() {
                loss.launches = self.every_launch();
            }
            loss.launches.retain(|process, missing| {
                let held = held.get(process).unwrap_or(&nothing);
                let taken = taken.get(process).unwrap_or(&nothing);
                let wanted = reach(selection, taken).without(held);
                *missing = missing.intersection(&wanted);
                !missing.is_empty() && self.may_take_process(selection, *process)
            });
        }
        losses.retain(|loss| !loss.launches.is_empty());
        losses
    }

    /// Returns the launches that a selection takes, without the builds.
    fn numbers_of(&self, selection: &Selection) -> ByProcess {
        let mut numbers = ByProcess::new();
        for entry in self.select(selection) {
            let id = entry.id;
            if !id.build {
                numbers.entry(id.process).or_default().insert(id.number);
            }
        }
        numbers
    }

    /// Returns every number, for each process that the bundle knows of. There is always a first.
    fn every_launch(&self) -> ByProcess {
        let described = self.manifest.processes.iter().map(|process| process.index);
        let entries = self.manifest.entries();
        let indexed = entries.iter().map(|entry| entry.id.process);
        let mut processes: Vec<u32> = described.chain(indexed).collect();
        if processes.is_empty() {
            processes.push(0);
        }
        let with_every_number = |process| (process, Numbers::all());
        processes.into_iter().map(with_every_number).collect()
    }

    /// Returns whether a selection takes a process. One that the manifest does not describe may
    /// have had any rank.
    fn may_take_process(&self, selection: &Selection, index: u32) -> bool {
        let mut described = self.manifest.processes.iter();
        match described.find(|process| process.index == index) {
            Some(process) => selection.takes_process(index, process.rank),
            None => {
                let processes = selection.processes.as_ref();
                processes.is_none_or(|processes| processes.contains(index.into()))
            }
        }
    }
}

/// Returns the numbers at which a further launch could change what a selection takes from one
/// process. `taken` is what it takes as things stand.
fn reach(selection: &Selection, taken: &Numbers) -> Numbers {
    let named = selection.numbers.clone().unwrap_or_else(Numbers::all);
    let has_reached_count = selection.count == Some(taken.count());
    match taken.last() {
        Some(last) if has_reached_count => named.intersection(&Numbers::from(0..=last)),
        _ => named,
    }
}

#[cfg(test)]
mod tests {
    use crate::bundle::{Bundle, Loss, LossCode, MANIFEST};
    use crate::select::Selection;
    use serde_json::{Value, json};

    /// Opens a bundle of format 1 whose manifest also has these fields. Process 0, of rank 7, has
    /// the launches 0 to 3 and 6, and process 1, of rank 8, has 0 and 1.
    fn bundle_with(fields: Value) -> Bundle {
        let process = |index, rank| json!({"index": index, "pid": 1, "rank": rank, "command": []});
        let kernel = |process, launches| {
            let (name, program) = ("k", "p");
            json!({"process": process, "name": name, "program": program, "launches": launches})
        };
        let mut manifest = json!({
            "format": 1,
            "tool": "",
            "command": [],
            "hashes_only": false,
            "notes": [],
            "processes": [process(0, 7), process(1, 8)],
            "kernels": [kernel(0, "0-3,6"), kernel(1, "0-1")],
        });
        for (name, value) in fields.as_object().unwrap() {
            manifest[name] = value.clone();
        }
        let folder = tempfile::tempdir().unwrap();
        std::fs::write(folder.path().join(MANIFEST), manifest.to_string()).unwrap();
        Bundle::open(folder.path()).unwrap()
    }

    /// Returns the launches that a loss of `lost` may have cost the selection, or `null` for none.
    fn missing(lost: Value, selection: Selection) -> Value {
        let losses = json!([{"code": "max_size", "text": "", "launches": lost}]);
        let losses = bundle_with(json!({ "losses": losses })).losses_among(&selection);
        json!(losses.first().map(|loss| &loss.launches))
    }

    fn numbers(text: &str) -> Selection {
        Selection {
            numbers: Some(text.parse().unwrap()),
            ..Selection::default()
        }
    }

    fn count(skip: u64, count: u64) -> Selection {
        Selection {
            skip,
            count: Some(count),
            ..Selection::default()
        }
    }

    fn rank(text: &str) -> Selection {
        Selection {
            ranks: Some(text.parse().unwrap()),
            ..Selection::default()
        }
    }

    #[test]
    fn a_launch_that_the_bundle_holds_is_not_missing() {
        let found = missing(json!({"0": "4-"}), Selection::default());
        assert_eq!(found, json!({"0": "4-5,7-"}));
    }

    #[test]
    fn numbers_are_all_there_unless_one_of_them_was_lost() {
        assert_eq!(missing(json!({"0": "4-"}), numbers("0-3,6")), Value::Null);
        let found = missing(json!({"0": "4-"}), numbers("0-4"));
        assert_eq!(found, json!({"0": "4"}));
    }

    #[test]
    fn a_count_is_all_there_if_it_is_reached_before_the_first_lost_launch() {
        assert_eq!(missing(json!({"0": "4-"}), count(0, 4)), Value::Null);
        assert_eq!(
            missing(json!({"0": "4-"}), count(1, 4)),
            json!({"0": "4-5"})
        );
        assert_eq!(missing(json!({"1": "2-"}), count(0, 4)), json!({"1": "2-"}));
    }

    #[test]
    fn a_lost_launch_may_have_been_of_any_kernel() {
        let selection = Selection {
            kernels: vec!["k".parse().unwrap()],
            unique: true,
            ..Selection::default()
        };
        assert_eq!(missing(json!({"0": "9"}), selection), json!({"0": "9"}));
    }

    #[test]
    fn the_loss_of_another_rank_does_not_count() {
        assert_eq!(missing(json!({"0": "4-"}), rank("8")), Value::Null);
    }

    #[test]
    fn a_process_that_is_not_described_may_have_had_any_rank() {
        assert_eq!(missing(json!({"2": "0-"}), rank("8")), json!({"2": "0-"}));
    }

    #[test]
    fn a_loss_that_names_no_launch_concerns_all_that_the_bundle_lacks() {
        assert_eq!(missing(json!({}), numbers("0-1")), Value::Null);
        assert_eq!(missing(json!({}), numbers("0-2")), json!({"1": "2"}));
    }

    fn codes(fields: Value) -> Vec<LossCode> {
        let manifest = bundle_with(fields).manifest;
        assert_eq!(manifest.incomplete, !manifest.losses.is_empty());
        manifest
            .losses
            .iter()
            .map(|loss| loss.code.clone())
            .collect()
    }

    #[test]
    fn the_notes_of_format_1_that_tell_of_lost_launches_are_losses() {
        use LossCode::{Bug, Damaged, MaxSize, NotWritten, Unfinished};
        let notes = [
            "b/spool/volume-0-0/journal: a record is damaged",
            "launch 3 could not be saved: part of its memory is missing",
            "the capture stopped early: cannot write b/chunks",
            "--max-size left out 16 selected launches",
            "1 selected launch could not be written: File too large (os error 27)",
            "the capture stopped early, because of a bug in clreplay",
            "the capture had not ended when the bundle was read, so later launches are missing",
            "launch 0 has no reference: Post/Buffer0.bin is missing",
        ];
        let expected = [
            Damaged, Damaged, NotWritten, MaxSize, NotWritten, Bug, Unfinished,
        ];
        assert_eq!(codes(json!({ "notes": notes })), expected);
    }

    #[test]
    fn an_incomplete_bundle_and_a_code_of_a_later_release_are_losses_too() {
        assert_eq!(codes(json!({"incomplete": true})), [LossCode::Unknown]);
        let losses = json!([{"code": "flood", "text": ""}]);
        let codes = codes(json!({ "losses": losses }));
        assert_eq!(json!(codes), json!(["flood"]));
    }

    #[test]
    fn replacing_the_losses_replaces_their_notes_and_no_others() {
        let notes = ["a remark", "--max-size left out 1 selected launch"];
        let mut manifest = bundle_with(json!({ "notes": notes })).manifest;
        manifest.set_losses(vec![Loss::new(LossCode::Killed, "it was killed")]);
        assert_eq!(manifest.notes, ["a remark", "it was killed"]);
        manifest.set_losses(Vec::new());
        assert_eq!(manifest.notes, ["a remark"]);
        assert!(!manifest.incomplete);
    }
}
