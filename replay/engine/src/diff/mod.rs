//! Compares two captures of one application, launch by launch, without a device.
//!
//! It looks for the *culprit*: the first launch whose inputs agree and whose outputs do not. Of a
//! launch before that whose inputs differ too, it tells which bytes those are and where they came
//! from. Wherever something is kept for both captures, it is an array with the first capture's
//! value and then the second's.
//!
//! | module      | job                                                              |
//! |-------------|------------------------------------------------------------------|
//! | `captures`  | pairs each launch with its partner, and fills in the [`Report`]  |
//! | `pair`      | compares one launch with its partner                             |
//! | `types`     | finds the types that hold for both launches                      |
//! | `memory`    | tells which memory differs, by its bytes or by its hashes        |
//! | `pointers`  | gives both launches the same addresses                           |
//! | `inherited` | sets aside what differed before, and neither launch changed      |
//! | `ledger`    | follows one capture's commands, to know each byte's [`Origin`]   |
//! | `inputs`    | tells which input bytes differ, with their origins               |
//! | `setup`     | compares what is not memory: layouts, values and work sizes      |

mod captures;
mod error;
mod inherited;
mod inputs;
mod ledger;
mod marks;
mod memory;
mod origin;
mod pair;
mod pointers;
mod report;
mod setup;
#[cfg(test)]
mod tests;
mod types;

pub use captures::compare;
pub use error::DiffError;
pub use origin::{Cause, InputDifference, Origin, OriginKind};
pub use report::{Divergence, InputChange, LaunchName, Note, Report, Unjudged, UnjudgedReason};
