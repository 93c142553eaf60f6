//! What PyOpenCL has no words for.

use clreplay_format::image::ImageKind;
use clreplay_format::launch::{Launch, Value};
use clreplay_format::memory::{AddressApi, Storage};
use clreplay_format::program::{Code, Program};

pub fn lacks(launch: &Launch, program: &Program) -> Option<&'static str> {
    let values = || launch.arguments.iter().map(|argument| &argument.value);
    let is_argument = |index| {
        values().any(|value| {
            value
                .view(&launch.allocations)
                .is_some_and(|view| view.0 == index)
        })
    };
    let of_memory = launch
        .allocations
        .iter()
        .enumerate()
        .find_map(|(index, allocation)| match allocation.storage {
            Storage::Addressed {
                api: AddressApi::UsmHost | AddressApi::UsmDevice | AddressApi::UsmShared,
                ..
            } => Some("unified shared memory"),
            Storage::Addressed {
                api: AddressApi::DeviceAddress,
                ..
            } => Some("a buffer's device address"),
            Storage::Addressed { .. } if !is_argument(index) => {
                Some("memory that only a stored pointer leads to, as it lacks clSetKernelExecInfo")
            }
            Storage::Addressed { .. } | Storage::Buffer | Storage::Image { .. } => None,
        });
    let is_layered_row = |value: &Value| matches!(value, Value::Image { shape, .. } if shape.kind == ImageKind::D1Array);
    let has_constants =
        |part: &&Program| matches!(&part.code, Code::Il { constants, .. } if !constants.is_empty());
    let is_linked = matches!(program.code, Code::Linked { .. });
    of_memory
        .or(values()
            .any(is_layered_row)
            .then_some("an array of 1D images"))
        .or((is_linked && program.parts().iter().any(has_constants))
            .then_some("constants in linked SPIR-V"))
}
