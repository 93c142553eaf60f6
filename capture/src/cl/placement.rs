//! Where a command of ours goes.

use super::error::Result;
use super::event::Event;
use crate::api::{EventRef, Id, QueueRef, address_of, signature};
use opencl_sys::CL_FALSE;

/// The queue of a command, and what it waits for.
#[derive(Clone, Copy)]
pub(super) struct Placement<'a> {
    pub queue: QueueRef<'a>,
    pub after: &'a [EventRef<'a>],
}

impl Placement<'_> {
    /// Starts a copy with `memcpy`, which is the function for that of SVM or of USM.
    ///
    /// # Safety
    /// There are `length` bytes at both addresses until the copy has ended.
    pub unsafe fn memcpy(self, memcpy: Id, to: usize, from: usize, length: usize) -> Result<Event> {
        let Placement { queue, after } = self;
        let function = queue.device()?.function(memcpy)?;
        // SAFETY: both functions have this signature, and the caller vouches for the addresses.
        unsafe {
            let function = std::mem::transmute::<usize, signature::clEnqueueSVMMemcpy>(function);
            Event::of_command(memcpy.entry().name, |event| {
                let (count, list) = (after.len() as u32, address_of(after));
                function(
                    queue.handle(),
                    CL_FALSE,
                    to,
                    from,
                    length,
                    count,
                    list,
                    event,
                )
            })
        }
    }
}
