//! The stored form of a build.

use super::shared::{Loader, SharedFiles};
use crate::bundle::error::Result;
use crate::launch::{Build, Device, Launch};
use serde::{Deserialize, Serialize};

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct StoredBuild {
    process: u32,
    number: u64,
    program: String,
    device: Device,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    capabilities: Option<String>,
}

impl StoredBuild {
    pub fn of(build: &Launch, shared: &mut SharedFiles) -> StoredBuild {
        StoredBuild {
            process: build.process,
            number: build.number,
            program: build.program.clone(),
            device: build.device.clone(),
            capabilities: shared.add_fact(build.capabilities.as_deref()),
        }
    }

    pub fn load(self, loader: &mut Loader) -> Result<Build> {
        Ok(Build {
            process: self.process,
            number: self.number,
            program: self.program,
            device: self.device,
            capabilities: loader.fact(self.capabilities)?,
        })
    }
}
