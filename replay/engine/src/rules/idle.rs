//! Finds the rules that have no effect, which are most likely mistakes. Nothing here needs a device.

use super::list::Rules;
use super::rule::{Ignored, Origin, Rule};
use crate::input::ProgramCache;
use crate::places::{Excess, LastPointer};
use clreplay_format::bundle::{Bundle, IndexEntry};
use clreplay_format::launch::Launch;
use clreplay_format::signature::Signature;
use clreplay_format::types::{Leaf, LeafKind};
use clreplay_format::view::View;
use std::collections::HashSet;
use std::fmt;

/// Why a rule has no effect. It displays as what follows the rule's name in a sentence.
#[derive(Clone, Debug)]
pub enum Idleness {
    /// The bundle has no launch, or no argument, that it selects.
    MatchesNothing,
    /// The rule from this origin comes later, selects all that it does, and sets all its keys.
    Overridden(Origin),
    /// It only names elements to ignore, and the earlier rule from this origin ignores them all.
    AlreadyIgnored(Origin),
    /// It only gives limits for floats to an argument that holds integers.
    ToleranceForIntegers,
    /// It only gives a limit for integers to an argument that holds floats.
    IntegerLimitForFloats,
}

impl fmt::Display for Idleness {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Idleness::MatchesNothing => f.write_str("matches nothing in the bundle"),
            Idleness::Overridden(later) => write!(f, "has no effect, since {later} overrides it"),
            Idleness::AlreadyIgnored(earlier) => write!(
                f,
                "has no effect, since {earlier} ignores every element; put a rule with \
                 `ignore = false` between them"
            ),
            Idleness::ToleranceForIntegers => {
                f.write_str("has no effect, since the limit for integers is `int_abs`")
            }
            Idleness::IntegerLimitForFloats => {
                f.write_str("has no effect, since `int_abs` does not reach floats")
            }
        }
    }
}

impl Rules {
    /// Returns each rule that has no effect on `bundle`, and why. `matches` tells whether the
    /// bundle has anything that a rule selects.
    pub fn idle(
        &self,
        bundle: &Bundle,
        mut matches: impl FnMut(&Rule) -> bool,
    ) -> Vec<(&Rule, Idleness)> {
        let mut idle = Vec::new();
        for (position, rule) in self.iter().enumerate() {
            let mut later = self.iter().skip(position + 1);
            if !matches(rule) {
                idle.push((rule, Idleness::MatchesNothing));
            } else if let Some(later) = later.find(|later| later.overrides(rule)) {
                idle.push((rule, Idleness::Overridden(later.origin.clone())));
            } else if let Some(earlier) = self.ignoring_all_before(position, rule) {
                idle.push((rule, Idleness::AlreadyIgnored(earlier.origin.clone())));
            } else if let Some(why) = self.limits_for_other_type(rule, bundle) {
                idle.push((rule, why));
            }
        }
        idle
    }

    /// Returns an earlier rule that leaves nothing to add for the one at `position`.
    fn ignoring_all_before(&self, position: usize, rule: &Rule) -> Option<&Rule> {
        let sets_more = rule.element.is_some() || !rule.tolerance.is_exact();
        if sets_more || !matches!(rule.ignore, Some(Ignored::Elements(_))) {
            return None;
        }
        let earlier: Vec<_> = self.iter().take(position).collect();
        let latest_first = earlier.into_iter().rev();
        latest_first
            .take_while(|it| it.ignore != Some(Ignored::Nothing))
            .find(|it| it.ignore == Some(Ignored::everything()) && it.selects_all_of(rule))
    }

