//! Starts an application with the capture library inside it.
//!
//! The executable carries the library as bytes ([`CaptureLibrary`]). [`Application::start`] writes
//! those to a private folder, sets the variables that make the application load them, and returns
//! the [`Running`] application. What the library then does is decided by further variables, which
//! come from [`crate::recording`] or [`crate::trace`]. Where the library does not get in, or
//! cannot do its work, there is a [`Warning`].

mod application;
mod error;
mod folder;
mod library;
mod loader;
mod running;
mod unreached;

pub use application::{Application, Variable, Via};
pub use error::{CannotStart, LibraryError, StartError};
pub use folder::{FolderError, folder_for_library};
pub use library::{CaptureLibrary, Unpacked};
pub use running::{Running, Warning};
