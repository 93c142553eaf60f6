//! Who wants to see this process's calls: a capture, a trace, both or neither.
//!
//! They start at the process's first call. The child of a `fork` is a process of its own, so they
//! start again at its first call. After a panic they stop for good, since the registry cannot be
//! trusted, and calls are only forwarded.

use crate::capture::{self, Session};
use crate::objects::launches;
use crate::os::{self, Slot};
use crate::trace::{self, CaptureLink, Tracer};
use crate::{api, cl, warn, warnings};
use clreplay_wire::mutex::lock;
use std::sync::{Mutex, Once};

/// The users of the registry that are at work in this process.
pub struct Users {
    pub session: Option<&'static Session>,
    pub tracer: Option<&'static Tracer>,
}

static NOBODY: Users = Users {
    session: None,
    tracer: None,
};

/// It is empty until they have started.
static USERS: Slot<Users> = Slot::new();
/// The session, if there is no tracer beside it.
static SESSION_ALONE: Slot<Session> = Slot::new();
/// In the child of a `fork`, the users of its nearest ancestor in which they had started.
static INHERITED: Slot<Users> = Slot::new();
/// It is held while they start. The child of a `fork` gets a new one, since the thread that held
/// its parent's is not there to give it up.
static STARTING: Slot<Mutex<()>> = Slot::new();

/// Returns the users, and starts them if this is the first call.
#[inline]
pub fn users() -> &'static Users {
    USERS.get().unwrap_or_else(start)
}

/// Returns the session, if capture has started and nothing is being traced.
#[inline(always)]
pub fn session_alone() -> Option<&'static Session> {
    SESSION_ALONE.get()
}

/// Returns the tracer, if tracing has started.
#[inline]
pub fn started_tracer() -> Option<&'static Tracer> {
    USERS.get()?.tracer
}

#[cold]
fn start() -> &'static Users {
    static HANDLERS: Once = Once::new();
    HANDLERS.call_once(install_handlers);

    let _one_thread = STARTING.get().map(lock);
    if let Some(users) = USERS.get() {
        return users;
    }
    let users = match INHERITED.get() {
        None => Users {
            session: capture::start(None),
            tracer: trace::start(None, CAPTURE_LINK),
        },
        Some(parent) => start_in_child(parent),
    };
    let users = Box::leak(Box::new(users));
    publish(Some(users));
    users
}

/// Starts again those users that were at work in the parent of a `fork`.
fn start_in_child(parent: &Users) -> Users {
    launches::restart();
    let session = |parent| capture::start(Some(parent));
    let tracer = |parent| trace::start(Some(parent), CAPTURE_LINK);
    Users {
        session: parent.session.and_then(session),
        tracer: parent.tracer.and_then(tracer),
    }
}

fn install_handlers() {
    warnings::prepare();
    // This library has its own copy of the standard library, so the application's hook stays.
    std::panic::set_hook(Box::new(|panic| {
        warn(format_args!(
            "capture stopped by a bug in clreplay: {panic}"
        ));
    }));
    api::on_panic(give_up);
    STARTING.set(Some(Box::leak(Box::default())));
    os::in_forked_child(after_fork);
}

/// Makes the users known to every thread.
pub(super) fn publish(users: Option<&'static Users>) {
    USERS.set(users);
    let untraced = users.filter(|users| users.tracer.is_none());
    SESSION_ALONE.set(untraced.and_then(|users| users.session));
}

extern "C" fn after_fork() {
    STARTING.set(Some(Box::leak(Box::default())));
    if let Some(users) = USERS.get() {
        INHERITED.set(Some(users));
    }
    publish(None);
    cl::after_fork();
    capture::after_fork();
    trace::after_fork();
}

/// Stops capture and tracing, and has each tell the launcher that its results are incomplete.
pub(super) fn give_up() {
    let users = USERS.get().unwrap_or(&NOBODY);
    publish(Some(&NOBODY));
    if let Some(session) = users.session {
        session.give_up();
    }
    if let Some(tracer) = users.tracer {
        tracer.give_up();
    }
}

/// What tracing needs from capture, which it does not know by name.
const CAPTURE_LINK: CaptureLink = CaptureLink {
    process_number: || USERS.get()?.session?.process_number(),
    before_memory_access: capture::before_outside_access,
};
