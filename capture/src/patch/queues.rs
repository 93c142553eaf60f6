//! Changes the properties of queues, and hides that from the application's queries.
//!
//! Timing turns profiling on, and `--in-order` turns out-of-order execution off.

use crate::api::{Args, Call, Handle, Properties, kind};
use clreplay_wire::mutex::lock;
use clreplay_wire::trace::Config;
use opencl_sys::{
    CL_PROFILING_INFO_NOT_AVAILABLE, CL_QUEUE_ON_DEVICE, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE,
    CL_QUEUE_PROFILING_ENABLE, CL_QUEUE_PROPERTIES, CL_QUEUE_PROPERTIES_ARRAY,
};
use std::collections::BTreeMap;
use std::sync::Mutex;

/// The name under which a property list holds a queue's flags.
const FLAGS_PROPERTY: u64 = CL_QUEUE_PROPERTIES as u64;

/// The queues that we have changed. An entry lasts until its handle is used again, since events
/// outlive their queue.
#[derive(Default)]
pub struct PatchedQueues {
    requested: Mutex<BTreeMap<Handle, Requested>>,
}

/// A queue as the application has asked for it.
#[derive(Clone)]
struct Requested {
    flags: u64,
    /// The names and values of its property list, if it gave one.
    properties: Option<Vec<(u64, u64)>>,
}

impl Requested {
    fn by(call: &Call) -> Requested {
        let list = call
            .get::<kind::Properties>()
            .filter(|list| !list.is_null());
        let properties = list.map(Properties::pairs);
        let listed = properties
            .iter()
            .flatten()
            .find(|(name, _)| *name == FLAGS_PROPERTY);
        let flags = listed
            .map(|&(_, flags)| flags)
            .or(call.get::<kind::QueueFlags>());
        Requested {
            flags: flags.unwrap_or(0),
            properties,
        }
    }

    /// Returns the property list with other flags.
    fn list_with(&self, flags: u64) -> Vec<u64> {
        let mut properties = self.properties.clone().unwrap_or_default();
        properties.retain(|(name, _)| *name != FLAGS_PROPERTY);
        properties.push((FLAGS_PROPERTY, flags));
        terminated(&properties)
    }
}

/// Returns a property list as the API has it: names and values by turns, and then a zero.
fn terminated(properties: &[(u64, u64)]) -> Vec<u64> {
    let words = properties.iter().flat_map(|&(name, value)| [name, value]);
    words.chain([0]).collect()
}

/// Returns the flags that we keep on.
fn forced_on(config: &Config) -> u64 {
    if config.device_times {
        CL_QUEUE_PROFILING_ENABLE
    } else {
        0
    }
}

/// Returns the flags that we keep off.
fn forced_off(config: &Config) -> u64 {
    if config.in_order {
        CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE
    } else {
        0
    }
}

impl PatchedQueues {
    /// Returns a copy for the child of a `fork`.
    pub fn inherit(&self) -> PatchedQueues {
        // A thread that held the lock at the `fork` is not there to give it up.
        let requested = self.requested.try_lock().map(|requested| requested.clone());
        PatchedQueues {
            requested: Mutex::new(requested.unwrap_or_default()),
        }
    }

    /// Patches a call that creates a queue.
    pub fn create(&self, config: &Config, call: &Call) {
        let requested = Requested::by(call);
        let flags = (requested.flags | forced_on(config)) & !forced_off(config);
        // A queue on the device must be out of order, and the host enqueues nothing there.
        let is_changed = flags != requested.flags && flags & CL_QUEUE_ON_DEVICE == 0;
        if !is_changed {
            if let Some(queue) = call.forward_for_handle() {
                lock(&self.requested).remove(&queue);
            }
            return;
        }

        let list = requested.list_with(flags);
        // SAFETY: only flags change. The call takes either the flags or the list.
        let created = unsafe {
            call.with::<kind::QueueFlags, _>(flags, |call| {
                call.with::<kind::Properties, _>(Properties::new(&list), |call| {
                    call.forward_for_handle()
                })
            })
        };
        if let Some(queue) = created {
            lock(&self.requested).insert(queue, requested);
        }
    }

    /// Has `clGetCommandQueueInfo` tell of the queue that the application asked for.
    pub fn hide_properties(&self, call: &Call) {
        let Args::clGetCommandQueueInfo(args) = call.args() else {
            return;
        };
        let Some(requested) = self.requested(args.queue.handle()) else {
            return;
        };
        match args.name {
            CL_QUEUE_PROPERTIES if call.forward_succeeds() => {
                args.value.write(&requested.flags.to_ne_bytes())
            }
            // Drivers before OpenCL 3.0 refuse this query, and so must we.
            CL_QUEUE_PROPERTIES_ARRAY if call.size_of_answer().is_ok() => {
                let list = requested.properties.as_deref().map(terminated);
                call.answer_query(bytemuck::cast_slice(&list.unwrap_or_default()));
            }
            _ => {}
        }
    }

    /// Refuses `clGetEventProfilingInfo` for a queue on which only we have turned profiling on.
    pub fn hide_profiling(&self, call: &Call) {
        let queue = call
            .get::<kind::Event>()
            .and_then(|event| event.queue().ok());
        let requested = queue.and_then(|queue| self.requested(queue.handle()));
        if requested.is_some_and(|requested| requested.flags & CL_QUEUE_PROFILING_ENABLE == 0) {
            call.refuse(CL_PROFILING_INFO_NOT_AVAILABLE);
        }
    }

    /// Patches OpenCL 1.0's `clSetCommandQueueProperty`, so that it does not undo our change.
    pub fn set_property(&self, config: &Config, call: &Call) {
        let Args::clSetCommandQueueProperty(args) = call.args() else {
            return;
        };
        let Some(mut requested) = self.requested(args.queue.handle()) else {
            return;
        };
        let enables = args.enable != 0;
        let ours = if enables {
            forced_off(config)
        } else {
            forced_on(config)
        };
        let allowed = args.properties & !ours;
        // SAFETY: only flags change.
        let succeeded =
            unsafe { call.with::<kind::QueueFlags, _>(allowed, |call| call.forward_succeeds()) };
        if !succeeded {
            return;
        }
        args.old_properties.set(requested.flags);
        if enables {
            requested.flags |= args.properties;
        } else {
            requested.flags &= !args.properties;
        }
        lock(&self.requested).insert(args.queue.handle(), requested);
    }

    fn requested(&self, queue: Handle) -> Option<Requested> {
        lock(&self.requested).get(&queue).cloned()
    }
}
