//! What timing does around each call: it takes commands' events, looks for those that have ended,
//! and keeps its references from showing.

use super::names::Names;
use super::running::{Depth, RunningCommands};
use crate::api::{Args, Call, Effect, Id, Kind, kind};
use crate::cl::{self, Event, EventRelay, ImageOf, Info};
use crate::objects::Numbers;
use crate::trace::thread;
use crate::trace::watcher::Watcher;
use clreplay_wire::trace::{Command, Record, Sender, Span};
use opencl_sys::{CL_DEVICE_NAME, CL_EVENT_REFERENCE_COUNT, CL_IMAGE_ELEMENT_SIZE};
use std::cell::Cell;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

/// How long an application that only enqueues goes without our looking, in nanoseconds.
const LOOK_INTERVAL: u64 = 1_000_000;

/// Times the commands of one process, if the configuration asks for that.
pub struct DeviceTimer {
    sender: &'static Sender,
    names: Names,
    commands: &'static RunningCommands,
    watcher: Watcher,
    /// When an enqueue last had us look for ended commands.
    last_look: AtomicU64,
    /// Whether the application has set a destructor callback, which our events may hold back.
    has_destructors: AtomicBool,
}

impl DeviceTimer {
    pub fn new(sender: &'static Sender) -> DeviceTimer {
        let commands = Box::leak(Box::new(RunningCommands::new(sender)));
        DeviceTimer {
            sender,
            names: Names::default(),
            commands,
            watcher: Watcher::new(commands),
            last_look: AtomicU64::new(0),
            has_destructors: AtomicBool::new(false),
        }
    }

    /// The stage that times commands. `span` holds the call's time on the host, once it has been
    /// forwarded.
    pub fn observe(&'static self, call: &Call, numbers: &Numbers, span: &Cell<Option<Span>>) {
        if !self.sender.config.device_times {
            return;
        }
        match call.entry.id() {
            // Our events hold references to queues, contexts and memory. Those of ended commands
            // must neither show in a count nor keep an object alive.
            Id::clGetCommandQueueInfo | Id::clGetContextInfo => self.look(),
            Id::clReleaseCommandQueue | Id::clReleaseContext | Id::clReleaseMemObject => {
                self.release(call);
            }
            Id::clSetMemObjectDestructorCallback | Id::clSetContextDestructorCallback => {
                self.has_destructors.store(true, Relaxed);
            }
            Id::clGetEventInfo => self.hide_reference(call),
            Id::clSetEventCallback => self.follow_callback(call),
            _ if call.entry.result == Kind::Queue => self.announce_queue(call),
            _ if does_work(call) => self.time_command(call, numbers, span),
            _ => {}
        }
    }

    /// Looks for ended commands after a call that may have waited for some, or that has enqueued
    /// one. This comes after the patches, since they may wait too.
    pub fn after_call(&'static self, call: &Call, span: Option<Span>) {
        let config = &self.sender.config;
        if !config.device_times {
            return;
        }
        // An application may also wait by polling an event.
        if call.entry.has(Effect::Waits) || call.entry.id() == Id::clGetEventInfo {
            self.look();
        } else if call.entry.has(Effect::Enqueues) && call.forward_succeeds() {
            let now = span.unwrap_or_default().start;
            let is_due = now.saturating_sub(self.last_look.load(Relaxed)) > LOOK_INTERVAL;
            if is_due || config.finish_each || call.blocks() {
                self.last_look.store(now, Relaxed);
                self.look();
            }
        }
    }

    fn look(&'static self) {
        // A driver may run a callback with an event locked, so inside one we ask about none.
        if cl::is_in_callback() {
            self.watcher.wake();
        } else {
            self.commands.report_ended(Depth::Oldest);
        }
    }

    fn release(&'static self, call: &Call) {
        self.look();
        call.forward();
        self.look();
        // The application may now wait for a destructor, and make no call until that has run.
        if self.has_destructors.load(Relaxed) {
            self.watcher.wake();
        }
    }

