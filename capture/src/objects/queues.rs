//! Command queues.

use super::table::Table;
use crate::api::{Handle, QueueRef};
use crate::cl::{self, Info};
use clreplay_format::launch::{Capabilities, Device};
use opencl_sys::*;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

pub(super) static QUEUES: Table<Queue> = Table::new();
/// Few applications make a queue on a device, and the others need no search for one.
static HAS_HAD_DEVICE_QUEUE: AtomicBool = AtomicBool::new(false);

/// What the driver said of a queue when it was made.
pub struct Queue {
    pub context: Handle,
    pub device: Device,
    pub capabilities: Arc<Capabilities>,
    /// The handle of its device, and then those of the devices that that one is a part of.
    pub(super) lineage: Vec<Handle>,
    pub in_order: bool,
    /// Whether it is for kernels that enqueue kernels.
    pub on_device: bool,
    /// Whether its device works in the host's memory.
    pub is_cpu: bool,
    /// Whether it is a GPU, and does not claim to be a CPU as well.
    pub is_gpu: bool,
}

impl Queue {
    pub(super) fn describe(queue: QueueRef) -> cl::Result<Queue> {
        let device = queue.device()?;
        let properties = queue.word(CL_QUEUE_PROPERTIES)?;
        let device_type = device.word(CL_DEVICE_TYPE)?;
        Ok(Queue {
            context: queue.context()?.handle(),
            device: device.describe()?,
            capabilities: device.capabilities().into(),
            lineage: device.lineage(),
            in_order: properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE == 0,
            on_device: properties & CL_QUEUE_ON_DEVICE != 0,
            is_cpu: device_type & CL_DEVICE_TYPE_CPU != 0,
            is_gpu: device_type & (CL_DEVICE_TYPE_GPU | CL_DEVICE_TYPE_CPU) == CL_DEVICE_TYPE_GPU,
        })
    }

    pub fn device_handle(&self) -> Handle {
        self.lineage[0]
    }

    /// Returns whether its device is Oclgrind, which cannot be called from two threads, and which
    /// runs a whole queue inside a flush.
    pub fn is_simulator(&self) -> bool {
        self.device.is_simulator()
    }

    /// Returns whether its driver fails a user event that is released before it has been set.
    pub fn fails_abandoned_events(&self) -> bool {
        const INTEL_CPU_RUNTIME: &str = "Intel(R) OpenCL";
        self.device.platform == INTEL_CPU_RUNTIME
    }
}

/// Adds a new queue, unless the driver does not describe it.
pub(super) fn add(queue: QueueRef) {
    if let Ok(description) = Queue::describe(queue) {
        HAS_HAD_DEVICE_QUEUE.fetch_or(description.on_device, SeqCst);
        QUEUES.insert(queue.handle(), description);
    }
}

/// Returns the entry of a queue, or asks the driver about one that has none.
pub fn of(queue: QueueRef) -> cl::Result<Arc<Queue>> {
    match get(queue.handle()) {
        Some(known) => Ok(known),
        None => Queue::describe(queue).map(Arc::new),
    }
}

/// Returns the queue that has a handle, unless the application has released it.
pub fn get(handle: Handle) -> Option<Arc<Queue>> {
    QUEUES.get(handle)
}

/// Returns whether the application holds a queue in the context of which `condition` holds.
pub fn any_in(context: Handle, condition: impl Fn(&Queue) -> bool) -> bool {
    QUEUES.any(|queue| queue.context == context && condition(queue))
}

/// Returns whether the application holds a queue in the context for kernels that enqueue kernels.
pub fn has_device_queue(context: Handle) -> bool {
    HAS_HAD_DEVICE_QUEUE.load(SeqCst) && any_in(context, |queue| queue.on_device)
}
