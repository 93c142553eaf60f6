//! This process's part in a trace: what was asked for, and the way to the launcher, which does the rest.

pub mod calls;
pub mod files;
#[allow(unsafe_code)]
pub mod os;

use crate::lock;
use crate::old::os::Slot;
use clreplay_wire::old_trace::{self as trace, Config, RING_BYTES, Record};
use clreplay_wire::spool::decode;
use std::cell::Cell;
use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::{Mutex, Once};
use std::time::Duration;

static TRACER: Slot<Tracer> = Slot::new();
/// In the child of a `fork`, the last tracer of its forebears.
static PARENT: Slot<Tracer> = Slot::new();
static OFF: AtomicBool = AtomicBool::new(false);
/// Held while a tracer is made. The child of a `fork` gets a new one, since the parent's may be held for ever.
static STARTING: Slot<Mutex<()>> = Slot::new();

thread_local! {
    static THREAD: Cell<u32> = const { Cell::new(0) };
    /// The place of the command that this thread is enqueueing, among all the process's.
    static ENQUEUE: Cell<u64> = const { Cell::new(0) };
}

pub struct Tracer {
    pub config: Config,
    pub state: crate::old::entry::TraceState,
    folder: PathBuf,
    enqueues: AtomicU64,
    /// The ring, until the launcher has gone, and room to encode in. One ring keeps the threads' records in order.
    out: Mutex<(Option<os::Ring>, Vec<u8>)>,
}

/// `None` where nothing is being traced.
#[inline]
pub fn current() -> Option<&'static Tracer> {
    if OFF.load(Relaxed) {
        None
    } else {
        TRACER.get().or_else(start)
    }
}

/// Whether it is known that nothing is being traced.
#[inline]
pub fn is_off() -> bool {
    OFF.load(Relaxed)
}

#[cold]
fn start() -> Option<&'static Tracer> {
    static FIRST: Once = Once::new();
    let Some(folder) = std::env::var_os(trace::FOLDER).filter(|folder| !folder.is_empty()) else {
        OFF.store(true, Relaxed);
        return None;
    };
    FIRST.call_once(|| {
        reset();
        crate::old::os::in_forked_child(reset);
    });
    let _one_thread = lock(STARTING.get()?);
    if TRACER.get().is_none() && !OFF.load(Relaxed) {
        match Tracer::open(folder.as_ref()) {
            Ok(tracer) => TRACER.set(Some(Box::leak(Box::new(tracer)))),
            Err(error) => {
                OFF.store(true, Relaxed);
                crate::warn(format_args!(
                    "cannot write to {}: {error}; this process is not traced",
                    folder.display()
                ));
            }
        }
    }
    TRACER.get()
}

extern "C" fn reset() {
    STARTING.set(Some(Box::leak(Box::default())));
    PARENT.set(TRACER.get().or(PARENT.get()));
    TRACER.set(None);
    THREAD.set(0);
}

/// The tracer, without starting one.
pub fn running() -> Option<&'static Tracer> {
    TRACER.get()
}

pub fn give_up() {
    if let Some(tracer) = TRACER.get().filter(|_| !OFF.swap(true, Relaxed)) {
        tracer.problem("tracing was stopped by a bug in clreplay");
    }
}

/// Whether the launch that this thread is making lies in the range of enqueues to capture, if there is one.
pub fn admits_capture() -> bool {
    let range = TRACER
        .get()
        .and_then(|tracer| tracer.config.capture_enqueues);
    range.is_none_or(|(first, last)| (first..=last).contains(&ENQUEUE.get()))
}

#[inline]
pub fn thread() -> u32 {
    if THREAD.get() == 0 {
        THREAD.set(os::thread_id());
    }
    THREAD.get()
}

/// Cuts text from the application to what a record may hold.
pub fn bounded(mut text: String) -> String {
    if let Some(end) = (RING_BYTES / 8..text.len()).find(|&at| text.is_char_boundary(at)) {
        text.replace_range(end.., " [cut short]");
    }
    text
}

impl Tracer {
    fn open(folder: &Path) -> io::Result<Tracer> {
        let config = decode(&std::fs::read(folder.join(trace::CONFIG))?)?;
        let create = |index| {
            File::options()
                .read(true)
                .write(true)
                .create_new(true)
                .open(folder.join(trace::ring_file(index)))
        };
        let is_taken = |file: &io::Result<File>| {
            file.as_ref()
                .is_err_and(|it| it.kind() == io::ErrorKind::AlreadyExists)
        };
        let file = (0..)
            .map(create)
            .find(|file| !is_taken(file))
            .ok_or(io::ErrorKind::AlreadyExists)??;
        let out = Mutex::new((Some(os::Ring::map(file)?), Vec::new()));
        let state = PARENT
            .get()
            .map(|parent| parent.state.inherited())
            .unwrap_or_default();
        let tracer = Tracer {
            config,
            state,
            folder: folder.into(),
            enqueues: 0.into(),
            out,
        };
        tracer.emit(&Record::Process {
            pid: std::process::id(),
            command: crate::old::os::command_line().into_iter().take(1).collect(),
            entries: crate::old::entry::entry_names(),
        });
        Ok(tracer)
    }

    pub fn take_number(&self) -> u32 {
        let is_taken = |number: &u32| {
            let claim = File::create_new(self.folder.join(format!("process-{number}")));
            claim.is_err_and(|error| error.kind() == io::ErrorKind::AlreadyExists)
        };
        let number = (0..).take_while(is_taken).count() as u32;
        self.emit(&Record::Joined { number });
        number
    }

    /// How many commands were enqueued before this call, which counts if it `enqueues`.
    #[inline]
    pub fn count(&self, enqueues: bool) -> u64 {
        if !enqueues {
            return self.enqueues.load(Relaxed);
        }
        ENQUEUE.set(self.enqueues.fetch_add(1, Relaxed));
        ENQUEUE.get()
    }

    /// Waits while the launcher is too far behind, but not for one that has gone.
    pub fn emit(&self, record: &Record) {
        let (out, bytes) = &mut *lock(&self.out);
        bytes.clear();
        record.append_to(bytes);
        if bytes.len() > RING_BYTES / 2 {
            bytes.clear();
            Record::Problem {
                text: "a record was too long for the trace".into(),
            }
            .append_to(bytes);
        }
        while out
            .as_mut()
            .is_some_and(|ring| !ring.push(bytes) && !ring.push(bytes))
        {
            if self.launcher_has_gone() {
                *out = None;
            }
            std::thread::sleep(Duration::from_micros(500));
        }
    }

    fn launcher_has_gone(&self) -> bool {
        match File::open(self.folder.join(trace::CONFIG)) {
            Ok(config) => !crate::old::os::is_locked(&config),
            Err(error) => error.raw_os_error() != Some(libc::EMFILE),
        }
    }

    pub fn problem(&self, text: impl ToString) {
        self.emit(&Record::Problem {
            text: bounded(text.to_string()),
        });
    }
}
