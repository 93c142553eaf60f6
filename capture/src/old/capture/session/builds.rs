//! Puts each build in the spool before the compiler starts, in case it fails or takes the application down.

use super::Volume;
use crate::old::entry::driver::{self, About};
use crate::old::entry::{Handle, names};
use crate::old::objects::programs::Recipes;
use clreplay_format::launch::Launch;
use clreplay_wire::spool::Record;
use opencl_sys::*;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

static BUILDS: AtomicU64 = AtomicU64::new(0);

pub struct Watch(Option<(Arc<Volume>, u64, Handle)>);

pub fn begin(recipes: &Recipes) -> Watch {
    let begun = || {
        let session = super::current().filter(|session| !session.settings.list)?;
        let ((&device, recipe), process) =
            (recipes.iter().next()?, &session.spool.member()?.process);
        session
            .settings
            .selection
            .takes_process(process.index, process.rank)
            .then_some(())?;
        let launch = Box::new(Launch {
            process: process.index,
            number: BUILDS.fetch_add(1, Relaxed),
            program: recipe.key.clone(),
            device: driver::describe(device).ok()?,
            ..Launch::default()
        });
        let volume = session.volume().ok()?;
        let ticket = volume.ticket();
        volume
            .program(recipe)
            .and_then(|()| volume.write(&[Record::Began { ticket, launch }]))
            .ok()?;
        Some((volume, ticket, device))
    };
    Watch(begun())
}

impl Watch {
    pub fn end(self, program: Handle, status: i32) {
        let Some((volume, ticket, device)) = self.0 else {
            return;
        };
        let about = About::Build { program, device };
        let known = program != Handle::NULL;
        // With a callback, a failed build may still return success.
        let failed = match status {
            CL_SUCCESS => {
                known
                    && about
                        .uint(CL_PROGRAM_BUILD_STATUS)
                        .is_ok_and(|state| state as i32 == CL_BUILD_ERROR)
            }
            CL_BUILD_PROGRAM_FAILURE | CL_COMPILE_PROGRAM_FAILURE | CL_LINK_PROGRAM_FAILURE => true,
            code => [
                CL_INVALID_BUILD_OPTIONS,
                CL_INVALID_COMPILER_OPTIONS,
                CL_INVALID_LINKER_OPTIONS,
            ]
            .contains(&code),
        };
        let log = || {
            known
                .then(|| about.text(CL_PROGRAM_BUILD_LOG).ok())
                .flatten()
                .filter(|log| !log.trim().is_empty())
        };
        let _ = volume.write(&[match failed {
            true => Record::Failed {
                ticket,
                cause: log().unwrap_or_else(|| names::status(status)),
            },
            false => Record::Cancelled { ticket },
        }]);
    }
}
