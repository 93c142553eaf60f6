//! Why a text is not a set of numbers, a pattern or a condition.

/// The error of parsing [`Numbers`](super::Numbers), a [`Glob`](super::Glob) or a
/// [`Condition`](super::Condition).
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum ParseError {
    /// This part of a list is neither a number nor a range.
    #[error("`{0}` is not a number or a range such as 10-19")]
    NotANumber(String),
    /// This range ends before it starts.
    #[error("the range `{0}` runs backwards")]
    Backwards(String),
    /// This text names no kind of value.
    #[error(
        "`{0}` is not nan, inf, or over=X with a finite number of 0 or above, such as over=1e6"
    )]
    NotACondition(String),
    /// A pattern is malformed.
    #[error("`{text}` is not a pattern: {cause}")]
    NotAPattern {
        /// The pattern, as it was given.
        text: String,
        /// What is wrong with it.
        cause: &'static str,
    },
}
