//! Turns a recorded program into one that builds here.

pub mod edit;
pub mod mirror;
pub mod policy;
pub mod project;
