//! Who else may change watched bytes between the two looks at them.
//!
//! A command that may write them by right *excuses* them: a change there is nobody's fault. Another
//! launch that is watched at the same bytes is a *rival*: a change there may be its fault.

use super::blame::Suspect;
use super::order::{Command, Order};
use crate::api::Handle;
use clreplay_wire::mutex::lock;
use std::collections::HashMap;
use std::ops::Range;
use std::sync::{Arc, Mutex};

/// The object of a command that may write anywhere.
const ANY_OBJECT: u64 = u64::MAX;
/// How many writes to one object are kept apart.
const MAX_WRITES: usize = 64;
/// Below this many objects, those that nothing is known of are not looked for.
const FIRST_PURGE: usize = 1024;
/// A write is taken to have ended once this many calls have followed it.
const FORGOTTEN_AFTER: u64 = 1 << 20;

/// Some bytes of the object that holds them.
#[derive(Clone, Debug, PartialEq)]
pub struct Place {
    pub object: u64,
    pub bytes: Range<u64>,
}

impl Place {
    pub const ANYWHERE: Place = Place {
        object: ANY_OBJECT,
        bytes: 0..u64::MAX,
    };

    pub fn overlaps(&self, other: &Place) -> bool {
        let is_same = self.object == other.object || other.object == ANY_OBJECT;
        is_same && self.bytes.start < other.bytes.end && other.bytes.start < self.bytes.end
    }
}

/// Bytes that one launch must not change.
pub struct Watch {
    pub place: Place,
    pub command: Arc<Command>,
    pub suspect: Arc<Suspect>,
    pub others: Mutex<Others>,
}

/// Who else may have changed a watch's bytes.
#[derive(Default)]
pub struct Others {
    pub excused: Vec<Range<u64>>,
    pub rivals: Vec<Arc<Suspect>>,
}

impl Watch {
    pub fn excuse(&self, write: &Place) {
        let mut others = lock(&self.others);
        if self.place.overlaps(write) && !others.excused.contains(&write.bytes) {
            others.excused.push(write.bytes.clone());
        }
    }
}

/// What the padding of an object holds, as the checks in one queue find it in turn.
#[derive(Debug, PartialEq)]
pub enum Tail {
    Canary,
    /// It holds these bytes.
    Damaged(Vec<u8>),
    Unknown,
}

/// What is known of one object.
#[derive(Default)]
struct Object {
    /// The writes that may not have ended.
    writes: Vec<Write>,
    watches: Vec<Arc<Watch>>,
    /// The in-order queue in which its canary was written, if each launch since has been checked.
    canary: Option<(Handle, Arc<Mutex<Tail>>)>,
}

struct Write {
    command: Arc<Command>,
    bytes: Range<u64>,
}

/// A command whose call has begun, with the commands of its wait list.
pub struct NewCommand {
    pub command: Arc<Command>,
    pub awaited: Vec<Arc<Command>>,
}

/// The writes and the watches of one process that may not have ended.
#[derive(Default)]
pub struct Ledger {
    pub order: Order,
    objects: HashMap<u64, Object>,
    /// How many objects there were after the last purge.
    purged_to: usize,
}

impl Ledger {
    /// Returns whether a watch is still open while a new command runs. A command that waits for a
    /// watched launch is made to wait for its check too.
    fn overlap(order: &Order, watch: &Watch, new: &NewCommand) -> bool {
        let is_its_launch = |command: &Arc<Command>| Arc::ptr_eq(command, &watch.command);
        !is_its_launch(&new.command)
            && !order.is_behind_in_queue(&watch.command, &new.command)
            && !new.awaited.iter().any(is_its_launch)
    }

