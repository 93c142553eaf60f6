//! Turns what a command does into accesses, and shows them to each check.

use super::access::{Access, Reach};
use super::arguments;
use super::command::{Command, party_at};
use super::memory::{Memory, covers, overlap};
use super::process::{Finding, Process};
use super::stores::Store;
use super::unset::UnsetRead;
use clreplay_source::accesses::Direction;
use clreplay_wire::trace::step::{Enqueue, Given, HOST_MEMORY, LaunchTask, Sharing, Side, Task};
use clreplay_wire::trace::{Action, Certainty, Hazard, HazardKind, MemoryKind, Unwatched};
use std::sync::Arc;

/// The checks of one command.
pub struct Examination<'a> {
    process: &'a mut Process,
    enqueue: &'a Enqueue,
    command: &'a Arc<Command>,
    outcome: Outcome,
}

/// What comes of them. It holds only if the driver accepts the command.
#[derive(Default)]
pub struct Outcome {
    pub findings: Vec<Finding>,
    /// What the command lets the host do, if it maps memory.
    pub maps: Option<Access>,
    /// Whether it may tell the host how far it has come, without an event.
    pub may_signal: bool,
}

impl Examination<'_> {
    /// Checks a command's tasks in their order, and enters their effects in the process.
    pub fn run(
        process: &mut Process,
        enqueue: &Enqueue,
        command: &Arc<Command>,
        tasks: Vec<Task>,
    ) -> Outcome {
        let mut examination = Examination {
            process,
            enqueue,
            command,
            outcome: Outcome::default(),
        };
        for task in tasks {
            examination.examine(task);
        }
        examination.outcome
    }

    /// Returns `None` for a task on memory that is not known, of which nothing is checked.
    fn examine(&mut self, task: Task) -> Option<()> {
        match task {
            Task::Launch(launch) => self.launch(launch),
            Task::Transfer { source, target } => self.transfer(source, target),
            Task::Map {
                side,
                reads,
                writes,
            } => self.map(side, reads, writes),
            Task::Unmap { object, address } => self.unmap(object, address),
            Task::Overwrite { handle } => {
                let object = self.process.objects.get(handle);
                let memory = object.filter(|it| !it.is_released())?.memory()?;
                self.write(self.to_whole(memory, Reach::Unknown))
            }
            Task::Free { address } => {
                let site = self.command.site.clone();
                let allocation = self.process.allocations.release(address, site)?;
                let free = self.to_whole(allocation.memory()?, Reach::All);
                self.check_order(&[free]);
                Some(())
            }
            Task::Unknown => {
                self.process.stores.write_all();
                self.process.host_memory.add_any_write(self.command);
                self.unwatched(Unwatched::CommandBuffer);
                Some(())
            }
        }
    }

    fn launch(&mut self, task: LaunchTask) -> Option<()> {
        let reaches_further = task.reaches_further;
        let is_outside = |it: &Given| matches!(it, Given::Pointer { place: None, .. });
        if task.arguments.iter().any(is_outside) {
            self.process.host_memory.add_any_write(self.command);
        }
        let found = arguments::examine(self.process, self.command, task)?;
        self.outcome.findings.extend(found.findings);
        self.check_mappings(&found.accesses);
        self.check_order(&found.accesses);
        for read in found.accesses.iter().filter(|it| !it.writes()) {
            self.check_kernels_read(read, &found.accesses);
        }
        for bytes in &found.may_be_written {
            self.process
                .stores
                .get_mut(bytes.object)?
                .unset
                .write(bytes);
        }
        if reaches_further {
            self.process.stores.write_all_allocations();
            self.process.host_memory.add_indirect_write(self.command);
        }
        let is_atomic = |it: &Access| it.memory.made.sharing == Sharing::Atomic;
        self.outcome.may_signal |= found.accesses.iter().any(is_atomic);
        Some(())
    }

    /// Checks whether a kernel's read, which is one of its `accesses`, finds unset bytes.
    fn check_kernels_read(&mut self, read: &Access, accesses: &[Access]) -> Option<()> {
        let store = self.process.stores.get_mut(read.bytes.object)?;
        if store.unset.is_empty() {
            return None;
        }
        let index_of = |access: &Access| match access.reach {
            Reach::Argument { index, .. } => Some(index),
            _ => None,
        };
        let mut is_also_written = false;
        for write in accesses.iter().filter(|it| it.writes()) {
            if index_of(write) == index_of(read) {
                is_also_written = true;
            } else if write.bytes.object == read.bytes.object
                && overlap(&write.bytes, &read.bytes).is_some()
            {
                // It may read what it has written through the other argument.
                return None;
            }
        }
        let unset = store.unset.read_by_kernel(read, is_also_written)?;
        self.report_unset(read, unset)
    }

    fn transfer(&mut self, source: Option<Side>, target: Side) -> Option<()> {
        let write = self.access(target, Direction::Write)?;
        let Some(read) = source.and_then(|side| self.access(side, Direction::Read)) else {
            return self.write(write);
        };
        let is_for_host = write.memory.made.sharing != Sharing::ByMapping;
        let unset = self
            .store_of(&read)?
            .unset
            .read_by_transfer(&read, is_for_host);
        match unset {
            // The target of such a copy is no better set than it was.
            Some(unset) => self.report_unset(&read, unset)?,
            None => self.store_of(&write)?.unset.write(&write.bytes),
        }
        let accesses = [read, write];
        self.check_mappings(&accesses);
        self.check_order(&accesses);
        self.watch_host_memory(&accesses);
        Some(())
    }

    /// Checks a write whose bytes come from nowhere that we know.
    fn write(&mut self, write: Access) -> Option<()> {
        self.store_of(&write)?.unset.write(&write.bytes);
        let accesses = [write];
        self.check_mappings(&accesses);
        self.check_order(&accesses);
        Some(())
    }

    fn map(&mut self, side: Side, reads: bool, writes: bool) -> Option<()> {
        let read = self.access(side, Direction::Read)?;
        if read.memory.made.sharing != Sharing::ByMapping {
            return None;
        }
        let write = Access {
            direction: Direction::Write,
            ..read.clone()
        };
        let mut accesses = Vec::new();
        if reads {
            accesses.push(read.clone());
        }
        if writes {
            // Whether the host goes on to write is not seen.
            accesses.push(Access {
                reach: Reach::Unknown,
                ..write.clone()
            });
            self.store_of(&write)?.unset.write(&write.bytes);
        } else if let Some(unset) = self.store_of(&read)?.unset.read_by_transfer(&read, false) {
            self.report_unset(&read, unset);
        }
        self.check_order(&accesses);
        self.outcome.maps = Some(if writes { write } else { read });
        Some(())
    }

    fn unmap(&mut self, object: u64, address: u64) -> Option<()> {
        let mapping = self.process.stores.get_mut(object)?.mappings.end(address)?;
        self.process
            .host_memory
            .add_write(self.command, mapping.addresses());
        if mapping.access.writes() {
            self.check_order(&[Access {
                command: self.command.clone(),
                ..mapping.access
            }]);
        }
        Some(())
    }

    /// Returns the access to one side of a transfer, unless that is not known or is out of bounds.
    fn access(&self, side: Side, direction: Direction) -> Option<Access> {
        let memory = match side.handle {
            Some(handle) => self.process.objects.get(handle)?.memory()?.clone(),
            None if side.bytes.object == HOST_MEMORY => Memory::on_host(&side.bytes),
            None => self
                .process
                .stores
                .get(side.bytes.object)?
                .owner
                .as_ref()?
                .memory
                .clone(),
        };
        let whole = &memory.made.whole;
        let is_inside = whole.object == side.bytes.object && covers(whole, &side.bytes);
        is_inside.then(|| Access {
            command: self.command.clone(),
            memory,
            bytes: side.bytes,
            direction,
            reach: Reach::All,
        })
    }

    fn to_whole(&self, memory: &Arc<Memory>, reach: Reach) -> Access {
        Access {
            command: self.command.clone(),
            memory: memory.clone(),
            bytes: memory.made.whole.clone(),
            direction: Direction::Write,
            reach,
        }
    }

    fn store_of(&mut self, access: &Access) -> Option<&mut Store> {
        self.process.stores.get_mut(access.bytes.object)
    }

    fn check_mappings(&mut self, accesses: &[Access]) {
        for (object, accesses) in by_object(accesses) {
            let store = self.process.stores.get(object);
            let hazard = store.and_then(|store| store.mappings.hazard_of(&accesses));
            self.outcome.findings.extend(hazard.map(Finding::Hazard));
        }
    }

    /// Looks for races, and remembers the accesses for those of later commands.
    fn check_order(&mut self, accesses: &[Access]) {
        for (object, accesses) in by_object(accesses) {
            let Some(store) = self.process.stores.get_mut(object) else {
                continue;
            };
            let mut is_whole = store.history.is_whole_for(self.command);
            for race in store.history.races(&accesses) {
                if race.is_undecided() {
                    is_whole &= self.process.undecided.add(race);
                } else {
                    self.outcome.findings.push(Finding::Hazard(race.hazard));
                }
            }
            for access in accesses {
                store.history.add(access.clone());
            }
            if !is_whole {
                self.unwatched(Unwatched::OldCommands);
            }
        }
        for write in accesses.iter().filter(|it| it.writes()) {
            if let Some(addresses) = write.memory.addresses_of(write.bytes.span()) {
                self.process.host_memory.add_write(self.command, addresses);
            }
        }
    }

    fn watch_host_memory(&mut self, accesses: &[Access]) {
        for access in accesses {
            let is_hosts = access.memory.made.sharing != Sharing::ByMapping;
            let addresses = access.memory.addresses_of(access.bytes.span());
            if let Some(addresses) = addresses.filter(|_| is_hosts && !self.enqueue.blocks) {
                let host_memory = &mut self.process.host_memory;
                host_memory.add_transfer(self.enqueue.number, access, addresses);
            }
        }
    }

    fn report_unset(&mut self, read: &Access, unset: UnsetRead) -> Option<()> {
        let owner = self.process.stores.get(read.bytes.object)?.owner.as_ref()?;
        // Behind a user event, it may run after a write that is enqueued later.
        let is_gated = self.command.waits_for.is_gated();
        // Libraries that know the device to be the CPU write to its USM from the host.
        let made = &read.memory.made;
        let is_in_hosts_reach = made.kind == MemoryKind::Usm && made.host_address.is_some();
        let hazard = Hazard {
            kind: HazardKind::Unset,
            certainty: if is_gated || is_in_hosts_reach {
                Certainty::Possible
            } else {
                unset.certainty
            },
            memory: Some(read.memory.describe(unset.bytes)),
            parties: vec![
                party_at(&owner.made_at, Action::Creates),
                read.party(unset.certainty),
            ],
        };
        self.outcome.findings.push(Finding::Hazard(hazard));
        Some(())
    }

    fn unwatched(&mut self, unwatched: Unwatched) {
        self.outcome.findings.push(Finding::Unwatched(unwatched));
    }
}

/// Groups accesses by the object that holds their bytes.
fn by_object(accesses: &[Access]) -> Vec<(u64, Vec<&Access>)> {
    let mut groups: Vec<(u64, Vec<&Access>)> = Vec::new();
    for access in accesses {
        match groups
            .iter_mut()
            .find(|group| group.0 == access.bytes.object)
        {
            Some((_, group)) => group.push(access),
            None => groups.push((access.bytes.object, vec![access])),
        }
    }
    groups
}
