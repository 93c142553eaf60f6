//! Counts the calls that the driver has refused, so that a report has each sort once.

use clreplay_wire::trace::Refusal;

/// How many different refusals are kept.
const MAX_KEPT: usize = 100;

/// Refusals that differ only in when they came.
#[derive(Clone, Debug, PartialEq)]
pub struct Refused {
    /// The first of them.
    pub refusal: Refusal,
    /// The name of their status, or `NULL` for a call that has none.
    pub status: String,
    pub count: u64,
}

/// The refusals of a trace, in the order in which each first came.
#[derive(Default)]
pub(super) struct Refusals(Vec<Refused>);

impl Refusals {
    pub fn add(&mut self, refusal: Refusal, status: String) {
        let is_alike =
            |known: &Refused| are_alike(&known.refusal, &refusal) && known.status == status;
        match self.0.iter().position(is_alike) {
            Some(index) => self.0[index].count += 1,
            None if self.0.len() < MAX_KEPT => self.0.push(Refused {
                refusal,
                status,
                count: 1,
            }),
            None => {}
        }
    }

    pub fn totals(&self) -> Vec<Refused> {
        self.0.clone()
    }
}

fn are_alike(first: &Refusal, second: &Refusal) -> bool {
    first.function == second.function
        && first.kernel == second.kernel
        && first.reason == second.reason
        && first.caller == second.caller
}
