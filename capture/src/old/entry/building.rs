//! The callback of a build may release the program before the call returns, and so before we have read its log.

use super::Handle;
use super::call::{Call, guarded};
use super::driver::Owned;
use super::kind::Kind;
use super::table::cl;
use crate::lock;
use std::sync::{Arc, Mutex, Weak};

/// Keeps a program alive until it is dropped.
#[derive(Default)]
pub struct Kept(Arc<Mutex<Option<Owned>>>);

fn retained(program: Handle) -> Option<Owned> {
    // SAFETY: the application has given the handle to the driver, or the driver has made it.
    let is_ours = program != Handle::NULL
        && unsafe { cl::clRetainProgram(program) } == opencl_sys::CL_SUCCESS;
    is_ours.then(|| Owned(program, cl::clReleaseProgram))
}

/// For a build or a compilation that is about to be made.
pub fn keep(call: &Call) -> Kept {
    let has_callback = call
        .entry
        .position(Kind::Callback)
        .is_some_and(|at| call.words[at] != 0);
    Kept(Arc::new(Mutex::new(
        has_callback.then(|| retained(call.handle(0))).flatten(),
    )))
}

type Announce = Box<dyn FnOnce(Handle) + Send>;

struct Link {
    announce: Mutex<Option<Announce>>,
    kept: Weak<Mutex<Option<Owned>>>,
    callback: (usize, usize),
}

impl Link {
    fn announce(&self, program: Handle) {
        // Held throughout, so that neither thread goes on before it is done.
        let mut announce = lock(&self.announce);
        announce
            .take()
            .filter(|_| program != Handle::NULL)
            .into_iter()
            .for_each(|announce| announce(program));
    }
}

/// Has `forward` make a link. `announce` gets the new program before the application does, by either way.
pub fn link(
    call: &Call,
    announce: impl FnOnce(Handle) + Send + 'static,
    forward: impl FnOnce(&Call),
) -> Kept {
    let ([.., function, data], kept) = (call.first::<8>(), Kept::default());
    let link = Arc::new(Link {
        announce: Mutex::new(Some(Box::new(announce))),
        kept: Arc::downgrade(&kept.0),
        callback: (function as usize, data as usize),
    });
    match function {
        0 => forward(call),
        // SAFETY: `linked` has the callback's signature, and takes over its reference.
        _ => unsafe {
            call.with(
                &[
                    (6, linked as *const () as u64),
                    (7, Arc::into_raw(link.clone()) as u64),
                ],
                forward,
            )
        },
    }
    call.creates()
        .into_iter()
        .for_each(|program| link.announce(program));
    kept
}

unsafe extern "C" fn linked(program: Handle, link: *const Link) {
    // SAFETY: the driver calls this once, with the reference from `link`.
    let link = unsafe { Arc::from_raw(link) };
    guarded(|| {
        link.kept
            .upgrade()
            .into_iter()
            .for_each(|kept| *lock(&kept) = retained(program));
        link.announce(program);
    });
    // SAFETY: this is the call that the application asked for.
    unsafe {
        std::mem::transmute::<usize, unsafe extern "C" fn(Handle, usize)>(link.callback.0)(
            program,
            link.callback.1,
        )
    };
}
