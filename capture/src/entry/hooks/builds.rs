//! Has the registry tell capture of each build, so that one that fails or crashes is saved.

use crate::api::{DeviceRef, ProgramRef};
use crate::capture::{BuildRecord, Session};
use crate::objects::{BuildObserver, Recipe};

/// Records builds in a session, if there is one.
pub struct BuildRecorder(pub Option<&'static Session>);

impl BuildObserver for BuildRecorder {
    type Build = BuildRecord;

    fn begin(&self, device: DeviceRef, recipe: &Recipe) -> Option<BuildRecord> {
        BuildRecord::begin(self.0?, device, recipe)
    }

    fn end(&self, build: BuildRecord, program: Option<ProgramRef>, device: DeviceRef, status: i32) {
        build.end(program, device, status);
    }
}
