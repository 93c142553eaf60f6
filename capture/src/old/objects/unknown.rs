//! Extension functions that the application looked up and that we do not wrap.

use crate::lock;
use std::collections::BTreeSet;
use std::sync::Mutex;

static NAMES: Mutex<BTreeSet<String>> = Mutex::new(BTreeSet::new());

pub fn looked_up(name: String) {
    lock(&NAMES).insert(name);
}

/// The first whose name starts in one of these ways.
pub fn starting_with(prefixes: &[&str]) -> Option<String> {
    lock(&NAMES)
        .iter()
        .find(|name| prefixes.iter().any(|prefix| name.starts_with(prefix)))
        .cloned()
}
