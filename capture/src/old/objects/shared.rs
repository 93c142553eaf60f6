//! Memory that kernels reach by address: SVM, USM, and buffers with a device address.

use crate::lock;
use crate::old::entry::Handle;
use clreplay_format::memory::AddressApi;
use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

/// By context and address.
static LIVE: Mutex<BTreeMap<(Handle, u64), Arc<Shared>>> = Mutex::new(BTreeMap::new());
/// The keys of buffers with device addresses.
static BUFFERS: Mutex<BTreeMap<Handle, Vec<(Handle, u64)>>> = Mutex::new(BTreeMap::new());

pub struct Shared {
    context: Handle,
    pub address: u64,
    pub size: u64,
    pub api: AddressApi,
    pub buffer: Option<Handle>,
    free: Mutex<Option<Box<dyn FnOnce() + Send>>>,
}

impl Shared {
    /// Runs `free` once no snapshot holds the allocation.
    pub fn free_later(&self, free: Box<dyn FnOnce() + Send>) {
        *lock(&self.free) = Some(free);
    }
}

impl Drop for Shared {
    fn drop(&mut self) {
        lock(&self.free).take().into_iter().for_each(|free| free());
    }
}

pub fn add(context: Handle, address: u64, size: u64, api: AddressApi, buffer: Option<Handle>) {
    if let Some(buffer) = buffer {
        lock(&BUFFERS)
            .entry(buffer)
            .or_default()
            .push((context, address));
    }
    restore(Arc::new(Shared {
        context,
        address,
        size,
        api,
        buffer,
        free: Mutex::new(None),
    }));
}

pub fn restore(allocation: Arc<Shared>) {
    lock(&LIVE).insert((allocation.context, allocation.address), allocation);
}

pub fn remove(context: Handle, address: u64) -> Option<Arc<Shared>> {
    lock(&LIVE).remove(&(context, address))
}

pub fn remove_buffer(buffer: Handle) {
    let keys = lock(&BUFFERS).remove(&buffer).unwrap_or_default();
    keys.into_iter()
        .for_each(|(context, address)| drop(remove(context, address)));
}

/// The allocation that `address` points into or just past.
pub fn containing(context: Handle, address: u64) -> Option<Arc<Shared>> {
    let live = lock(&LIVE);
    let (_, allocation) = live.range((context, 0)..=(context, address)).next_back()?;
    (address - allocation.address <= allocation.size).then(|| allocation.clone())
}

pub fn of_context(context: Handle) -> Vec<Arc<Shared>> {
    lock(&LIVE)
        .range((context, 0)..=(context, u64::MAX))
        .map(|(_, allocation)| allocation.clone())
        .collect()
}
