//! This process's part in a capture: its settings, its launch numbers, and its place in the spool.

pub mod builds;
mod choice;
mod spool;
mod volume;

pub use choice::{Counted, Interest};
pub use volume::Volume;

use crate::old::os::{self, Slot};
use clreplay_wire::settings::Settings;
use clreplay_wire::spool::Control;
use spool::Spool;
use std::sync::Once;
use std::sync::atomic::{AtomicBool, Ordering};

static SESSION: Slot<Session> = Slot::new();
/// The parent's session, in the child of a `fork` that has yet to call OpenCL.
static INHERITED: Slot<Session> = Slot::new();
static OFF: AtomicBool = AtomicBool::new(false);

pub struct Session {
    pub settings: Settings,
    pub spool: Spool,
    choices: choice::Choices,
}

/// `None` where nothing is being captured.
#[inline]
pub fn current() -> Option<&'static Session> {
    SESSION.get().or_else(|| {
        if OFF.load(Ordering::Relaxed) {
            None
        } else {
            start()
        }
    })
}

/// The session, without starting one.
#[inline]
pub fn running() -> Option<&'static Session> {
    SESSION.get()
}

#[cold]
fn start() -> Option<&'static Session> {
    static FIRST: Once = Once::new();
    static FORKED: std::sync::Mutex<()> = std::sync::Mutex::new(());
    FIRST.call_once(|| {
        std::panic::set_hook(Box::new(|panic| {
            crate::warn(format_args!(
                "capture stopped by a bug in clreplay: {panic}"
            ))
        }));
        os::in_forked_child(forked);
        match Settings::from_environment() {
            Ok(Some(settings)) => open(settings),
            Ok(None) => OFF.store(true, Ordering::Relaxed),
            Err(cause) => fail(&cause.to_string()),
        }
    });
    if INHERITED.get().is_some() {
        let _one_thread = crate::lock(&FORKED);
        if let Some(parent) = INHERITED.get() {
            crate::old::objects::kernels::restart_counts();
            open(Settings {
                output: parent.spool.bundle(),
                ..parent.settings.clone()
            });
            INHERITED.set(None);
        }
    }
    SESSION.get()
}

fn open(settings: Settings) {
    match Spool::open(&settings) {
        Ok(spool) => SESSION.set(Some(Box::leak(Box::new(Session {
            choices: choice::Choices::new(&settings),
            settings,
            spool,
        })))),
        Err(error) => fail(&format!(
            "cannot write to {}: {error}",
            settings.output.display()
        )),
    }
}

fn fail(cause: &str) {
    OFF.store(true, Ordering::Relaxed);
    crate::warn(format_args!(
        "{cause}; the application runs on without capture"
    ));
}

extern "C" fn forked() {
    if let Some(parent) = SESSION.get() {
        INHERITED.set(Some(parent));
        SESSION.set(None);
    }
    crate::old::capture::snapshot::after_fork();
}

/// After a panic, what we know of the application's objects cannot be trusted.
pub fn give_up() {
    OFF.store(true, Ordering::Relaxed);
    if let Some(session) = SESSION.get() {
        session
            .spool
            .word(Control::Panicked)
            .store(1, Ordering::Relaxed);
    }
    SESSION.set(None);
}

#[cfg(test)]
pub fn resume_for_test(session: &'static Session) {
    SESSION.set(Some(session));
}
