//! Saving a launch's memory before and after its kernel.
//!
//! Where it can, a capture happens inside the application's call: wait until the kernel could start, stream the
//! inputs to the spool, run the kernel, stream the outputs. That takes little memory, and leaves nothing behind.
//! But what we wait for may be waiting for the application. So every wait has an end, after which the launch is
//! [`deferred`]: its reads go into the queue, and a thread of ours finishes it.

pub mod carry;
pub mod deferred;
pub mod parked;
pub mod patience;
mod plan;
mod ready;
mod regions;
pub mod scratch;
mod stream;
pub mod turn;

use crate::old::capture::session::{Counted, Session, Volume};
use crate::old::entry::Handle;
use crate::old::entry::driver::{self, Event, State};
use crate::old::objects::kernels::{self, Kernel};
use crate::old::objects::queues::{QUEUES, Queue};
use clreplay_format::launch::{Launch, Work};
use clreplay_format::memory::{Allocation, Contents};
use clreplay_wire::spool::{Listed, Record};
use plan::Plan;
use ready::Readiness;
use regions::Regions;
use std::sync::Arc;

/// A selected launch.
pub struct Request<'a> {
    pub queue: Handle,
    pub kernel: &'a Kernel,
    pub state: &'a kernels::State,
    pub work: Work,
    pub counted: &'a Counted,
    /// Why it cannot be captured, where the caller knows.
    pub gap: Option<&'static str>,
}

/// Enqueues the kernel behind a wait list. `None` if the driver refuses.
pub type Enqueue<'a> = dyn FnMut(&[Handle]) -> Option<Event> + 'a;

enum Failure {
    Driver(driver::Error),
    Disk(std::io::Error),
}

impl From<driver::Error> for Failure {
    fn from(error: driver::Error) -> Self {
        Failure::Driver(error)
    }
}

impl From<std::io::Error> for Failure {
    fn from(error: std::io::Error) -> Self {
        Failure::Disk(error)
    }
}

/// One launch's entries in the journal.
struct Entry {
    session: &'static Session,
    volume: Arc<Volume>,
    ticket: u64,
    /// Without its allocations.
    launch: Launch,
}

impl Entry {
    fn write(&self, record: Record) -> bool {
        self.volume
            .write(&[record])
            .inspect_err(|error| self.session.spool.lose(error))
            .is_ok()
    }

    fn began(&self, allocations: Vec<Allocation>) -> bool {
        let launch = Launch {
            allocations,
            ..self.launch.clone()
        };
        self.write(Record::Began {
            ticket: self.ticket,
            launch: Box::new(launch),
        })
    }

    /// Records the launch without its memory. A later `began` replaces this.
    fn gap(&self, gap: Option<String>) {
        let mut launch = self.launch.clone();
        launch.gaps.extend(gap.map(Into::into));
        plan::strip(&mut launch);
        self.write(Record::Began {
            ticket: self.ticket,
            launch: Box::new(launch),
        });
    }

    fn inputs_failed(&self, failure: Failure) {
        match failure {
            Failure::Driver(error) => {
                self.gap(Some(format!("its inputs could not be read: {error}")))
            }
            Failure::Disk(error) => {
                self.session.spool.lose(&error);
                self.cancel();
            }
        }
    }

    fn ended(&self, after: Result<Vec<Contents>, Failure>, doubts: Vec<String>) {
        let ticket = self.ticket;
        self.write(match after {
            Ok(after) => Record::Finished {
                ticket,
                after,
                doubts: doubts.into_iter().map(Into::into).collect(),
            },
            Err(Failure::Driver(error)) => Record::Failed {
                ticket,
                cause: error.to_string(),
            },
            Err(Failure::Disk(error)) => Record::Failed {
                ticket,
                cause: format!("its outputs could not be written: {error}"),
            },
        });
    }

    fn cancel(&self) {
        let _ = self.volume.write(&[Record::Cancelled {
            ticket: self.ticket,
        }]);
    }
}

