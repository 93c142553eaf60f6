//! Command queues.

use super::Table;
use crate::old::entry::driver::{self, About};
use crate::old::entry::{Handle, transfer};
use clreplay_format::launch::Device;
use opencl_sys::*;

pub static QUEUES: Table<Queue> = Table::new();

pub struct Queue {
    pub ids: transfer::Queue,
    pub device: Device,
    pub in_order: bool,
    /// For kernels that enqueue kernels.
    pub on_device: bool,
    /// Whether its device works in the host's memory.
    pub is_cpu: bool,
}

impl Queue {
    /// Oclgrind cannot be called from two threads, and runs a whole queue inside a flush.
    pub fn is_simulator(&self) -> bool {
        self.device.platform == "Oclgrind"
    }

    pub fn describe(handle: Handle) -> driver::Result<Queue> {
        let about = About::Queue(handle);
        let (device, properties) = (
            about.handle(CL_QUEUE_DEVICE)?,
            about.word(CL_QUEUE_PROPERTIES)?,
        );
        Ok(Queue {
            ids: transfer::Queue {
                handle,
                context: about.handle(CL_QUEUE_CONTEXT)?,
                device,
            },
            device: driver::describe(device)?,
            in_order: properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE == 0,
            on_device: properties & CL_QUEUE_ON_DEVICE != 0,
            is_cpu: About::Device(device).word(CL_DEVICE_TYPE)? & CL_DEVICE_TYPE_CPU != 0,
        })
    }
}
