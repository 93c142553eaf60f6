//! Sends the compiler's logs to the log of calls.

use crate::api::Call;
use crate::cl::{self, BuildOf, Info, KeptProgram};
use clreplay_wire::trace::{Record, Sender, truncated};
use opencl_sys::{CL_BUILD_ERROR, CL_DEVICE_NAME};

/// Sends the logs of the build that a call has made: each device's if all logs are asked for, and
/// otherwise those of the devices for which it failed.
pub fn report(sender: &Sender, call: &Call, kept: &KeptProgram) {
    let config = &sender.config;
    let is_logging = config.build_logs || config.errors || config.calls;
    if !is_logging || !cl::compiler_ran(call.forward_for_status()) {
        return;
    }
    let Some(program) = kept.program(call) else {
        return;
    };
    for device in program.devices().unwrap_or_default() {
        let build = BuildOf { program, device };
        // A build that was given a callback may fail, and still return success.
        let failed =
            !call.forward_succeeds() || build.status().is_ok_and(|status| status == CL_BUILD_ERROR);
        if (failed || config.build_logs)
            && let Some(log) = build.log()
        {
            sender.send(&Record::BuildLog {
                device: device.text(CL_DEVICE_NAME).unwrap_or_default(),
                log: truncated(log),
            });
        }
    }
}