    /// Takes our reference out of the count that `clGetEventInfo` gives.
    fn hide_reference(&self, call: &Call) {
        let Args::clGetEventInfo(args) = call.args() else {
            return;
        };
        let asks_for_count = args.name == CL_EVENT_REFERENCE_COUNT && call.forward_succeeds();
        if !asks_for_count || !self.commands.holds(args.event.handle()) {
            return;
        }
        if let Ok(count) = args.value.read(size_of::<u32>()).try_into() {
            let count = u32::from_ne_bytes(count).saturating_sub(1);
            args.value.write(&count.to_ne_bytes());
        }
    }

    /// Has the event of `clSetEventCallback` left alone until the callback has returned.
    fn follow_callback(&'static self, call: &Call) {
        let Args::clSetEventCallback(args) = call.args() else {
            return;
        };
        if !call.has_callback() {
            return;
        }
        let commands = self.commands;
        let event = args.event.handle();
        commands.callback_registered(event);
        let relay = EventRelay {
            after: Some(Box::new(move || commands.callback_ended(event))),
            ..EventRelay::default()
        };
        cl::relay_event_callback(call, relay);
        if !call.forward_succeeds() {
            commands.callback_ended(event);
        }
    }

    /// Sends the name of a new queue's device, for its track in the timeline.
    fn announce_queue(&self, call: &Call) {
        if let (Some(queue), Some(device)) = (call.forward_for_handle(), call.get::<kind::Device>())
        {
            let name = device.text(CL_DEVICE_NAME).unwrap_or_default();
            self.sender.send(&Record::Queue {
                handle: queue.word(),
                device: name.trim().into(),
            });
        }
    }

    fn time_command(&'static self, call: &Call, numbers: &Numbers, span: &Cell<Option<Span>>) {
        let Some(event) = Event::of_call(call) else {
            return;
        };
        // The call for a command buffer need not name its queue, but its event knows it.
        let queue = call
            .get::<kind::Queue>()
            .or_else(|| event.as_ref().queue().ok());
        let Some(queue) = queue.map(|queue| queue.handle()) else {
            return;
        };
        // A command buffer is timed as one command, whatever it launches.
        let launch = numbers
            .launches()
            .first()
            .filter(|_| call.entry.has(Effect::Launches));
        self.sender.send(&Record::Enqueued(Command {
            enqueue: numbers.enqueue,
            launch: launch.map(|launch| launch.number.number),
            name: self.names.number_of(self.sender, call, launch),
            thread: thread::id(),
            queue: queue.word(),
            bytes: bytes_moved(call),
            call: span.get().unwrap_or_default(),
        }));
        self.commands.add(queue, numbers.enqueue, event);
        self.watcher.look_at_exit();
    }
}

/// Returns whether a call enqueues a command that takes the device time, and has an event to say
/// so.
fn does_work(call: &Call) -> bool {
    call.entry.takes(Kind::EventOut) && !call.entry.has(Effect::Synchronizes)
}

/// Returns how many bytes the command of a call moves, or 0 if the driver has refused it.
fn bytes_moved(call: &Call) -> u64 {
    let Some(region) = call.get::<kind::Region>() else {
        return call.get::<kind::ByteCount>().unwrap_or(0) as u64;
    };
    if region == 0 || !call.forward_succeeds() {
        return 0;
    }
    // SAFETY: the driver has just read three sizes there.
    let extent = unsafe { (region as *const [u64; 3]).read_unaligned() };
    // A region counts pixels if the command has an image, and otherwise bytes.
    let unit = match call.get::<kind::Image>() {
        Some(image) => ImageOf(image).word(CL_IMAGE_ELEMENT_SIZE).unwrap_or(0),
        None => 1,
    };
    extent.into_iter().fold(unit, u64::saturating_mul)
}
