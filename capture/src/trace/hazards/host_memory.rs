//! Looks for changes to the host memory of transfers that do not block.
//!
//! That memory is hashed at the transfer's call, and again before each call by which the host could
//! learn that a command has ended. Whether the transfer had ended by then, the collector knows. So
//! a watch may safely outlast its transfer, and only the plainest ends are followed here.

use super::digest::{Depth, Digest};
use crate::api::Handle;
use crate::cl::{self, Event, Info};
use crate::objects::allocations;
use crate::objects::transfers::{Side, Transfer};
use clreplay_format::commands::Extent;
use clreplay_format::memory::AddressApi;
use clreplay_wire::mutex::lock;
use clreplay_wire::trace::step::{HOST_MEMORY, HostFinding, Step};
use clreplay_wire::trace::{HazardKind, Record, Sender, Unwatched};
use opencl_sys::{CL_EVENT_COMMAND_EXECUTION_STATUS, CL_RUNNING};
use std::mem;
use std::sync::Mutex;

/// How many transfers are watched at once.
const MAX_WATCHES: usize = 256;
/// How often a transfer's memory is compared whole. After that only its ends are.
const WHOLE_LOOKS: u32 = 4;
/// How often it is compared at all.
const MAX_LOOKS: u32 = 32;

/// The transfers of one process that are being watched.
pub struct HostMemory {
    sender: &'static Sender,
    /// The oldest comes first. The driver is never called under this lock.
    watches: Mutex<Vec<Watch>>,
}

/// The command that makes a transfer.
pub struct Transferred {
    pub command: u64,
    pub site: u32,
    pub queue: Handle,
    pub context: Handle,
    pub is_on_cpu: bool,
}

/// The host's side of one transfer.
pub struct Watch {
    command: u64,
    queue: Handle,
    /// The event that the application has got.
    event: Option<Handle>,
    digest: Digest,
    role: Role,
    looks: u32,
}

enum Role {
    Source,
    /// A change is the host's only while the transfer has not started, which our event tells.
    WaitingTarget(Option<Event>),
    /// The transfer itself may have changed it, so only its being freed counts.
    Target,
}

impl Watch {
    pub fn needs_event(&self) -> bool {
        matches!(self.role, Role::WaitingTarget(_))
    }

    /// Compares the memory, and returns what has become of it.
    fn look(&mut self) -> Option<HostFinding> {
        self.looks += 1;
        let is_whole = self.looks <= WHOLE_LOOKS;
        let finding = self
            .digest
            .compare(if is_whole { Depth::Whole } else { Depth::Ends });
        // This is asked after the comparison, so that it holds for all of that. A driver may run a
        // callback with an event locked, so inside one we ask about none.
        let is_hosts = match &self.role {
            Role::Source => true,
            Role::WaitingTarget(Some(event)) if finding.is_some() && !cl::is_in_callback() => {
                is_waiting(event)
            }
            Role::WaitingTarget(_) | Role::Target => false,
        };
        finding.filter(|finding| is_hosts || matches!(finding, HostFinding::Freed(_)))
    }
}

fn is_waiting(event: &Event) -> bool {
    let status = event
        .as_ref()
        .value::<i32>(CL_EVENT_COMMAND_EXECUTION_STATUS);
    status.is_ok_and(|status| status > CL_RUNNING)
}

impl HostMemory {
    pub fn new(sender: &'static Sender) -> HostMemory {
        HostMemory {
            sender,
            watches: Mutex::default(),
        }
    }

    /// Returns the watches for a transfer that is about to be enqueued. They take the place of
    /// those on the same memory, which get a last look.
    pub fn prepare(&self, transfer: &Transfer, by: &Transferred) -> Vec<Watch> {
        let Some(target) = &transfer.target else {
            return Vec::new();
        };
        let sources = transfer.source.iter().map(|side| (side, Role::Source));
        let sides = sources.chain([(target, Role::Target)]);
        let is_wanted = self.sender.config.looks_for(HazardKind::HostMemory);
        let on_host = sides.filter(|(side, _)| is_wanted && is_on_host(side, by.context));
        on_host
            .filter_map(|(side, role)| self.watch(side, role, by))
            .collect()
    }

