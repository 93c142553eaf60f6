//! The rules file for a bundle that holds only some of another's launches.
//!
//! A rule whose place fits no launch is an error. So one that is about launches which are left out
//! must not come along as it is.

use super::fit::Misfit;
use super::list::Rules;
use super::rule::{Origin, Rule};
use crate::input::ProgramCache;
use clreplay_format::bundle::Bundle;
use clreplay_format::launch::{Launch, LaunchId};
use clreplay_format::text;

const HEADER: &str = "[[";

/// Returns a bundle's rules file, which has these bytes, with a comment in the place of each rule
/// that only fits launches which are not kept. A file that is not valid stays as it is.
pub(crate) fn for_subset(
    bundle: &Bundle,
    bytes: Vec<u8>,
    is_kept: impl Fn(LaunchId) -> bool,
) -> Vec<u8> {
    let Ok(rules) = Rules::read(bundle, "".as_ref()) else {
        return bytes;
    };
    let mut programs = ProgramCache::default();
    let mut signature_of = |launch: &Launch| {
        let program = programs.read(bundle, &launch.program).ok()?;
        Some(programs.signature(launch, &program))
    };

    let in_subset = rules.misfits(bundle, |_, id| is_kept(id), &mut signature_of);
    let is_suspect = |rule: &Rule, _| in_subset.iter().any(|it| it.origin == rule.origin);
    let in_all = rules.misfits(bundle, is_suspect, &mut signature_of);

    let mut first_lines = Vec::new();
    for misfit in &in_subset {
        let among_all = in_all.iter().find(|it| it.origin == misfit.origin);
        // Without stored types it may fit neither, and yet be about an argument of the others.
        let is_nearer = |it: &Misfit| misfit.is_about_root() && !it.is_about_root();
        if let Origin::File { line, .. } = misfit.origin
            && among_all.is_none_or(is_nearer)
        {
            first_lines.push(line);
        }
    }
    if first_lines.is_empty() {
        return bytes;
    }
    commented_out(&text::decode(&bytes), &first_lines).into_bytes()
}

/// Makes comments of the tables that start at these lines, counted from 1.
fn commented_out(text: &str, first_lines: &[usize]) -> String {
    let mut edited = String::new();
    let mut is_left_out = false;
    for (number, line) in (1..).zip(text.split_inclusive('\n')) {
        if line.trim_start().starts_with(HEADER) {
            is_left_out = first_lines.contains(&number);
        }
        if is_left_out && !line.trim().is_empty() {
            edited.push_str("# ");
        }
        edited.push_str(line);
    }
    edited
}
