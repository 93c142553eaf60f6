//! Markers: commands of ours that do nothing but end after others.

use super::error::Result;
use super::event::Event;
use super::version::Version;
use crate::api::{EventRef, QueueRef, address_of, driver};
use opencl_sys::CL_MEM_READ_WRITE;

impl Event {
    /// Enqueues a marker, which completes after the events of `wait_list`, or after everything in
    /// the queue if that is empty.
    pub fn marker(queue: QueueRef, wait_list: &[EventRef]) -> Result<Event> {
        if queue.version() >= Version::V1_2 {
            marker_with_wait_list(queue, wait_list)
        } else if wait_list.is_empty() {
            marker_for_all(queue)
        } else {
            idle_copy(queue, wait_list)
        }
    }

    /// Returns an event that ends after the latest commands of a queue, and waits for no other. It
    /// fails if the first of them does.
    pub fn after_all(queue: QueueRef, is_in_order: bool, commands: &[EventRef]) -> Result<Event> {
        if is_in_order {
            // Intel's runtime aborts at exit if a marker is left waiting for several.
            let first = commands.get(..1).unwrap_or_default();
            Event::marker(queue, first)
        } else {
            // PoCL's marker would wait for all earlier commands, whatever its list says.
            idle_copy(queue, commands)
        }
    }
}

fn marker_with_wait_list(queue: QueueRef, wait_list: &[EventRef]) -> Result<Event> {
    let count = wait_list.len() as u32;
    // SAFETY: the objects are alive, and the list outlives the call.
    unsafe {
        Event::of_command("clEnqueueMarkerWithWaitList", |event| {
            driver::clEnqueueMarkerWithWaitList(queue.handle(), count, address_of(wait_list), event)
        })
    }
}

fn marker_for_all(queue: QueueRef) -> Result<Event> {
    // SAFETY: the queue is alive.
    unsafe {
        Event::of_command("clEnqueueMarker", |event| {
            driver::clEnqueueMarker(queue.handle(), event)
        })
    }
}

/// Copies one byte within a buffer of ours, in place of a marker with a wait list, which OpenCL 1.1
/// lacks. `clEnqueueWaitForEvents` would not do: it holds up all that comes later in the queue.
fn idle_copy(queue: QueueRef, wait_list: &[EventRef]) -> Result<Event> {
    const BYTE: usize = 1;
    // The driver keeps it until the copy has ended.
    let buffer = queue.new_buffer(CL_MEM_READ_WRITE, 2 * BYTE)?;
    // SAFETY: the objects are alive, both bytes lie in the buffer, and the list outlives the call.
    unsafe {
        Event::of_command("clEnqueueCopyBuffer", |event| {
            driver::clEnqueueCopyBuffer(
                queue.handle(),
                buffer.handle(),
                buffer.handle(),
                0,
                BYTE,
                BYTE,
                wait_list.len() as u32,
                address_of(wait_list),
                event,
            )
        })
    }
}
