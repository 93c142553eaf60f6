//! Running a kernel of ours that writes a report to its one argument.

use crate::worker::device::{Argument, Device, Kernel, Memory};
use clreplay_format::launch::Work;
use clreplay_format::memory::Access;

/// Runs the kernel once, and returns the `size` bytes of its buffer, which start as zeros. A kernel
/// that fails to run tells nothing.
pub(super) fn of_kernel<D: Device>(
    device: &D,
    built: &D::Program,
    name: &str,
    size: usize,
) -> Option<Vec<u8>> {
    let mut report = vec![0; size];
    let mut kernel = device.create_kernel(built, name).ok()?;
    let output = device.create_buffer(size as u64, Access::ReadWrite).ok()?;
    output.write(0, &report).ok()?;
    kernel.set_argument(0, Argument::Object(&output)).ok()?;
    let one_item = Work {
        global: vec![1],
        ..Work::default()
    };
    kernel.launch(&one_item).ok()?;
    output.read(0, &mut report).ok()?;
    Some(report)
}
