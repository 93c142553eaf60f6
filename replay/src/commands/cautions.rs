//! What `run` says of a bundle and of its rules, for the commands that make bug reports.

use crate::ui;
use anyhow::{Result, ensure};
use clreplay_engine::input::Input;
use clreplay_engine::replay::Replayer;
use clreplay_engine::rules::{Rule, Rules};
use clreplay_engine::verdict::{NothingToJudge, Status};
use clreplay_format::select::Selection;

/// Fails if no launch can run. Otherwise returns the best status that a command about the whole bundle can have.
pub fn of_capture(input: &Input, selection: &Selection) -> Result<Status> {
    let (manifest, name) = (&input.bundle.manifest, input.name.display());
    ensure!(
        !manifest.hashes_only,
        NothingToJudge(format!(
            "{name} holds hashes only; capture without --hashes-only"
        ))
    );
    manifest
        .notes
        .iter()
        .for_each(|note| ui::say(format_args!("note: {}", ui::escape(note))));
    if manifest.incomplete {
        ui::say(format_args!(
            "warning: {name}: its capture lost launches, and nothing is known of those"
        ));
    }
    Ok(if manifest.incomplete || input.is_awaited(selection) {
        Status::NotJudged
    } else {
        Status::Passed
    })
}

pub fn of_types(types: &[Rule], mut can_apply: impl FnMut(&Rule) -> bool) {
    for rule in types.iter().filter(|rule| !can_apply(rule)) {
        ui::say(format_args!(
            "warning: {} matches no buffer or image argument",
            rule.origin
        ));
    }
}

/// Warns of each `--type`, and each of the bundle's rules, that has no effect.
pub fn of_rules(replayer: &mut Replayer, input: &Input) -> Result<()> {
    of_types(&replayer.config.types.clone(), |rule| {
        replayer.can_apply(input, rule)
    });
    for rule in Rules::of(input)?
        .0
        .iter()
        .filter(|rule| !replayer.can_apply(input, rule))
    {
        ui::say(format_args!(
            "warning: {} matches nothing in the bundle",
            rule.origin
        ));
    }
    Ok(())
}