    /// Notes that a new command may write some bytes by right.
    pub fn add_write(&mut self, new: &NewCommand, place: &Place) {
        self.purge_if_grown();
        let order = &self.order;
        let excuse_in = |object: &Object| {
            let open = object
                .watches
                .iter()
                .filter(|it| Self::overlap(order, it, new));
            for watch in open {
                watch.excuse(place);
            }
        };
        if place.object == ANY_OBJECT {
            for object in self.objects.values_mut() {
                excuse_in(object);
                object.canary = None;
            }
        }
        let object = self.objects.entry(place.object).or_default();
        excuse_in(object);

        let is_needless = |write: &Write| {
            let is_covered =
                place.bytes.start <= write.bytes.start && write.bytes.end <= place.bytes.end;
            let is_replaced =
                is_covered && order.precedes(&write.command, &new.command, &new.awaited);
            is_replaced || order.has_ended(&write.command)
        };
        object.writes.retain(|write| !is_needless(write));
        if object.writes.len() >= MAX_WRITES {
            merge_two(&mut object.writes);
        }
        object.writes.push(Write {
            command: new.command.clone(),
            bytes: place.bytes.clone(),
        });
    }

    /// Opens a watch of a new launch.
    pub fn add_watch(
        &mut self,
        new: &NewCommand,
        place: Place,
        suspect: Arc<Suspect>,
    ) -> Arc<Watch> {
        let watch = Arc::new(Watch {
            place,
            command: new.command.clone(),
            suspect,
            others: Mutex::default(),
        });
        for object in [watch.place.object, ANY_OBJECT] {
            for write in self.objects.get(&object).iter().flat_map(|it| &it.writes) {
                let is_own = Arc::ptr_eq(&write.command, &new.command);
                if !is_own
                    && !self
                        .order
                        .precedes(&write.command, &new.command, &new.awaited)
                {
                    let bytes = write.bytes.clone();
                    watch.excuse(&Place { object, bytes });
                }
            }
        }
        let object = self.objects.entry(watch.place.object).or_default();
        for other in &object.watches {
            if Self::overlap(&self.order, other, new) && other.place.overlaps(&watch.place) {
                lock(&other.others).rivals.push(watch.suspect.clone());
                lock(&watch.others).rivals.push(other.suspect.clone());
            }
        }
        object.watches.push(watch.clone());
        watch
    }

    /// Closes a watch, whose bytes have been read or never will be.
    pub fn remove_watch(&mut self, watch: &Arc<Watch>) {
        if let Some(object) = self.objects.get_mut(&watch.place.object) {
            object.watches.retain(|open| !Arc::ptr_eq(open, watch));
        }
    }

    /// Takes what is known of an object's padding, if a launch in this queue will find its canary.
    pub fn take_canary(&mut self, object: u64, queue: Handle) -> Option<Arc<Mutex<Tail>>> {
        let (written_in, tail) = self.objects.get_mut(&object)?.canary.take()?;
        let is_intact = *lock(&tail) == Tail::Canary;
        (written_in == queue && is_intact).then_some(tail)
    }

    /// Lets the next launch in an in-order queue go on from what a check finds in the padding.
    pub fn keep_canary(&mut self, object: u64, queue: Handle, tail: Arc<Mutex<Tail>>) {
        self.objects.entry(object).or_default().canary = Some((queue, tail));
    }

    /// Forgets the objects that no command is using, each time that their number has doubled.
    fn purge_if_grown(&mut self) {
        if self.objects.len() < FIRST_PURGE.max(2 * self.purged_to) {
            return;
        }
        let long_ago = self.order.tick().saturating_sub(FORGOTTEN_AFTER);
        let may_be_running = |it: &Write| {
            !self.order.has_ended(&it.command) && !it.command.returned_before(long_ago)
        };
        self.objects.retain(|_, object| {
            !object.watches.is_empty() || object.writes.iter().any(may_be_running)
        });
        self.purged_to = self.objects.len();
    }
}

/// Replaces the two oldest writes of one queue, whose calls have returned, with one that covers both.
fn merge_two(writes: &mut Vec<Write>) {
    let has_returned = |index: &usize| writes[*index].command.returned_before(u64::MAX);
    let mut first_of_queue = HashMap::new();
    let pair = (0..writes.len()).filter(has_returned).find_map(|later| {
        let earlier = first_of_queue.insert(writes[later].command.queue, later)?;
        Some((earlier, later))
    });
    if let Some((earlier, later)) = pair {
        let other = writes.remove(later);
        let one = &mut writes[earlier];
        one.command = Command::standing_for(&one.command, &other.command).into();
        one.bytes = one.bytes.start.min(other.bytes.start)..one.bytes.end.max(other.bytes.end);
    }
}
