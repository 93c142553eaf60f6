//! Checks every file of a bundle.
