//! The recorder's needs, as Unix meets them. `processes` and `loading` read Linux's `/proc`.

pub mod child;
#[allow(unsafe_code)]
mod dispositions;
pub mod exit_status;
mod group_probe;
pub mod interrupts;
pub mod loading;
pub mod private_folder;
pub mod processes;
pub mod resources;
mod signals;
#[allow(unsafe_code)]
pub mod standard_output;

pub use dispositions::prepare_process;
