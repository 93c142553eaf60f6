//! Logs, times and patches the application's calls. It sits above capture, which sees the patched call.

mod buffers;
mod callbacks;
mod commands;
mod describe;
mod dump;
mod objects;
mod programs;
mod queries;
mod queues;
mod row;
mod running;
mod transfer;

pub use row::Row;

use crate::old::capture::session;
use crate::old::entry::building::Kept;
use crate::old::entry::call::{Call, out, slice};
use crate::old::entry::kind::Kind;
use crate::old::entry::{Handle, hooks};
use crate::old::trace::os::now;
use crate::old::trace::{self, Tracer};
use clreplay_wire::old_trace::Record;
use opencl_sys::CL_SUCCESS;
use row::{Ownership, Role};
use std::cell::Cell;
use std::sync::OnceLock;

#[derive(Default)]
pub struct State {
    process: OnceLock<u32>,
    buffers: buffers::State,
    commands: commands::State,
    programs: programs::State,
    queues: queues::State,
    running: running::State,
}

impl State {
    /// For the child of a `fork`, which still has its parent's queues.
    pub fn inherited(&self) -> State {
        State {
            queues: self.queues.inherited(),
            ..State::default()
        }
    }
}

/// What tracing knows of a call, whatever its arguments are changed to.
struct Traced {
    tracer: &'static Tracer,
    row: &'static Row,
    thread: u32,
    enqueue: u64,
    /// When the driver was called, and for how long.
    span: Cell<(u64, u64)>,
    /// The program of a build, until its logs have been read.
    program: Cell<Option<Kept>>,
}

#[inline(never)]
pub fn intercept(tracer: &'static Tracer, call: &Call) {
    let row = call.entry.traced.get_or_init(|| Row::of(call.entry));
    let (config, thread, enqueue) = (
        &tracer.config,
        trace::thread(),
        tracer.count(call.entry.enqueues),
    );
    let traced = Traced {
        tracer,
        row,
        thread,
        enqueue,
        span: Cell::new((0, 0)),
        program: Cell::new(None),
    };
    let enter = |time| {
        tracer.emit(&Record::Enter {
            thread,
            time,
            enqueue,
            call: describe::call(call, &traced),
        })
    };
    if config.calls {
        enter(now());
    }
    if config.leaks {
        objects::before(&traced, call);
    }
    let mut own_status = CL_SUCCESS;
    let status = match row.error.filter(|&at| call.words[at] == 0) {
        // SAFETY: the place for the status outlives the call.
        Some(at) => unsafe {
            call.with(&[(at, out(&mut own_status) as u64)], |call| {
                traced.patch(call)
            })
        },
        None => traced.patch(call),
    };
    let failed =
        status != CL_SUCCESS || row.ownership == Ownership::Allocates && call.forward() == 0;
    let (start, duration) = Some(traced.span.get())
        .filter(|span| span.0 != 0)
        .unwrap_or_else(|| (now(), 0));
    if config.calls || config.errors && failed {
        if !config.calls {
            enter(start);
        }
        tracer.emit(&Record::Leave {
            thread,
            result: describe::result(call, &traced, status),
        });
    }
    tracer.emit(&Record::Call {
        thread,
        entry: row.id,
        start,
        duration,
        failed,
    });
    if matches!(row.role, Role::Build | Role::Link) {
        programs::report_logs(&traced, call, status);
    }
    if config.leaks && !failed {
        objects::after(&traced, call);
    }
}

impl Traced {
    /// Makes the call, changed as was asked, and returns its status.
    #[inline]
    fn patch(&self, call: &Call) -> i32 {
        let watches_memory = self.tracer.config.touches_memory();
        if watches_memory {
            buffers::before(self, call);
        }
        match self.row.role {
            Role::Plain => commands::plain(self, call),
            Role::Enqueue | Role::Launch => commands::enqueue(self, call),
            Role::Wait | Role::Lifetime => commands::wait(self, call),
            Role::SetCallback => callbacks::set(self, call),
            Role::EventInfo => commands::event_info(self, call),
            Role::ProfilingInfo => queues::profiling_info(self, call),
            Role::CreateQueue => queues::create(self, call),
            Role::QueueInfo => queues::info(self, call),
            Role::SetQueueProperty => queues::set_property(self, call),
            Role::CreateProgram => programs::create(self, call),
            Role::Build | Role::Link => programs::build(self, call),
            Role::CreateKernel => {
                self.forward(call);
                commands::name_kernels(self, call);
                programs::finish_dump(self, call);
            }
            Role::CreateBuffer => buffers::create(self, call),
            Role::Query => queries::info(self, call),
            Role::FindDevices => queries::find_devices(self, call),
            Role::Lookup => {
                self.forward(call);
                if session::current().is_none() {
                    hooks::extensions::lookup(call);
                }
            }
        }
        let status = self.status(call);
        if watches_memory && status == CL_SUCCESS {
            buffers::after(self, call);
        }
        status
    }

    /// Hands the call on to capture and the driver.
    #[inline]
    fn forward(&self, call: &Call) {
        let start = now();
        hooks::intercept(call);
        call.forward();
        self.span.set((start, now() - start));
    }

    /// # Safety
    /// As for `Call::with`.
    unsafe fn forward_with(&self, call: &Call, changes: &[(usize, u64)]) {
        // SAFETY: as the caller promises.
        unsafe { call.with(changes, |call| self.forward(call)) }
    }

    /// The status of a call that has been made.
    #[inline]
    fn status(&self, call: &Call) -> i32 {
        let result = call.forward();
        match self.row.error {
            // SAFETY: the parameter is NULL or points to the `cl_int` that the driver has set.
            Some(at) => unsafe { slice(call.words[at], 1) }
                .first()
                .copied()
                .unwrap_or(CL_SUCCESS),
            None if call.entry.result == Kind::Status => result as i32,
            None => CL_SUCCESS,
        }
    }

    /// The process's number. As in a capture, it takes one when it first builds or launches.
    fn join(&self) -> u32 {
        *self
            .tracer
            .state
            .process
            .get_or_init(|| self.tracer.take_number())
    }
}

impl Call<'_> {
    fn place_of(&self, name: &str) -> Option<usize> {
        self.entry
            .parameters
            .iter()
            .position(|parameter| parameter.0 == name)
    }

    /// The argument for the parameter of this name.
    fn named(&self, name: &str) -> Option<u64> {
        self.place_of(name).map(|at| self.words[at])
    }

    /// The event that a successful call gave the application.
    fn event(&self) -> Option<Handle> {
        // SAFETY: the parameter is NULL or points to an event.
        unsafe { slice(self.words[self.entry.position(Kind::EventOut)?], 1) }
            .first()
            .copied()
    }
}
