//! Capturing the launches in a command buffer.
//!
//! Memory cannot be read between a command buffer's commands. So where one of several is selected,
//! the buffer is *unrolled*: we enqueue its commands one by one in its place. That is done only
//! if we know all of them, and the driver would have accepted the application's call. Otherwise the
//! driver gets that call, and the selected launches get a gap.

use super::commands::forward_uncaptured;
use super::launches::{capture_around, report_outcome};
use crate::api::{Call, CommandBufferRef, EventRef, Handle, QueueRef, args, kind, names};
use crate::capture::{self, Request, Session};
use crate::cl::{self, Event, PrivateKernel};
use crate::objects::command_buffers::{self, Command, Recording};
use crate::objects::{Launch, RecordedTransfer, events, note_wait_list, queues};
use clreplay_format::launch::{Gap, Work};
use opencl_sys::{CL_COMMAND_COMMAND_BUFFER_KHR, CL_INVALID_OPERATION, CL_SUCCESS};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

/// Forwards `clEnqueueCommandBufferKHR`, and captures those of its `launches` that are selected.
pub fn enqueue(
    call: &Call,
    args: args::clEnqueueCommandBufferKHR,
    session: &'static Session,
    launches: &[Launch],
    is_admitted: &dyn Fn() -> bool,
) {
    let Some(recording) = command_buffers::get(args.command_buffer.handle()) else {
        forward_uncaptured(call);
        session.lose_track_of_commands();
        return;
    };
    // Without a user event to hold them up, the commands might as well have ended by now.
    if events::user_events_pending() && recording.would_be_busy() {
        call.refuse(CL_INVALID_OPERATION);
        return;
    }
    // SAFETY: a command buffer keeps its queues alive.
    let own_queue = unsafe { QueueRef::assume_alive(recording.queue) };
    let choose = |launch: &Launch| session.choose(&launch.kernel, launch.number, is_admitted);
    let choices: Vec<_> = launches.iter().map(choose).collect();
    let selected = launches
        .iter()
        .zip(&choices)
        .map(|(launch, choice)| choice.is_selected().then_some(launch));

    let submission = Submission {
        call,
        session,
        buffer: args.command_buffer,
        queue: args.queues.items().first().copied().unwrap_or(own_queue),
        recording: &recording,
        launches,
        selected: selected.collect(),
    };
    if choices.iter().any(|choice| choice.is_selected()) && suits_queues(args, own_queue) {
        submission.forward();
    } else {
        submission.forward_whole();
    }
    if !call.forward_succeeds() {
        submission.record_refusal(own_queue);
    }

    for (launch, choice) in launches.iter().zip(&choices).rev() {
        report_outcome(call, session, launch, choice);
    }
}

/// Returns whether a call names no queue, or one that every revision accepts in the place of `own`.
fn suits_queues(args: args::clEnqueueCommandBufferKHR, own: QueueRef) -> bool {
    match args.queues.items() {
        [] => args.num_queues == 0 && args.queues.is_null(),
        &[given] if given == own => true,
        // A queue that the registry lacks may be no queue at all.
        &[given] => queues::get(given.handle()).is_some() && given.is_like(own),
        _ => false,
    }
}

/// One enqueueing of a command buffer.
struct Submission<'a> {
    call: &'a Call<'a>,
    session: &'static Session,
    buffer: CommandBufferRef<'a>,
    queue: QueueRef<'a>,
    recording: &'a Recording,
    launches: &'a [Launch<'a>],
    /// For each of the recording's kernels in turn, its launch if that is selected.
    selected: Vec<Option<&'a Launch<'a>>>,
}

/// One command of an unrolled command buffer.
enum Step<'a> {
    Kernel {
        kernel: PrivateKernel,
        work: &'a Work,
        selected: Option<&'a Launch<'a>>,
    },
    Transfer(Placed<'a>),
}

/// A transfer among the launches of a command buffer.
#[derive(Clone, Copy)]
struct Placed<'a> {
    transfer: &'a RecordedTransfer,
    /// The number of the command buffer's next launch, if it has one.
    next_launch: Option<u64>,
}

