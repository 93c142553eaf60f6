//! The comparison rules: what the user allows to differ, and which failures are expected.
//!
//! A [`Rule`] comes from a bundle's `clreplay.toml` or from a flag. The [`Rules`] that match a
//! launch give its [`Checks`], which [`crate::compare`] applies. What a rule's `argument` names is
//! found by [`crate::places`].
//!
//! # Adding a comparison rule
//!
//! 1. `tolerance.rs`: add the limit to [`Tolerance`], and say in `Tolerance::accepts` what it
//!    lets pass. That function alone decides whether two values are close enough. If it needs more
//!    than their distance, measure that in `Mismatch::between`. If it depends on a whole argument,
//!    as `scaled` does, work it out in `compare/allowance.rs` and `compare/field_allowance.rs`.
//! 2. Say in `Tolerance::overridden_by` and `Rule::keys_set` which earlier limits it replaces. A
//!    limit for floats replaces all those for floats, and forgives the sign and payload of a NaN.
//! 3. `syntax.rs` and `file.rs`: add its key to `WrittenRule`, and read it in `read_tolerance`.
//!    Name it in the message of `InvalidRule::NoEffect`.
//! 4. `replay/src/commands/flags/replay.rs`: add its flag to `Limits` and `into_tolerance`. Reports
//!    advise on it in `replay/src/report/text/advice.rs`, and rules in `suggest/choice.rs`.
//! 5. `export/`: an exported program cannot call this code. Pass the limit on in `spans.rs`. Apply
//!    it in the templates: `Tolerance`, `EXACT` and `is_close` in C, and `are_close` in Python.
//! 6. Add it to the independent calculation in `compare/properties.rs`, and add a case to
//!    `tests/bug_reports/export/agreement.rs`, which holds both exports to `run`'s verdict.
//! 7. Describe it under "Tolerances" in `docs/replay.md`.

mod check;
mod checks;
mod clauses;
mod error;
mod file;
mod fit;
mod idle;
mod least;
mod list;
mod rule;
mod share;
mod subset;
mod syntax;
#[cfg(test)]
mod tests;
mod tolerance;

pub use crate::places::Padding;
pub use check::Check;
pub use checks::Checks;
pub(crate) use clauses::{Clause, Effect, RuledParts};
pub use error::{InvalidRule, RulesError};
pub(crate) use file::can_be_continued;
pub use fit::Misfit;
pub use idle::Idleness;
pub use least::{rounded_up, scaled_error};
pub use list::Rules;
pub use rule::{Expectation, Origin, Rule};
pub use share::Share;
pub(crate) use subset::for_subset;
pub use tolerance::Tolerance;
pub(crate) use tolerance::{Distance, Mismatch};
