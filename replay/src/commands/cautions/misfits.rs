//! Refuses each `--type`, and each rule, whose place or type fits no launch.

use crate::ui;
use anyhow::{Result, bail};
use clreplay_engine::internal::rules::Misfit;
use clreplay_engine::internal::suite;
use clreplay_engine::{Input, Options, Replayer, Rule};
use clreplay_format::select::Selection;
use std::collections::HashSet;

/// Fails if none of the bundles can have a type that `--type` names. That needs no device.
pub fn of_type_names(inputs: &[Input], types: &[Rule]) -> Result<()> {
    for rule in types {
        let errors = inputs
            .iter()
            .map(|it| rule.check_type_name(&it.bundle).err());
        if let Some([error, ..]) = errors.collect::<Option<Vec<_>>>().as_deref() {
            bail!("{}: {error}", rule.origin());
        }
    }
    Ok(())
}

/// Fails if a `--type` fits none of the selected launches of the bundles.
pub fn of_flags<'a>(
    replayer: &mut Replayer,
    inputs: impl Iterator<Item = &'a Input> + Clone,
    selection: &Selection,
    options: &Options,
) -> Result<()> {
    for flag in &options.types {
        let in_each = inputs.clone().filter_map(|input| {
            let entries = input.select(selection).ok()?;
            let selected: HashSet<_> = entries.iter().map(|entry| entry.id).collect();
            let is_tried =
                |rule: &Rule, id| rule.origin() == flag.origin() && selected.contains(&id);
            // Rules that cannot be read are reported with their bundle.
            let misfits = suite::misfits(replayer, input, options, is_tried).ok()?;
            Some(misfits.into_iter().next())
        });
        let in_all: Option<Vec<Misfit>> = in_each.collect();
        if let Some(nearest) = in_all.into_iter().flatten().reduce(Misfit::or) {
            return Err(nearest.into());
        }
    }
    Ok(())
}

/// Fails if one of a bundle's own rules does not fit it.
pub fn of_rules(replayer: &mut Replayer, input: &Input, options: &Options) -> Result<()> {
    let is_in_file = |rule: &Rule, _| rule.type_flag_value().is_none();
    let misfits = suite::misfits(replayer, input, options, is_in_file)?;
    match misfits.into_iter().next() {
        Some(misfit) => Err(misfit.into()),
        None => Ok(()),
    }
}

/// Fails as [`of_flags`] and [`of_rules`] do, for a command that has no compiler. A rule that may
/// fit the types which one would tell gets a warning.
pub fn without_device(input: &Input, types: &[Rule]) -> Result<()> {
    for misfit in suite::misfits_as_recorded(input, types)? {
        if misfit.is_flag() || misfit.is_by_stored_types {
            return Err(misfit.into());
        }
        ui::warn(format_args!(
            "{misfit} (the bundle does not store its types)"
        ));
    }
    Ok(())
}
