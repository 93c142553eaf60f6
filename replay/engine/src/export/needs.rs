//! What a launch needs of a device, for an exported program to check before it builds anything.
//!
//! A replay calls a launch `unsupported` where the device lacks one of these, in `worker/needs`. A
//! driver may instead crash, fail the build or give wrong outputs, which would blame the kernel.

use clreplay_format::launch::{Launch, Value};
use clreplay_format::program::{Code, Program};
use serde::Serialize;

/// One field of `Needs` in the templates. A number is a size, or 1 for a feature.
#[derive(Serialize)]
pub(super) struct Need {
    name: &'static str,
    amount: u64,
}

/// Returns the fields of a launch's `Needs` that are not zero.
pub(super) fn of(launch: &Launch, program: &Program) -> Vec<Need> {
    let values = || launch.arguments.iter().map(|argument| &argument.value);
    let local_sizes = values().map(|value| match value {
        Value::Local { size } => *size,
        _ => 0,
    });
    let has_images = values().any(|it| matches!(it, Value::Image { .. } | Value::Sampler { .. }));
    let has_spirv = program
        .parts()
        .iter()
        .any(|part| matches!(part.code, Code::Il { .. }));
    let allocations = || launch.allocations.iter();
    let largest = allocations().map(|it| it.size).max().unwrap_or(0);
    let has_addresses = allocations().any(|it| it.storage.address().is_some());
    let address_bits = has_addresses.then_some(launch.device.address_bits);

    let mut needs = vec![
        ("memory", launch.memory_bytes()),
        ("allocation", largest),
        ("local_memory", local_sizes.fold(0, u64::saturating_add)),
        ("address_bits", address_bits.unwrap_or(0).into()),
        ("images", has_images.into()),
        ("spirv", has_spirv.into()),
        ("binary", program.is_tied_to_driver().into()),
        ("variables", program.variables.into()),
        ("kept_variables", launch.follows.is_some().into()),
    ];
    needs.retain(|&(_, amount)| amount > 0);
    let need = |(name, amount)| Need { name, amount };
    needs.into_iter().map(need).collect()
}
