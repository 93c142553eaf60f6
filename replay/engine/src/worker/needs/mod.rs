//! Tells a launch that a device cannot run from a launch that is broken, and names what is lacking.
//!
//! Some needs are checked beforehand, from the recording. Others show only when the driver refuses,
//! with an error code that says little, and are then worked out from what is known.

mod launch;
mod program;

pub(super) use launch::{check_launch, explain_launch};
pub(super) use program::{check_program, explain_build};
