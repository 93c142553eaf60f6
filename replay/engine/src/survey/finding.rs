//! What is wrong with one argument or field, over any number of runs.

use super::errors::Errors;
use crate::rules::Tolerance;
use clreplay_format::element::Scalar;

/// What an argument or a field holds, as far as limits are concerned.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Subject {
    /// Numbers, or vectors of them.
    Numbers(Scalar),
    /// Bytes of unknown type.
    Unknown,
    /// Pointers, padding or packed pixels, which no limit reaches.
    Exact,
}

/// How one place is beyond the rules.
#[derive(Clone, Debug)]
pub(crate) struct Finding {
    /// What a rule's `argument` calls it.
    pub place: String,
    /// Its places, if rules or types have split what has that name, and this is only a part.
    pub parts: Vec<String>,
    pub subject: Subject,
    /// The limits that the rules give it already. What those accept is not among the errors.
    pub earlier: Tolerance,
    /// The errors that a correct driver may make.
    pub tolerable: Option<Errors>,
    /// The runs with errors that are too large for that.
    pub excess: Option<Excess>,
    /// The most elements in one run that have a NaN or an infinity against something else.
    pub not_finite: u64,
}

/// Errors that are too large to be rounding.
#[derive(Clone, Debug)]
pub(crate) struct Excess {
    /// All the errors of the runs that have such.
    pub errors: Errors,
    /// The most elements in one run that have one.
    pub elements: u64,
    /// The greatest fraction that they are of the elements that the launch changed.
    pub fraction: f64,
    /// The expected and the actual value of one of them.
    pub example: [String; 2],
}

impl Excess {
    /// The greatest fraction of the elements that counts as a few.
    const FEW: f64 = 0.01;

    /// Returns whether they are few enough to be outliers, as where rounding tips a comparison.
    pub fn is_rare(&self) -> bool {
        self.fraction <= Excess::FEW
    }

    fn merge(&mut self, other: Excess) {
        self.errors.merge(other.errors);
        self.elements = self.elements.max(other.elements);
        self.fraction = self.fraction.max(other.fraction);
    }
}

impl Finding {
    /// Returns whether both are about one place, as one type.
    pub fn is_like(&self, other: &Finding) -> bool {
        self.places() == other.places() && self.subject == other.subject
    }

    /// Returns the `argument` of each rule that it takes to reach these values and no others.
    pub fn places(&self) -> &[String] {
        if self.parts.is_empty() {
            return std::slice::from_ref(&self.place);
        }
        &self.parts
    }

    /// Takes in a finding that is like it.
    pub fn merge(&mut self, other: Finding) {
        self.earlier = self.earlier.widened_by(other.earlier);
        merge_optional(&mut self.tolerable, other.tolerable, Errors::merge);
        merge_optional(&mut self.excess, other.excess, Excess::merge);
        self.not_finite = self.not_finite.max(other.not_finite);
    }
}

fn merge_optional<T>(into: &mut Option<T>, other: Option<T>, merge: impl Fn(&mut T, T)) {
    match (into.as_mut(), other) {
        (Some(into), Some(other)) => merge(into, other),
        (None, other) => *into = other,
        (Some(_), None) => {}
    }
}
