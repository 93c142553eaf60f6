//! Which bytes of the application's objects a launch holds, and who else can change them.

use clreplay_format::commands::{Change, Command, Extent};
use clreplay_format::launch::{Doubt, Launch};
use clreplay_format::memory::{AddressApi, Allocation, Storage};
use std::ops::Range;

/// One byte of one of the application's objects.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Address {
    /// The object's number.
    pub object: u64,
    /// The byte's offset in it.
    pub offset: u64,
}

impl Address {
    /// Returns the address so many bytes further on.
    pub(crate) fn plus(self, bytes: u64) -> Address {
        Address {
            offset: self.offset + bytes,
            ..self
        }
    }
}

/// A range of an object that one of a launch's allocations holds.
#[derive(Clone, Debug)]
pub(crate) struct Window {
    /// The address of its first byte.
    pub start: Address,
    /// The index of the allocation.
    pub allocation: usize,
    /// Where it lies in the allocation.
    pub bytes: Range<u64>,
}

impl Window {
    /// Returns a window for each allocation that has an identity. One that several objects share,
    /// as buffers on one array of the host's do, has a window for each of them.
    pub fn all_of(launch: &Launch) -> Vec<Window> {
        let mut windows = Vec::new();
        for (index, allocation) in launch.allocations.iter().enumerate() {
            windows.extend(allocation.identity.map(|identity| Window {
                start: Address {
                    object: identity.object,
                    offset: identity.offset,
                },
                allocation: index,
                bytes: 0..allocation.size,
            }));
        }
        for argument in &launch.arguments {
            let memory = argument.value.memory_range(&launch.allocations);
            let (Some(view), Some((allocation, bytes))) = (argument.view, memory) else {
                continue;
            };
            let identity = launch.allocations[allocation].identity;
            let has_room = view.offset.checked_add(bytes.end).is_some();
            if identity.is_some_and(|it| it.object != view.root) && has_room && !bytes.is_empty() {
                let start = Address {
                    object: view.root,
                    offset: view.offset,
                };
                windows.push(Window {
                    start,
                    allocation,
                    bytes,
                });
            }
        }
        windows
    }

    /// Returns where it lies in its object.
    pub fn offsets(&self) -> Range<u64> {
        self.start.offset..self.start.offset + (self.bytes.end - self.bytes.start)
    }

    /// Returns its bytes, as a command would name them.
    pub fn extent(&self) -> Extent {
        Extent::run(self.start.object, self.offsets())
    }

    /// Returns where an address lies in the allocation, if the window holds it.
    pub fn find(&self, address: Address) -> Option<u64> {
        let is_inside =
            address.object == self.start.object && self.offsets().contains(&address.offset);
        is_inside.then(|| self.bytes.start + (address.offset - self.start.offset))
    }

    /// Returns the address of a byte of the allocation, which the window must hold.
    pub fn address_of(&self, byte: u64) -> Address {
        self.start.plus(byte - self.bytes.start)
    }
}

/// Returns whether the host can read and write an allocation with no call.
pub(crate) fn is_open_to_host(allocation: &Allocation) -> bool {
    use AddressApi::{SvmAtomics, SvmFine, UsmHost, UsmShared};
    let is_shared = matches!(
        allocation.storage,
        Storage::Addressed {
            api: SvmFine | SvmAtomics | UsmHost | UsmShared,
            ..
        }
    );
    let is_on_host_array = (allocation.identity).is_some_and(|it| it.host_address.is_some());
    is_shared || is_on_host_array
}

/// Returns whether the command at `index` stands for the making of such memory. A capture records
/// that as a creation, and then a map by the same call.
pub(crate) fn is_opened_to_host(commands: &[Command], index: usize) -> bool {
    let [.., creation, map] = &commands[..=index] else {
        return false;
    };
    creation.change == Change::Create
        && matches!(map.change, Change::Map { .. })
        && creation.target.object == map.target.object
        && creation.call == map.call
}

/// Returns whether other commands may have run during a launch, or before its outputs were read.
pub(crate) fn may_be_misplaced(launch: &Launch) -> bool {
    launch.doubts.iter().any(|doubt| {
        let about_order = [Doubt::ConcurrentCommands, Doubt::OutputsReadLate];
        let code = doubt.coded().code;
        about_order.iter().any(|it| it.coded().code == code)
    })
}
