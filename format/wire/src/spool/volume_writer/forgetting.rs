//! When a sifted volume forgets chunks. Any other volume does nothing here.

use super::VolumeWriter;
use crate::mutex::lock;
use crate::spool::record::{Record, Ticket};
use std::collections::HashSet;
use std::sync::atomic::Ordering::Relaxed;

impl VolumeWriter {
    /// Keeps the chunks that are stored or recalled from now on from being forgotten, until the
    /// next record with this ticket has named them.
    pub fn pin_chunks(&self, ticket: Ticket) {
        if self.pace.is_some() {
            lock(&self.known_chunks).pin(ticket);
        }
    }

    /// Notes that no further record has the ticket of a launch. A sifted volume may then forget
    /// chunks, for which it asks for the numbers of the memory objects that are alive.
    pub fn close_launch(&self, ticket: Ticket, live_objects: impl FnOnce() -> HashSet<u64>) {
        let Some(pace) = &self.pace else {
            return;
        };
        // Without either record, the sealer only keeps something until the volume ends.
        let _ = self.write(Record::Closed { ticket });
        let written = self.bytes.load(Relaxed);
        if !pace.is_time_to_forget(written) {
            return;
        }
        let live_objects = live_objects();
        // The lock is held for the writing too, so that no chunk is written again before that.
        let mut known = lock(&self.known_chunks);
        let forgotten = known.forget_unused(&live_objects);
        let _ = self.write_all(vec![Record::Forgotten(forgotten)]);
        pace.note_forgetting(written, known.bytes());
    }
}
