//! Kernel launches.

use crate::old::capture::session::{self, Counted, Session};
use crate::old::capture::snapshot::{self, Request};
use crate::old::entry::Handle;
use crate::old::entry::call::{Call, slice, store, waiting_for};
use crate::old::entry::driver::Event;
use crate::old::objects::kernels;
use clreplay_format::launch::Work;

#[inline(always)]
pub fn nd_range(call: &Call) {
    let [_, _, dimensions, offset, global, local] = call.first();
    // SAFETY: the API requires that many sizes behind each pointer that is not NULL.
    launch(call, || unsafe { work(dimensions, offset, global, local) });
}

pub fn task(call: &Call) {
    launch(call, || {
        Some(Work {
            global: vec![1],
            local: Some(vec![1]),
            offset: None,
        })
    });
}

/// # Safety
/// Each address is NULL or points to `dimensions` sizes.
pub unsafe fn work(dimensions: u64, offset: u64, global: u64, local: u64) -> Option<Work> {
    // SAFETY: as the caller promises.
    let sizes =
        |address| (address != 0).then(|| unsafe { slice::<u64>(address, dimensions) }.to_vec());
    (1..=3).contains(&dimensions).then(|| Work {
        global: sizes(global).unwrap_or_else(|| vec![0; dimensions as usize]),
        local: sizes(local),
        offset: sizes(offset),
    })
}

#[inline(always)]
fn launch(call: &Call, work: impl FnOnce() -> Option<Work>) {
    let Some(session) = session::current() else {
        return;
    };
    // SAFETY: the kernel is counted before it is enqueued.
    let counted = unsafe {
        super::kernels::with(
            call,
            1,
            #[inline(always)]
            |kernel| session.count(kernel),
        )
    };
    let Some(counted) = counted.flatten() else {
        return super::plain_enqueue(call);
    };
    if counted.is_selected() {
        selected(*call, session, work(), &counted);
    } else {
        super::plain_enqueue(call);
    }
    if call.succeeds() {
        session.launched(&counted);
    } else if let Some(kernel) = kernels::get(call.handle(1)) {
        session.refused(&kernel, &counted);
    }
}

#[inline(never)]
fn selected(call: Call, session: &'static Session, work: Option<Work>, counted: &Counted) {
    let _uncancelled = crate::old::os::Uncancelled::new();
    let (Some(kernel), Some(work)) = (&kernels::get(call.handle(1)), work) else {
        return super::plain_enqueue(&call);
    };
    around(
        &call,
        session,
        Request {
            queue: call.handle(0),
            kernel,
            state: &kernel.state(),
            work,
            counted,
            gap: None,
        },
    );
}

/// Captures the launch that `call` makes.
pub fn around(call: &Call, session: &'static Session, request: Request) {
    let Some((at, wait_list)) = call.wait_list() else {
        return;
    };
    snapshot::capture(
        session,
        request,
        wait_list,
        &mut |wait_list: &[Handle]| {
            let [count, list] = waiting_for(at, wait_list);
            // SAFETY: the list and the place for the event outlive the call.
            let enqueue = |event| unsafe {
                call.with(&[count, list, (at + 2, event as u64)], |call| {
                    call.forward() as i32
                })
            };
            let event = Event::of(call.entry.name, enqueue).ok()?;
            if call.words[at + 2] != 0 {
                // SAFETY: the application asked for the event there.
                unsafe { store(call.words[at + 2], event.retained()) };
            }
            Some(event)
        },
    );
}
