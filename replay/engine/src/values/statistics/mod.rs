//! The statistics of a launch's memory, field by field.
//!
//! A [`Summary`] is exact, so those of the pieces of a buffer add up to the same whichever way it
//! is cut. That lets a [`Scanner`] read the pieces side by side, and remember them.

mod fields;
mod layout;
mod recent;
mod scan;
mod sum;
mod summary;

pub use fields::Statistics;
pub use scan::Scanner;
pub use summary::Summary;