    fn watch(&self, side: &Side, mut role: Role, by: &Transferred) -> Option<Watch> {
        let addresses = addresses_of(side);
        for mut replaced in self.take(|it| it.digest.addresses.overlaps(&addresses)) {
            if let Some(finding) = replaced.look() {
                self.report(replaced.command, by.site, finding);
            }
        }
        let is_full = lock(&self.watches).len() >= MAX_WATCHES;
        if is_full && let Some(mut oldest) = self.take_oldest() {
            let finding = oldest.look().unwrap_or(HostFinding::Lapsed);
            self.report(oldest.command, by.site, finding);
        }

        let depth = match role {
            Role::Source => Depth::Whole,
            _ if by.is_on_cpu => {
                role = Role::WaitingTarget(None);
                Depth::Ends
            }
            // Other drivers may call a command submitted while it runs.
            _ => {
                self.sender.send(&Record::Unwatched(Unwatched::ReadTarget));
                Depth::Ends
            }
        };
        Some(Watch {
            command: by.command,
            queue: by.queue,
            event: None,
            digest: Digest::of(addresses, depth)?,
            role,
            looks: 0,
        })
    }

    /// Starts to watch a transfer that the driver has accepted, given the application's event for
    /// it and our own.
    pub fn add(&self, watches: Vec<Watch>, event: Option<Handle>, mut own_event: Option<Event>) {
        for mut watch in watches {
            watch.event = event;
            if let Role::WaitingTarget(place) = &mut watch.role {
                *place = own_event.take();
            }
            lock(&self.watches).push(watch);
        }
    }

    /// Compares all that is being watched. `site` gives that of the current call.
    pub fn look(&self, site: &dyn Fn() -> u32) {
        let mut watches = mem::take(&mut *lock(&self.watches));
        watches.retain_mut(|watch| {
            let lapsed = (watch.looks == MAX_LOOKS).then_some(HostFinding::Lapsed);
            let Some(finding) = watch.look().or(lapsed) else {
                return true;
            };
            self.report(watch.command, site(), finding);
            false
        });
        lock(&self.watches).splice(..0, watches);
    }

    /// Stops watching the transfers of a queue whose commands have ended.
    pub fn forget_queue(&self, queue: Handle) {
        self.take(|watch| watch.queue == queue);
    }

    /// Stops watching the transfer of an event that has ended.
    pub fn forget_event(&self, event: Handle) {
        self.take(|watch| watch.event == Some(event));
    }

    /// Gives up our references to events.
    pub fn release_events(&self) {
        let mut watches = lock(&self.watches);
        let waiting = watches.iter_mut().filter(|watch| watch.needs_event());
        let roles: Vec<_> = waiting
            .map(|it| mem::replace(&mut it.role, Role::Target))
            .collect();
        drop(watches);
        drop(roles);
    }

    fn take(&self, is_meant: impl Fn(&Watch) -> bool) -> Vec<Watch> {
        lock(&self.watches)
            .extract_if(.., |it| is_meant(it))
            .collect()
    }

    fn take_oldest(&self) -> Option<Watch> {
        let mut watches = lock(&self.watches);
        (!watches.is_empty()).then(|| watches.remove(0))
    }

    fn report(&self, command: u64, site: u32, finding: HostFinding) {
        self.sender.send(&Record::Step(Step::HostMemory {
            command,
            site,
            finding,
        }));
    }
}

/// Returns the bytes of a side that is given by its address, as part of the host's memory.
pub fn addresses_of(side: &Side) -> Extent {
    Extent {
        object: HOST_MEMORY,
        offset: side.rows.start,
        size: side.rows.size,
        strides: side.rows.strides.clone(),
    }
}

/// Returns whether a side of a transfer is memory that the host can change at any time, and that
/// we can read without moving it.
fn is_on_host(side: &Side, context: Handle) -> bool {
    let api = || allocations::containing(context, side.rows.start).map(|it| it.api);
    side.mem.is_none()
        && matches!(
            api(),
            None | Some(AddressApi::SvmFine | AddressApi::UsmHost)
        )
}
