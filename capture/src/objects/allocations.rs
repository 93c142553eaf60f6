//! Memory that kernels reach by address: SVM, USM, and buffers that have a device address.

use super::serials;
use crate::api::Handle;
use crate::cl::{Location, Owner, Source};
use clreplay_format::memory::{AddressApi, Identity};
use clreplay_wire::mutex::lock;
use std::collections::{BTreeMap, HashSet};
use std::ops::{Range, RangeInclusive};
use std::sync::{Arc, Mutex, Weak};

/// Addresses are unique only within a context.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Key {
    pub context: Handle,
    pub address: u64,
}

/// The contexts that have allocations.
static LIVE: Mutex<BTreeMap<Handle, OfContext>> = Mutex::new(BTreeMap::new());
/// The allocations of each buffer that has device addresses: one for each of its devices.
static OF_BUFFER: Mutex<BTreeMap<Handle, Vec<Key>>> = Mutex::new(BTreeMap::new());

/// The allocations of one context.
#[derive(Default)]
struct OfContext {
    by_address: BTreeMap<u64, Arc<Allocation>>,
    /// The sum of their sizes.
    bytes: u64,
}

impl OfContext {
    fn containing(&self, address: u64) -> Option<&Arc<Allocation>> {
        let (_, allocation) = self.by_address.range(..=address).next_back()?;
        (address <= allocation.end()).then_some(allocation)
    }
}

/// Where a context's allocations lie, and how large they are together.
#[derive(Clone, Copy)]
pub struct Extent {
    lowest: u64,
    /// The distance from there to the end of the last.
    span: u64,
    pub bytes: u64,
}

impl Extent {
    pub fn range(&self) -> RangeInclusive<u64> {
        self.lowest..=self.lowest + self.span
    }

    /// Returns whether a word could be a pointer. This one comparison turns nearly all others away.
    #[inline]
    pub fn covers(&self, word: u64) -> bool {
        word.wrapping_sub(self.lowest) <= self.span
    }
}

/// One allocation. Whoever holds it postpones the application's freeing of it, since we may read an
/// allocation that no kernel is using.
pub struct Allocation {
    context: Handle,
    pub address: u64,
    pub size: u64,
    pub api: AddressApi,
    pub identity: Option<Identity>,
    source: Source,
    postponed_free: Mutex<Option<Box<dyn FnOnce() + Send>>>,
}

impl Allocation {
    /// Returns the address just past its end, which is a valid pointer too.
    pub fn end(&self) -> u64 {
        self.address.saturating_add(self.size)
    }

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
        source,
        postponed_free: Mutex::new(None),
    }));
}

/// Adds an allocation, or puts back one whose free the driver has refused.
pub(super) fn insert(allocation: Arc<Allocation>) {
    let mut live = lock(&LIVE);
    let of_context = live.entry(allocation.context).or_default();
    of_context.bytes += allocation.size;
    if let Some(replaced) = of_context.by_address.insert(allocation.address, allocation) {
        of_context.bytes -= replaced.size;
    }
}

pub(super) fn remove(Key { context, address }: Key) -> Option<Arc<Allocation>> {
    let mut live = lock(&LIVE);
    let of_context = live.get_mut(&context)?;
    let removed = of_context.by_address.remove(&address)?;
    of_context.bytes -= removed.size;
    if of_context.by_address.is_empty() {
        live.remove(&context);
    }
    Some(removed)
}

/// Removes the device addresses of a buffer, if it has any.
pub(super) fn remove_buffer(buffer: Handle) {
    let keys = lock(&OF_BUFFER).remove(&buffer);
    for key in keys.unwrap_or_default() {
        remove(key);
    }
}

/// Returns the number of the object of each allocation, in any context. None is held.
pub(super) fn live_objects() -> HashSet<u64> {
    let live = lock(&LIVE);
    let allocations = live.values().flat_map(|it| it.by_address.values());
    allocations
        .filter_map(|it| Some(it.identity?.object))
        .collect()
}

/// Returns the allocation that an address points into, or just past.
pub fn containing(context: Handle, address: u64) -> Option<Arc<Allocation>> {
    lock(&LIVE).get(&context)?.containing(address).cloned()
}

/// Returns the addresses of that allocation. It is not held, so this never comes to free it.
pub fn range_around(context: Handle, address: u64) -> Option<Range<u64>> {
    let live = lock(&LIVE);
    let allocation = live.get(&context)?.containing(address)?;
    Some(allocation.address..allocation.end())
}

/// Returns the object that holds all of some addresses, and where they start in it.
pub fn place_of(context: Handle, addresses: Range<u64>) -> Option<(u64, u64)> {
    let live = lock(&LIVE);
    let allocation = live.get(&context)?.containing(addresses.start)?;
    let identity = allocation.identity?;
    let offset = identity.offset + (addresses.start - allocation.address);
    (addresses.end <= allocation.end()).then_some((identity.object, offset))
}

/// Returns the allocation at the lowest device address of a buffer, if it has one in the context.
pub fn of_buffer(context: Handle, buffer: Handle) -> Option<Arc<Allocation>> {
    let lowest = *lock(&OF_BUFFER).get(&buffer)?.iter().min()?;
    containing(lowest.context, lowest.address).filter(|_| lowest.context == context)
}

/// Returns the extent of a context's allocations, if it has any.
pub fn extent(context: Handle) -> Option<Extent> {
    let live = lock(&LIVE);
    let OfContext { by_address, bytes } = live.get(&context)?;
    let (&lowest, _) = by_address.first_key_value()?;
    let (_, last) = by_address.last_key_value()?;
    Some(Extent {
        lowest,
        span: last.end() - lowest,
        bytes: *bytes,
    })
}

/// Returns a context's allocations, in the order of their addresses.
pub fn of_context(context: Handle) -> Vec<Arc<Allocation>> {
    match lock(&LIVE).get(&context) {
        Some(of_context) => of_context.by_address.values().cloned().collect(),
        None => Vec::new(),
    }
}
