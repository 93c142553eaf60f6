//! Compares two captures of one application, launch by launch, without a device.
//!
//! It looks for the *culprit*: the first launch whose inputs agree and whose outputs do not.
//! Wherever something is kept for both captures, it is an array with the first capture's value and
//! then the second's.
//!
//! | module     | job                                                              |
//! |------------|------------------------------------------------------------------|
//! | `captures` | pairs each launch with its partner, and fills in the [`Report`]  |
//! | `pair`     | compares one launch with its partner                             |
//! | `memory`   | tells which memory differs, by its bytes or by its hashes        |
//! | `pointers` | gives both launches the same addresses                           |
//! | `setup`    | compares what is not memory: layouts, values and work sizes      |

mod captures;
mod error;
mod memory;
mod pair;
mod pointers;
mod report;
mod setup;

pub use captures::compare;
pub use error::DiffError;
pub use report::{Divergence, InputChange, LaunchName, Note, Report, Unjudged, UnjudgedReason};
