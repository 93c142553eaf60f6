//! Writes a state of a launch's memory to files, for `--dump`.
//!
//! Each memory argument gets a `.bin` file with its raw bytes. On request it also gets a typed
//! NumPy array and, if it is an image, a PNG. Structs, and any other type that the argument is not
//! declared with, go to further arrays.

mod dtype;
mod folder;
mod npy;
mod png;
mod raw;

pub use clreplay_wire::trace::dump::file_name;
pub use folder::{DumpError, Formats, Note, folder_name, write_memory};
