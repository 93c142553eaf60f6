//! The chunks that a volume holds, and that need not be written again.
//!
//! In a sifted capture they are also *forgotten*, so that the sealer can delete them. A chunk stays
//! only while the latest state of some live memory has it, or a launch may yet name it.

use super::record::{Record, Ticket};
use clreplay_fingerprint::Fingerprint;
use clreplay_format::memory::{Allocation, ChunkId, Contents};
use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};
use std::sync::Arc;

/// The states that are kept of an object's parts have at most this many times its size. Parts may
/// overlap in any number of ways.
const MOST_COPIES: u64 = 2;

/// What is known of the chunks of one volume.
#[derive(Default)]
pub struct KnownChunks {
    chunks: HashMap<Fingerprint, Known>,
    /// How often chunks have been forgotten. The time between two such moments is an *era*.
    era: u64,
    /// The launches that may be looking chunks up for their next record, each with the era in which
    /// it began to.
    pins: HashMap<Ticket, u64>,
    /// The allocations of each launch that has begun, and not ended.
    running: HashMap<Ticket, Vec<Option<Region>>>,
    /// What each region held when a launch last ended, and that launch's ticket.
    states: HashMap<Region, (Ticket, Arc<Contents>)>,
    /// All that the last launch left, which the next may name without looking it up.
    last_outputs: Vec<Arc<Contents>>,
}

struct Known {
    id: ChunkId,
    length: usize,
    /// The era in which it was last looked up.
    era: u64,
}

/// The part of a memory object that a launch reaches.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Region {
    object: u64,
    object_size: u64,
    offset: u64,
    size: u64,
}

impl Region {
    fn of(allocation: &Allocation) -> Option<Region> {
        let identity = allocation.identity?;
        let end = identity.offset + allocation.size;
        Some(Region {
            object: identity.object,
            object_size: end.max(identity.object_size.unwrap_or(0)),
            offset: identity.offset,
            size: allocation.size,
        })
    }
}

impl KnownChunks {
    /// Returns how many there are.
    pub fn count(&self) -> usize {
        self.chunks.len()
    }

    /// Returns their size together.
    pub fn bytes(&self) -> u64 {
        self.chunks.values().map(|known| known.length as u64).sum()
    }

    /// Returns the name of the chunk with this fingerprint, if it is known.
    pub fn look_up(&mut self, fingerprint: Fingerprint) -> Option<ChunkId> {
        let known = self.chunks.get_mut(&fingerprint)?;
        known.era = self.era;
        Some(known.id)
    }

    /// Adds a chunk that the journal has.
    pub fn add(&mut self, fingerprint: Fingerprint, id: ChunkId, length: usize) {
        let era = self.era;
        self.chunks.insert(fingerprint, Known { id, length, era });
    }

    /// Keeps each chunk that is looked up or added from now on, until the launch is unpinned.
    pub fn pin(&mut self, ticket: Ticket) {
        self.pins.entry(ticket).or_insert(self.era);
    }

    /// Notes that the journal names all the chunks that a launch has looked up.
    pub fn unpin(&mut self, ticket: Ticket) {
        self.pins.remove(&ticket);
    }

    /// Takes note of what a record says of the state of memory.
    pub fn follow(&mut self, record: &Record) {
        match record {
            Record::Began { ticket, launch } => {
                let regions = launch.allocations.iter().map(Region::of);
                self.running.insert(*ticket, regions.collect());
            }
            Record::Finished { ticket, after, .. } => {
                self.last_outputs = after.iter().cloned().map(Arc::new).collect();
                let regions = self.running.remove(ticket).unwrap_or_default();
                for (region, contents) in regions.into_iter().zip(&self.last_outputs) {
                    let state = (*ticket, contents.clone());
                    self.states.extend(region.map(|region| (region, state)));
                }
            }
            Record::Failed { ticket, .. }
            | Record::Cancelled { ticket }
            | Record::Closed { ticket } => {
                self.running.remove(ticket);
            }
            _ => {}
        }
    }