impl<'a> Submission<'a> {
    /// Returns a request for each selected launch.
    fn requests(&self) -> impl Iterator<Item = Request<'a>> {
        let launches = self.selected.iter().flatten();
        launches.filter_map(|launch| self.request(launch))
    }

    fn request(&self, launch: &'a Launch<'a>) -> Option<Request<'a>> {
        Some(Request {
            queue: self.queue,
            launch,
            work: launch.work()?,
        })
    }

    fn forward(&self) {
        if self.recording.gap.is_none()
            && let Some(request) = self.requests().next()
        {
            if self.recording.commands.len() == 1 {
                capture_around(self.call, self.session, request);
                return;
            }
            // A listing reads no memory, so it leaves the command buffer as it is.
            if !self.session.settings().list && self.unroll() {
                return;
            }
        }
        self.forward_whole();
    }

    /// Forwards the command buffer as it is. Its selected launches are recorded with a gap.
    fn forward_whole(&self) {
        let admission = capture::admit(self.queue.handle());
        if !self.call.forward_succeeds() {
            return;
        }
        self.record_transfers();
        drop(admission);
        let gap = self.recording.gap.clone();
        let gap = gap.unwrap_or(Gap::CommandBufferNotUnrolled);
        for request in self.requests() {
            self.session.record_gap(&request, gap.clone());
        }
    }

    /// Returns the command buffer's transfers in turn.
    fn transfers(&self) -> impl Iterator<Item = Placed<'a>> {
        let mut launches = self.launches.iter().peekable();
        self.recording.commands.iter().filter_map(move |command| {
            let Command::Transfer(transfer) = command else {
                launches.next();
                return None;
            };
            Some(Placed {
                transfer,
                next_launch: launches.peek().map(|launch| launch.number.number),
            })
        })
    }

    /// Records the transfers of a command buffer that the driver has taken whole.
    fn record_transfers(&self) {
        if self.recording.gap.is_some() {
            let first = self.launches.first().map(|launch| launch.number.number);
            let first = first.unwrap_or_else(|| self.session.next_launch());
            return self.session.lose_track_of_commands_from(first);
        }
        let wait_list = self.call.wait_list().unwrap_or_default();
        for placed in self.transfers() {
            self.record(placed, wait_list, self.call.forward_for_event());
        }
    }

    fn record(&self, placed: Placed, after: &[EventRef], event: Option<Handle>) {
        let Placed {
            transfer,
            next_launch,
        } = placed;
        self.session
            .record_buffered(transfer, next_launch, self.queue, after, event);
    }

    /// Records the selected launches with the driver's error, the first time that it refuses any.
    /// The bundle gets them only if it would otherwise be empty.
    fn record_refusal(&self, own_queue: QueueRef<'a>) {
        /// An application may try again and again until a command buffer has ended.
        static IS_RECORDED: AtomicBool = AtomicBool::new(false);

        let is_wanted = self.requests().next().is_some() && !self.session.settings().list;
        if !is_wanted || IS_RECORDED.swap(true, Relaxed) {
            return;
        }
        let error = names::status(self.call.forward_for_status());
        for mut request in self.requests() {
            // The call's queue may be what the driver objects to.
            request.queue = own_queue;
            self.session
                .record_gap(&request, Gap::CommandBufferRefused(error.clone()));
        }
    }

    /// Enqueues the commands one by one, and answers the call. Returns false, and leaves the call
    /// unanswered, if the driver might refuse it, or not even the first could be enqueued.
    fn unroll(&self) -> bool {
        if !self.recording.is_executable(self.buffer, self.queue) {
            return false;
        }
        let (Some(wait_list), Some(steps)) = (self.call.wait_list(), self.steps()) else {
            return false;
        };
        let Some((first, rest)) = steps.split_first() else {
            return false;
        };
        note_wait_list(self.call);
        let Ok(first) = self.run(first, wait_list) else {
            return false;
        };
        let run_next = |previous: Event, step| self.run(step, &[previous.as_ref()]);
        match rest.iter().try_fold(first, run_next) {
            Ok(last) => self.succeed_with(last),
            Err(error) => self.call.refuse(error.status),
        }
        true
    }

    /// Prepares every command, unless one cannot be enqueued by itself.
    fn steps(&self) -> Option<Vec<Step<'a>>> {
        let mut selected = self.selected.iter().copied();
        let mut transfers = self.transfers();
        let step = |command: &'a Command| match command {
            Command::Kernel(recorded) => Some(Step::Kernel {
                // SAFETY: the application is enqueueing the command buffer.
                kernel: unsafe { recorded.private_copy(self.queue) }?,
                work: &recorded.work,
                selected: selected.next().flatten(),
            }),
            Command::Transfer(transfer) if transfer.can_be_enqueued() => {
                transfers.next().map(Step::Transfer)
            }
            Command::Transfer(_) => None,
        };
        self.recording.commands.iter().map(step).collect()
    }

    /// Enqueues one command behind some events, and captures it if it is a selected launch.
    fn run(&self, step: &Step<'a>, after: &[EventRef]) -> cl::Result<Event> {
        let extended = capture::extend_wait_list(after);
        let extended_events = extended.as_ref().map(|extended| extended.events());
        let after = extended_events.as_deref().unwrap_or(after);

        let mut outcome = None;
        if let Some(request) = step.selected().and_then(|launch| self.request(launch)) {
            let mut enqueue = |after: &[EventRef]| {
                let enqueued = outcome.insert(self.enqueue(step, after));
                enqueued.as_ref().ok().map(Event::share)
            };
            self.session.capture(request, after, &mut enqueue);
        }
        outcome.unwrap_or_else(|| {
            let _admission = capture::admit(self.queue.handle());
            let event = self.enqueue(step, after)?;
            if let &Step::Transfer(placed) = step {
                self.record(placed, after, Some(event.handle()));
            }
            Ok(event)
        })
    }

    fn enqueue(&self, step: &Step, after: &[EventRef]) -> cl::Result<Event> {
        // SAFETY: the application is enqueueing the command buffer that holds this command.
        unsafe {
            match step {
                Step::Kernel { kernel, work, .. } => kernel.enqueue(self.queue, work, after),
                Step::Transfer(placed) => placed.transfer.enqueue(self.queue, after),
            }
        }
    }

    /// Answers the call. The last command's event stands for the command buffer's.
    fn succeed_with(&self, last: Event) {
        let place = self.call.get::<kind::EventOut>();
        if place.is_some_and(|place| !place.is_null()) {
            events::disguise(last.handle(), CL_COMMAND_COMMAND_BUFFER_KHR);
            last.give_to(self.call);
        }
        self.call.answer(CL_SUCCESS as u64);
        command_buffers::note_unrolled(self.buffer.handle(), last);
    }
}

impl<'a> Step<'a> {
    fn selected(&self) -> Option<&'a Launch<'a>> {
        match self {
            Step::Kernel { selected, .. } => *selected,
            Step::Transfer(_) => None,
        }
    }
}
