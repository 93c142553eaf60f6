//! What the capture library and the recorder say to each other, with both ends of each channel.
//!
//! The library runs inside the application, and the recorder outside it. They talk through
//! environment variables and files, so that nothing is lost when either of them dies.
//!
//! - [`settings`] tells the library what to capture.
//! - [`spool`] carries the captured launches to the sealer.
//! - [`trace`] carries the records of a trace to the collector.
//! - [`warnings`] carries what the library has to say to the user.

pub mod codec;
pub mod mutex;
mod numbered;
#[allow(unsafe_code)]
pub mod os;
pub mod settings;
pub mod spool;
pub mod trace;
pub mod warnings;

pub use numbered::claim_lowest_free;
