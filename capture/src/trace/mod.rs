//! Tracing: tells the collector what the application does, for `clreplay trace`.
//!
//! The [`Tracer`] is the first to see each call. It passes the call through a stage for each thing
//! that a trace can do, and sends records of what they find. All counting and all wording of
//! reports is left to the collector, outside the application.
//!
//! | module | serves |
//! |---|---|
//! | `describe` | `--calls` and `--errors`: a call and its result in words |
//! | `build_logs` | the compiler's logs that go with those |
//! | `leaks` | `--leaks` |
//! | `guards` | `--hazards`: a kernel's writes to bytes that it must leave alone |
//! | `hazards` | `--hazards`: the order of commands and their use of memory |
//! | `dump` | `--dump-programs` and `--dump-buffers` |
//! | `timing` | `--timing` and `--timeline`: the times of commands on the device |
//!
//! What changes a call is in [`patch`](crate::patch). What is known of kernels, memory and launch
//! numbers comes from the registry, [`objects`](crate::objects).

mod build_logs;
mod describe;
mod dump;
mod guards;
mod hazards;
mod leaks;
mod thread;
mod timing;
mod tracer;
mod watcher;

pub use tracer::{CaptureLink, Tracer, after_fork, start};
