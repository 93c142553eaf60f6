//! The errors of the engine.
