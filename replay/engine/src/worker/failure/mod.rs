//! Why a worker could not run a launch.
//!
//! A [`RunFailure`] is a [`Stage`] and a [`Cause`]. Callers decide by those and by the
//! [`FailureKind`]; the sentence for the user is made last, by `Display`.

mod cause;
mod cl_error;
mod lack;
mod run_failure;
mod stage;

pub(crate) use cause::{BuildStep, Cause, FailureKind, ProcessEnd, Refusal};
pub(crate) use cl_error::{Call, ClError};
pub(crate) use lack::{Feature, Limit};
pub(crate) use run_failure::RunFailure;
pub use stage::Stage;
