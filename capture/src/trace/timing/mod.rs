//! Times commands on the device.
//!
//! The patcher turns profiling on in the application's queues. The [`DeviceTimer`] takes a
//! reference to each command's event, and sends the event's times once the command has ended.
//!
//! It looks for ended commands whenever the application waits, and now and then when it enqueues.
//! Callbacks would cost more, and can come after the application has exited. Where the application
//! may never give us another chance, and our events would pile up or keep its objects alive, a
//! thread of ours looks.

mod names;
mod running;
mod timer;

pub use timer::DeviceTimer;
