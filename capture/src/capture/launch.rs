//! Captures one selected launch: describes it, opens its entry in the spool, and has the ordering
//! protocol save its memory.

use super::commands::LaunchStep;
use super::process::{self, PROTOCOL};
use super::session::Session;
use super::snapshot::{Description, DeviceSnapshot, JournalEntry, Regions, Request};
use crate::api::EventRef;
use crate::cl::Event;
use crate::objects::queues::{self, Queue};
use clreplay_format::launch::Gap;
use clreplay_wire::spool::Record;
use std::sync::Arc;

/// A launch that has its entry in the spool.
struct Opened<'a> {
    entry: JournalEntry,
    step: LaunchStep<'a>,
    regions: Regions,
    /// It is `None` if the queue could not be examined, which is among the entry's gaps.
    queue: Option<Arc<Queue>>,
}

impl Session {
    /// Saves a launch around `enqueue`, which is called exactly once, whatever else happens.
    ///
    /// `enqueue` puts the kernel in the queue behind the wait list that it is given. It returns the
    /// kernel's event, or `None` if the driver refuses.
    pub fn capture(
        &'static self,
        request: Request,
        wait_list: &[EventRef],
        enqueue: &mut dyn FnMut(&[EventRef]) -> Option<Event>,
    ) {
        let admit = || process::admit(request.queue.handle());
        let Some(opened) = self.open_entry(&request, wait_list) else {
            let _admission = admit();
            enqueue(wait_list);
            return;
        };
        let mut kernel = None;
        let mut enqueue = |after: &[EventRef]| {
            let event = enqueue(after);
            kernel = event.as_ref().map(Event::handle);
            event
        };
        let entry = opened.entry;
        let has_ended = match opened.queue {
            Some(queue) if !entry.has_gaps() => {
                let ordered_queue = process::ordered_queue(request.queue, &queue);
                let snapshot = DeviceSnapshot::new(entry, opened.regions, queue);
                PROTOCOL.capture(snapshot, ordered_queue, wait_list, &mut enqueue);
                !process::has_staged()
            }
            _ => {
                entry.write_without_memory(None);
                let _admission = admit();
                if enqueue(wait_list).is_none() {
                    entry.cancel();
                }
                false
            }
        };
        if let Some(kernel) = kernel {
            opened.step.enqueued(self, kernel, has_ended);
        }
    }

    /// Records a selected launch that cannot be captured, and that the caller has enqueued.
    pub fn record_gap(&'static self, request: &Request, gap: Gap) {
        if let Some(opened) = self.open_entry(request, &[]) {
            opened.entry.write_without_memory(Some(gap));
        }
    }

    /// Returns `None` if there is no more to do than to run the kernel: the launch was only to be
    /// listed, or the spool cannot be written.
    fn open_entry<'a>(
        &'static self,
        request: &Request,
        wait_list: &'a [EventRef<'a>],
    ) -> Option<Opened<'a>> {
        let queue = queues::of(request.queue);
        let description = Description::of(request, self.process_number()?, queue.as_deref());
        let count_loss = |error: &_| self.count_loss(request.launch.number.number, error);
        let volume = self.volume().inspect_err(count_loss).ok()?;
        if self.settings().list {
            let _ = volume.write(Record::Listed(description.into_listed()));
            return None;
        }
        let step = LaunchStep::new(
            request,
            queue.as_deref().ok(),
            wait_list,
            &description.regions,
        );
        let commands = step.take_commands(self);
        volume.wait_for_room();
        let recipe = &description.recipe;
        let written = volume.write_program(&recipe.key, &recipe.program);
        written.inspect_err(count_loss).ok()?;
        let entry = JournalEntry::new(self, volume, description.launch, commands);
        Some(Opened {
            entry,
            step,
            regions: description.regions,
            queue: queue.ok(),
        })
    }
}
