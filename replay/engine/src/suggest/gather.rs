//! Gathers the surveys of many launches, by kernel and place.

use crate::input::Input;
use crate::judge::Outcome;
use crate::replay::Options;
use crate::rules::{Rule, Rules, RulesError};
use crate::survey::{Finding, Subject, Variation};
use crate::verdict::Verdict;
use clreplay_format::bundle;
use clreplay_format::select::Numbers;
use clreplay_format::text;
use std::collections::{BTreeMap, BTreeSet, HashMap};

/// Why no rules can be suggested for a bundle.
#[derive(Debug, thiserror::Error)]
pub enum SuggestError {
    /// Its rules file cannot be read.
    #[error(transparent)]
    Unreadable(#[from] bundle::Error),
    /// Its rules are wrong.
    #[error(transparent)]
    Rules(#[from] RulesError),
}

/// Gathers what the launches of a suite need, one bundle after the other.
#[derive(Default)]
pub struct Suggester {
    /// The values of `--type`, each with the kernels whose differences it has typed.
    pub(super) types: Vec<(String, BTreeSet<String>)>,
    /// How many launches of the bundles have not been added.
    pub(super) unseen_launches: usize,
    /// The text of each bundle's rules.
    pub(super) own_rules: Vec<String>,
    /// The devices that the launches were replayed on.
    pub(super) devices: BTreeSet<String>,
    /// The most runs that a launch had.
    pub(super) runs: u32,
    /// Whether some launch had more runs than that, for its survey alone.
    pub(super) has_further_runs: bool,
    /// Whether some launch that may have atomics has not been seen to vary.
    pub(super) has_steady_atomics: bool,
    /// They are in the order of their first launches.
    pub(super) groups: Vec<Group>,
    /// The launches of each kernel that end in a way that no limit changes.
    pub(super) failures: BTreeMap<(String, Verdict), Numbers>,
    /// The indices of each kernel's groups.
    by_kernel: HashMap<String, Vec<usize>>,
    /// The rules of the current bundle.
    rules: Rules,
}

/// What the launches of one kernel need for one place.
pub(super) struct Group {
    pub kernel: String,
    /// The name of the device, if the earlier rules tell devices apart for this kernel.
    pub device: Option<String>,
    /// Whether a rule for all the kernel's launches would undo one for some of them.
    pub needs_launches: bool,
    pub finding: Finding,
    pub variation: Variation,
    /// The launches with tolerable errors.
    pub tolerable_in: Numbers,
    /// The launches with errors that are too large.
    pub excess_in: Numbers,
    /// The launches with a new NaN or infinity.
    pub not_finite_in: Numbers,
    /// All the launches.
    pub launches: Numbers,
}

impl Suggester {
    /// Makes a suggester for launches that are replayed with `options`, and has those ask for what
    /// it needs.
    pub fn new(options: &mut Options) -> Suggester {
        options.surveys = true;
        let types = options.types.iter().filter_map(Rule::type_flag_value);
        Suggester {
            types: types.map(|it| (it.into(), BTreeSet::new())).collect(),
            ..Suggester::default()
        }
    }

    /// Goes on to the launches of another bundle.
    pub fn start_bundle(&mut self, input: &Input) -> Result<(), SuggestError> {
        self.rules = Rules::read(&input.bundle, &input.name)?;
        self.unseen_launches += input.bundle.manifest.entries().len();
        let bytes = input.bundle.rules()?.unwrap_or_default();
        self.own_rules.push(text::decode(&bytes).into());
        Ok(())
    }

    /// Adds a launch of the current bundle, and takes the survey out of its outcome.
    pub fn add(&mut self, outcome: &mut Outcome) {
        let survey = std::mem::take(&mut outcome.survey);
        self.unseen_launches = self.unseen_launches.saturating_sub(1);
        for (flag, kernels) in &mut self.types {
            if survey.type_flags.contains(flag) {
                kernels.insert(outcome.kernel.clone());
            }
        }
        self.devices
            .extend(outcome.device.iter().map(ToString::to_string));
        self.runs = self.runs.max(outcome.runs);
        self.has_further_runs |= outcome.runs == 1 && survey.variation != Variation::Steady;
        self.has_steady_atomics |= survey.variation == Variation::Suspected;
        // If such a launch came to pass, that would fail the run.
        if outcome.expected_failure.is_some() {
            return;
        }
        if outcome.failure().is_some() {
            let key = (outcome.kernel.clone(), outcome.verdict);
            self.failures.entry(key).or_default().insert(outcome.number);
            return;
        }
        for finding in survey.findings {
            self.add_finding(outcome, finding, survey.variation);
        }
    }

    fn add_finding(&mut self, outcome: &Outcome, finding: Finding, variation: Variation) {
        let kernel = &outcome.kernel;
        let tells_devices_apart = self.rules.iter().any(|it| it.is_for_some_devices(kernel));
        let device = outcome.device.as_ref().filter(|_| tells_devices_apart);
        let device = device.map(|device| device.name.clone());
        let mut new = Group::of_launch(outcome, device, finding, variation);
        // A range may be the whole of a small launch's argument, and a part of a large one's.
        let is_uneven =
            |it: &Rule| it.is_for_some_launches(kernel) || it.is_for_some_positions(kernel);
        new.needs_launches = self.rules.iter().any(is_uneven) || !new.finding.parts.is_empty();

        let indices = self.by_kernel.entry(kernel.clone()).or_default();
        for &index in indices.iter() {
            let group = &mut self.groups[index];
            if group.device == new.device && group.finding.is_like(&new.finding) {
                return group.merge(new);
            }
        }
        // One name may stand for floats in one program, and for doubles in another.
        for &index in indices.iter() {
            if self.groups[index].shares_keys_with(&new) {
                self.groups[index].needs_launches = true;
                new.needs_launches = true;
            }
        }
        indices.push(self.groups.len());
        self.groups.push(new);
    }
}

impl Group {
    fn of_launch(
        outcome: &Outcome,
        device: Option<String>,
        finding: Finding,
        variation: Variation,
    ) -> Group {
        let launch_if = |is_among: bool| is_among.then_some(outcome.number).into_iter().collect();
        Group {
            kernel: outcome.kernel.clone(),
            device,
            needs_launches: false,
            variation,
            tolerable_in: launch_if(finding.tolerable.is_some()),
            excess_in: launch_if(finding.excess.is_some()),
            not_finite_in: launch_if(finding.not_finite > 0),
            launches: launch_if(true),
            finding,
        }
    }

    /// Returns whether the limits of one would replace those of the other, for the same launch.
    pub fn shares_keys_with(&self, other: &Group) -> bool {
        let (Subject::Numbers(own), Subject::Numbers(others)) =
            (self.finding.subject, other.finding.subject)
        else {
            return false;
        };
        self.kernel == other.kernel
            && self.finding.places() == other.finding.places()
            && own.is_float() == others.is_float()
    }

    fn merge(&mut self, other: Group) {
        self.needs_launches |= other.needs_launches;
        self.finding.merge(other.finding);
        self.variation = self.variation.max(other.variation);
        for (launches, more) in [
            (&mut self.tolerable_in, other.tolerable_in),
            (&mut self.excess_in, other.excess_in),
            (&mut self.not_finite_in, other.not_finite_in),
            (&mut self.launches, other.launches),
        ] {
            for number in more.iter() {
                launches.insert(number);
            }
        }
    }
}