    /// Forgets the chunks that are no use any more, and returns their names.
    pub fn forget_unused(&mut self, live_objects: &HashSet<u64>) -> Vec<ChunkId> {
        self.states
            .retain(|region, _| live_objects.contains(&region.object));
        self.drop_surplus_states();
        let states = self.states.values().map(|(_, contents)| contents);
        let lists = states.chain(&self.last_outputs);
        let held: HashSet<&ChunkId> = lists.flat_map(|it| it.iter().flatten()).collect();

        self.era += 1;
        let oldest_pin = self.pins.values().copied().min().unwrap_or(self.era);
        let unused =
            (self.chunks).extract_if(|_, it| it.era < oldest_pin && !held.contains(&it.id));
        unused.map(|(_, known)| known.id).collect()
    }

    /// Keeps only the latest states of each object's parts.
    fn drop_surplus_states(&mut self) {
        let with_ticket = |(&region, &(ticket, _)): (&Region, &(Ticket, _))| (ticket, region);
        let mut regions: Vec<_> = self.states.iter().map(with_ticket).collect();
        regions.sort_unstable_by_key(|&(ticket, _)| Reverse(ticket));
        let mut bytes_by_object = HashMap::<u64, u64>::new();
        for (_, region) in regions {
            let bytes = bytes_by_object.entry(region.object).or_default();
            *bytes += region.size;
            if *bytes > MOST_COPIES * region.object_size {
                self.states.remove(&region);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use clreplay_fingerprint::Key;
    use clreplay_format::launch::Launch;
    use clreplay_format::memory::{Access, Identity, Storage};
    use std::ops::Range;

    const OBJECT_SIZE: u64 = 100;

    /// Known chunks, each of which is one byte.
    struct Volume {
        known: KnownChunks,
        key: Key,
        tickets: Range<Ticket>,
    }

    impl Volume {
        fn new() -> Volume {
            Volume {
                known: KnownChunks::default(),
                key: Key::random().unwrap(),
                tickets: 0..Ticket::MAX,
            }
        }

        fn add(&mut self, byte: u8) -> ChunkId {
            let id = ChunkId::fast(&[byte]);
            self.known.add(self.key.fingerprint(&[byte]), id, 1);
            id
        }

        /// Records a launch that leaves one chunk in some bytes of an object.
        fn launch(&mut self, object: u64, bytes: Range<u64>, output: u8) {
            let identity = Identity {
                object,
                object_size: Some(OBJECT_SIZE),
                offset: bytes.start,
                flags: 0,
                alignment: None,
                host_address: None,
            };
            let mut launch = Box::<Launch>::default();
            launch.allocations.push(Allocation {
                storage: Storage::Buffer,
                access: Access::ReadWrite,
                size: bytes.end - bytes.start,
                identity: Some(identity),
                before: vec![None],
                after: None,
            });
            let ticket = self.tickets.next().unwrap();
            self.known.follow(&Record::Began { ticket, launch });
            let finished = Record::Finished {
                ticket,
                after: vec![vec![Some(self.add(output))]],
                doubts: Vec::new(),
            };
            self.known.follow(&finished);
        }

        fn forget(&mut self, live_objects: &[u64]) -> Vec<u8> {
            let live_objects = live_objects.iter().copied().collect();
            let forgotten = self.known.forget_unused(&live_objects);
            let is_forgotten = |&byte: &u8| forgotten.contains(&ChunkId::fast(&[byte]));
            (0..=u8::MAX).filter(is_forgotten).collect()
        }
    }

    #[test]
    fn only_the_latest_state_of_each_live_object_stays() {
        let mut volume = Volume::new();
        for (object, output) in [(0, 1), (1, 2), (0, 3), (2, 4)] {
            volume.launch(object, 0..OBJECT_SIZE, output);
        }
        assert_eq!(volume.forget(&[0, 1, 2]), [1]);
        assert_eq!(volume.forget(&[0, 2]), [2]);
    }

    #[test]
    fn a_part_that_slides_through_an_object_does_not_gather_states() {
        let mut volume = Volume::new();
        for start in 0..7 {
            volume.launch(0, start..start + OBJECT_SIZE / 2, start as u8);
        }
        assert_eq!(volume.forget(&[0]), [0, 1, 2]);
    }

    #[test]
    fn what_a_pinned_launch_may_have_looked_up_stays() {
        let mut volume = Volume::new();
        volume.known.pin(7);
        volume.add(1);
        assert!(volume.forget(&[]).is_empty());
        assert!(volume.forget(&[]).is_empty());
        volume.known.unpin(7);
        assert_eq!(volume.forget(&[]), [1]);
    }
}
