//! The numbers of launches and of commands, which capture, tracing and patching all go by.
//!
//! A launch takes its number before the driver sees it, so that it can be selected, and gives the
//! number back if the driver refuses it. Each kernel in a command buffer is a launch each time that
//! the command buffer is enqueued.

use super::arguments::Arguments;
use super::command_buffers::{self, Command, RecordedKernel};
use super::kernels::{self, Kernel};
use super::memory::{self, Mem};
use super::{extensions, strangers, work};
use crate::api::{Call, Effect, Handle, Ref, kind};
use clreplay_format::launch::Work;
use std::borrow::Cow;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// How many launches there have been, unless capture keeps that count in its spool.
static LAUNCHES: AtomicU64 = AtomicU64::new(0);
static COMMANDS: AtomicU64 = AtomicU64::new(0);

/// Where a launch stands among those of its process. All count from 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct LaunchNumber {
    pub number: u64,
    /// Its place among the launches of kernels of its name.
    pub occurrence: u64,
    /// The launch before it in its program, if that has program-scope variables.
    pub follows: Option<u64>,
}

impl LaunchNumber {
    /// Counts a launch of a kernel. `counter` holds how many launches there have been.
    #[inline(always)]
    pub fn take(counter: &AtomicU64, kernel: &Kernel) -> LaunchNumber {
        let number = counter.fetch_add(1, Relaxed);
        let occurrence = kernel.name.launches.fetch_add(1, Relaxed);
        let mut follows = None;
        if kernel.has_variables {
            let previous = kernel.program.last_launch.swap(number + 1, Relaxed);
            follows = previous.checked_sub(1);
        }
        LaunchNumber {
            number,
            occurrence,
            follows,
        }
    }

    /// Undoes [`LaunchNumber::take`]. A count that another launch has moved since stays as it is.
    #[cold]
    pub fn give_back(self, counter: &AtomicU64, kernel: &Kernel) {
        let rewind = |count: &AtomicU64, taken: u64, back_to: u64| {
            let _ = count.compare_exchange(taken + 1, back_to, Relaxed, Relaxed);
        };
        rewind(counter, self.number, self.number);
        rewind(&kernel.name.launches, self.occurrence, self.occurrence);
        let previous = self.follows.map_or(0, |earlier| earlier + 1);
        rewind(&kernel.program.last_launch, self.number, previous);
    }
}

/// A launch that the application is making in the current call.
pub struct Launch<'a> {
    pub kernel: Arc<Kernel>,
    pub number: LaunchNumber,
    origin: Origin<'a>,
}

/// What makes a launch.
enum Origin<'a> {
    Call(&'a Call<'a>),
    /// A command of the command buffer that the call enqueues.
    Recorded(Arc<RecordedKernel>),
    UnknownCall,
}

impl<'a> Launch<'a> {
    /// Returns the launch that a call makes of its own kernel, if there is such a kernel. `number`
    /// is asked for the launch's number.
    pub fn of_call(
        call: &'a Call,
        number: impl FnOnce(&Kernel) -> LaunchNumber,
    ) -> Option<Launch<'a>> {
        let kernel = call.get::<kind::Kernel>()?;
        // Unless an unknown function may have made it, a kernel that has no entry is not valid.
        let kernel = match extensions::first_to_act() {
            Some(_) => kernels::get_or_adopt(kernel)?,
            None => kernels::get(kernel.handle())?,
        };
        Some(Launch {
            number: number(&kernel),
            kernel,
            origin: Origin::Call(call),
        })
    }

    /// Returns the launch that the current call makes of a kernel, by an unknown function.
    pub fn of_unknown_call(kernel: Arc<Kernel>, number: LaunchNumber) -> Launch<'a> {
        Launch {
            kernel,
            number,
            origin: Origin::UnknownCall,
        }
    }

    pub fn arguments(&self) -> Cow<'_, Arguments> {
        match &self.origin {
            Origin::Recorded(recorded) => Cow::Borrowed(&recorded.arguments),
            Origin::Call(_) | Origin::UnknownCall => Cow::Owned(self.kernel.arguments()),
        }
    }

    /// Returns its work sizes as the application gave them, unless they are invalid or unknown.
    pub fn work(&self) -> Option<Work> {
        match &self.origin {
            Origin::Call(call) => work::of_call(call),
            Origin::Recorded(recorded) => Some(recorded.work.clone()),
            Origin::UnknownCall => None,
        }
    }

    /// Returns whether an argument is an object that an unknown function has made.
    pub fn is_stranger(&self, argument: Handle) -> bool {
        strangers::is_stranger(argument, self.kernel.program.handle)
    }

    /// Enters such an object in the registry, if its parameter is declared as memory.
    pub fn adopt_memory(&self, index: usize, argument: Handle) -> Option<Arc<Mem>> {
        if !self.kernel.parameter(index).is_memory() || !self.is_stranger(argument) {
            return None;
        }
        // SAFETY: the driver has accepted it as memory, and the application is launching with it.
        memory::adopt(unsafe { Ref::assume_alive(argument) })
    }

    /// Returns whether a parameter that was given a buffer's handle is a pointer to global or
    /// constant memory, and not a number, if that can be found out. It is not for an image.
    pub fn takes_pointer(&self, index: usize) -> Option<bool> {
        // SAFETY: the call's kernel or command buffer keeps the program alive.
        let program = unsafe { Ref::assume_alive(self.kernel.program.handle) };
        self.kernel.takes_pointer(index, program)
    }
}

