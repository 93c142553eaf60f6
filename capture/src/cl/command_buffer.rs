//! Questions about a command buffer, and the queues that it may run in.

use super::error::{Result, check};
use super::info::Info;
use crate::api::{CommandBufferRef, DeviceRef, Id, QueueRef, place_for};
use opencl_sys::*;

impl CommandBufferRef<'_> {
    /// Returns its `cl_command_buffer_state_khr`. `device` is that of one of its queues.
    pub fn state(self, device: DeviceRef) -> Result<u32> {
        let query = Id::clGetCommandBufferInfoKHR;
        let function = device.function(query)?;
        let mut state = 0u32;
        let words = [
            self.handle().word(),
            CL_COMMAND_BUFFER_STATE_KHR.into(),
            size_of_val(&state) as u64,
            place_for(&mut state) as u64,
            0,
        ];
        // SAFETY: the command buffer is alive, and there is room for the answer.
        let status = unsafe { query.entry().invoke(function, &words) };
        check(query.entry().name, status as i32)?;
        Ok(state)
    }
}

impl QueueRef<'_> {
    /// Returns whether it has the context, the device and the properties of another queue.
    pub fn is_like(self, other: QueueRef) -> bool {
        let agree = |name| {
            self.word(name)
                .is_ok_and(|ours| other.word(name).ok() == Some(ours))
        };
        [CL_QUEUE_CONTEXT, CL_QUEUE_DEVICE, CL_QUEUE_PROPERTIES]
            .into_iter()
            .all(agree)
    }
}
