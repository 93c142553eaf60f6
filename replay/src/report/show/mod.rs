//! What `clreplay show` says of a bundle, of each launch, of each argument, and of their values.

mod argument;
mod bundle;
mod json;
mod launch;
mod layouts;
mod listing;
mod memory;
mod statistics;
mod value;

pub use argument::Arguments;
pub use bundle::{by_kernel, heading};
pub use json::{JsonRow, JsonStatistics, JsonValue, type_name};
pub use launch::{above_values, launch};
pub use layouts::Layouts;
pub use listing::ValueTable;
pub use statistics::statistics_table;
pub use value::describe as describe_value;
