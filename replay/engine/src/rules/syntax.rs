//! The keys of `clreplay.toml`, and the kinds of value that each takes.

use crate::verdict::Verdict;
use serde::Deserialize;
use std::fmt;
use toml::Spanned;

/// The whole file, as it is written.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct WrittenFile {
    #[serde(default, rename = "rule")]
    pub rules: Vec<Spanned<WrittenRule>>,
}

/// The value of a key that may be left out, with its place in the file for messages.
pub(super) type Field<T> = Option<Spanned<T>>;

/// One `[[rule]]` table, as it is written.
#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a table that starts with [[rule]]")]
pub(super) struct WrittenRule {
    pub kernel: Field<String>,
    pub launch: Field<NumberOrText>,
    pub device: Field<String>,
    pub argument: Field<NumberOrText>,
    #[serde(rename = "type")]
    pub element: Field<String>,
    pub ulp: Option<u64>,
    pub abs: Field<f64>,
    pub rel: Field<f64>,
    pub scaled: Field<f64>,
    pub int_abs: Option<u64>,
    pub outliers: Field<Percentage>,
    pub ignore: Field<Ignore>,
    pub expect: Field<Verdicts>,
    pub reason: Option<String>,
}

/// A value that needs no quotes if it is a plain number.
#[derive(Deserialize)]
#[serde(untagged, expecting = "expected a whole number, or text in quotes")]
pub(super) enum NumberOrText {
    Number(u64),
    Text(String),
}

impl fmt::Display for NumberOrText {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            NumberOrText::Number(number) => number.fmt(f),
            NumberOrText::Text(text) => text.fmt(f),
        }
    }
}

/// The value of `outliers`. A plain number is refused, since 0.1 could as well mean 10% as 0.1%.
#[derive(Deserialize)]
#[serde(
    untagged,
    expecting = "expected a percentage in quotes, such as \"0.1%\""
)]
pub(super) enum Percentage {
    Text(String),
}

/// The value of `ignore`.
#[derive(Deserialize)]
#[serde(
    untagged,
    expecting = "expected true, or element numbers such as \"0-15,100-\""
)]
pub(super) enum Ignore {
    All(bool),
    Elements(NumberOrText),
}

/// The value of `expect`.
#[derive(Deserialize)]
#[serde(
    untagged,
    expecting = "expected \"differs\", \"crashed\", \"timed_out\", \"build_failed\", \
                 \"unsupported\", \"unchecked\", or a list of them"
)]
pub(super) enum Verdicts {
    One(Verdict),
    Several(Vec<Verdict>),
}
