//! Queues whose properties we change, and the queries that must not show it.

use super::{Traced, queries, running};
use crate::lock;
use crate::old::capture::snapshot::patience::is_in_callback;
use crate::old::entry::Handle;
use crate::old::entry::call::{Call, properties, store};
use crate::old::entry::driver::About;
use crate::old::entry::kind::Kind;
use crate::old::entry::table::{clCreateUserEvent, clSetUserEventStatus};
use clreplay_wire::old_trace::Record;
use opencl_sys::*;
use std::collections::BTreeMap;
use std::sync::Mutex;
use std::sync::atomic::{AtomicI64, Ordering::Relaxed};

const PROPERTIES: u64 = CL_QUEUE_PROPERTIES as u64;

#[derive(Default)]
pub struct State {
    /// An entry lasts until its handle is used again, since events outlive their queue.
    changed: Mutex<BTreeMap<Handle, Asked>>,
    open_user_events: AtomicI64,
}

impl State {
    pub fn inherited(&self) -> State {
        // A thread that held the lock at the `fork` is not there to give it up.
        let changed = self
            .changed
            .try_lock()
            .map(|changed| changed.clone())
            .unwrap_or_default();
        State {
            changed: changed.into(),
            open_user_events: self.open_user_events.load(Relaxed).into(),
        }
    }
}

/// A queue as the application asked for it.
#[derive(Clone)]
struct Asked {
    flags: u64,
    /// With its closing zero; empty if the application gave no list.
    list: Vec<u64>,
}

fn asked(traced: &Traced, queue: Handle) -> Option<Asked> {
    lock(&traced.tracer.state.queues.changed)
        .get(&queue)
        .cloned()
}

fn flatten(pairs: impl Iterator<Item = (u64, u64)>) -> Vec<u64> {
    pairs
        .flat_map(|(name, value)| [name, value])
        .chain([0])
        .collect()
}

pub fn create(traced: &Traced, call: &Call) {
    let (config, given) = (&traced.tracer.config, call.words[2]);
    let has_list = call.entry.parameters[2].1 == Kind::Properties;
    // SAFETY: the API requires NULL or a property list.
    let pairs = if has_list {
        unsafe { properties(given) }
    } else {
        vec![(PROPERTIES, given)]
    };
    let flags = pairs
        .iter()
        .find(|pair| pair.0 == PROPERTIES)
        .map_or(0, |pair| pair.1);
    let mut wanted = flags;
    if flags & CL_QUEUE_ON_DEVICE == 0 {
        wanted |= if config.device_times {
            CL_QUEUE_PROFILING_ENABLE
        } else {
            0
        };
        wanted &= if config.in_order {
            !CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE
        } else {
            !0
        };
    }
    let list = flatten(
        pairs
            .iter()
            .copied()
            .filter(|pair| pair.0 != PROPERTIES)
            .chain([(PROPERTIES, wanted)]),
    );
    let changed = if has_list {
        list.as_ptr() as u64
    } else {
        wanted
    };
    // SAFETY: the list outlives the call.
    unsafe { traced.forward_with(call, &[(2, if wanted == flags { given } else { changed })]) };
    let Some(queue) = call.creates() else { return };
    let device = About::Device(call.handle(1))
        .text(CL_DEVICE_NAME)
        .unwrap_or_default()
        .trim()
        .into();
    traced.tracer.emit(&Record::Queue {
        handle: queue.word(),
        device,
    });
    let list = if has_list && given != 0 {
        flatten(pairs.into_iter())
    } else {
        Vec::new()
    };
    let mut changed = lock(&traced.tracer.state.queues.changed);
    changed.remove(&queue);
    changed.extend((wanted != flags).then_some((queue, Asked { flags, list })));
}

pub fn info(traced: &Traced, call: &Call) {
    running::collect(traced.tracer);
    let [_, name, _, value] = call.first();
    match (asked(traced, call.handle(0)), name as u32) {
        (Some(asked), CL_QUEUE_PROPERTIES) => {
            traced.forward(call);
            if call.succeeds() {
                // SAFETY: the driver has just written the flags there, unless it is NULL.
                unsafe { store(value, asked.flags) };
            }
        }
        // Drivers before OpenCL 3.0 refuse the query.
        (Some(asked), CL_QUEUE_PROPERTIES_ARRAY) if queries::size_of_answer(call).is_ok() => {
            queries::answer(
                call,
                &asked
                    .list
                    .iter()
                    .flat_map(|word| word.to_ne_bytes())
                    .collect::<Vec<_>>(),
            );
        }
        _ => traced.forward(call),
    }
}

/// OpenCL 1.0's way to change a queue. What we have changed stays so.
pub fn set_property(traced: &Traced, call: &Call) {
    let [_, flags, enable, old] = call.first();
    let Some(mut asked) = asked(traced, call.handle(0)) else {
        return traced.forward(call);
    };
    let config = &traced.tracer.config;
    let ours = match enable {
        0 if config.device_times => CL_QUEUE_PROFILING_ENABLE,
        1.. if config.in_order => CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE,
        _ => 0,
    };
    // SAFETY: only flags change.
    unsafe { traced.forward_with(call, &[(1, flags & !ours)]) };
    if call.succeeds() {
        // SAFETY: the driver has just written the flags there, unless it is NULL.
        unsafe { store(old, asked.flags) };
        asked.flags = if enable == 0 {
            asked.flags & !flags
        } else {
            asked.flags | flags
        };
        lock(&traced.tracer.state.queues.changed).insert(call.handle(0), asked);
    }
}

pub fn profiling_info(traced: &Traced, call: &Call) {
    let asked = About::Event(call.handle(0))
        .handle(CL_EVENT_COMMAND_QUEUE)
        .ok()
        .and_then(|it| asked(traced, it));
    match asked {
        Some(asked) if asked.flags & CL_QUEUE_PROFILING_ENABLE == 0 => {
            call.refuse(CL_PROFILING_INFO_NOT_AVAILABLE)
        }
        _ => traced.forward(call),
    }
}

#[inline]
pub fn count_user_events(traced: &Traced, call: &Call) {
    let open = &traced.tracer.state.queues.open_user_events;
    if std::ptr::eq(call.entry, &clCreateUserEvent::ENTRY) && call.creates().is_some() {
        open.fetch_add(1, Relaxed);
    } else if std::ptr::eq(call.entry, &clSetUserEventStatus::ENTRY) && call.succeeds() {
        open.fetch_sub(1, Relaxed);
    }
}

/// What could make a wait of ours last for ever.
pub fn why_not_wait(traced: &Traced) -> Option<&'static str> {
    let has_open_user_events = traced.tracer.state.queues.open_user_events.load(Relaxed) > 0;
    let from_callback = is_in_callback().then_some("it was enqueued from a callback");
    from_callback.or(has_open_user_events.then_some("a user event may hold it up"))
}
