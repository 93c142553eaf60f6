//! What the recorder needs of the operating system.
//!
//! This file is the whole interface, grouped by need. Each system has a folder that provides these
//! names, and the rest of the crate uses nothing else of it.

#[cfg(unix)]
mod unix;
#[cfg(unix)]
use unix as system;

// Setting up this process.
pub use system::prepare_process;
pub(crate) use system::resources::{free_space, lower_priority};

// Knowing that what this process prints goes nowhere.
pub use system::standard_output;

// Hearing that the user wants us to end.
pub use system::interrupts;

// Running the application as if we were not there, and reporting its end as a shell would.
pub(crate) use system::child::SupervisedChild;
pub use system::exit_status;

// Finding the processes that the application started.
pub(crate) use system::processes::{self, processes_with_variable};

// A folder in which no other user can swap the capture library.
pub(crate) use system::private_folder::private_folder;

// The files and the environment that make an application load the capture library.
pub(crate) use system::loading;
