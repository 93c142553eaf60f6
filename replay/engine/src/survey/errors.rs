//! A summary of many errors, from which the least limit of every kind can be told.

use crate::rules::{Distance, scaled_error};
use std::collections::BTreeMap;

/// The largest of some errors, by each measure on its own.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Largest {
    pub ulp: u64,
    pub abs: f64,
    pub rel: f64,
    /// It is infinite where `scaled` is not to be suggested.
    pub scaled: f64,
}

impl Largest {
    /// Returns one error, in an argument whose largest magnitude is `scale`.
    pub fn of(Distance { ulp, abs, rel }: Distance, scale: Option<f64>) -> Largest {
        Largest {
            ulp,
            abs,
            rel,
            scaled: scale.map_or(f64::INFINITY, |scale| scaled_error(abs, scale)),
        }
    }

    pub fn max(self, other: Largest) -> Largest {
        Largest {
            ulp: self.ulp.max(other.ulp),
            abs: self.abs.max(other.abs),
            rel: self.rel.max(other.rel),
            scaled: self.scaled.max(other.scaled),
        }
    }
}

/// How many values there are of each magnitude, to the nearest power of two. Zeros are left out.
#[derive(Clone, Debug, Default)]
pub(crate) struct Magnitudes {
    by_exponent: BTreeMap<i32, u64>,
}

impl Magnitudes {
    pub fn add(&mut self, magnitude: f64) {
        if magnitude > 0.0 {
            let exponent = magnitude.log2().round() as i32;
            *self.by_exponent.entry(exponent).or_default() += 1;
        }
    }

    /// Returns the magnitude that half of the values reach, or 0 if there are none.
    pub fn median(&self) -> f64 {
        let mut remaining = self.count().div_ceil(2);
        for (magnitude, count) in self.iter() {
            if count >= remaining {
                return magnitude;
            }
            remaining -= count;
        }
        0.0
    }

    /// Returns the mean of a function of the magnitudes, or 0 if there are none.
    pub fn mean_of(&self, function: impl Fn(f64) -> f64) -> f64 {
        let weighted = self.iter().map(|(it, count)| function(it) * count as f64);
        weighted.sum::<f64>() / self.count().max(1) as f64
    }

    /// Returns the magnitudes as fractions of `scale`.
    pub fn divided_by(&self, scale: f64) -> Magnitudes {
        let shift = scale.log2().round() as i32;
        let entries = self.by_exponent.iter();
        let shifted = entries.map(|(exponent, &count)| (exponent.saturating_sub(shift), count));
        Magnitudes {
            by_exponent: shifted.collect(),
        }
    }

    fn merge(&mut self, other: Magnitudes) {
        for (exponent, count) in other.by_exponent {
            *self.by_exponent.entry(exponent).or_default() += count;
        }
    }

    fn count(&self) -> u64 {
        self.by_exponent.values().sum()
    }

    fn iter(&self) -> impl Iterator<Item = (f64, u64)> {
        let entries = self.by_exponent.iter();
        entries.map(|(&exponent, &count)| (f64::from(exponent).exp2().min(f64::MAX), count))
    }
}

/// Some errors of one argument or field, and the values that they lie among.
#[derive(Clone, Debug)]
pub(crate) struct Errors {
    /// The errors in classes, by the power of two that their relative error is below. A limit for
    /// relative errors takes in the first classes, and one for absolute errors the rest.
    pub classes: BTreeMap<i32, Largest>,
    /// How many values have an error.
    pub count: u64,
    /// The largest errors that a correct driver may make here. Only `abs` and `scaled` are set.
    pub ceiling: Largest,
    /// Whether some error needs approximations to explain it, and not only rounding.
    pub is_beyond_rounding: bool,
    /// The expected values that the launch wrote.
    pub magnitudes: Magnitudes,
    /// The same, as fractions of what `scaled` multiplies.
    pub scaled_magnitudes: Magnitudes,
    /// Whether they have both signs, which suggests that terms cancel.
    pub has_both_signs: bool,
}

impl Errors {
    /// Adds an error. The classes are counted from the one that ends at `bound`, so that none has
    /// errors on both sides of that.
    pub fn add(&mut self, error: Largest, bound: f64) {
        let class = (error.rel / bound).log2().ceil() as i32;
        self.add_to_class(class, error);
        self.count += 1;
    }

    /// Returns the largest of all the errors.
    pub fn largest(&self) -> Largest {
        let classes = self.classes.values().copied();
        classes.fold(Largest::default(), Largest::max)
    }

    pub fn merge(&mut self, other: Errors) {
        for (class, error) in other.classes {
            self.add_to_class(class, error);
        }
        self.count += other.count;
        self.ceiling.abs = self.ceiling.abs.min(other.ceiling.abs);
        self.ceiling.scaled = self.ceiling.scaled.min(other.ceiling.scaled);
        self.is_beyond_rounding |= other.is_beyond_rounding;
        self.magnitudes.merge(other.magnitudes);
        self.scaled_magnitudes.merge(other.scaled_magnitudes);
        self.has_both_signs |= other.has_both_signs;
    }

    fn add_to_class(&mut self, class: i32, error: Largest) {
        let largest = self.classes.entry(class).or_default();
        *largest = largest.max(error);
    }
}
