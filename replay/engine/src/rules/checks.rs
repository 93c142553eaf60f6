//! What the rules come to for one launch.

use super::check::Check;
use super::rule::Rule;
use crate::places::{Excess, MemoryMap, Place, PlaceError, Selected, argument_named, tables_of};
use clreplay_format::bundle::ChunkSource;
use clreplay_format::launch::Launch;
use clreplay_format::signature::Signature;
use clreplay_format::types::{DataType, Types};
use std::ops::Deref;
use std::sync::Arc;

/// How a launch is compared. It dereferences to a [`Check`] for each argument.
///
/// The rules about parts of arguments, and about other memory, are kept as they were written. So it
/// still holds for a launch whose memory has been cut down.
#[derive(Clone, Debug, Default)]
pub struct Checks {
    arguments: Vec<Check>,
    /// The rules that apply to the launch, in order.
    pub(super) rules: Vec<Applied>,
}

/// A rule, with the names in it looked up.
#[derive(Clone, Debug)]
pub(super) struct Applied {
    pub rule: Rule,
    pub subject: Subject,
    /// The type that it states.
    pub data_type: Option<Result<DataType, PlaceError>>,
}

/// What a rule is about.
#[derive(Clone, Debug, PartialEq)]
pub(super) enum Subject {
    /// All memory.
    Everything,
    /// The whole argument with this index.
    Argument(usize),
    /// Whatever a map of the memory finds there.
    Place(Place),
}

impl Applied {
    fn new(rule: &Rule, signature: &Signature, tables: &[Arc<Types>]) -> Applied {
        let subject_of = |place: &Place| {
            let names = signature.iter().map(|parameter| parameter.name.as_str());
            match argument_named(place.text(), names) {
                Some(index) => Subject::Argument(index),
                None => Subject::Place(place.clone()),
            }
        };
        Applied {
            subject: rule
                .argument
                .as_ref()
                .map_or(Subject::Everything, subject_of),
            data_type: rule.element.as_ref().map(|stated| stated.among(tables)),
            rule: rule.clone(),
        }
    }

    /// Returns whether it is about all of the argument with this index, or else about all memory.
    pub fn covers(&self, argument: Option<usize>) -> bool {
        self.subject == Subject::Everything
            || Some(&self.subject) == argument.map(Subject::Argument).as_ref()
    }

    /// Returns the type that it states, if the program has that.
    fn known_type(&self) -> Option<&DataType> {
        self.data_type.as_ref()?.as_ref().ok()
    }
}

impl Checks {
    /// Applies rules, which all select the launch, to its arguments.
    pub(super) fn new<'a>(
        rules: impl Iterator<Item = &'a Rule>,
        launch: &Launch,
        signature: &Signature,
    ) -> Checks {
        let tables = tables_of(launch, signature);
        let applied = |rule| Applied::new(rule, signature, &tables);
        let rules: Vec<Applied> = rules.map(applied).collect();

        let mut arguments = Vec::new();
        for (index, (argument, parameter)) in launch.arguments.iter().zip(signature).enumerate() {
            let own = rules.iter().filter(|it| it.covers(Some(index)));
            let stated = own.clone().filter_map(Applied::known_type).next_back();
            let mut check = Check::of_argument(index, &argument.value, parameter, stated.cloned());
            check.follow(own.map(|applied| &applied.rule));
            arguments.push(check);
        }
        Checks { arguments, rules }
    }

    /// Returns which type each byte of the launch has. `inputs` holds the chunks of its inputs, and
    /// is read only to follow pointers. A stated type that does not fit the launch is passed over.
    ///
    /// # Panics
    ///
    /// If there is no check for one of the launch's memory arguments.
    pub fn map<'a>(&self, launch: &'a Launch, inputs: &'a dyn ChunkSource) -> MemoryMap<'a> {
        self.map_after(self.rules.len(), launch, inputs)
    }

    /// Returns the map with the types that the first so many rules state for places.
    pub(super) fn map_after<'a>(
        &self,
        rules: usize,
        launch: &'a Launch,
        inputs: &'a dyn ChunkSource,
    ) -> MemoryMap<'a> {
        let named = |check: &Check| (check.name.clone(), check.typing());
        let mut map = MemoryMap::new(launch, self.iter().map(named).collect(), inputs);
        for applied in &self.rules[..rules] {
            match (&applied.subject, applied.known_type()) {
                (&Subject::Argument(index), Some(_)) if self[index].is_type_stated => {
                    map.restate_argument(index, &self[index].typing());
                }
                // `Rules::misfits` tells of a place that no launch has.
                (Subject::Place(place), Some(data_type)) => {
                    _ = map.state(place, data_type, Excess::Clipped)
                }
                _ => {}
            }
        }
        map
    }

    /// Returns the first rule whose place names other values than it does under `recorded`, which
    /// has the same rules and other types. One that names nothing there was written for these.
    pub(crate) fn first_shifted(
        &self,
        recorded: &Checks,
        launch: &Launch,
        inputs: &dyn ChunkSource,
    ) -> Option<&Rule> {
        let maps = [recorded, self].map(|checks| checks.map(launch, inputs));
        let is_shifted = |place: &Place| {
            let [then, now] = maps.each_ref().map(|map| map.select_clipped(place));
            let is_same = |(then, now): (&Selected, &Selected)| then.has_bytes_of(now);
            !then.is_empty() && (then.len() != now.len() || !then.iter().zip(&now).all(is_same))
        };
        let mut rules = self.rules_with_places();
        rules.find_map(|(rule, place)| is_shifted(place).then_some(rule))
    }

    /// Returns the rules that state a type for some of the launch's memory.
    pub(crate) fn types_in_use(&self, launch: &Launch, inputs: &dyn ChunkSource) -> Vec<&Rule> {
        let is_in_use = |&(position, applied): &(usize, &Applied)| match &applied.subject {
            _ if applied.known_type().is_none() => false,
            Subject::Everything => true,
            &Subject::Argument(index) => self[index].is_type_stated,
            Subject::Place(place) => {
                let map = self.map_after(position, launch, inputs);
                !map.select_clipped(place).is_empty()
            }
        };
        let in_use = self.rules.iter().enumerate().filter(is_in_use);
        in_use.map(|(_, applied)| &applied.rule).collect()
    }

    /// Returns whether a rule knows some values by their position, which moving memory would
    /// change.
    pub(crate) fn go_by_position(&self) -> bool {
        let ignores_in_argument = self.iter().any(|check| !check.ignore.is_empty());
        let mut rules = self.rules_with_places();
        let ignores_elsewhere = rules.any(|(rule, _)| rule.ignored_numbers().is_some());
        ignores_in_argument || ignores_elsewhere || self.go_by_size()
    }

    /// Returns whether a place has an index or an offset, which smaller memory may not have.
    pub(crate) fn go_by_size(&self) -> bool {
        let mut rules = self.rules_with_places();
        rules.any(|(_, place)| place.has_position())
    }

    /// Returns the rules that name something other than a whole argument.
    fn rules_with_places(&self) -> impl Iterator<Item = (&Rule, &Place)> {
        self.rules
            .iter()
            .filter_map(|applied| match &applied.subject {
                Subject::Place(place) if !place.is_bare_argument() => Some((&applied.rule, place)),
                _ => None,
            })
    }
}

impl Deref for Checks {
    type Target = [Check];

    fn deref(&self) -> &[Check] {
        &self.arguments
    }
}

/// Makes checks that no rule has a part in.
impl From<Vec<Check>> for Checks {
    fn from(arguments: Vec<Check>) -> Checks {
        Checks {
            arguments,
            rules: Vec::new(),
        }
    }
}
