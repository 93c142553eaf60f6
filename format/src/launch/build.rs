//! The record of a build that no launch came of.

use super::capabilities::Capabilities;
use super::model::Launch;
use super::origin::Device;
use std::sync::Arc;

/// A build that failed, or in which the application ended.
///
/// A replay takes the same steps for it as for a launch, and stops before the kernel. So the engine
/// and the bundle's reader hand it on as a [`Launch`] for which [`Launch::is_build`] is true.
#[derive(Clone, Debug, PartialEq)]
pub struct Build {
    /// The index of the process that made it.
    pub process: u32,
    /// Its number among the builds of its process, counted from 0.
    pub number: u64,
    /// The key of its program.
    pub program: String,
    /// The device that it was for.
    pub device: Device,
    /// What that device offers, if it was recorded.
    pub capabilities: Option<Arc<Capabilities>>,
}

impl From<Build> for Launch {
    fn from(build: Build) -> Launch {
        Launch {
            process: build.process,
            number: build.number,
            program: build.program,
            device: build.device,
            capabilities: build.capabilities,
            ..Launch::default()
        }
    }
}
