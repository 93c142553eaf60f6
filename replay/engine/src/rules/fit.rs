//! Finds the rules whose place or type fits no launch of a bundle.
//!
//! A rule may be shared by kernels that differ, and by launches of different sizes. So a launch
//! passes over what does not fit it, and only a rule that fits none is a mistake.

use super::checks::{Checks, Subject};
use super::list::Rules;
use super::rule::{Origin, Rule};
use crate::places::{Excess, LastPointer, PlaceError};
use clreplay_format::bundle::{Bundle, ChunkSource, IndexEntry};
use clreplay_format::launch::{Launch, LaunchId};
use clreplay_format::program::{Code, Program};
use clreplay_format::signature::{self, Signature};
use clreplay_format::{kernel_name, text};
use thiserror::Error;

/// A rule whose place or type fits no launch that it selects.
#[derive(Clone, Debug, Error)]
#[error("{origin}: {}{cause}", in_kernel(kernel.as_deref()))]
#[non_exhaustive]
pub struct Misfit {
    /// Where the rule was written.
    pub origin: Origin,
    /// The kernel that it comes nearest to fitting, unless it is equally far from several.
    kernel: Option<String>,
    cause: PlaceError,
    /// Whether the bundle stores the types of every launch that was tried, so that a compiler would
    /// tell no more.
    pub is_by_stored_types: bool,
}

fn in_kernel(kernel: Option<&str>) -> String {
    let words = |kernel| format!("in {}, ", text::escape(kernel_name::readable(kernel)));
    kernel.map(words).unwrap_or_default()
}

impl Misfit {
    /// Returns whether the rule is a `--type`.
    pub fn is_flag(&self) -> bool {
        matches!(self.origin, Origin::TypeFlag(_))
    }

    /// Returns whether no launch has anything of the name that the place starts with.
    pub(super) fn is_about_root(&self) -> bool {
        self.cause.is_about_root()
    }

    /// Returns the one that tells more, of two for the same rule.
    pub fn or(mut self, other: Misfit) -> Misfit {
        let is_by_stored_types = self.is_by_stored_types && other.is_by_stored_types;
        if other.cause.tells_more_than(&self.cause) {
            self = other;
        } else if self.cause.add_names_of(other.cause) && self.kernel != other.kernel {
            self.kernel = None;
        }
        Misfit {
            is_by_stored_types,
            ..self
        }
    }
}

impl Rules {
    /// Returns each rule whose place or type fits none of the launches that it selects and
    /// `is_tried` on. A rule for a whole argument that is not there is only [idle](Rules::idle).
    ///
    /// `signature_of` gives a launch's parameters. Where it gives none, the rule may fit.
    pub fn misfits(
        &self,
        bundle: &Bundle,
        is_tried: impl Fn(&Rule, LaunchId) -> bool,
        mut signature_of: impl FnMut(&Launch) -> Option<Signature>,
    ) -> Vec<Misfit> {
        let mut misfits = Vec::new();
        for (position, rule) in self.iter().enumerate().filter(|(_, it)| it.needs_map()) {
            let launches = rule.launches_in(bundle).filter(|it| is_tried(rule, it.id));
            misfits.extend(self.misfit(position, bundle, launches, &mut signature_of));
        }
        misfits
    }

    /// Returns why the rule at a position fits none of some launches, if there are any.
    fn misfit<'a>(
        &self,
        position: usize,
        bundle: &Bundle,
        launches: impl Iterator<Item = IndexEntry<'a>>,
        signature_of: &mut impl FnMut(&Launch) -> Option<Signature>,
    ) -> Option<Misfit> {
        let rule = self.iter().nth(position)?;
        let mut nearest: Option<Misfit> = None;
        for entry in launches {
            // A damaged launch is reported by whatever uses it.
            let launch = bundle.launch(entry.id).ok()?;
            let signature = signature_of(&launch)?;
            let misfit = Misfit {
                cause: self
                    .fit(position, rule, &launch, &signature, bundle)
                    .err()?,
                origin: rule.origin.clone(),
                is_by_stored_types: launch.types.is_some(),
                kernel: Some(launch.kernel),
            };
            nearest = Some(match nearest {
                Some(earlier) => earlier.or(misfit),
                None => misfit,
            });
        }
        nearest
    }

    /// Fails unless the rule at a position fits a launch, on a device that it selects.
    fn fit(
        &self,
        position: usize,
        rule: &Rule,
        launch: &Launch,
        signature: &Signature,
        inputs: &dyn ChunkSource,
    ) -> Result<(), PlaceError> {
        let goes_along = |other: &&Rule| {
            let has_its_device = other.device.is_none() || other.device == rule.device;
            has_its_device && other.selects(&launch.kernel, launch.number)
        };
        let checks = Checks::new(self.iter().filter(goes_along), launch, signature);
        let earlier = self.iter().take(position).filter(goes_along).count();
        let applied = &checks.rules[earlier];
        let stated = applied.data_type.clone().transpose();

        let place = match &applied.subject {
            Subject::Place(place) => place,
            &Subject::Argument(index) if stated?.is_some() && !checks[index].is_type_stated => {
                return Err(PlaceError::TypeInImage(checks[index].name.clone()));
            }
            Subject::Argument(_) | Subject::Everything => return Ok(()),
        };
        let mut map = checks.map_after(earlier, launch, inputs);
        if let Some(stated) = applied.data_type.clone() {
            map.select(place)?;
            map.state(place, &stated?, Excess::Refused)?;
        }
        if rule.tolerance.is_exact() && rule.ignore.is_none() {
            return Ok(());
        }
        let map = checks.map(launch, inputs);
        let last = match rule.ignore {
            Some(_) => LastPointer::Itself,
            None => LastPointer::Followed,
        };
        for selected in map.select_with(place, last, Excess::Refused)? {
            map.compared_area(&selected)?;
            if !rule.can_be_about(&selected) {
                return Err(PlaceError::IgnoresNumbersOfPart);
            }
        }
        Ok(())
    }
}

impl Rule {
    /// Fails if the rule states a type of which no program that it selects has even the word. That
    /// needs no compiler.
    #[doc(hidden)]
    pub fn check_type_name(&self, bundle: &Bundle) -> Result<(), PlaceError> {
        let Some((stated, word)) = self
            .element
            .as_ref()
            .and_then(|it| Some((it, it.own_word()?)))
        else {
            return Ok(());
        };
        let entries = self.kernels_in(bundle);
        let mut tables = Vec::new();
        for entry in &entries {
            // Damage is reported by whatever uses the launch.
            let (Ok(launch), Ok(program)) =
                (bundle.launch(entry.id), bundle.program(entry.program))
            else {
                return Ok(());
            };
            if launch.types.is_none() && may_define(&program, word) {
                return Ok(());
            }
            tables.extend(launch.types);
        }
        if entries.is_empty() {
            return Ok(());
        }
        stated.among(&tables).map(drop)
    }

    /// Returns the launches that it selects. The first of each kernel is the likeliest to fit, so
    /// those come first.
    fn launches_in<'a>(&self, bundle: &'a Bundle) -> impl Iterator<Item = IndexEntry<'a>> {
        let all = bundle.manifest.entries().into_iter();
        let selected = all.filter(|entry| self.selects(entry.kernel, entry.id.number));
        self.kernels_in(bundle).into_iter().chain(selected)
    }
}

fn may_define(program: &Program, word: &str) -> bool {
    let mut parts = program.parts().into_iter();
    parts.any(|part| matches!(part.code, Code::Il { .. }) || signature::mentions(part, word))
}
