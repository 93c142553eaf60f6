//! The flags that several commands share. A doc comment on a field is that flag's help.

mod dump;
mod replay;
mod select;
mod values;

pub use dump::DumpFormats;
pub use replay::{Build, Limits, Replay, Run, Types};
pub use select::Select;
pub use values::{MAX_RUNS, seconds};
