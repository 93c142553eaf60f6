//! What the capture library and the recorder say to each other, with both ends of each channel.

pub mod settings;
pub mod spool;
pub mod trace;
