//! Applies the rules to each area of a launch's memory.
//!
//! An area of one scalar or vector type, of which every rule is about all, needs only a [`Check`].
//! Any other gets [`Clause`]s for each of its parts, which say what holds for which values.

use super::check::Check;
use super::checks::{Applied, Checks, Subject};
use super::rule::{Ignored, Rule};
use super::tolerance::Tolerance;
use crate::places::{Area, Excess, Hop, LastPointer, MemoryMap, Part, Place, Selected};
use std::collections::HashMap;
use std::ops::Range;
use std::sync::Arc;

/// What one rule says of some values in a [`Part`]. A later clause overrides an earlier one.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Clause {
    /// The positions that it is about, in order, or `None` for all.
    pub positions: Option<Arc<[Range<u64>]>>,
    /// The field of each element that it is about.
    pub path: Vec<Hop>,
    pub effect: Effect,
}

/// What a [`Clause`] says.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Effect {
    /// The values get the limits that this sets.
    Tolerate(Tolerance),
    /// The values may hold anything, or may not.
    Ignore(bool),
}

/// The parts of an area that is not plain, each with its clauses.
pub(crate) type RuledParts = Vec<(Part, Vec<Clause>)>;

/// What a rule that names a place has found in one area.
struct Finding {
    /// The rule's position in the list.
    rule: usize,
    effect: Effect,
    selected: Selected,
}

impl Checks {
    /// Returns the check for each area of a map, with the parts of those that it does not describe.
    pub(crate) fn of_areas(&self, map: &MemoryMap) -> Vec<(Check, Option<RuledParts>)> {
        let findings = self.findings(map);
        let of_area = |(index, area)| {
            let findings = findings.get(&index).map_or(&[][..], Vec::as_slice);
            self.of_area(area, findings)
        };
        map.areas().iter().enumerate().map(of_area).collect()
    }

    /// Returns what the rules that name places find, by area and in the order of the rules.
    fn findings(&self, map: &MemoryMap) -> HashMap<usize, Vec<Finding>> {
        let mut by_area: HashMap<usize, Vec<Finding>> = HashMap::new();
        for (position, Applied { rule, subject, .. }) in self.rules.iter().enumerate() {
            let Subject::Place(place) = subject else {
                continue;
            };
            for (effect, selected) in effects_on(map, place, rule) {
                let Some((area, _)) = selected.area_and_part else {
                    continue;
                };
                by_area.entry(area).or_default().push(Finding {
                    rule: position,
                    effect,
                    selected,
                });
            }
        }
        by_area
    }

    fn of_area(&self, area: &Area, findings: &[Finding]) -> (Check, Option<RuledParts>) {
        let argument = area.view.argument;
        let findings_of = |position: usize| {
            let start = findings.partition_point(|it| it.rule < position);
            &findings[start..findings.partition_point(|it| it.rule <= position)]
        };
        let is_about_all = |position: usize| {
            let is_all = |it: &Finding| it.selected.is_whole_area && argument.is_none();
            self.rules[position].covers(argument) || findings_of(position).iter().any(is_all)
        };
        let positions = 0..self.rules.len();
        let check = match argument {
            Some(index) => self[index].clone(),
            None => {
                let mut check = Check::of_type(area.name.clone(), area.typing());
                let about_all = positions.clone().filter(|&it| is_about_all(it));
                check.follow(about_all.map(|position| &self.rules[position].rule));
                check
            }
        };
        if area.is_plain() && findings.iter().all(|it| is_about_all(it.rule)) {
            return (check, None);
        }

        let mut parts: RuledParts = area
            .parts
            .iter()
            .map(|it| (it.clone(), Vec::new()))
            .collect();
        for position in positions {
            if is_about_all(position) {
                let clauses = clauses_for_all(&self.rules[position].rule, area, &check);
                for (_, own) in &mut parts {
                    own.extend_from_slice(&clauses);
                }
                continue;
            }
            for finding in findings_of(position) {
                let selected = &finding.selected;
                let (_, part) = selected.area_and_part.expect("it was found in an area");
                parts[part].1.push(Clause {
                    positions: Some(selected.positions.as_slice().into()),
                    path: selected.path.clone(),
                    effect: finding.effect,
                });
            }
        }
        (check, Some(parts))
    }
}

/// Returns what a rule says of each thing that its place names.
fn effects_on(map: &MemoryMap, place: &Place, rule: &Rule) -> Vec<(Effect, Selected)> {
    let mut effects = Vec::new();
    let mut add = |effect: Effect, last: LastPointer| {
        let found = map
            .select_with(place, last, Excess::Clipped)
            .into_iter()
            .flatten();
        let found = found.filter(|it| rule.can_be_about(it));
        effects.extend(found.map(|selected| (effect, selected)));
    };
    // No tolerance is for an address, so one that names a pointer is for what that leads to.
    if !rule.tolerance.is_exact() {
        add(Effect::Tolerate(rule.tolerance), LastPointer::Followed);
    }
    if let Some(ignored) = &rule.ignore {
        let is_ignored = *ignored != Ignored::Nothing;
        add(Effect::Ignore(is_ignored), LastPointer::Itself);
    }
    effects
}

/// Returns the clauses of a rule about a whole area. The numbers that it ignores count the check's
/// elements, which are bytes for a struct.
fn clauses_for_all(rule: &Rule, area: &Area, check: &Check) -> Vec<Clause> {
    let clause = |positions, effect| Clause {
        positions,
        path: Vec::new(),
        effect,
    };
    let mut clauses = vec![clause(None, Effect::Tolerate(rule.tolerance))];
    match &rule.ignore {
        None => {}
        Some(Ignored::Nothing) => clauses.push(clause(None, Effect::Ignore(false))),
        Some(Ignored::Elements(numbers)) => {
            let size = check.element_size() as u64;
            let position = |it: u64| area.view.offset.saturating_add(it.saturating_mul(size));
            let ranges = numbers
                .ranges()
                .map(|it| position(it.start)..position(it.end));
            clauses.push(clause(Some(ranges.collect()), Effect::Ignore(true)));
        }
    }
    clauses
}
