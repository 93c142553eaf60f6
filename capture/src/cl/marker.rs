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

    /// Returns an event that ends after some commands of a queue, and waits for no other.
    ///
    /// A marker would not do. PoCL's waits for all earlier commands, even in an out-of-order queue,
    /// and Intel's runtime aborts at exit if one is left waiting for several.
    pub fn after_all(queue: QueueRef, is_in_order: bool, commands: &[EventRef]) -> Result<Event> {
        let last = commands.last().filter(|_| is_in_order);
        match last.and_then(|&last| Event::retain(last)) {
            Some(last) => Ok(last),
            None => idle_copy(queue, commands),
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
