//! Finds a kernel's writes past the end of its memory, and to read-only memory, for `--hazards`.
//!
//! Both are changes to bytes that a launch must leave alone. A *watch* compares such bytes after the
//! launch with what they were before it. The commands for that go in the application's queue, on
//! both sides of the kernel, and are looked at when they have ended. So no launch is waited for.
//!
//! Behind a buffer or an allocation, those bytes are *padding* that we have added, and they are
//! given a *canary*: values that a kernel is unlikely to write.
//!
//! | module | job |
//! |---|---|
//! | `padding` | makes memory larger than was asked for, and hides that |
//! | `usage` | tells from the source which arguments a kernel may write through |
//! | `arguments`, `targets`, `budget` | choose the bytes that are watched |
//! | `order`, `ledger` | tell who else may change those bytes meanwhile |
//! | `launches`, `check`, `canary` | enqueue a launch's commands, and find what has changed |
//! | `blame` | decides which launch has done it |
//! | `pending` | keeps the checks until their commands have ended |
//! | `stage` | takes each call to those |

mod arguments;
mod blame;
mod budget;
mod canary;
mod check;
mod launches;
mod ledger;
mod order;
mod padding;
mod pending;
mod stage;
mod targets;
#[cfg(test)]
mod tests;
mod usage;

pub use stage::Guards;
