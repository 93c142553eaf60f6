//! What `run` says of a bundle and of its rules, for the commands that make bug reports.

use crate::input::Input;
use crate::replay::Replayer;
use crate::rules::{Rule, Rules};
use crate::status::{NOT_JUDGED, NothingToJudge, PASSED};
use crate::ui;
use anyhow::{Result, ensure};
use clreplay_format::select::Selection;

/// Fails if no launch can run. Otherwise returns the best status that a command about the whole bundle can have.
pub fn of_capture(input: &Input, selection: &Selection) -> Result<u8> {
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
        .for_each(|note| ui::say(format_args!("note: {}", ui::plain(note))));
    if manifest.incomplete {
        ui::say(format_args!(
            "warning: {name}: its capture lost launches, and nothing is known of those"
        ));
    }
    Ok(if manifest.incomplete || input.is_awaited(selection) {
        NOT_JUDGED
    } else {
        PASSED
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
