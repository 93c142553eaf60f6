//! Enqueued commands: their numbers, their names, and the events that give their times on the device.

use super::row::{Ownership, Role};
use super::{Traced, buffers, running};
use crate::lock;
use crate::old::entry::Handle;
use crate::old::entry::call::{Call, out, slice, store};
use crate::old::entry::driver::{About, flush};
use crate::old::entry::kind::{Kind, Register};
use crate::old::entry::table::cl;
use crate::old::trace::{Tracer, bounded};
use clreplay_format::launch::sizes;
use clreplay_wire::old_trace::{Command, Record};
use opencl_sys::*;
use std::cell::Cell;
use std::collections::BTreeMap;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

/// How long an application that only enqueues goes without our looking for ended commands, in nanoseconds.
const LOOK_EVERY: u64 = 1_000_000;
/// Names are a cache, which starts again beyond this many kernels.
const KERNELS_KEPT: usize = 1 << 16;

thread_local! {
    static LAST_LAUNCH: Cell<u64> = const { Cell::new(0) };
}

#[derive(Default)]
pub struct State {
    launches: AtomicU64,
    last_look: AtomicU64,
    kernels: Mutex<BTreeMap<Handle, Arc<str>>>,
    names: Mutex<[BTreeMap<String, u32>; 2]>,
    /// How many launches each command buffer makes.
    recorded: Mutex<BTreeMap<Handle, u64>>,
}

pub fn last_launch() -> u64 {
    LAST_LAUNCH.get()
}

/// The name of a kernel that was seen to be made. The driver is not asked, since the handle may be stale.
pub fn known_name(traced: &Traced, kernel: Handle) -> Option<Arc<str>> {
    lock(&traced.tracer.state.commands.kernels)
        .get(&kernel)
        .cloned()
}

fn learn_name(traced: &Traced, kernel: Handle) -> Arc<str> {
    let name: Arc<str> = About::Kernel(kernel)
        .text(CL_KERNEL_FUNCTION_NAME)
        .unwrap_or_default()
        .into();
    let mut kernels = lock(&traced.tracer.state.commands.kernels);
    if kernels.len() >= KERNELS_KEPT {
        kernels.clear();
    }
    kernels.insert(kernel, name.clone());
    name
}

/// A new kernel may have the handle of an earlier one.
pub fn name_kernels(traced: &Traced, call: &Call) {
    if traced.status(call) == CL_SUCCESS {
        super::objects::made(call)
            .into_iter()
            .for_each(|(kernel, _)| drop(learn_name(traced, kernel)));
    }
}

fn name_number(tracer: &Tracer, text: &str, kernel: bool) -> u32 {
    let mut names = lock(&tracer.state.commands.names);
    names[usize::from(kernel)]
        .get(text)
        .copied()
        .unwrap_or_else(|| {
            let number = (names[0].len() + names[1].len()) as u32;
            names[usize::from(kernel)].insert(text.into(), number);
            tracer.emit(&Record::Name {
                text: bounded(text.into()),
                kernel,
            });
            number
        })
}

fn name(traced: &Traced, call: &Call) -> u32 {
    if traced.row.role != Role::Launch {
        return name_number(traced.tracer, call.entry.name, false);
    }
    let name =
        known_name(traced, call.handle(1)).unwrap_or_else(|| learn_name(traced, call.handle(1)));
    let Some(dimensions) = traced
        .tracer
        .config
        .by_size
        .then(|| call.named("work_dim"))
        .flatten()
    else {
        return name_number(traced.tracer, &name, true);
    };
    // SAFETY: the driver accepted that many sizes behind each pointer that is not NULL.
    let [global, local] = [4, 5].map(|at| sizes(unsafe { slice(call.words[at], dimensions) }));
    let local = if local.is_empty() { "NULL" } else { &local };
    name_number(
        traced.tracer,
        &format!("{name} global {global} local {local}"),
        true,
    )
}

/// How many bytes a command that the driver accepted moves.
fn bytes(call: &Call) -> u64 {
    let Some(region) = call.named("region") else {
        return call.named("size").unwrap_or(0);
    };
    let image = ["image", "src_image", "dst_image"]
        .into_iter()
        .find_map(|name| call.named(name));
    let pixel = image.map_or(1, |it| {
        About::Image(Handle::from_word(it))
            .word(CL_IMAGE_ELEMENT_SIZE)
            .unwrap_or(0)
    });
    // SAFETY: a region is three sizes.
    unsafe { slice::<u64>(region, 3) }
        .iter()
        .fold(pixel, |bytes, &size| bytes.saturating_mul(size))
}

/// Any other call. Those that fill a command buffer decide how many launch numbers it takes.
#[inline]
pub fn plain(traced: &Traced, call: &Call) {
    traced.forward(call);
    let entry = call.entry;
    let recorded = || lock(&traced.tracer.state.commands.recorded);
    if entry.slot.is_some() {
        return super::queues::count_user_events(traced, call);
    }
    if entry.result == Kind::CommandBuffer {
        let inherited = call
            .named("command_buffer")
            .and_then(|it| recorded().get(&Handle::from_word(it)).copied());
        recorded().extend(call.creates().map(|made| (made, inherited.unwrap_or(0))));
    } else if entry.name == "clCommandNDRangeKernelKHR" && call.succeeds() {
        *recorded().entry(call.handle(0)).or_default() += 1;
    }
}

