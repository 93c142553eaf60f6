//! Decides when a GPU gets the fingerprint kernel, and keeps each device's [`Scanner`].
//!
//! The kernel is built only once enough memory has been read for that to pay. It is trusted only
//! after it has agreed with the host, and until the first time that it does not.

use super::buffer_pool;
use super::channel::Channel;
use crate::api::Handle;
use crate::cl::{self, Scanner};
use crate::objects::contexts;
use crate::objects::queues::Queue;
use crate::os;
use crate::warnings::warn;
use clreplay_fingerprint::kernel::Sample;
use clreplay_wire::mutex::lock;
use std::collections::BTreeMap;
use std::sync::Mutex;
use std::{io, mem};

/// The kernel is built beside the reading of this many chunks, which takes about as long.
const CHUNKS_THAT_HIDE_A_BUILD: usize = 512;
/// It is built in any case once this many have been read in all, which a single launch that is too
/// small for that never reaches.
const CHUNKS_WORTH_A_BUILD: usize = 2 * CHUNKS_THAT_HIDE_A_BUILD;

static STATES: Mutex<BTreeMap<Place, State>> = Mutex::new(BTreeMap::new());

/// A device in a context.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Place {
    context: Handle,
    device: Handle,
}

enum State {
    /// It holds how many chunks the kernel could have surveyed so far.
    Unbuilt(usize),
    Ready(Scanner),
    /// A capture is building the kernel or using it.
    Taken,
    /// The kernel could not be built, or was wrong.
    Refused,
}

pub enum Availability {
    Ready(Loan),
    WorthBuilding(Builder),
    None,
}

/// Asks for the scanner of a queue's device, in order to survey so many chunks.
pub fn ask_for(queue: &Queue, chunks: usize) -> Availability {
    // Some drivers disown a context that the application has released, although its queues live.
    if !contexts::is_held(queue.context) {
        return Availability::None;
    }
    let place = Place {
        context: queue.context,
        device: queue.device_handle(),
    };
    let mut states = lock(&STATES);
    let state = states.entry(place).or_insert(State::Unbuilt(0));
    match mem::replace(state, State::Taken) {
        State::Ready(scanner) => Availability::Ready(Loan {
            place,
            next_state: State::Ready(scanner),
        }),
        State::Unbuilt(read)
            if chunks >= CHUNKS_THAT_HIDE_A_BUILD || read >= CHUNKS_WORTH_A_BUILD =>
        {
            Availability::WorthBuilding(Builder(Loan {
                place,
                next_state: State::Unbuilt(read),
            }))
        }
        State::Unbuilt(read) => {
            *state = State::Unbuilt(read + chunks);
            Availability::None
        }
        unavailable => {
            *state = unavailable;
            Availability::None
        }
    }
}

/// The sole use of a device's scanner, until this is dropped.
pub struct Loan {
    place: Place,
    next_state: State,
}

impl Loan {
    pub fn scanner(&mut self) -> &mut Scanner {
        match &mut self.next_state {
            State::Ready(scanner) => scanner,
            _ => unreachable!("only a ready scanner is lent"),
        }
    }

    /// Gives the scanner up after a failure that may pass. It is built again when that pays.
    pub fn discard(mut self) {
        self.next_state = State::Unbuilt(0);
    }

    /// Gives the kernel up for good.
    pub fn distrust(mut self) {
        self.next_state = Refusal::Disagrees.announce();
    }
}

impl Drop for Loan {
    fn drop(&mut self) {
        // If the context has been released meanwhile, the scanner goes with the loan.
        if let Some(state) = lock(&STATES).get_mut(&self.place) {
            mem::swap(state, &mut self.next_state);
        }
    }
}

/// The right to build a device's scanner.
pub struct Builder(Loan);

impl Builder {
    /// Builds the scanner while another thread, if one can be had, does `work`.
    ///
    /// A compiler loads libraries, so it must run on this thread, which holds the dynamic linker's
    /// lock if the application launches from a library's constructor.
    pub fn build_beside<T: Send>(mut self, channel: Channel, work: impl FnOnce() -> T + Send) -> T {
        let (result, built) = os::run_beside(work, || build_and_check(channel));
        self.0.next_state = match built {
            Ok(scanner) => State::Ready(scanner),
            Err(refusal) => refusal.announce(),
        };
        result
    }
}

/// Why a device does without the kernel.
#[derive(Debug, thiserror::Error)]
enum Refusal {
    /// A compiler that runs out of address space aborts the process.
    #[error("the process has a limit on its memory")]
    MemoryLimit,
    #[error(transparent)]
    Driver(#[from] cl::Error),
    #[error(transparent)]
    System(#[from] io::Error),
    #[error("its fingerprints differ from the host's")]
    Disagrees,
}

impl Refusal {
    fn announce(self) -> State {
        warn(format_args!(
            "all memory is read for each launch, since the device cannot find what changed: {self}"
        ));
        State::Refused
    }
}

fn build_and_check(channel: Channel) -> Result<Scanner, Refusal> {
    /// The reads of other threads that may be ahead of the check.
    const BYTES_AHEAD: u64 = 64 << 20;
    if os::spare_address_space() != u64::MAX {
        return Err(Refusal::MemoryLimit);
    }
    let mut scanner = Scanner::build(channel.object, channel.volume.key().clone())?;
    let sample = Sample::random()?;
    let mut staging = channel.take_buffer(Scanner::RESULT_BYTES)?;
    let wait = |have_ended: &dyn Fn() -> bool| channel.waits_for(BYTES_AHEAD, have_ended);
    if !scanner.agrees_with_host(channel.object, &sample, &mut staging, &wait)? {
        return Err(Refusal::Disagrees);
    }
    buffer_pool::give_back(channel.queue, staging);
    Ok(scanner)
}

/// Frees the scanners of a context. A refusal stays, since the context may go on.
pub fn release_scanners(context: Handle) {
    let must_go = |place: &Place, state: &mut State| {
        place.context == context && !matches!(state, State::Refused)
    };
    let released: Vec<_> = lock(&STATES).extract_if(.., must_go).collect();
    // Dropping a scanner calls the driver, which must not happen under the lock.
    drop(released);
}
