//! Runs a launch on Oclgrind, a simulator that reports what OpenCL leaves undefined.
//!
//! Oclgrind need not be registered as a driver: it gets worker processes of its own, which see no
//! other. It has no interface for its complaints, so they are read from what it prints.

mod coverage;
mod output;
mod simulator;

pub use coverage::Coverage;
pub use output::{Complaint, Complaints};
pub use simulator::SimulationError;
pub(crate) use simulator::{Oclgrind, Simulation};