pub fn enqueue(traced: &Traced, call: &Call) {
    let (tracer, row) = (traced.tracer, traced.row);
    let (config, state) = (&tracer.config, &tracer.state.commands);
    let is_buffer = call.entry.parameters[0].1 != Kind::Queue;
    let launches = match row.role {
        Role::Launch => 1,
        _ if is_buffer => lock(&state.recorded)
            .get(&call.handle(2))
            .copied()
            .unwrap_or(0),
        _ => 0,
    };
    let launch = if launches > 0 {
        state.launches.fetch_add(launches, Relaxed)
    } else {
        0
    };
    let wants_event = config.device_times && row.timed || is_buffer && config.finish_each;
    let mut own_event = Handle::NULL;
    // An unused change puts the first argument in its own place.
    let mut changes = [(0, call.words[0]); 2];
    if let Some(at) = row.event.filter(|&at| wants_event && call.words[at] == 0) {
        changes[0] = (at, out(&mut own_event) as u64);
    }
    let mut visit = None;
    if row.role == Role::Launch {
        traced.join();
        if config.touches_memory() {
            visit = buffers::before_launch(traced, call, launch);
        }
        if let Some(at) = config
            .null_local_size
            .then(|| call.place_of("local_work_size"))
            .flatten()
        {
            changes[1] = (at, 0);
        }
    }
    // SAFETY: the place for the event outlives the call, and a local size may be NULL.
    unsafe { traced.forward_with(call, &changes) };
    if traced.status(call) != CL_SUCCESS {
        // As in a capture, the number is used again unless another was taken since.
        let is_last = state
            .launches
            .compare_exchange(launch + launches, launch, Relaxed, Relaxed)
            .is_ok();
        return visit
            .into_iter()
            .for_each(|visit| visit.undo(tracer, call.handle(0), is_last));
    }
    visit.into_iter().for_each(|visit| visit.confirm(tracer));
    LAST_LAUNCH.set(launch);
    let (called, duration) = traced.span.get();
    let event = wants_event.then(|| held(call, own_event)).flatten();
    let queue = match event {
        Some(event) if is_buffer => About::Event(event).handle(CL_EVENT_COMMAND_QUEUE).ok(),
        _ => (!is_buffer).then(|| call.handle(0)),
    };
    let Some(queue) = queue else { return };
    if let Some(event) = event {
        let is_launch = row.role == Role::Launch;
        tracer.emit(&Record::Enqueued(Command {
            enqueue: traced.enqueue,
            launch: is_launch.then_some(launch),
            name: name(traced, call),
            thread: traced.thread,
            queue: queue.word(),
            bytes: if is_launch { 0 } else { bytes(call) },
            called,
            duration,
        }));
        running::add(tracer, queue, traced.enqueue, event);
    }
    let finishes = config.finish_each && super::queues::why_not_wait(traced).is_none();
    if finishes {
        // SAFETY: the driver has just accepted the queue.
        let status = unsafe { cl::clFinish(queue) };
        if status != CL_SUCCESS {
            let cause = crate::old::entry::names::status(status);
            tracer.problem(format_args!(
                "finishing after {} (enqueue {}) gave {cause}",
                call.entry.name, traced.enqueue
            ));
        }
    } else if config.flush_each || config.finish_each {
        flush(queue);
    }
    let has_waited = finishes || row.blocking.is_some_and(|at| call.words[at] != 0);
    if has_waited || called.saturating_sub(state.last_look.load(Relaxed)) > LOOK_EVERY {
        state.last_look.store(called, Relaxed);
        running::collect(tracer);
    }
}

/// A reference of our own to the command's event.
fn held(call: &Call, own: Handle) -> Option<Handle> {
    // SAFETY: the driver has just made the event.
    let retain = |&event: &Handle| unsafe { cl::clRetainEvent(event) } == CL_SUCCESS;
    if own == Handle::NULL {
        call.event().filter(retain)
    } else {
        Some(own)
    }
}

pub fn wait(traced: &Traced, call: &Call) {
    if traced.row.role == Role::Lifetime {
        running::collect(traced.tracer);
    }
    traced.forward(call);
    running::collect(traced.tracer);
    if matches!(traced.row.ownership, Ownership::Releases(_)) {
        running::released(traced.tracer);
    }
}

/// An application may wait by polling. Our reference does not show in the count.
pub fn event_info(traced: &Traced, call: &Call) {
    let [_, name, _, value] = call.first();
    traced.forward(call);
    if name == u64::from(CL_EVENT_REFERENCE_COUNT)
        && call.succeeds()
        && running::holds(traced.tracer, call.handle(0))
    {
        // SAFETY: the driver has just written a `cl_uint` there, unless it is NULL.
        unsafe {
            store(
                value,
                slice::<u32>(value, 1)
                    .first()
                    .map_or(0, |count| count.saturating_sub(1)),
            )
        };
    }
    running::collect(traced.tracer);
}
