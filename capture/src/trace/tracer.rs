//! One process's part in a trace, and the way of a call through it.

use super::dump::{MemoryDumper, ProgramDumper};
use super::guards::Guards;
use super::hazards::Reporter;
use super::timing::DeviceTimer;
use super::{build_logs, describe, leaks, thread, watcher};
use crate::api::{Call, ENTRIES, Effect, kind};
use crate::cl::{self, KeptProgram};
use crate::objects::Numbers;
use crate::patch::{Patcher, PendingLaunch};
use crate::{os, refusal, warn};
use clreplay_wire::trace::{
    EntryPoint, FOLDER_VARIABLE, Problem, Record, Refusal, Sender, Span, truncated,
};
use std::cell::Cell;
use std::io;
use std::path::Path;
use std::sync::OnceLock;

/// What a trace needs from a capture in the same run. Without one, these do nothing.
#[derive(Clone, Copy)]
pub struct CaptureLink {
    /// Returns the process's number in the capture.
    pub process_number: fn() -> Option<u32>,
    /// Tells the capture that we are about to read or write the application's memory.
    pub before_memory_access: fn(),
}

/// The trace of one process.
pub struct Tracer {
    sender: &'static Sender,
    capture: CaptureLink,
    process_number: OnceLock<u32>,
    patcher: Patcher,
    programs: ProgramDumper,
    memory: Option<MemoryDumper>,
    timer: DeviceTimer,
    hazards: Option<Reporter>,
    guards: Option<Guards>,
}

