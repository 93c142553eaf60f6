//! What reports call launches and kernels.

use crate::ui;
use clreplay_format::kernel_name::readable;

/// What stands for the kernel of a build that was saved without a launch.
pub const BUILD: &str = "(build)";

/// Returns the short name of a launch: `#42`, or `#1:42` outside the first process.
pub fn label(process: u32, number: u64) -> String {
    if process == 0 {
        format!("#{number}")
    } else {
        format!("#{process}:{number}")
    }
}

/// Returns a kernel's name as it can be shown: demangled and escaped.
pub fn kernel_name(kernel: &str) -> String {
    if kernel.is_empty() {
        BUILD.into()
    } else {
        ui::escape(readable(kernel))
    }
}

/// Returns the name of a kernel's test case. It stays mangled, since CI knows a test by it.
pub fn test_name(kernel: &str) -> String {
    if kernel.is_empty() {
        BUILD.into()
    } else {
        ui::escape(kernel)
    }
}