/// Starts a launch's entry. `None` if there is no more to do than to run the kernel.
fn open(
    session: &'static Session,
    request: &Request,
) -> Option<(Entry, Regions, Option<Arc<Queue>>)> {
    let queue = QUEUES
        .get(request.queue)
        .ok_or(())
        .or_else(|()| Queue::describe(request.queue).map(Arc::new));
    let process = session.spool.member()?.process.index;
    let Plan {
        mut launch,
        regions,
        recipe,
    } = Plan::new(request, process, queue.as_deref());
    let volume = session
        .volume()
        .inspect_err(|error| session.spool.lose(error))
        .ok()?;
    if session.settings.list {
        let Launch {
            number,
            kernel,
            program,
            work,
            ..
        } = launch;
        let _ = volume.write(&[Record::Listed(Listed {
            process,
            number,
            kernel,
            program,
            work,
            bytes: regions.bytes(),
        })]);
        return None;
    }
    session.spool.make_room(&session.settings);
    volume
        .program(&recipe)
        .inspect_err(|error| session.spool.lose(error))
        .ok()?;
    launch
        .gaps
        .extend(request.gap.map(|gap| String::from(gap).into()));
    Some((
        Entry {
            session,
            ticket: volume.ticket(),
            volume,
            launch,
        },
        regions,
        queue.ok(),
    ))
}

/// Records a launch that has a gap, and that the caller has enqueued.
pub fn note(session: &'static Session, request: &Request) {
    open(session, request)
        .into_iter()
        .for_each(|(entry, ..)| entry.gap(None));
}

/// Calls `enqueue` once, whatever else happens.
pub fn capture(
    session: &'static Session,
    request: Request,
    wait_list: &[Handle],
    enqueue: &mut Enqueue,
) {
    let _turn = turn::take();
    let carried = carry::take(request.queue, wait_list);
    let Some((mut entry, mut regions, queue)) = open(session, &request) else {
        return drop(enqueue(wait_list));
    };
    let Some(queue) = queue.filter(|_| entry.launch.gaps.is_empty()) else {
        entry.gap(None);
        return if enqueue(wait_list).is_none() {
            entry.cancel()
        };
    };
    let carried = carried
        .filter(|carried| carried.suits(&entry.volume) && regions.is_private() && queue.in_order);

    let ready = if carried.is_some() {
        Ok(Readiness::Ready)
    } else {
        ready::wait(&queue, wait_list, regions.bytes())
    };
    let is_settled = !matches!(ready, Ok(Readiness::Unsettled));
    entry
        .launch
        .doubts
        .extend((!is_settled).then(|| ready::UNSETTLED.to_string().into()));
    let before = match ready {
        Ok(Readiness::NotYet) => None,
        Ok(_) => {
            turn::reading(|| stream::inputs(&queue, &mut regions, &entry.volume, carried.as_ref()))
        }
        Err(error) => Some(Err(error.into())),
    };
    let Some(before) = before else {
        return deferred::whole(entry, regions, &queue, wait_list, enqueue);
    };
    let began = before.map(|before| entry.began(regions.allocations(0.., before)));
    let Some(kernel) = enqueue(wait_list) else {
        return entry.cancel();
    };
    match began {
        Ok(true) => entry.volume.count_launch(),
        Ok(false) => return,
        Err(failure) => return entry.inputs_failed(failure),
    }
    driver::flush(request.queue);
    match kernel.wait(patience::for_kernel(regions.bytes())) {
        State::Running => {
            patience::wear();
            deferred::outputs(entry, regions, &queue, kernel);
        }
        State::Failed(code) => {
            entry.ended(Err(driver::Error("the kernel", code).into()), Vec::new())
        }
        State::Complete => {
            let Some(after) = turn::reading(|| stream::outputs(&queue, &regions, &entry.volume))
            else {
                return deferred::outputs(entry, regions, &queue, kernel);
            };
            if let (Ok(after), true) = (&after, is_settled) {
                carry::keep(request.queue, &entry.volume, &regions, after);
            }
            entry.ended(after, turn::doubt().into_iter().collect());
        }
    }
}

/// Starts the queue's commands, unless that could wait for a user event.
fn flush(queue: &Queue) {
    if !queue.is_simulator()
        || !patience::user_events_pending() && !patience::is_in_callback() && !deferred::any()
    {
        driver::flush(queue.ids.handle);
    }
}

/// In the child of a `fork`, the parent's threads and launches are gone. Takes no lock.
pub fn after_fork() {
    deferred::after_fork();
    parked::after_fork();
    turn::after_fork();
    carry::forget();
}
