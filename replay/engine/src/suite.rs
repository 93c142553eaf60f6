//! Several bundles as one suite: which of their launches to replay, and which rules have an effect.

use crate::build::{Edits, ProjectCache, Provenance};
use crate::input::{Input, ProgramCache};
use crate::replay::{Options, Prepared, Replayer};
use crate::rules::{Misfit, Rule, Rules, RulesError, Tolerance};
use clreplay_format::bundle::IndexEntry;
use clreplay_format::launch::LaunchId;
use clreplay_format::text;
use std::collections::HashSet;
use std::ops::Range;
use std::str::FromStr;

/// One of several equal parts of a suite, such as `2/4`.
#[derive(Clone, Copy, Debug)]
pub struct Shard {
    /// Which part it is, counted from 1.
    index: u32,
    /// How many parts there are.
    count: u32,
}

/// The error of a text that names no shard.
#[derive(Debug, thiserror::Error)]
#[error("write I/N with I from 1 to N, such as 2/4")]
pub struct InvalidShard;

impl FromStr for Shard {
    type Err = InvalidShard;

    fn from_str(text: &str) -> Result<Shard, InvalidShard> {
        let (index, count) = text.split_once('/').ok_or(InvalidShard)?;
        let index = index.parse().map_err(|_| InvalidShard)?;
        let count = count.parse().map_err(|_| InvalidShard)?;
        if !(1..=count).contains(&index) {
            return Err(InvalidShard);
        }
        Ok(Shard { index, count })
    }
}

impl Shard {
    /// Returns the positions that it takes among `total` launches. They are consecutive because
    /// neighbours share programs, so that each shard needs few builds.
    fn positions(self, total: usize) -> Range<usize> {
        let end_of = |index: u32| {
            let scaled = total as u128 * u128::from(index);
            scaled.div_ceil(self.count.into()) as usize
        };
        end_of(self.index - 1)..end_of(self.index)
    }
}

/// The error of a shard with no launch to replay. It holds how many the whole suite has.
#[derive(Debug, thiserror::Error)]
#[error("this shard is empty: the suite has only {}", text::count(*.0, "launch"))]
pub struct EmptyShard(usize);

/// The launches to replay from one bundle of a suite. There may be none.
pub struct Part<'a> {
    /// The bundle.
    pub input: &'a Input,
    /// Its launches, in order.
    pub entries: Vec<IndexEntry<'a>>,
}

/// Returns the parts of a suite, with only those of their launches that fall in the shard.
pub fn take_shard(mut parts: Vec<Part>, shard: Option<Shard>) -> Result<Vec<Part>, EmptyShard> {
    let Some(shard) = shard else {
        return Ok(parts);
    };

    let total = parts.iter().map(|part| part.entries.len()).sum();
    let taken = shard.positions(total);
    if taken.is_empty() {
        return Err(EmptyShard(total));
    }
    let mut position = 0;
    for part in &mut parts {
        part.entries.retain(|_| {
            let is_taken = taken.contains(&position);
            position += 1;
            is_taken
        });
    }
    Ok(parts)
}

/// Returns whether the bundle has a launch and an argument that the rule is about, on whichever
/// device. A rule that has none is most likely misspelt.
pub fn can_apply(replayer: &mut Replayer, input: &Input, options: &Options, rule: &Rule) -> bool {
    for entry in rule.kernels_in(&input.bundle) {
        if !rule.names_argument() {
            return true;
        }
        // A launch that cannot be prepared is reported as such, and says nothing against the rule.
        let Ok(prepared) = replayer.prepare(input, entry.id, options) else {
            return true;
        };
        // The compiler is asked last, since that costs a build.
        let launch = &prepared.launch;
        let programs = [&prepared.recorded.program, &prepared.program];
        let declared = programs.map(|program| replayer.declared_signature(launch, program));
        if declared.iter().any(|it| rule.finds_argument(launch, it))
            || rule.finds_argument(launch, &replayer.signature(&prepared))
        {
            return true;
        }
    }
    false
}

/// Returns each of a bundle's rules, and each `--type`, whose place or type fits none of the
/// launches that it `is_tried` on.
pub fn misfits(
    replayer: &mut Replayer,
    input: &Input,
    options: &Options,
    is_tried: impl Fn(&Rule, LaunchId) -> bool,
) -> Result<Vec<Misfit>, RulesError> {
    let rules = Rules::read(&input.bundle, &input.name)?;
    let rules = rules.with_flags(&options.types, options.tolerance);
    let mut misfits_in = |program: fn(Prepared) -> Option<Prepared>| {
        rules.misfits(&input.bundle, &is_tried, |launch| {
            // A launch that cannot be prepared is reported as such, and is no sign of a misfit.
            let prepared = program(replayer.prepare(input, launch.id(), options).ok()?)?;
            Some(replayer.signature(&prepared))
        })
    };
    let as_edited = misfits_in(Some);
    if as_edited.is_empty() || options.edits.source.is_none() {
        return Ok(as_edited);
    }
    // Other source may rename a field, or lack the kernels that are not selected.
    let mut as_recorded = misfits_in(|prepared| prepared.as_recorded());
    as_recorded.retain(|it| as_edited.iter().any(|other| other.origin == it.origin));
    Ok(as_recorded)
}

/// Returns what [`misfits`] does, by the types that are known without a compiler.
pub fn misfits_as_recorded(input: &Input, types: &[Rule]) -> Result<Vec<Misfit>, RulesError> {
    let rules = Rules::read(&input.bundle, &input.name)?;
    let rules = rules.with_flags(types, Tolerance::default());
    let mut programs = ProgramCache::default();
    Ok(rules.misfits(
        &input.bundle,
        |_, _| true,
        |launch| {
            let program = programs.read(&input.bundle, &launch.program).ok()?;
            Some(programs.signature(launch, &program))
        },
    ))
}

/// Returns where `--source` takes the program of each kernel among `entries` from. It needs no
/// device. A program that cannot be edited is passed over, since whatever uses it reports that.
pub fn provenances(input: &Input, entries: &[IndexEntry], edits: &Edits) -> Vec<Provenance> {
    if edits.source.is_none() {
        return Vec::new();
    }
    let mut projects = ProjectCache::default();
    let mut programs = ProgramCache::default();
    let mut seen = HashSet::new();
    let kernels = entries
        .iter()
        .filter(|it| seen.insert((it.kernel, it.program)));
    let edited = kernels.filter_map(|entry| {
        let recorded = programs.read(&input.bundle, entry.program).ok()?;
        edits.edit(&recorded, entry.kernel, &mut projects).ok()
    });
    edited.map(|edited| edited.provenance).collect()
}

#[cfg(test)]
mod tests {
    use super::Shard;

    fn shard(text: &str) -> Shard {
        text.parse().unwrap()
    }

    #[test]
    fn shards_take_every_launch_once_and_differ_in_size_by_at_most_one() {
        let positions = ["1/4", "2/4", "3/4", "4/4"].map(|text| shard(text).positions(10));
        assert_eq!(positions, [0..3, 3..5, 5..8, 8..10]);
    }

    #[test]
    fn a_shard_is_empty_where_there_are_too_few_launches() {
        assert!(shard("2/2").positions(1).is_empty());
    }

    #[test]
    fn shards_are_counted_from_one_up_to_their_number() {
        assert!("0/4".parse::<Shard>().is_err());
        assert!("5/4".parse::<Shard>().is_err());
    }
}
