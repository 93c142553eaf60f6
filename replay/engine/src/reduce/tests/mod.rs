//! Reductions of launches on a fake device.

mod faults;
mod searches;
mod setup;
mod symptoms;
