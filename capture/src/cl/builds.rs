//! Builds and links that have a callback.
//!
//! The callback may run before the call returns, and may use or release the program. So a linked
//! program is announced before its callback sees it, and any program is kept alive until we have
//! read its log.

use super::callbacks::{Callback, forward_replacing};
use super::owned::Owned;
use crate::api::{Call, Effect, Handle, ProgramRef, Ref, driver, guarded, kind, object};
use clreplay_wire::mutex::lock;
use opencl_sys::CL_SUCCESS;
use std::sync::{Arc, Mutex, OnceLock, Weak};

type Reference = OnceLock<Owned<object::Program>>;
type Announce = Box<dyn FnOnce(Handle) + Send>;

/// Keeps the program of a build or a link alive, where a callback could release it.
#[derive(Default)]
pub struct KeptProgram(Arc<Reference>);

impl KeptProgram {
    /// Forwards the call for which this was made, and returns the program that it built or linked.
    pub fn program<'a>(&'a self, call: &'a Call) -> Option<ProgramRef<'a>> {
        if !call.entry.has(Effect::Links) {
            call.forward();
            return call.get::<kind::Program>();
        }
        // SAFETY: the application gets the program only when the call returns, or in its callback,
        // before which we retain it.
        Some(unsafe { Ref::assume_alive(call.forward_for_handle()?) })
    }
}

/// Retains a program, and puts the reference in `place`.
fn retain(program: ProgramRef, place: &Reference) {
    let Some(handle) = program.handle().non_null() else {
        return;
    };
    // SAFETY: the program is alive, and the new reference is ours.
    unsafe {
        if driver::clRetainProgram(handle) == CL_SUCCESS {
            let _ = place.set(Owned::adopt(handle));
        }
    }
}

/// Keeps the program of a build or a compilation that is about to be forwarded.
pub fn keep_program(call: &Call) -> KeptProgram {
    let kept = KeptProgram::default();
    if call.has_callback()
        && let Some(program) = call.get::<kind::Program>()
    {
        retain(program, &kept.0);
    }
    kept
}

/// What is to be told of a linked program, once: by the callback's thread or by the caller's.
struct Announcement(Mutex<Option<Announce>>);

impl Announcement {
    fn make(&self, program: Handle) {
        // The lock is held throughout, so that neither thread goes on before it is done.
        let mut announce = lock(&self.0);
        if let Some(announce) = announce.take()
            && program != Handle::NULL
        {
            announce(program);
        }
    }
}

/// The data of our callback for a link.
struct LinkRelay {
    callback: Callback,
    announcement: Arc<Announcement>,
    /// It is dead if the call has returned and we are done with the program.
    kept: Weak<Reference>,
}

/// Forwards a call of `clLinkProgram`. `announce` gets the new program before the application does,
/// whether that is by its callback or as the call's result.
pub fn forward_link(call: &Call, announce: impl FnOnce(Handle) + Send + 'static) -> KeptProgram {
    assert!(call.entry.has(Effect::Links));
    let kept = KeptProgram::default();
    let announcement = Arc::new(Announcement(Mutex::new(Some(Box::new(announce)))));
    if let Some(callback) = Callback::of(call) {
        // A link that fails may call back too, so the box is never freed here.
        let relay = Box::into_raw(Box::new(LinkRelay {
            callback,
            announcement: announcement.clone(),
            kept: Arc::downgrade(&kept.0),
        }));
        // SAFETY: `on_linked` is a link's callback, and takes this data.
        unsafe { forward_replacing(call, on_linked as *const (), relay as usize) };
    }
    if let Some(program) = call.forward_for_handle() {
        announcement.make(program);
    }
    kept
}

unsafe extern "system" fn on_linked(program: ProgramRef, data: *mut LinkRelay) {
    // SAFETY: the driver calls this once, with the box from `forward_link`.
    let relay = unsafe { Box::from_raw(data) };
    guarded(|| {
        if let Some(kept) = relay.kept.upgrade() {
            retain(program, &kept);
        }
        relay.announcement.make(program.handle());
    });
    // SAFETY: this is the call that the application asked for.
    unsafe { relay.callback.call_with_object(program.handle()) };
}
