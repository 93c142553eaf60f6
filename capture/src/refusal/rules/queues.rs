//! The device and the properties of a new queue.

use crate::api::names::{self, QUEUE_FLAGS};
use crate::refusal::reason::Reason;
use opencl_sys::*;

/// The properties that a queue on the host may have.
const OF_HOST_QUEUES: u64 = CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE | CL_QUEUE_PROFILING_ENABLE;
/// Each property that needs another, with that one.
const NEEDS: [(u64, u64); 2] = [
    (CL_QUEUE_ON_DEVICE, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE),
    (CL_QUEUE_ON_DEVICE_DEFAULT, CL_QUEUE_ON_DEVICE),
];

/// What a device offers.
pub struct Offer {
    /// The properties that it allows a queue on the host.
    pub on_host: u64,
    pub has_device_queues: bool,
}

#[derive(Debug, PartialEq, thiserror::Error)]
pub enum QueueReason {
    #[error("`device` is not one of the context's devices")]
    OtherDevice,
    #[error("the device does not offer {} (CL_DEVICE_QUEUE_ON_HOST_PROPERTIES)", words(*.0))]
    NotOffered(u64),
    #[error("the device has no queues of its own (CL_DEVICE_MAX_ON_DEVICE_QUEUES)")]
    NoDeviceQueues,
    #[error("{} needs {}", words(*.property), words(*.needed))]
    Needs { property: u64, needed: u64 },
}

fn words(properties: u64) -> String {
    names::flags(QUEUE_FLAGS, properties)
}

impl Reason for QueueReason {
    fn statuses(&self) -> &'static [i32] {
        match self {
            QueueReason::OtherDevice => &[CL_INVALID_DEVICE],
            QueueReason::NotOffered(_) | QueueReason::NoDeviceQueues => {
                &[CL_INVALID_QUEUE_PROPERTIES, CL_INVALID_VALUE]
            }
            QueueReason::Needs { .. } => &[CL_INVALID_VALUE, CL_INVALID_QUEUE_PROPERTIES],
        }
    }
}

/// Checks a queue's properties. There is no `offer` if its device is not one of the context's.
pub fn check(properties: u64, offer: Option<&Offer>) -> Vec<QueueReason> {
    let Some(offer) = offer else {
        return vec![QueueReason::OtherDevice];
    };
    let mut reasons = Vec::new();
    for (property, needed) in NEEDS {
        if properties & property != 0 && properties & needed == 0 {
            reasons.push(QueueReason::Needs { property, needed });
        }
    }
    let lacking = properties & OF_HOST_QUEUES & !offer.on_host;
    let is_on_device = properties & CL_QUEUE_ON_DEVICE != 0;
    if is_on_device && !offer.has_device_queues {
        reasons.push(QueueReason::NoDeviceQueues);
    } else if !is_on_device && lacking != 0 {
        reasons.push(QueueReason::NotOffered(lacking));
    }
    reasons
}
