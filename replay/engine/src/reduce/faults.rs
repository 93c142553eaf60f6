//! Keeps the reducer from trading the bug for one of its own making.
//!
//! A smaller case can show the same symptom for a new reason: a zeroed index leads out of bounds,
//! say, and the garbage that is read there differs between two drivers. So each case is checked, by
//! Oclgrind or else by guard bands, for any kind of fault that the first case did not have.

use super::case::Case;
use super::error::ReduceError;
use super::symptom::Symptom;
use crate::diagnose::oclgrind::{Oclgrind, Simulation};
use crate::diagnose::{Complaint, Coverage, Guarded, StrayReads, guard, with_added_options};
use crate::replay::{Prepared, Replayer};
use crate::verdict::Verdict;
use clreplay_format::launch::Launch;
use std::collections::BTreeSet;
use std::fmt;

/// A trial with more work-items than this is left to the guard bands, which are quicker.
const MAX_SIMULATED_ITEMS: u64 = 1 << 14;

/// The options with which Oclgrind builds edited code, so that nothing undefined is optimized out
/// of its sight or passes as a mere warning.
const STRICT_OPTIONS: &str = "-cl-opt-disable -Werror=uninitialized -Werror=return-type \
    -Werror=array-bounds -Werror=division-by-zero -Werror=shift-count-overflow -Werror=unsequenced \
    -Werror=int-conversion -Werror=incompatible-pointer-types -Werror=implicit-int \
    -Werror=implicit-function-declaration";

/// What a smaller case has changed. That decides how hard it must be checked for new faults.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Change {
    /// It has fewer work-items, or lacks source or options that seem unused. That seldom makes a
    /// fault, so it is taken on trust where nothing can check it.
    Omission,
    /// It has other values, which may be used as indices.
    Values,
    /// It has less memory.
    Bounds,
    /// Its code has been edited in any way. Only Oclgrind can vouch for that.
    Code,
}

/// A limit to the checks that a reduced launch has had.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Caveat {
    /// The first case had a fault, so new faults of that kind went unnoticed.
    HadOwnFault,
    /// Oclgrind is not installed.
    NoOclgrind,
    /// Oclgrind never ran a whole case to its end.
    NeverSimulated,
    /// Even the result is too large for Oclgrind to look for races.
    RacesUnchecked,
}

/// The check of cases for new faults.
pub(super) struct FaultCheck {
    oclgrind: Option<Oclgrind>,
    /// The kinds of fault that the first case has.
    known: BTreeSet<Complaint>,
    /// Whether the symptom shows before the kernel runs.
    fails_while_building: bool,
    /// Whether Oclgrind has run all of some case to its end.
    has_simulated: bool,
}

impl FaultCheck {
    /// Learns which faults the first case has.
    pub(super) fn new(
        replayer: &mut Replayer,
        oclgrind: Option<Oclgrind>,
        case: &Case,
        symptom: &Symptom,
    ) -> Result<FaultCheck, ReduceError> {
        let mut check = FaultCheck {
            oclgrind,
            known: BTreeSet::new(),
            fails_while_building: symptom.happens_while_building(),
            has_simulated: false,
        };
        if let Some(good) = case.good()
            && let Ok(guarded) = guard::run(replayer, &good, &[])
        {
            if guarded.reads == StrayReads::OutputsVary {
                return Err(ReduceError::GoodOutputsVary);
            }
            check.known = faults_between_bands(&guarded);
        }
        let coverage = Coverage::affordable_for(case.launch());
        if let Some(simulation) = check.simulate(&case.good_or_failing(), coverage) {
            check.known.extend(simulation.complaints.into_keys());
        }
        Ok(check)
    }

