//! Memory that kernels reach by address: SVM, USM, and buffers that have a device address.

use super::serials;
use crate::api::Handle;
use crate::cl::{Location, Owner, Source};
use clreplay_format::memory::{AddressApi, Identity};
use clreplay_wire::mutex::lock;
use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, Weak};

/// Addresses are unique only within a context.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Key {
    pub context: Handle,
    pub address: u64,
}

static LIVE: Mutex<BTreeMap<Key, Arc<Allocation>>> = Mutex::new(BTreeMap::new());
/// The allocations of each buffer that has device addresses: one for each of its devices.
static OF_BUFFER: Mutex<BTreeMap<Handle, Vec<Key>>> = Mutex::new(BTreeMap::new());

/// One allocation. Whoever holds it postpones the application's freeing of it, since we may read an
/// allocation that no kernel is using.
pub struct Allocation {
    context: Handle,
    pub address: u64,
    pub size: u64,
    pub api: AddressApi,
    pub identity: Option<Identity>,
    /// The buffer whose device address this is.
    pub buffer: Option<Handle>,
    source: Source,
    postponed_free: Mutex<Option<Box<dyn FnOnce() + Send>>>,
}

impl Allocation {
    /// Returns its contents as something to read.
    pub fn source(&self) -> Source {
        self.source.clone()
    }

    /// Has `free` run when the last holder lets go of the allocation.
    pub(super) fn free_later(&self, free: Box<dyn FnOnce() + Send>) {
        *lock(&self.postponed_free) = Some(free);
    }

    /// Returns whether anyone but the caller holds an allocation that is out of the registry.
    pub(super) fn is_in_use(self: &Arc<Self>) -> bool {
        Arc::strong_count(self) > 1
    }
}

impl Owner for Allocation {
    fn is_alive(&self) -> bool {
        true
    }
}

impl Drop for Allocation {
    fn drop(&mut self) {
        let free = lock(&self.postponed_free).take();
        if let Some(free) = free {
            free();
        }
    }
}

/// What the application asked of an allocation, beside its size.
pub(super) struct Wishes {
    pub flags: u64,
    pub alignment: Option<u64>,
}

/// Adds new SVM or USM.
///
/// # Safety
/// The driver has just allocated `size` bytes at this address, with this API.
pub(super) unsafe fn add(
    Key { context, address }: Key,
    size: u64,
    api: AddressApi,
    wishes: Wishes,
) {
    let identity = Identity {
        object: serials::next() as u64,
        object_size: Some(size),
        offset: 0,
        flags: wishes.flags,
        alignment: wishes.alignment,
        host_address: None,
    };
    let location = match api {
        AddressApi::UsmHost | AddressApi::UsmDevice | AddressApi::UsmShared => {
            Location::Usm { address }
        }
        _ => Location::Svm { address },
    };
    insert(Arc::new_cyclic(|itself: &Weak<Allocation>| Allocation {
        context,
        address,
        size,
        api,
        identity: Some(identity),
        buffer: None,
        // SAFETY: as the caller promises, and the free waits until the entry is dropped.
        source: unsafe { Source::new(location, size, itself.clone()) },
        postponed_free: Mutex::new(None),
    }));
}

/// Adds a device address of a buffer, whose contents are `source`.
pub(super) fn add_buffer(key: Key, buffer: Handle, identity: Option<Identity>, source: Source) {
    lock(&OF_BUFFER).entry(buffer).or_default().push(key);
    insert(Arc::new(Allocation {
        context: key.context,
        address: key.address,
        size: source.size(),
        api: AddressApi::DeviceAddress,
        identity,
        buffer: Some(buffer),
        source,
        postponed_free: Mutex::new(None),
    }));
}

/// Adds an allocation, or puts back one whose free the driver has refused.
pub(super) fn insert(allocation: Arc<Allocation>) {
    let key = Key {
        context: allocation.context,
        address: allocation.address,
    };
    lock(&LIVE).insert(key, allocation);
}

pub(super) fn remove(key: Key) -> Option<Arc<Allocation>> {
    lock(&LIVE).remove(&key)
}

/// Removes the device addresses of a buffer, if it has any.
pub(super) fn remove_buffer(buffer: Handle) {
    let keys = lock(&OF_BUFFER).remove(&buffer);
    for key in keys.unwrap_or_default() {
        remove(key);
    }
}

/// Returns the allocation that an address points into, or just past.
pub fn containing(context: Handle, address: u64) -> Option<Arc<Allocation>> {
    let key = |address| Key { context, address };
    let live = lock(&LIVE);
    let (_, allocation) = live.range(key(0)..=key(address)).next_back()?;
    (address - allocation.address <= allocation.size).then(|| allocation.clone())
}

/// Returns a context's allocations, in the order of their addresses.
pub fn of_context(context: Handle) -> Vec<Arc<Allocation>> {
    let key = |address| Key { context, address };
    let live = lock(&LIVE);
    let entries = live.range(key(0)..=key(u64::MAX));
    entries.map(|(_, allocation)| allocation.clone()).collect()
}
