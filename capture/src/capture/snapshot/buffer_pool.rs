//! Staging buffers that are reused for streaming. Memory that is already touched, or pinned, fills
//! many times faster than fresh memory.

use crate::api::{Handle, QueueRef};
use crate::cl::{self, StagingBuffer, Wait};
use crate::objects::queues::Queue;
use clreplay_wire::mutex::lock;
use std::sync::Mutex;

/// The most that idle buffers may take. The oldest go first.
const IDLE_BYTES: usize = 128 << 20;
/// Sizes are rounded up to this, so that a buffer suits many launches.
const SIZE_STEP: usize = 1 << 20;

static IDLE: Mutex<Vec<Idle>> = Mutex::new(Vec::new());

struct Idle {
    context: Option<Handle>,
    buffer: StagingBuffer,
}

/// Returns the context in which a queue's buffers are pinned. A CPU device gains nothing by that.
fn pinning_context(queue: &Queue) -> Option<Handle> {
    (!queue.is_cpu).then_some(queue.context)
}

/// Returns a buffer of at least `size` bytes for reads from a queue.
pub fn take(
    object: QueueRef,
    queue: &Queue,
    size: usize,
    wait: &Wait,
) -> cl::Result<StagingBuffer> {
    let context = pinning_context(queue);
    if let Some(buffer) = take_idle(context, size) {
        return Ok(buffer);
    }
    let size = size.next_multiple_of(SIZE_STEP);
    if context.is_some()
        && let Ok(buffer) = StagingBuffer::pinned(object, size, wait)
    {
        return Ok(buffer);
    }
    StagingBuffer::heap(size)
}

fn take_idle(context: Option<Handle>, size: usize) -> Option<StagingBuffer> {
    let mut idle = lock(&IDLE);
    let suits = |it: &Idle| it.context == context && it.buffer.size() >= size;
    let index = idle.iter().position(suits)?;
    Some(idle.remove(index).buffer)
}

pub fn give_back(queue: &Queue, buffer: StagingBuffer) {
    let mut idle = lock(&IDLE);
    let context = pinning_context(queue);
    idle.push(Idle { context, buffer });
    let mut surplus = Vec::new();
    while idle.iter().map(|it| it.buffer.size()).sum::<usize>() > IDLE_BYTES {
        surplus.push(idle.remove(0));
    }
    // Dropping a pinned buffer calls the driver, which must not happen under the lock.
    drop(idle);
    drop(surplus);
}

/// Frees the idle buffers of a context.
pub fn release_pinned_buffers(context: Handle) {
    let mut idle = lock(&IDLE);
    let is_in_context = |it: &mut Idle| it.context == Some(context);
    let released: Vec<Idle> = idle.extract_if(.., is_in_context).collect();
    drop(idle);
    drop(released);
}
