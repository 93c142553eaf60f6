//! Pairs the launches of two captures, and compares the pairs in order up to the culprit.

use super::error::DiffError;
use super::origin::Cause;
use super::pair::{Comparer, Outputs, Wanted};
use super::report::{LaunchName, Report, Unjudged};
use crate::input::Input;
use crate::rules::Rules;
use clreplay_format::bundle::IndexEntry;
use clreplay_format::launch::{Launch, LaunchId};
use clreplay_format::select::Selection;
use std::collections::{HashMap, HashSet};

/// The most suspects whose inputs differ only where they were never set.
const MOST_UNSET_SUSPECTS: usize = 3;

/// What makes launches in two captures the same one. Their numbers may differ, since an
/// application may launch other kernels in between on one device and not on another.
#[derive(PartialEq, Eq, Hash)]
struct Identity<'a> {
    process: u32,
    kernel: &'a str,
    occurrence: u64,
}

impl<'a> Identity<'a> {
    fn of(entry: &IndexEntry<'a>, launch: &Launch) -> Identity<'a> {
        Identity {
            process: entry.id.process,
            kernel: entry.kernel,
            occurrence: launch.occurrence,
        }
    }
}

/// The launches of the second capture that have not yet been paired.
type Unpaired<'a> = HashMap<Identity<'a>, LaunchId>;

/// Compares two captures. `selected` are the launches that `selection` takes from the first.
pub fn compare(
    inputs: [&Input; 2],
    selected: &[IndexEntry],
    selection: &Selection,
    rules: &Rules,
) -> Result<Report, DiffError> {
    let [first, second] = inputs;
    let losses = inputs.map(|input| input.losses(selection));
    let awaited = inputs.map(|input| input.is_awaited(selection));
    let mut report = Report {
        notes: inputs.map(|input| input.bundle.manifest.notes.clone()),
        incomplete: [0, 1].map(|side| awaited[side] || !losses[side].is_empty()),
        losses,
        awaited,
        unmatched_builds: [
            count_unmatched_builds(first, second, selection),
            count_unmatched_builds(second, first, selection),
        ],
        ..Report::default()
    };

    let mut unpaired = Unpaired::new();
    let mut without_partner = HashSet::new();
    for entry in without_builds(&second.bundle.manifest.entries()) {
        let launch = second.bundle.launch(entry.id)?;
        // Of launches that claim to be the same one, only the last can have a partner.
        let displaced = unpaired.insert(Identity::of(entry, &launch), entry.id);
        without_partner.extend(displaced);
        report.devices[1].get_or_insert(launch.device);
    }

    let mut comparer = Comparer::new(inputs, rules)?;
    for entry in without_builds(selected) {
        let launch = first.bundle.launch(entry.id)?;
        report.devices[0].get_or_insert_with(|| launch.device.clone());
        let Some(partner) = unpaired.remove(&Identity::of(entry, &launch)) else {
            report.unmatched[0].push(entry.into());
            continue;
        };
        // After the culprit, launches are only paired, to find those without a partner.
        if report.culprit.is_none() {
            let pair = [launch, second.bundle.launch(partner)?];
            add_pair(&mut report, &mut comparer, entry, pair)?;
        }
    }

    pair_unselected(first, selected, &mut unpaired)?;
    without_partner.extend(unpaired.into_values());
    report.unmatched[1] = second
        .bundle
        .select(selection)
        .iter()
        .filter(|entry| without_partner.contains(&entry.id))
        .map(LaunchName::from)
        .collect();
    Ok(report)
}

/// Returns how many of the failed builds that the selection takes from `input` are of a program
/// that did not fail in `other`.
fn count_unmatched_builds(input: &Input, other: &Input, selection: &Selection) -> usize {
    let is_build = |entry: &IndexEntry| entry.id.build;
    let other_builds = other.bundle.manifest.entries().into_iter().filter(is_build);
    let failed_too: HashSet<&str> = other_builds.map(|entry| entry.program).collect();
    let builds = input.bundle.select(selection).into_iter().filter(is_build);
    builds
        .filter(|entry| !failed_too.contains(entry.program))
        .count()
}

fn without_builds<'a, 'b>(
    entries: &'a [IndexEntry<'b>],
) -> impl Iterator<Item = &'a IndexEntry<'b>> {
    entries.iter().filter(|entry| !entry.id.build)
}

/// Compares a pair, whose first launch is `entry`, and puts the result in the report.
fn add_pair(
    report: &mut Report,
    comparer: &mut Comparer,
    entry: &IndexEntry,
    pair: [Launch; 2],
) -> Result<(), DiffError> {
    let devices = pair.each_ref().map(|launch| Some(launch.device.clone()));
    match comparer.compare(pair, wanted(report, entry.kernel))? {
        Outputs::Unknown(reason) => {
            let launch = entry.into();
            report.unjudged.push(Unjudged { launch, reason });
            return Ok(());
        }
        Outputs::Agree => report.agreeing += 1,
        Outputs::Differ(divergence) if divergence.inputs.is_empty() => {
            report.culprit = Some(*divergence);
            report.devices = devices;
        }
        Outputs::Differ(divergence) if report.earlier.is_none() => {
            report.earlier = Some(*divergence)
        }
        Outputs::Differ(divergence) => report.suspects.push(*divergence),
        Outputs::DifferAfterOtherInputs => {
            let described = report
                .earlier
                .iter()
                .chain(&report.suspects)
                .map(|it| &it.kernel);
            let mut named = described.chain(report.later.iter().map(|it| &it.kernel));
            if named.all(|kernel| kernel != entry.kernel) {
                report.later.push(entry.into());
            }
        }
    }
    report.compared += 1;
    Ok(())
}

/// Returns which launches of a kernel would add to a report.
fn wanted(report: &Report, kernel: &str) -> Wanted {
    let described = || report.earlier.iter().chain(&report.suspects);
    let unset = || described().filter(|it| it.cause == Cause::Unset);
    Wanted {
        any: report.earlier.is_none(),
        spreading: described().all(|it| !it.spreads),
        unset: unset().count() < MOST_UNSET_SUSPECTS && unset().all(|it| it.kernel != kernel),
    }
}

/// Removes the launches whose partners are in the first capture, but were not selected there. A
/// selection by number takes different launches from each capture if their numbers are shifted.
fn pair_unselected<'a>(
    first: &'a Input,
    selected: &[IndexEntry],
    unpaired: &mut Unpaired<'a>,
) -> Result<(), DiffError> {
    let selected: HashSet<LaunchId> = selected.iter().map(|entry| entry.id).collect();
    let kernels: HashSet<&str> = unpaired.keys().map(|identity| identity.kernel).collect();
    for entry in first.bundle.manifest.entries() {
        if kernels.contains(entry.kernel) && !selected.contains(&entry.id) {
            let launch = first.bundle.launch(entry.id)?;
            unpaired.remove(&Identity::of(&entry, &launch));
        }
    }
    Ok(())
}
