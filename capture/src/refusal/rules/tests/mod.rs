//! The rules as tables: facts and a status, and the words that they must give.

mod launches;
mod memory;

use crate::refusal::reason::{Reason, Reasons};

/// Returns what is said of a status, given the rules that are broken. It is empty for nothing.
fn said(broken: impl IntoIterator<Item = impl Reason + 'static>, status: i32) -> String {
    let mut reasons = Reasons::default();
    reasons.add(broken);
    reasons.explain(status).unwrap_or_default()
}

/// Asserts that the words start as expected, and are empty only if nothing is expected.
#[track_caller]
fn assert_starts(words: String, expected: &str) {
    let is_right = words.starts_with(expected) && words.is_empty() == expected.is_empty();
    assert!(is_right, "expected `{expected}`, found `{words}`");
}
