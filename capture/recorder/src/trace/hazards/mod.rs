//! Finds the application's mistakes, for `--hazards`.
//!
//! The library sends a step for each object, command and wait. A process's [`Checker`] turns each
//! command into *accesses* to memory, and shows them to the checks. A transfer's access is exact.
//! A kernel's covers a whole argument, and only its source can make a hazard there certain.
//!
//! | module | job |
//! |---|---|
//! | `order`, `command` | which commands are ordered before which, and which the host has seen end |
//! | `objects`, `memory`, `stores`, `kernels`, `process` | what the application has made |
//! | `access`, `arguments`, `tasks` | what a command does to which bytes, and how surely |
//! | `races`, `unset`, `mappings`, `lifetimes`, `host_memory` | one kind of hazard each |
//! | `checker` | takes each step to those |
//! | `findings`, `suppression`, `locations` | the hazards of all processes, with those that the library finds |

mod access;
mod arguments;
mod checker;
mod command;
mod findings;
mod host_memory;
mod kernels;
mod lifetimes;
mod locations;
mod mappings;
mod memory;
mod objects;
mod order;
mod process;
mod races;
mod stores;
mod suppression;
mod tasks;
#[cfg(test)]
mod tests;
mod unset;

pub(super) use checker::Checker;
pub(super) use findings::Findings;
pub use findings::{FoundHazard, Hazards};
pub use locations::Caller;
pub use suppression::{InvalidSuppression, Suppression};
