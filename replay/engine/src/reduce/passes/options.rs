//! The pass that leaves fewer build options.

use crate::reduce::faults::Change;
use crate::reduce::ranges;
use crate::reduce::search::{Halt, Search};
use crate::reduce::source::drop_unreached_headers;
use clreplay_format::program::{Code, Program};
use clreplay_format::text;
use clreplay_source::options;
use std::collections::BTreeSet;

/// Drops each of the failing configuration's options that the symptom can do without. An option is
/// dropped from the good configuration too.
pub(super) fn drop_options(search: &mut Search) -> Result<(), Halt> {
    let program = search.best().failing.program.clone();
    let mut all = BTreeSet::new();
    collect_options(&program, &mut all);
    ranges::thin_items(&Vec::from_iter(all), |dropped| {
        let case = search.best().with_edited_programs(|program| {
            remove_options(program, dropped);
            drop_unreached_headers(program);
        });
        search.attempt(case, Change::Omission)
    })
}

/// Returns each option as it is written, together with its value.
fn split(text: &str) -> impl Iterator<Item = &str> {
    let options = options::split(text).into_iter();
    options.map(|option| &text[option.span])
}

/// Adds the options of a program, and of each that was linked into it.
fn collect_options<'a>(program: &'a Program, all: &mut BTreeSet<&'a str>) {
    all.extend(split(program.options_text()));
    if let Code::Linked { inputs } = &program.code {
        for input in inputs {
            collect_options(input, all);
        }
    }
}

/// Removes options from a program, and from each that was linked into it.
fn remove_options(program: &mut Program, dropped: &[&str]) {
    if let Some(options) = &mut program.options {
        let kept = split(options).filter(|option| !dropped.contains(option));
        *options = text::join(kept, " ");
    }
    if let Code::Linked { inputs } = &mut program.code {
        for input in inputs {
            remove_options(input, dropped);
        }
    }
}
