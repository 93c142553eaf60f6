//! How the library inside an application talks to `clreplay trace`.
//!
//! The two meet in a private folder, which the variable [`FOLDER_VARIABLE`] names. The collector,
//! outside the application, holds the [`Receiver`]: it puts the [`Config`] in the folder, and reads
//! what comes back. Each traced process holds a [`Sender`], which appends [`Record`]s to a ring of
//! its own. A ring is a mapped file, so a record costs no system call and survives a crash.
//!
//! Both ends come from one executable, so no encoding here needs to outlive a run. The exception
//! is [`dump`], which names the files that one run dumps and a later run injects.

mod config;
pub mod dump;
mod folder;
mod hazard;
mod problem;
mod receiver;
mod record;
#[allow(unsafe_code)]
mod ring;
pub mod runs;
mod sender;
pub mod step;
#[cfg(test)]
mod tests;

pub use config::{Answer, BufferDump, Config, Override};
pub use folder::FOLDER_VARIABLE;
pub use hazard::{
    Action, Certainty, CodePlace, Hazard, HazardKind, HazardMemory, MemoryKind, Party, PartyLaunch,
    Unwatched,
};
pub use problem::{Obstacle, Problem};
pub use receiver::{Receiver, Source};
pub use record::{
    CallText, Command, CommandName, DeviceTimes, DumpedLaunch, EntryPoint, FileEvent, Object,
    ObjectKind, Record, Refusal, Span, truncated,
};
pub use ring::RING_BYTES;
pub use sender::Sender;