    /// Tells whether a rule only sets limits that cannot reach the types of what it names.
    fn limits_for_other_type(&self, rule: &Rule, bundle: &Bundle) -> Option<Idleness> {
        let tolerance = rule.tolerance;
        let sets_more = rule.element.is_some() || rule.ignore.is_some();
        if !rule.names_argument() || sets_more || tolerance.outliers.is_some() {
            return None;
        }
        let (why, is_idle_for_floats) = match (tolerance.has_float_limit(), tolerance.int_abs) {
            (true, None) => (Idleness::ToleranceForIntegers, false),
            (false, Some(_)) => (Idleness::IntegerLimitForFloats, true),
            _ => return None,
        };
        let is_out_of_reach = |leaf: &Leaf| match leaf.kind {
            LeafKind::Number(element) => element.scalar.is_float() == is_idle_for_floats,
            LeafKind::Pointer(_) | LeafKind::Opaque => false,
        };
        let mut types = Vec::new();
        for (launch, signature) in rule.recorded_kernels(bundle) {
            let checks = self.checks_for(&launch, &launch.device, &signature);
            let map = checks.map(&launch, bundle);
            let found = map.select_with(
                rule.argument.as_ref()?,
                LastPointer::Followed,
                Excess::Clipped,
            );
            for selected in found.into_iter().flatten() {
                types.push(selected.data_type?);
            }
        }
        let is_idle = types
            .iter()
            .all(|it| it.leaves().iter().all(is_out_of_reach));
        (is_idle && !types.is_empty()).then_some(why)
    }
}

impl Rule {
    /// Returns the first launch of each kernel that the rule selects, on whichever device. The
    /// launches of one kernel of one program all have the same parameters.
    pub fn kernels_in<'a>(&self, bundle: &'a Bundle) -> Vec<IndexEntry<'a>> {
        let mut seen = HashSet::new();
        let mut entries = bundle.manifest.entries();
        entries.retain(|entry| {
            self.selects(entry.kernel, entry.id.number)
                && seen.insert((entry.kernel, entry.program))
        });
        entries
    }

    /// Returns whether the bundle has a launch and an argument that the rule is about, going by the
    /// names that are known without a compiler.
    pub fn matches_as_recorded(&self, bundle: &Bundle) -> bool {
        if !self.names_argument() {
            return !self.kernels_in(bundle).is_empty();
        }
        self.recorded_kernels(bundle)
            .any(|(launch, signature)| self.finds_argument(&launch, &signature))
    }

    /// Returns the memory arguments that it could have named, as far as they are known without a
    /// compiler. A name may come more than once.
    #[doc(hidden)]
    pub fn recorded_memory_names(&self, bundle: &Bundle) -> Vec<String> {
        let mut names = Vec::new();
        for (launch, signature) in self.recorded_kernels(bundle) {
            let arguments = View::of_arguments(&launch).into_iter();
            let indices = arguments.filter_map(|view| view.argument);
            names.extend(indices.map(|index| signature[index].label(index)));
        }
        names
    }

    /// Reads the launches of [`Rule::kernels_in`]. A damaged one is passed over, since whatever
    /// uses it reports that.
    fn recorded_kernels(&self, bundle: &Bundle) -> impl Iterator<Item = (Launch, Signature)> {
        let mut programs = ProgramCache::default();
        self.kernels_in(bundle)
            .into_iter()
            .filter_map(move |entry| {
                let launch = bundle.launch(entry.id).ok()?;
                let program = programs.read(bundle, &launch.program).ok()?;
                let signature = programs.signature(&launch, &program);
                Some((launch, signature))
            })
    }

    /// Returns whether this rule leaves nothing of an `earlier` one.
    fn overrides(&self, earlier: &Rule) -> bool {
        // Only `ignore = false` replaces what is ignored. Any other value adds to it.
        let adds_to_ignored = matches!(self.ignore, Some(Ignored::Elements(_)));
        if adds_to_ignored && earlier.ignore.is_some() {
            return false;
        }
        let mut keys = self.keys_set().into_iter().zip(earlier.keys_set());
        self.selects_all_of(earlier) && keys.all(|(is_set, was_set)| is_set || !was_set)
    }

    /// Returns whether this rule is sure to select all that another does.
    fn selects_all_of(&self, other: &Rule) -> bool {
        is_as_wide(&self.kernel, &other.kernel)
            && is_as_wide(&self.launches, &other.launches)
            && is_as_wide(&self.device, &other.device)
            && is_as_wide(&self.argument, &other.argument)
    }
}

/// Returns whether one selector is sure to match all that another does.
fn is_as_wide<T: PartialEq>(selector: &Option<T>, other: &Option<T>) -> bool {
    selector.is_none() || selector == other
}
