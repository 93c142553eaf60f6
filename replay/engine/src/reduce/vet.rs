//! Keeps the reducer from trading the bug for one of its own making.

use super::{Case, Risk};
use crate::diagnose::guard::{self, Guarded};
use crate::diagnose::oclgrind::{Complaint, Coverage, Oclgrind, Simulated};
use crate::diagnose::with_options;
use crate::input::Input;
use crate::old::{Replayer, Subject};
use anyhow::{Result, ensure};
use clreplay_format::launch::Launch;
use std::collections::BTreeSet;

/// A trial of more work-items is left to the guard bands, which are quicker.
const SIMULATED_ITEMS: u64 = 1 << 14;
/// Edited code is built so that nothing undefined is optimized out of sight.
const STRICT: &str = "-cl-opt-disable -Werror=uninitialized -Werror=return-type -Werror=array-bounds \
                      -Werror=division-by-zero -Werror=shift-count-overflow -Werror=unsequenced -Werror=int-conversion \
                      -Werror=incompatible-pointer-types -Werror=implicit-int -Werror=implicit-function-declaration";

pub struct Vet {
    oclgrind: Option<Oclgrind>,
    /// The kinds of fault that the launch came with.
    known: BTreeSet<Complaint>,
    /// Whether Oclgrind has run a whole case to its end.
    has_simulated: bool,
}

fn kinds(guarded: &Guarded) -> BTreeSet<Complaint> {
    let found = [
        (!guarded.writes.is_empty(), Complaint::Write),
        (guarded.reads, Complaint::Read),
        (guarded.varies, Complaint::Race),
    ];
    found
        .into_iter()
        .filter_map(|(found, kind)| found.then_some(kind))
        .collect()
}

impl Vet {
    pub fn new(replayer: &mut Replayer, input: &Input, case: &Case) -> Result<Vet> {
        let mut vet = Vet {
            oclgrind: Oclgrind::find(),
            known: BTreeSet::new(),
            has_simulated: false,
        };
        if let Some(Ok(guarded)) = case
            .good()
            .map(|good| guard::run(replayer, input, &good, &[]))
        {
            ensure!(
                !guarded.varies,
                "the good configuration's outputs vary from run to run; see `clreplay diagnose`"
            );
            vet.known = kinds(&guarded);
        }
        let simulated = vet.simulate(replayer, input, case, Coverage::of(&case.bad.launch));
        vet.known
            .extend(simulated.iter().flat_map(Simulated::kinds));
        Ok(vet)
    }

    fn simulate(
        &mut self,
        replayer: &mut Replayer,
        input: &Input,
        case: &Case,
        coverage: Coverage,
    ) -> Option<Simulated> {
        let mut subject = case.good().unwrap_or(case.bad.clone());
        if coverage.uninitialized {
            subject = Subject {
                program: with_options(&subject.program, STRICT)?,
                ..subject
            };
        }
        let simulated = self
            .oclgrind
            .as_mut()?
            .run(replayer, input, &subject, coverage);
        self.has_simulated |= coverage.all_groups && simulated.after.is_ok();
        Some(simulated)
    }

    /// Whether the case has no fault that the first one lacked. `reach` is how large each allocation last was.
    pub fn passes(
        &mut self,
        replayer: &mut Replayer,
        input: &Input,
        case: &Case,
        risk: Risk,
        reach: &[u64],
        is_compilers: bool,
    ) -> bool {
        let launch = &case.bad.launch;
        // An old access out of bounds would hide a new one.
        if risk == Risk::Bounds
            && [Complaint::Read, Complaint::Write]
                .iter()
                .any(|it| self.known.contains(it))
        {
            return false;
        }
        if launch.id().build || is_compilers && risk != Risk::Bounds {
            return true;
        }
        let coverage = Coverage {
            uninitialized: risk == Risk::Body,
            ..Coverage::of(launch)
        };
        let is_small = launch.work.global.iter().product::<u64>() <= SIMULATED_ITEMS;
        if (is_small || risk == Risk::Body)
            && let Some(simulated) = self.simulate(replayer, input, case, coverage)
        {
            match simulated.kinds().is_subset(&self.known) {
                false => return false,
                true if simulated.after.is_ok() && coverage.all_groups => return true,
                true => {}
            }
        }
        match case.good() {
            _ if risk == Risk::Body => false,
            Some(good) => match guard::run(replayer, input, &good, reach) {
                Ok(guarded) => kinds(&guarded).is_subset(&self.known),
                Err(failure) => {
                    failure.verdict == crate::verdict::Verdict::Unsupported && risk != Risk::Bounds
                }
            },
            None => risk == Risk::Slight,
        }
    }

    pub fn caveats(&self, launch: &Launch) -> Vec<&'static str> {
        let caveats = [
            (
                !self.known.is_empty(),
                "the launch had a fault of its own to begin with; see `clreplay diagnose`",
            ),
            (
                self.oclgrind.is_none(),
                "Oclgrind is not installed, so only guard bands could check the changes",
            ),
            (
                self.oclgrind.is_some() && !self.has_simulated,
                "Oclgrind could not run it, so only guard bands could check the changes",
            ),
            (
                self.has_simulated && !Coverage::of(launch).races,
                "it has too much memory for Oclgrind to look for races",
            ),
        ];
        caveats
            .into_iter()
            .filter_map(|(holds, text)| holds.then_some(text))
            .collect()
    }
}
