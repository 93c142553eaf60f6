//! Puts each build in the spool before the compiler starts, in case it fails or takes the
//! application down. One that succeeds is cancelled afterwards.

use super::session::Session;
use crate::api::{DeviceRef, ProgramRef, names};
use crate::cl::{self, BuildOf};
use crate::objects::Recipe;
use clreplay_format::launch::Build;
use clreplay_wire::spool::{Record, Ticket, VolumeWriter};
use opencl_sys::{CL_BUILD_ERROR, CL_SUCCESS};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// Builds are numbered apart from launches.
static NEXT_NUMBER: AtomicU64 = AtomicU64::new(0);

/// A build, compilation or link that has begun in the spool.
pub struct BuildRecord {
    volume: Arc<VolumeWriter>,
    ticket: Ticket,
}

impl BuildRecord {
    /// Records a build for `device` that is about to start. Returns `None` if this process's builds
    /// are not wanted, or the spool cannot be written.
    pub fn begin(session: &Session, device: DeviceRef, recipe: &Recipe) -> Option<BuildRecord> {
        let settings = session.settings();
        if settings.list {
            return None;
        }
        let process = session.process()?;
        if !settings
            .selection
            .takes_process(process.index, process.rank)
        {
            return None;
        }
        let number = NEXT_NUMBER.fetch_add(1, Relaxed);
        session.ledger()?.begin_build(number);
        let build = Build {
            process: process.index,
            number,
            program: recipe.key.clone(),
            device: device.describe().ok()?,
            capabilities: Some(device.capabilities().into()),
        };
        let launch = Box::new(build.into());
        let volume = session.volume().ok()?;
        let ticket = volume.new_ticket();
        volume.write_program(&recipe.key, &recipe.program).ok()?;
        volume.write(Record::Began { ticket, launch }).ok()?;
        Some(BuildRecord { volume, ticket })
    }

    /// Records the outcome of the call, which returned `status`. A failed link may leave no
    /// program.
    pub fn end(self, program: Option<ProgramRef>, device: DeviceRef, status: i32) {
        let ticket = self.ticket;
        let build = program.map(|program| BuildOf { program, device });
        let record = if has_failed(build, status) {
            let log = build.and_then(|build| build.log());
            let cause = log.unwrap_or_else(|| names::status(status));
            Record::Failed { ticket, cause }
        } else {
            Record::Cancelled { ticket }
        };
        let _ = self.volume.write(record);
    }
}

fn has_failed(build: Option<BuildOf>, status: i32) -> bool {
    if status != CL_SUCCESS {
        // Other errors are about the call, and not about the program.
        return cl::compiler_ran(status);
    }
    // With a callback, a failed build may still return success.
    build.is_some_and(|build| matches!(build.status(), Ok(CL_BUILD_ERROR)))
}
