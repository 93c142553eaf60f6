//! Reductions of launches on a fake device.

mod faults;
mod limits;
mod searches;
mod setup;
mod symptoms;
