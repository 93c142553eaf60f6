//! Compares two captures of one application, launch by launch, without a device.

mod pair;
mod pointers;

use crate::compare::Difference;
use crate::input::Input;
use crate::rules::Rules;
use crate::verdict::Status;
use anyhow::Result;
use clreplay_format::bundle::Entry;
use clreplay_format::launch::{Device, Launch};
use clreplay_format::select::Selection;
use pair::{Differ, Outputs};
use serde::Serialize;
use std::collections::{HashMap, HashSet};

/// A pair of launches whose outputs differ. Each array has the first capture's value, then the second's.
#[derive(Serialize)]
pub struct Parting {
    pub process: u32,
    pub kernel: String,
    pub occurrence: u64,
    pub numbers: [u64; 2],
    /// What differed before the launch: arguments by name, or `work size`.
    pub inputs: Vec<String>,
    /// The arguments that differ after it.
    pub outputs: Vec<String>,
    pub finished: [bool; 2],
    /// Empty where a capture holds hashes only. The first capture is `expected`.
    pub differences: Vec<Difference>,
    pub notes: Vec<String>,
}

#[derive(Default, Serialize)]
pub struct Report {
    pub devices: [Option<Device>; 2],
    /// Each bundle's notes, and whether it lacks launches because they were lost or are yet to come.
    pub notes: [Vec<String>; 2],
    pub incomplete: [bool; 2],
    /// How many pairs were compared, up to the culprit, and how many of them left the same outputs.
    pub compared: u64,
    pub agreeing: u64,
    /// The first launch whose inputs agree and whose outputs do not.
    pub culprit: Option<Parting>,
    /// The first launch before it whose outputs differ, and whose inputs did too.
    pub earlier: Option<Parting>,
    /// The launches that each capture alone has.
    pub unmatched: [Vec<Named>; 2],
    pub unjudged: Vec<Unjudged>,
}

/// A pair that neither agrees nor is known to differ, by its launch in the first capture.
#[derive(Serialize)]
pub struct Unjudged {
    #[serde(flatten)]
    pub launch: Named,
    pub reason: String,
}

#[derive(Serialize)]
pub struct Named {
    pub process: u32,
    pub number: u64,
    pub kernel: String,
}

impl Named {
    fn of(entry: &Entry) -> Named {
        Named {
            process: entry.id.process,
            number: entry.id.number,
            kernel: entry.kernel.into(),
        }
    }
}

impl Report {
    pub fn status(&self) -> Status {
        let is_partial = self.compared == 0
            || self.incomplete.contains(&true)
            || !self.unjudged.is_empty()
            || self.unmatched.iter().any(|it| !it.is_empty());
        match self.culprit.is_some() || self.earlier.is_some() {
            true => Status::Failed,
            false if is_partial => Status::NotJudged,
            false => Status::Passed,
        }
    }
}

/// What makes two launches the same one, whatever else the application launched in between.
type Key<'a> = (u32, &'a str, u64);

fn key<'a>(entry: &Entry<'a>, launch: &Launch) -> Key<'a> {
    (entry.id.process, entry.kernel, launch.occurrence)
}

/// `selected` are the launches that `selection` takes from the first capture.
pub fn compare(
    inputs: [&Input; 2],
    selected: &[Entry],
    selection: &Selection,
    rules: &Rules,
) -> Result<Report> {
    let notes = inputs.map(|input| input.bundle.manifest.notes.clone());
    let incomplete =
        inputs.map(|input| input.bundle.manifest.incomplete || input.is_awaited(selection));
    let (mut report, mut others) = (
        Report {
            notes,
            incomplete,
            ..Report::default()
        },
        HashMap::<Key, Entry>::new(),
    );
    for entry in inputs[1]
        .bundle
        .manifest
        .entries()
        .into_iter()
        .filter(|entry| !entry.id.build)
    {
        let launch = inputs[1].bundle.launch(entry.id)?;
        others.insert(key(&entry, &launch), entry);
        report.devices[1].get_or_insert(launch.device);
    }
    let mut differ = Differ::new(inputs, rules)?;
    for entry in selected.iter().filter(|entry| !entry.id.build) {
        let first = inputs[0].bundle.launch(entry.id)?;
        report.devices[0].get_or_insert_with(|| first.device.clone());
        match others.remove(&key(entry, &first)) {
            None => report.unmatched[0].push(Named::of(entry)),
            Some(_) if report.culprit.is_some() => {}
            Some(other) => {
                let pair = [first, inputs[1].bundle.launch(other.id)?];
                let devices = pair.each_ref().map(|it| Some(it.device.clone()));
                let outputs = differ.parting(pair, report.earlier.is_none())?;
                report.compared += u64::from(!matches!(outputs, Outputs::Unknown(_)));
                match outputs {
                    Outputs::Unknown(reason) => report.unjudged.push(Unjudged {
                        launch: Named::of(entry),
                        reason,
                    }),
                    Outputs::Agree => report.agreeing += 1,
                    Outputs::Differ(Some(it)) if it.inputs.is_empty() => {
                        (report.culprit, report.devices) = (Some(*it), devices)
                    }
                    Outputs::Differ(it) => report.earlier = report.earlier.or(it.map(|it| *it)),
                }
            }
        }
    }
    // The partner of a launch in the second capture may be one that the selection passes over in the first.
    let kernels: HashSet<_> = others.keys().map(|key| key.1).collect();
    let (all, compared) = (
        inputs[0].bundle.manifest.entries(),
        selected.iter().map(|it| it.id).collect::<HashSet<_>>(),
    );
    for entry in all
        .iter()
        .filter(|it| kernels.contains(it.kernel) && !compared.contains(&it.id))
    {
        others.remove(&key(entry, &inputs[0].bundle.launch(entry.id)?));
    }
    let left: HashSet<_> = others.values().map(|entry| entry.id).collect();
    report.unmatched[1] = inputs[1]
        .bundle
        .select(selection)
        .iter()
        .filter(|it| left.contains(&it.id))
        .map(Named::of)
        .collect();
    Ok(report)
}
