//! The library inside the application: a loader layer, and a shim for `libOpenCL.so.1`.
//!
//! It has no Rust interface. Each module uses only those below it:
//!
//! | module | holds |
//! |---|---|
//! | `entry` | the exported functions, which hand each call to those who want to see it |
//! | `trace`, `patch`, `capture` | the three users of the registry |
//! | `refusal` | why the driver has refused a call |
//! | `selection` | which launches are wanted |
//! | `objects` | the registry of what the application has made, and the numbers of its launches |
//! | `cl` | our own use of OpenCL: queries, events, transfers, callbacks |
//! | `api` | the table of entry points, and one call with its typed arguments |
//! | `peek` | reading through pointers that may be bad |
//! | `warnings` | what the library says to the user itself |
//! | `os` | what depends on the operating system |
//!
//! To add an entry point, add a row to `api/table.rs`, whose opening says what else may be needed.

#[cfg(not(target_pointer_width = "64"))]
compile_error!("the capture library takes `size_t`, handles and addresses to have 64 bits");

#[allow(unsafe_code)]
mod api;
mod capture;
#[allow(unsafe_code)]
mod cl;
#[allow(unsafe_code)]
mod entry;
#[allow(unsafe_code)]
mod objects;
#[allow(unsafe_code)]
mod os;
#[allow(unsafe_code)]
mod patch;
mod peek;
mod refusal;
mod selection;
#[allow(unsafe_code)]
mod trace;
mod warnings;

use warnings::warn;
