//! The part of a capture or a trace that runs outside the application.
//!
//! The capture library, inside the application, does as little as it can. This crate starts the
//! application with that library, and does the slow work beside it:
//!
//! | module | job |
//! |---|---|
//! | [`recording`] | Takes a capture from the application's start to a sealed bundle. Start here. |
//! | [`launcher`] | Starts an application with the capture library inside it. |
//! | [`seal`] | Turns the library's raw spool into a bundle. |
//! | [`trace`] | Collects the library's records of calls, and makes logs and reports of them. |
//! | [`cliloader`] | Translates the Intercept Layer's flags and controls into a trace. |
//! | [`os`] | Holds what depends on the operating system. |
//!
//! The crate is internal to `clreplay`, and its items may change in any release.

pub mod cliloader;
pub mod launcher;
pub mod os;
pub mod recording;
pub mod seal;
pub mod trace;
