//! The items at the top of a file: which of them use which, and putting some together again.

use clreplay_format::program::Blob;
use clreplay_source::tokens::{directive, tokens};
use std::collections::{HashMap, HashSet};

/// A directive, a declaration or a function, at the top of a file.
pub(crate) struct Item {
    /// Its lines, without comments. It ends in a line break.
    pub(super) text: String,
    /// The name that it defines, if it is a function or a macro.
    pub(super) name: Option<String>,
}

/// The part that a directive plays in a conditional.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Conditional {
    /// `#if`, `#ifdef` or `#ifndef`.
    Open,
    /// `#else`, `#elif` and the like.
    NextBranch,
    /// `#endif`.
    Close,
}

impl Conditional {
    /// Returns the part that the directive with this name plays, if any.
    pub(super) fn of_directive(name: &str) -> Option<Conditional> {
        match name {
            "if" | "ifdef" | "ifndef" => Some(Conditional::Open),
            "else" | "elif" | "elifdef" | "elifndef" => Some(Conditional::NextBranch),
            "endif" => Some(Conditional::Close),
            _ => None,
        }
    }
}

impl Item {
    /// Returns the name that it defines, if it is a function or a macro.
    pub(crate) fn name(&self) -> Option<&str> {
        self.name.as_deref()
    }

    /// Returns whether it is `#if`, `#else`, `#endif` or the like.
    pub(crate) fn is_conditional(&self) -> bool {
        self.conditional().is_some()
    }

    /// Returns whether it declares or defines a kernel, other than through a macro.
    pub(crate) fn is_kernel(&self) -> bool {
        directive(&self.text).is_none()
            && tokens(&self.text).any(|token| matches!(token, "kernel" | "__kernel"))
    }

    fn conditional(&self) -> Option<Conditional> {
        let (name, _) = directive(&self.text)?;
        Conditional::of_directive(name)
    }
}

/// Returns the text of some items, without the conditionals and last branches that are left empty.
pub(crate) fn join<'a>(items: impl Iterator<Item = &'a Item>) -> Blob {
    let is_next_branch = |item: &mut &Item| item.conditional() == Some(Conditional::NextBranch);
    let is_opening = |item: &mut &Item| item.conditional() == Some(Conditional::Open);
    let mut kept: Vec<&Item> = Vec::new();
    for item in items {
        if item.conditional() == Some(Conditional::Close) {
            while kept.pop_if(is_next_branch).is_some() {}
            if kept.pop_if(is_opening).is_some() {
                continue;
            }
        }
        kept.push(item);
    }
    kept.iter().flat_map(|item| item.text.bytes()).collect()
}

/// Returns the names that can be reached from `roots`, or from an item that has no name, by going
/// from each function or macro to every word in it.
pub(crate) fn reachable_names<'a>(
    items: impl Iterator<Item = &'a Item>,
    roots: Vec<&'a str>,
) -> HashSet<&'a str> {
    let mut to_visit = roots;
    // A name has several definitions if conditionals choose between them.
    let mut definitions: HashMap<&str, Vec<&Item>> = HashMap::new();
    for item in items {
        match item.name() {
            Some(name) => definitions.entry(name).or_default().push(item),
            None => to_visit.extend(tokens(&item.text)),
        }
    }

    let mut reached = HashSet::new();
    while let Some(name) = to_visit.pop() {
        reached.insert(name);
        for item in definitions.remove(name).unwrap_or_default() {
            to_visit.extend(tokens(&item.text));
        }
    }
    reached
}
