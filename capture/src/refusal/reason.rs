//! A broken rule, and the choice of those that explain a status.

use clreplay_format::text::join;
use opencl_sys::CL_SUCCESS;
use std::fmt::Display;

/// The status of a refused call that has none, as `clSVMAlloc` has none.
pub const NO_STATUS: i32 = CL_SUCCESS;

/// How many reasons are given for one call.
const MOST_GIVEN: usize = 3;

/// A limit or a rule that a call has broken. It is shown as a clause that holds the values.
pub trait Reason: Display {
    /// Returns the status that the specification gives it, and then those that drivers also do.
    fn statuses(&self) -> &'static [i32];
}

/// The rules that one call has broken.
#[derive(Default)]
pub struct Reasons(Vec<Box<dyn Reason>>);

impl Reasons {
    pub fn add(&mut self, reasons: impl IntoIterator<Item = impl Reason + 'static>) {
        for reason in reasons {
            self.0.push(Box::new(reason));
        }
    }

    /// Words those that fit a status: by the specification, or if none does, by drivers' habits.
    pub fn explain(&self, status: i32) -> Option<String> {
        let mut fitting = self.matching(|statuses| statuses.first() == Some(&status));
        if fitting.is_empty() {
            fitting = self.matching(|statuses| statuses.contains(&status));
        }
        (!fitting.is_empty()).then(|| join(fitting, "; "))
    }

    fn matching(&self, fits: impl Fn(&[i32]) -> bool) -> Vec<&dyn Reason> {
        let reasons = self.0.iter().map(Box::as_ref);
        let fitting = reasons.filter(|reason| fits(reason.statuses()));
        fitting.take(MOST_GIVEN).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[derive(Debug, thiserror::Error)]
    #[error("{0}")]
    struct Broken(&'static str, &'static [i32]);

    impl Reason for Broken {
        fn statuses(&self) -> &'static [i32] {
            self.1
        }
    }

    fn explain(status: i32) -> Option<String> {
        let mut reasons = Reasons::default();
        reasons.add([
            Broken("a", &[-1, -2, -3]),
            Broken("b", &[-2]),
            Broken("c", &[-2]),
        ]);
        reasons.explain(status)
    }

    #[test]
    fn the_reasons_that_the_specification_gives_a_status_come_before_drivers_habits() {
        assert_eq!(explain(-2).unwrap(), "b; c");
        assert_eq!(explain(-3).unwrap(), "a");
    }

    #[test]
    fn a_broken_rule_does_not_explain_another_status() {
        assert_eq!(explain(-4), None);
    }
}
