//! Diagnoses of launches on fake devices.

mod experiments;
mod findings;
pub(crate) mod machine;
