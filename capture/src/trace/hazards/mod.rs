//! Tells the collector of the application's objects, commands and waits, for `--hazards`.
//!
//! The collector does the judging. Nothing here changes a call, waits, or adds a command.
//!
//! | module | tells of |
//! |---|---|
//! | `lifetimes` | the making and releasing of objects, and those that become arguments |
//! | `commands`, `tasks` | each command, what orders it, and what it does with memory |
//! | `waits` | the ways in which the host learns that commands have ended |
//! | `host_memory`, `digest` | changes to the host memory of transfers that do not block |
//! | `sites`, `functions` | the places of calls, and the code of kernels |

mod commands;
mod digest;
mod functions;
mod host_memory;
mod lifetimes;
mod reporter;
mod sites;
mod stage;
mod tasks;
mod waits;

pub use reporter::Reporter;
