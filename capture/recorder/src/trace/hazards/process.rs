//! All that is known of one process: its objects, its memory, and the order of its commands.

use super::command::{Command, Queues};
use super::host_memory::HostMemory;
use super::kernels::Functions;
use super::lifetimes::{self, Bindings};
use super::memory::Memory;
use super::objects::{Nature, Object, Objects};
use super::races::Undecided;
use super::stores::Stores;
use clreplay_wire::trace::step::{Made, Progress, Site};
use clreplay_wire::trace::{Hazard, MemoryKind, Unwatched};
use std::sync::Arc;

/// What a check has to say.
#[derive(Debug, PartialEq)]
pub enum Finding {
    Hazard(Hazard),
    Unwatched(Unwatched),
}

#[derive(Default)]
pub struct Process {
    pub objects: Objects,
    /// Its SVM and USM, whose addresses may equal the handles of released objects.
    pub allocations: Objects,
    pub bindings: Bindings,
    pub functions: Functions,
    pub queues: Queues,
    pub stores: Stores,
    pub undecided: Undecided,
    pub host_memory: HostMemory,
}

impl Process {
    /// Adds a new object or allocation.
    pub fn add(&mut self, handle: u64, site: Arc<Site>, made: Made) {
        let mut objects = &mut self.objects;
        let nature = match made {
            Made::Queue { in_order } => {
                self.queues.insert(handle, in_order);
                Nature::Queue
            }
            Made::Memory(made) => {
                if matches!(made.kind, MemoryKind::Svm | MemoryKind::Usm) {
                    objects = &mut self.allocations;
                }
                Nature::Memory(Arc::new(Memory { handle, made }))
            }
            Made::Sampler => Nature::Sampler,
            Made::UserEvent => Nature::Event(Command::user_event(site.clone())),
            Made::Other => Nature::Other,
        };
        self.stores.add(objects.insert(handle, site, nature));
    }

    /// Takes one of the application's references to an object away.
    pub fn release(&mut self, handle: u64, site: Arc<Site>) {
        let Some(object) = self.objects.release(handle, site) else {
            return;
        };
        let life = object.life();
        match &object.nature {
            Nature::Queue if !life.is_handed_out => self.queues.remove(handle),
            Nature::Memory(memory) => {
                if life.has_destructor {
                    self.see_users_of(&object);
                }
                if let Some(store) = self.stores.get_mut(memory.made.whole.object) {
                    store.mappings.end_those_of(handle);
                }
            }
            _ => self.bindings.remove(handle),
        }
    }

    /// Frees an allocation by a call that may wait for its commands first.
    pub fn free(&mut self, address: u64, site: Arc<Site>, waits: bool) -> Option<Hazard> {
        let allocation = self.allocations.release(address, site.clone())?;
        if waits {
            self.see_users_of(&allocation);
        }
        let store = self.stores.get(allocation.memory()?.made.whole.object)?;
        lifetimes::free_under(store.history.in_flight(), &site)
    }

    /// Notes that the host knows the commands that use an object's memory to have ended.
    fn see_users_of(&self, object: &Object) {
        let store = object
            .memory()
            .and_then(|it| self.stores.get(it.made.whole.object));
        for access in store.iter().flat_map(|store| store.history.in_flight()) {
            access.command.see(Progress::Ended);
        }
    }

    /// Notes the object or the allocation that a kernel is given.
    pub fn bind(&mut self, kernel: u64, index: u32, word: u64) {
        let is_live = |object: &&Arc<Object>| !object.is_released();
        let object = self.objects.get(word).filter(is_live);
        let object = object.or_else(|| self.allocations.containing(word).filter(is_live));
        if let Some(object) = object {
            self.bindings.set(kernel, index, word, object.clone());
        }
    }

    /// Returns the command of an event. An event that we know nothing of may follow any command,
    /// and so all of them count as ended from here on.
    pub fn awaited(&self, event: u64) -> Option<Arc<Command>> {
        let command = self.objects.get(event).and_then(|it| it.command().cloned());
        if command.is_none() {
            self.queues.finish_all();
        }
        command
    }

    /// Sets a user event, and returns the races that it has not prevented.
    pub fn set_user_event(&mut self, event: u64, fails: bool) -> Vec<Hazard> {
        if fails {
            // Which commands still run after that is up to the driver.
            self.undecided.clear();
            self.queues.finish_all();
        }
        match self.objects.get(event).and_then(|it| it.command()) {
            Some(gate) if gate.queue.is_none() => self.undecided.open(&gate.stamp),
            _ => Vec::new(),
        }
    }
}
