//! The spool: raw snapshots on their way from the capture library to a sealed bundle.
//!
//! The library must not slow the application down with hashing and compression, and what it has
//! captured must survive the application's crash. So it appends plain records to files in the
//! bundle's folder, and a *sealer* in another process turns those into the bundle.
//!
//! ```text
//! BUNDLE/spool/control       counters that all processes share; the sealer holds its lock
//!              settings      what the capture was asked for
//!              trigger-N     a further selection, from `clreplay trigger`
//!              tenure-N/     without a launcher, the job that has the spool
//!              process-P     counters and a description of one process, which holds its lock
//!              volume-P-V/   volume V of process P
//!                  journal   its records
//!                  journal.N in a sifted capture, its later records
//!                  data-N    large chunks of memory
//!                  sealed    what became of the chunks of deleted data files
//! ```
//!
//! A volume refers to nothing outside itself, so it can be deleted once it is sealed, or once
//! `--last` has moved on. Only the release that wrote a spool reads it.
//!
//! | end | the spool | a volume |
//! |---|---|---|
//! | inside the application | [`SpoolWriter`] | [`VolumeWriter`] |
//! | outside | [`Spool`], or [`status`] to look without writing | [`VolumeReader`] |

mod admission;
mod candidates;
mod control;
mod create;
mod frames;
mod job;
mod journal;
mod known_chunks;
mod layout;
mod ledger;
mod outside;
mod pace;
mod process;
mod record;
mod segments;
mod tenure;
#[cfg(test)]
mod tests;
mod volume_reader;
mod volume_writer;
mod writer;

pub use admission::{Admission, admit};
pub use control::{Control, ControlFile, Ending};
pub use frames::{Frames, frame};
pub use job::JOB;
pub use journal::{Entry, Packer, Unpacker};
pub use layout::{VolumeId, is_own_name};
pub use ledger::{Account, Ledger};
pub use outside::{OpenError, Spool, Status, exists, status};
pub use process::{Member, Membership};
pub use record::{Listed, Record, Ticket};
pub use volume_reader::{SealedChunk, VolumeReader};
pub use volume_writer::VolumeWriter;
pub use writer::SpoolWriter;
