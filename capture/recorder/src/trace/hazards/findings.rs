//! Gathers the hazards of a trace: drops those that are suppressed, and folds repeats into one.

use super::locations::{Caller, Locations};
use super::process::Finding;
use super::suppression::Suppression;
use clreplay_wire::trace::{Action, Certainty, CodePlace, Hazard, HazardKind, Party, Unwatched};
use std::cmp::Reverse;
use std::collections::{BTreeSet, HashMap};

/// How many different hazards of each certainty are kept.
const MAX_HAZARDS: usize = 1000;
/// How many different things that were not watched are kept.
const MAX_UNWATCHED: usize = 1000;

/// All that `--hazards` has found.
#[derive(Clone, Debug, Default)]
pub struct Hazards {
    /// The certain ones and then the possible ones, each in the order of their first occurrence.
    pub found: Vec<FoundHazard>,
    /// How often a hazard was left out because it is suppressed.
    pub suppressed: u64,
    /// How often one was left out because too many different ones had been found.
    pub unlisted: u64,
    pub unwatched: BTreeSet<Unwatched>,
    locations: Locations,
}

impl Hazards {
    /// Returns the application's functions that made a call, the innermost first. They have names
    /// and lines only at the end of the trace.
    pub fn callers_of(&self, party: &Party) -> Vec<Caller> {
        self.locations.callers(&party.callers)
    }

    /// Looks up the functions and the lines of all their calls.
    pub(in crate::trace) fn locate(&mut self) {
        let parties = self.found.iter().flat_map(|found| &found.first.parties);
        self.locations = Locations::of(parties.flat_map(|party| &party.callers));
    }

    /// Returns whether the application is certainly at fault.
    pub fn has_certain(&self) -> bool {
        let mut hazards = self.found.iter().map(|found| &found.first);
        hazards.any(|hazard| hazard.certainty == Certainty::Certain)
    }
}

/// A mistake that the application makes at one place, once or many times.
#[derive(Clone, Debug)]
pub struct FoundHazard {
    /// Its first occurrence.
    pub first: Hazard,
    /// The process of that occurrence.
    pub pid: u32,
    /// That process's number, if it had one by then.
    pub process: Option<u32>,
    pub count: u64,
}

/// The hazards so far.
#[derive(Default)]
pub(in crate::trace) struct Findings {
    suppressions: Vec<Suppression>,
    hazards: Hazards,
    /// Where each hazard is among those found.
    index: HashMap<Signature, usize>,
    kept: HashMap<Certainty, usize>,
}

/// What the repeats of a hazard have in common.
#[derive(PartialEq, Eq, Hash)]
struct Signature {
    kind: HazardKind,
    certainty: Certainty,
    parties: Vec<PartySignature>,
}

#[derive(PartialEq, Eq, Hash)]
struct PartySignature {
    function: String,
    action: Action,
    kernel_and_argument: Option<(String, Option<u32>)>,
    callers: Vec<CodePlace>,
}

impl Signature {
    fn of(hazard: &Hazard) -> Signature {
        Signature {
            kind: hazard.kind,
            certainty: hazard.certainty,
            parties: hazard.parties.iter().map(PartySignature::of).collect(),
        }
    }
}

impl PartySignature {
    fn of(party: &Party) -> PartySignature {
        let launch = party.launch.as_ref();
        PartySignature {
            function: party.function.clone(),
            action: party.action,
            kernel_and_argument: launch.map(|launch| (launch.kernel.clone(), launch.argument)),
            callers: party.callers.clone(),
        }
    }
}

impl Findings {
    pub fn new(suppressions: Vec<Suppression>) -> Findings {
        Findings {
            suppressions,
            ..Findings::default()
        }
    }

    /// Adds what was found in the process that has this id and this number.
    pub fn add(&mut self, findings: Vec<Finding>, pid: u32, process: Option<u32>) {
        for finding in findings {
            match finding {
                Finding::Hazard(hazard) => self.add_hazard(hazard, pid, process),
                Finding::Unwatched(unwatched) => self.add_unwatched(unwatched),
            }
        }
    }

    pub fn add_hazard(&mut self, hazard: Hazard, pid: u32, process: Option<u32>) {
        if self.suppressions.iter().any(|it| it.covers(&hazard)) {
            self.hazards.suppressed += 1;
            return;
        }
        let signature = Signature::of(&hazard);
        if let Some(&index) = self.index.get(&signature) {
            self.hazards.found[index].count += 1;
            return;
        }
        let kept = self.kept.entry(hazard.certainty).or_default();
        if *kept == MAX_HAZARDS {
            self.hazards.unlisted += 1;
            return;
        }
        *kept += 1;
        self.index.insert(signature, self.hazards.found.len());
        self.hazards.found.push(FoundHazard {
            first: hazard,
            pid,
            process,
            count: 1,
        });
    }

    pub fn add_unwatched(&mut self, unwatched: Unwatched) {
        if self.hazards.unwatched.len() < MAX_UNWATCHED {
            self.hazards.unwatched.insert(unwatched);
        }
    }

    /// Returns what has been found so far.
    pub fn hazards(&self) -> Hazards {
        let mut hazards = self.hazards.clone();
        let found = &mut hazards.found;
        found.sort_by_key(|found| Reverse(found.first.certainty));
        hazards
    }
}