/// The numbers that one call has taken.
pub struct Numbers<'a> {
    /// How many commands were enqueued before the call. They are counted only under tracing.
    pub enqueue: u64,
    launches: Launches<'a>,
    counter: &'a AtomicU64,
}

/// The launches of a call. The usual one takes no allocation.
enum Launches<'a> {
    None,
    One(Launch<'a>),
    Recorded(Vec<Launch<'a>>),
}

impl<'a> Numbers<'a> {
    /// Numbers the launches of a call.
    ///
    /// `shared_counter` is asked, only if there are any, for a place outside this process's memory
    /// in which launches are to be counted.
    #[inline]
    pub fn take(
        call: &'a Call,
        enqueue: u64,
        shared_counter: impl Fn() -> Option<&'a AtomicU64>,
    ) -> Numbers<'a> {
        let mut counter = &LAUNCHES;
        let take_number = |kernel: &Kernel| {
            counter = shared_counter().unwrap_or(&LAUNCHES);
            LaunchNumber::take(counter, kernel)
        };
        let launches = if !call.entry.has(Effect::Enqueues) {
            Launches::None
        } else if call.entry.has(Effect::Launches) {
            Launch::of_call(call, take_number).map_or(Launches::None, Launches::One)
        } else {
            Launches::Recorded(recorded_launches(call, take_number))
        };
        Numbers {
            enqueue,
            launches,
            counter,
        }
    }

    /// Returns the call's launches in order.
    pub fn launches(&self) -> &[Launch<'a>] {
        match &self.launches {
            Launches::None => &[],
            Launches::One(launch) => std::slice::from_ref(launch),
            Launches::Recorded(launches) => launches,
        }
    }

    /// Gives the launches' numbers back, once the driver has refused the call.
    pub fn give_back(&self) {
        for launch in self.launches().iter().rev() {
            launch.number.give_back(self.counter, &launch.kernel);
        }
    }
}

/// Returns the launches in the command buffer that a call enqueues, if it enqueues one.
fn recorded_launches<'a>(
    call: &'a Call,
    mut take_number: impl FnMut(&Kernel) -> LaunchNumber,
) -> Vec<Launch<'a>> {
    let buffer = call.get::<kind::CommandBuffer>();
    let Some(recording) = buffer.and_then(|buffer| command_buffers::get(buffer.handle())) else {
        return Vec::new();
    };
    let mut launches = Vec::new();
    for command in recording.commands {
        if let Command::Kernel(recorded) = command {
            launches.push(Launch {
                kernel: recorded.kernel.clone(),
                number: take_number(&recorded.kernel),
                origin: Origin::Recorded(recorded),
            });
        }
    }
    launches
}

/// Returns how many commands were enqueued before a call, and counts its own if it has one.
#[inline]
pub fn count_command(call: &Call) -> u64 {
    if call.entry.has(Effect::Enqueues) {
        COMMANDS.fetch_add(1, Relaxed)
    } else {
        COMMANDS.load(Relaxed)
    }
}

/// Starts every count from 0 again, as the child of a `fork` does.
pub fn restart() {
    LAUNCHES.store(0, Relaxed);
    COMMANDS.store(0, Relaxed);
    kernels::restart_counts();
}
