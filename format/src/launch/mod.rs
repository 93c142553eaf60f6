//! One kernel launch: what ran, where, and on which arguments.

mod argument;
mod gaps;
mod model;
mod origin;
mod work;

pub use argument::{Argument, Value};
pub use gaps::{ArgumentGap, Doubt, Gap};
pub use model::{Launch, LaunchId};
pub use origin::{Device, Process};
pub use work::{Work, sizes};
