//! A call of a function that has no row.
//!
//! Such a function declares nothing. All that there is to go by is its name, and the habit of
//! OpenCL's functions to take the objects that they act on first.

use super::handle::Handle;
use opencl_sys::CL_SUCCESS;

/// How many of the first arguments are looked at. Any function that enqueues or records a command
/// has as many. Behind a function's last argument lies whatever its caller left there.
pub const LEADING_ARGUMENTS: usize = 4;

/// One call of an unknown function, on its way to the driver.
pub struct UnknownCall<'a> {
    pub name: &'static str,
    /// Its first arguments, each of which may be anything. They serve only as keys.
    pub leading: [Handle; LEADING_ARGUMENTS],
    /// Calls the driver unless that has been done, and returns the answer.
    pub forward: &'a dyn Fn() -> u64,
}

impl UnknownCall<'_> {
    /// Returns its first argument: a command's queue, or a recorded command's buffer.
    pub fn subject(&self) -> Handle {
        self.leading[0]
    }

    /// Returns whether it is named as queries are: `clGet...Info...`.
    pub fn is_query(&self) -> bool {
        self.name.starts_with("clGet") && self.name.contains("Info")
    }

    /// Returns whether it is named as the functions are that put a command in a queue.
    pub fn enqueues(&self) -> bool {
        self.name.starts_with("clEnqueue")
    }

    /// Forwards a call whose result is a status, and returns whether that is `CL_SUCCESS`.
    pub fn forward_succeeds(&self) -> bool {
        (self.forward)() as i32 == CL_SUCCESS
    }
}
