//! Reading and writing bundles, as `docs/format.md` specifies them.
//!
//! A [`Bundle`] is a folder or a zip that is open for reading. Opening one reads only its
//! [`Manifest`]. Launches, programs and chunks are read when they are asked for, and each is
//! checked then. A [`Reader`] gives the bytes of one allocation, from its chunks. [`Predecessors`]
//! are the earlier launches that set a launch's program-scope variables. A [`Writer`] makes or
//! changes a folder.
//!
//! ```no_run
//! use clreplay_format::bundle::Bundle;
//! use clreplay_format::select::Selection;
//!
//! let bundle = Bundle::open("bug.zip".as_ref())?;
//! for entry in bundle.select(&Selection::default()) {
//!     let launch = bundle.launch(entry.id)?;
//!     println!("{}: {}, {}", entry.id, launch.kernel, launch.work);
//! }
//! # Ok::<(), clreplay_format::bundle::Error>(())
//! ```

mod chunks;
mod error;
mod folder;
mod footprint;
mod format1;
mod format2;
mod hashes;
mod index;
mod json;
mod launches;
mod layout;
mod loss;
mod losses;
mod manifest;
mod open;
mod predecessors;
mod program_types;
mod programs;
mod reader;
mod revision;
mod store;
mod sweep;
mod write_chunks;
mod writer;
mod zip;

pub use crate::names::{MANIFEST, RULES};
pub use error::{Cause, Damage, Error, Result};
#[doc(hidden)]
pub use hashes::Hashes;
pub use index::IndexEntry;
#[doc(hidden)]
pub use layout::{is_content_file, is_written_by_any_format};
pub use loss::{Loss, LossCode};
pub use manifest::{FORMAT, Manifest};
pub use open::Bundle;
pub use predecessors::Predecessors;
pub use reader::{ChunkSource, Reader};
pub use write_chunks::StoredChunk;
pub use writer::{StoredProgram, Writer};
#[doc(hidden)]
pub use zip::names_in_zip;
#[doc(hidden)]
pub use {footprint::Footprint, write_chunks::ReceivedChunk};
