//! Reused memory for streaming. Memory that is already touched, or pinned, fills many times faster than fresh.

use crate::lock;
use crate::old::entry::transfer::Landing;
use crate::old::entry::{Handle, driver};
use crate::old::objects::queues::Queue;
use std::sync::Mutex;

/// With the context that each is pinned in, or NULL for the heap.
static IDLE: Mutex<Vec<(Handle, Landing)>> = Mutex::new(Vec::new());
const KEPT_BYTES: usize = 128 << 20;

fn owner(queue: &Queue) -> Handle {
    if queue.is_cpu {
        Handle::NULL
    } else {
        queue.ids.context
    }
}

pub fn take(queue: &Queue, size: usize) -> driver::Result<Landing> {
    let mut idle = lock(&IDLE);
    if let Some(at) = idle
        .iter()
        .position(|(context, landing)| *context == owner(queue) && landing.size() >= size)
    {
        return Ok(idle.remove(at).1);
    }
    drop(idle);
    let size = size.next_multiple_of(1 << 20);
    if queue.is_cpu {
        Landing::heap(size)
    } else {
        Landing::pinned(queue.ids, size).or_else(|_| Landing::heap(size))
    }
}

pub fn give_back(queue: &Queue, landing: Landing) {
    let mut idle = lock(&IDLE);
    idle.push((owner(queue), landing));
    let mut surplus = Vec::new();
    while idle
        .iter()
        .map(|(_, landing)| landing.size())
        .sum::<usize>()
        > KEPT_BYTES
    {
        surplus.push(idle.remove(0));
    }
    // Dropping calls the driver.
    drop(idle);
}

pub fn release(context: Handle) {
    let gone: Vec<_> = lock(&IDLE)
        .extract_if(.., |(owner, _)| *owner == context)
        .collect();
    drop(gone);
}
