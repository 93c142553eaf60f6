//! What can be wrong with a rule, and with a file of rules.

use crate::places::PlaceError;
use clreplay_format::bundle;
use clreplay_format::element::UnknownType;
use clreplay_format::select::ParseError;
use std::path::PathBuf;
use thiserror::Error;

/// Why a bundle's rules cannot be used.
#[derive(Clone, Debug, Error)]
#[non_exhaustive]
pub enum RulesError {
    /// The file cannot be read.
    #[error(transparent)]
    Unreadable(#[from] bundle::Error),
    /// The file is not text, or does not say in which encoding.
    #[error(
        "{}: it holds NUL bytes, as UTF-16 without a byte-order mark does; save it as UTF-8",
        file.display()
    )]
    NotText {
        /// The path of the file.
        file: PathBuf,
    },
    /// Something in the file is wrong.
    #[error("{}: line {line}: {cause}", file.display())]
    Invalid {
        /// The path of the file.
        file: PathBuf,
        /// The number of the line, counted from 1.
        line: usize,
        /// What is wrong there.
        cause: InvalidRule,
    },
}

/// What is wrong with one rule.
#[derive(Clone, Debug, Error)]
#[non_exhaustive]
pub enum InvalidRule {
    /// It is not TOML, or has a key that is unknown or a value of the wrong kind.
    #[error("{message}\n  {excerpt}")]
    Syntax {
        /// The words of the TOML parser.
        message: String,
        /// The start of the line.
        excerpt: String,
    },
    /// A value is an empty text.
    #[error("the value is empty")]
    Empty,
    /// A pattern, or a list of numbers, does not parse.
    #[error(transparent)]
    Selector(#[from] ParseError),
    /// A type is none of OpenCL's.
    #[error(transparent)]
    Type(#[from] UnknownType),
    /// A place does not parse, or the program has no such type.
    #[error(transparent)]
    Place(Box<PlaceError>),
    /// The value of `--type` has no `=`.
    #[error("write an argument's name or index and its type: out=float")]
    TypeWithoutArgument,
    /// A limit is negative, infinite or a NaN.
    #[error("{0} is not a finite number, 0 or above")]
    Limit(f64),
    /// A share is no percentage, or is one of 100 or more.
    #[error("`{0}` is not a percentage below 100, such as \"0.1%\"")]
    Share(String),
    /// The expected verdicts are none, or include one that is no failure of the launch.
    #[error("`expect` takes a failure, such as \"differs\"")]
    ExpectsNoFailure,
    /// A failure is expected of one argument.
    #[error("`expect` is about a whole launch, so its rule takes no `argument`")]
    ExpectsOfArgument,
    /// The rule has only selectors.
    #[error(
        "the rule sets none of `type`, `ulp`, `abs`, `rel`, `scaled`, `int_abs`, `outliers`, \
         `ignore` and `expect`"
    )]
    NoEffect,
    /// The rule would give every argument one type, or ignore a part of each.
    #[error("`type` and `ignore` need an `argument`")]
    NeedsArgument,
}

impl From<PlaceError> for InvalidRule {
    fn from(error: PlaceError) -> InvalidRule {
        InvalidRule::Place(Box::new(error))
    }
}
