//! The work sizes of a launch, as its call gives them.

use crate::api::{Args, Call, List};
use clreplay_format::launch::Work;
use std::ops::RangeInclusive;

const DIMENSIONS: RangeInclusive<u32> = 1..=3;

/// Returns the sizes of the launch that a call enqueues or records, unless they are invalid.
pub fn of_call(call: &Call) -> Option<Work> {
    match call.args() {
        Args::clEnqueueNDRangeKernel(args) => nd_range(
            args.work_dim,
            args.global_work_offset,
            args.global_work_size,
            args.local_work_size,
        ),
        Args::clCommandNDRangeKernelKHR(args) => nd_range(
            args.work_dim,
            args.global_work_offset,
            args.global_work_size,
            args.local_work_size,
        ),
        Args::clEnqueueTask(_) => Some(Work {
            global: vec![1],
            local: Some(vec![1]),
            offset: None,
        }),
        _ => None,
    }
}

/// Returns what stands for the sizes of a launch that an unknown function has made.
pub fn unknown() -> Work {
    Work {
        global: vec![0],
        local: None,
        offset: None,
    }
}

fn nd_range(
    dimensions: u32,
    offset: List<u64>,
    global: List<u64>,
    local: List<u64>,
) -> Option<Work> {
    if !DIMENSIONS.contains(&dimensions) {
        return None;
    }
    let sizes = |list: List<u64>| (!list.is_null()).then(|| list.items().to_vec());
    Some(Work {
        // From OpenCL 2.1, NULL is a launch without work-items.
        global: sizes(global).unwrap_or_else(|| vec![0; dimensions as usize]),
        local: sizes(local),
        offset: sizes(offset),
    })
}
