//! Decision tables for each kind of hazard, on the steps of an imagined application.

mod application;
mod findings;
mod growth;
mod memory;
mod order;