    /// Returns whether a case, which `change` has made of the launch `former`, has no new fault.
    pub(super) fn passes(
        &mut self,
        replayer: &mut Replayer,
        case: &Case,
        change: Change,
        former: &Launch,
    ) -> bool {
        let strays =
            self.known.contains(&Complaint::Read) || self.known.contains(&Complaint::Write);
        if change == Change::Bounds && strays {
            // The known access out of bounds would hide a new one.
            return false;
        }
        // What a kernel would do matters little if it never runs. Its memory must still suffice for
        // whoever gets it to build.
        if case.launch().is_build() || (self.fails_while_building && change != Change::Bounds) {
            return true;
        }
        if let Some(passes) = self.ask_oclgrind(case, change) {
            return passes;
        }
        if change == Change::Code {
            return false;
        }
        let Some(good) = case.good() else {
            // Guard bands need a configuration in which the launch reaches its end.
            return change == Change::Omission;
        };
        let former_sizes: Vec<u64> = former.allocations.iter().map(|it| it.size).collect();
        match guard::run(replayer, &good, &former_sizes) {
            Ok(guarded) => faults_between_bands(&guarded).is_subset(&self.known),
            // The device may have no room for the bands.
            Err(failure) => failure.verdict() == Verdict::Unsupported && change != Change::Bounds,
        }
    }

    /// Returns the limits to the checks that the result has had.
    pub(super) fn caveats(&self, result: &Launch) -> Vec<Caveat> {
        let mut caveats = Vec::new();
        if !self.known.is_empty() {
            caveats.push(Caveat::HadOwnFault);
        }
        if self.oclgrind.is_none() {
            caveats.push(Caveat::NoOclgrind);
        } else if !self.has_simulated {
            caveats.push(Caveat::NeverSimulated);
        } else if !Coverage::affordable_for(result).races {
            caveats.push(Caveat::RacesUnchecked);
        }
        caveats
    }

    /// Returns whether Oclgrind passes a case, or `None` if it cannot tell.
    fn ask_oclgrind(&mut self, case: &Case, change: Change) -> Option<bool> {
        let mut prepared = case.good_or_failing();
        let mut coverage = Coverage::affordable_for(case.launch());
        if change == Change::Code {
            prepared.program = with_added_options(&prepared.program, STRICT_OPTIONS)?;
            coverage.uninitialized = true;
        } else if case.launch().work.items() > MAX_SIMULATED_ITEMS {
            return None;
        }
        let simulation = self.simulate(&prepared, coverage)?;
        let mut found = simulation.complaints.keys();
        if found.any(|kind| !self.known.contains(kind)) {
            return Some(false);
        }
        let has_seen_all = simulation.outputs.is_ok() && coverage.all_groups;
        has_seen_all.then_some(true)
    }

    /// Runs a launch on Oclgrind, if that is installed.
    fn simulate(&mut self, prepared: &Prepared, coverage: Coverage) -> Option<Simulation> {
        let simulation = self.oclgrind.as_mut()?.run(prepared, coverage);
        self.has_simulated |= coverage.all_groups && simulation.outputs.is_ok();
        Some(simulation)
    }
}

/// Returns the faults that guard bands have shown, in Oclgrind's terms.
fn faults_between_bands(guarded: &Guarded) -> BTreeSet<Complaint> {
    let mut faults = match guarded.reads {
        StrayReads::NotSeen => BTreeSet::new(),
        StrayReads::Seen => BTreeSet::from([Complaint::Read]),
        StrayReads::OutputsVary => BTreeSet::from([Complaint::Race]),
    };
    if !guarded.writes.is_empty() {
        faults.insert(Complaint::Write);
    }
    faults
}

impl fmt::Display for Caveat {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Caveat::HadOwnFault => {
                "the launch had a fault of its own to begin with; see `clreplay diagnose`"
            }
            Caveat::NoOclgrind => {
                "Oclgrind is not installed, so only guard bands could check the changes"
            }
            Caveat::NeverSimulated => {
                "Oclgrind could not run it, so only guard bands could check the changes"
            }
            Caveat::RacesUnchecked => "it has too much memory for Oclgrind to look for races",
        })
    }
}