/// Starts to trace this process, if its environment asks for that. The child of a `fork` passes
/// the tracer of its `parent`.
pub fn start(parent: Option<&'static Tracer>, capture: CaptureLink) -> Option<&'static Tracer> {
    let folder = std::env::var_os(FOLDER_VARIABLE).filter(|folder| !folder.is_empty())?;
    match Tracer::connect(folder.as_ref(), parent, capture) {
        Ok(tracer) => Some(Box::leak(Box::new(tracer))),
        Err(error) => {
            let folder = folder.display();
            warn(format_args!(
                "cannot write to {folder}: {error}; this process is not traced"
            ));
            None
        }
    }
}

/// Forgets, in the child of a `fork`, what holds only for its parent. It takes no lock.
pub fn after_fork() {
    thread::after_fork();
    watcher::after_fork();
}

impl Tracer {
    fn connect(folder: &Path, parent: Option<&Tracer>, capture: CaptureLink) -> io::Result<Tracer> {
        let sender: &'static Sender = Box::leak(Box::new(Sender::connect(folder)?));
        let memory = MemoryDumper::new(sender).map_err(io::Error::other)?;
        let entry_points = ENTRIES.iter().map(|entry| EntryPoint {
            name: entry.name.into(),
            enqueues: entry.has(Effect::Enqueues),
        });
        sender.send(&Record::Process {
            pid: std::process::id(),
            program: os::command_line().into_iter().next().unwrap_or_default(),
            entry_points: entry_points.collect(),
        });
        Ok(Tracer {
            sender,
            capture,
            process_number: OnceLock::new(),
            patcher: Patcher::new(sender, parent.map(|parent| &parent.patcher)),
            programs: ProgramDumper::new(sender),
            memory,
            timer: DeviceTimer::new(sender),
            hazards: Reporter::new(sender),
            guards: Guards::new(sender),
        })
    }

    /// Tells the collector that tracing ends here, because of a panic.
    pub fn give_up(&self) {
        self.sender.report(Problem::Panicked);
    }

    /// Returns whether a capture in this run may take the launch with this enqueue number.
    pub fn admits_capture(&self, enqueue: u64) -> bool {
        let range = self.sender.config.capture_enqueues.as_ref();
        range.is_none_or(|range| range.contains(&enqueue))
    }

    /// Returns whether the calls that fail are logged, with their reasons.
    pub fn explains_refusals(&self) -> bool {
        self.sender.config.errors || self.sender.config.calls
    }

    /// The stage that pads new memory for `--hazards`. It is the last before the driver, so that
    /// nothing else sees the padding.
    pub fn pad(&self, call: &Call) {
        if let Some(guards) = &self.guards {
            guards.pad(call);
        }
    }

    /// Traces a call, and forwards it with the patches that were asked for.
    #[inline(never)]
    pub fn intercept(&'static self, call: &Call, numbers: &Numbers) {
        self.trace(call, numbers, || self.forward(call, numbers));
    }

    /// Does the same more quickly for a call that sets a kernel's argument, on which no stage acts.
    pub fn intercept_argument(&self, call: &Call, numbers: &Numbers) {
        if let Some(hazards) = &self.hazards {
            hazards.set_argument(call);
        }
        self.trace(call, numbers, || Forwarded {
            span: time_on_host(call),
            program: None,
            reason: self.explain(call),
        });
    }

    /// Logs and counts a call, which `forward` passes on.
    #[inline]
    fn trace(&self, call: &Call, numbers: &Numbers, forward: impl FnOnce() -> Forwarded) {
        let config = &self.sender.config;
        if config.calls {
            self.log_entry(call, numbers, os::now());
        }
        let Forwarded {
            span,
            program,
            reason,
        } = forward();

        let failed = refusal::is_refused(call);
        if config.calls {
            self.log_result(call, numbers, reason);
        } else if config.errors && failed {
            self.log_entry(call, numbers, span.start);
            self.log_result(call, numbers, reason);
        }
        self.sender.send(&Record::Call {
            thread: thread::id(),
            entry_point: call.entry.index(),
            span,
            failed,
        });
        if let Some(program) = program {
            build_logs::report(self.sender, call, &program);
        }
    }

    /// Passes a call through every stage. Those above the patcher see what the application gave,
    /// and the last one times all that lies below tracing: a capture, and the driver.
    fn forward(&'static self, call: &Call, numbers: &Numbers) -> Forwarded {
        if is_build(call) || call.entry.has(Effect::Launches) {
            // Processes are numbered in the order in which they first build or launch.
            self.process_number();
        }
        let launch = self.pending_launch(call, numbers);
        let program = Cell::new(None);
        let span = Cell::new(None);
        let reason = Cell::new(None);
        call.forward_through(&[
            &|call| self.hazards.iter().for_each(|it| it.observe(call, numbers)),
            &|call| leaks::report_references(self.sender, call),
            &|call| program.set(self.dump(call, numbers.enqueue, launch.as_ref())),
            &|call| self.patcher.patch(call, numbers.enqueue, launch.as_ref()),
            &|call| reason.set(Some(self.explain(call))),
            &|call| self.guards.iter().for_each(|it| it.watch(call, numbers)),
            &|call| self.timer.observe(call, numbers, &span),
            &|call| span.set(Some(time_on_host(call))),
        ]);
        self.timer.after_call(call, span.get());

        // A call that a patch has answered has taken no time.
        let answered = || Span {
            start: os::now(),
            duration: 0,
        };
        Forwarded {
            span: span.get().unwrap_or_else(answered),
            program: program.into_inner(),
            reason: reason
                .into_inner()
                .unwrap_or_else(|| refusal::explain_patched(call)),
        }
    }

    /// The stage that finds out why the driver has refused a call, as that was patched.
    fn explain(&self, call: &Call) -> Option<String> {
        self.explains_refusals().then(|| refusal::explain(call))?
    }

    /// The stage that dumps a launch, a build or a program. For a build, it returns the program.
    fn dump(
        &self,
        call: &Call,
        enqueue: u64,
        launch: Option<&PendingLaunch>,
    ) -> Option<KeptProgram> {
        if is_build(call) {
            return Some(self.build(call));
        }
        match (&self.memory, launch) {
            (Some(memory), Some(launch)) => memory.dump(call, launch, enqueue),
            _ => self.programs.observe(call),
        }
        None
    }

    fn build(&self, call: &Call) -> KeptProgram {
        // The options are saved first, since the compiler may crash.
        let folder = self.programs.save_options(call, &self.patcher.names);
        let program = forward_build(call);
        if let Some(folder) = folder {
            self.programs.save_results(call, &program, folder);
        }
        program
    }

    /// Returns the launch that a call makes, if its memory may be dumped or injected.
    fn pending_launch<'a>(
        &self,
        call: &Call<'a>,
        numbers: &'a Numbers,
    ) -> Option<PendingLaunch<'a>> {
        if !self.sender.config.touches_memory() || !call.entry.has(Effect::Launches) {
            return None;
        }
        Some(PendingLaunch {
            launch: numbers.launches().first()?,
            process: self.process_number(),
            queue: call.get::<kind::Queue>()?,
            wait_list: call.wait_list().unwrap_or_default(),
            before_memory_access: self.capture.before_memory_access,
        })
    }

    /// Returns the process's number, which it takes at the first asking. A capture in the same run
    /// gives it, so that the two agree.
    fn process_number(&self) -> u32 {
        *self.process_number.get_or_init(|| {
            let claim = || self.sender.claim_process_number().ok();
            let process = (self.capture.process_number)().or_else(claim).unwrap_or(0);
            self.sender.send(&Record::Numbered { process });
            process
        })
    }

    fn log_entry(&self, call: &Call, numbers: &Numbers, time: u64) {
        self.sender.send(&Record::Enter {
            thread: thread::id(),
            time,
            enqueue: numbers.enqueue,
            call: describe::call(call),
        });
    }

    fn log_result(&self, call: &Call, numbers: &Numbers, reason: Option<String>) {
        let refusal = refusal::is_refused(call).then(|| Refusal {
            function: call.entry.name.into(),
            kernel: refusal::kernel_name(call),
            launch: numbers.launches().first().map(|it| it.number.number),
            reason: reason.map(truncated),
            caller: os::caller(),
        });
        self.sender.send(&Record::Leave {
            thread: thread::id(),
            result: describe::result(call, numbers),
            refusal,
        });
    }
}

/// What is known of a call that has been forwarded.
struct Forwarded {
    /// The time that it spent in the capture and the driver.
    span: Span,
    /// The program that it has built, kept alive until its logs have been read.
    program: Option<KeptProgram>,
    /// Why it was refused.
    reason: Option<String>,
}

fn is_build(call: &Call) -> bool {
    call.entry.has(Effect::Builds) || call.entry.has(Effect::Links)
}

/// Forwards a build, and keeps its program alive, which the build's callback may release.
fn forward_build(call: &Call) -> KeptProgram {
    if call.entry.has(Effect::Links) {
        return cl::forward_link(call, |_program| {});
    }
    let program = cl::keep_program(call);
    call.forward();
    program
}

/// Forwards a call, and returns the time that it took.
fn time_on_host(call: &Call) -> Span {
    let start = os::now();
    call.forward();
    Span {
        start,
        duration: os::now() - start,
    }
}
