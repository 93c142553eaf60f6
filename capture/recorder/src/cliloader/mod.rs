//! The Intercept Layer's launcher flags and controls.

pub mod controls;
pub mod flags;
