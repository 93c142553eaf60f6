//! Samplers, each kept as the argument that a bundle would record.

use super::table::Table;
use crate::api::{Handle, SamplerRef};
use crate::cl::{self, Info};
use clreplay_format::launch::{ArgumentGap, Value};
use opencl_sys::*;

pub(super) static SAMPLERS: Table<cl::Result<Value>> = Table::new();

pub(super) fn add(sampler: SamplerRef) {
    SAMPLERS.insert(sampler.handle(), describe(sampler));
}

fn describe(sampler: SamplerRef) -> cl::Result<Value> {
    Ok(Value::Sampler {
        normalized: sampler.uint(CL_SAMPLER_NORMALIZED_COORDS)? != 0,
        addressing: sampler.uint(CL_SAMPLER_ADDRESSING_MODE)?,
        filter: sampler.uint(CL_SAMPLER_FILTER_MODE)?,
    })
}

/// Returns a live sampler as an argument, or why it cannot be one.
pub fn get(handle: Handle) -> Option<Result<Value, ArgumentGap>> {
    Some(match &*SAMPLERS.get(handle)? {
        Ok(value) => Ok(value.clone()),
        Err(error) => Err(ArgumentGap::Unexamined(error.to_string())),
    })
}
