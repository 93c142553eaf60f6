//! Turns a recorded program into one that can be built on this machine. Nothing here calls a
//! compiler: the worker does that, and `export` writes a program that does.
//!
//! | module | job |
//! |---|---|
//! | `edits` | applies `--source`, `--options` and `--add-options` |
//! | `project` | finds today's version of each file, for `--source` |
//! | `headers` | follows the includes of an edited source |
//! | `signature` | tells whether an edit has changed what a kernel's arguments mean |
//! | `policy` | decides which recorded options are safe to give a compiler |
//! | `vendor` | drops the options that only another vendor's compiler knows |
//! | `mirror` | lays the recorded headers out on disk, where the compiler finds them |

mod edits;
mod error;
mod headers;
mod mirror;
mod options;
mod policy;
mod project;
mod provenance;
mod signature;
#[cfg(test)]
mod tests;
mod vendor;

pub use edits::Edits;
pub use error::{EditError, Sought};
pub use mirror::MirrorError;
pub use policy::UntrustedOption;
pub use provenance::{Provenance, SourceNote};
pub use signature::SignatureChange;
pub use vendor::ForeignOption;

pub(crate) use mirror::Mirror;
pub(crate) use policy::check_options;
pub(crate) use project::ProjectCache;
pub(crate) use signature::compare_signatures;
pub(crate) use vendor::{Portable, Setting, Target, for_target, has_vendor_options, settings};
