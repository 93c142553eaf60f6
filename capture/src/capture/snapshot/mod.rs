//! What is saved of a selected launch, and how its memory gets from the device to the spool.
//!
//! [`description`] works out the launch's [`arguments`], its gaps and doubts, and the [`regions`]
//! of memory that it can reach. A [`DeviceSnapshot`] then reads those regions, when the ordering
//! protocol says so: through [`stream`] from an idle queue, or through [`staged`] behind commands
//! that are yet to run. [`journal_entry`] writes the launch's records.

mod addresses;
mod arguments;
mod batches;
mod buffer_pool;
mod channel;
mod conveyor;
mod description;
mod device_snapshot;
mod footprint;
mod journal_entry;
mod outlines;
mod pointer_search;
mod region;
mod regions;
mod scanners;
mod staged;
mod stream;
mod survey;
mod transfer;
mod used_data;
mod views;

pub use buffer_pool::release_pinned_buffers;
pub use description::{Description, Request};
pub use device_snapshot::DeviceSnapshot;
pub use footprint::written_by;
pub use journal_entry::JournalEntry;
pub use regions::Regions;
pub use scanners::release_scanners;
