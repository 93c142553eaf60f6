//! What is known of each object that holds memory. Sub-buffers and other views share their
//! parent's *store*, and all of the application's own memory is one.

use super::mappings::Mappings;
use super::memory::Memory;
use super::objects::Object;
use super::races::History;
use super::unset::Unset;
use clreplay_wire::trace::MemoryKind;
use clreplay_wire::trace::step::{HOST_MEMORY, Site};
use std::collections::{HashMap, HashSet};
use std::sync::{Arc, Weak};

/// No store is looked for that could be dropped while there are fewer than this.
const MIN_STORES: usize = 1024;

#[derive(Default)]
pub struct Store {
    /// The object that was made with it. The host's memory has none.
    pub owner: Option<Owner>,
    /// That object and its views. The store is needed while any of them is remembered.
    objects: Vec<Weak<Object>>,
    pub history: History,
    pub unset: Unset,
    pub mappings: Mappings,
}

/// What a store keeps of the object that was made with it.
pub struct Owner {
    pub memory: Arc<Memory>,
    pub made_at: Arc<Site>,
}

/// The stores of a process, by the numbers that extents have for their objects.
pub struct Stores {
    stores: HashMap<u64, Store>,
    /// Those of allocations that may have unset bytes.
    unset_allocations: HashSet<u64>,
    /// How many there were when those that are not needed were last dropped.
    needed: usize,
}

impl Default for Stores {
    fn default() -> Stores {
        Stores {
            stores: HashMap::from([(HOST_MEMORY, Store::default())]),
            unset_allocations: HashSet::new(),
            needed: 0,
        }
    }
}

impl Stores {
    /// Notes a new object, if it is memory.
    pub fn add(&mut self, object: &Arc<Object>) {
        let Some(memory) = object.memory() else {
            return;
        };
        self.drop_unneeded();
        let made = &memory.made;
        let store = self.stores.entry(made.whole.object).or_default();
        if store.owner.is_none() {
            store.owner = Some(Owner {
                memory: memory.clone(),
                made_at: object.made_at.clone(),
            });
            if !made.is_set {
                store.unset = Unset::all_of(made.whole.span());
            }
        }
        // Dropping only when the list is full keeps the cost of a view constant.
        if store.objects.len() == store.objects.capacity() {
            store.objects.retain(|it| it.strong_count() > 0);
            store.objects.reserve(store.objects.len());
        }
        store.objects.push(Arc::downgrade(object));
        if matches!(made.kind, MemoryKind::Svm | MemoryKind::Usm) && !made.is_set {
            self.unset_allocations.insert(made.whole.object);
        }
    }

    fn drop_unneeded(&mut self) {
        if self.stores.len() < 2 * self.needed.max(MIN_STORES) {
            return;
        }
        let is_needed = |store: &Store| store.objects.iter().any(|it| it.strong_count() > 0);
        self.stores
            .retain(|&number, store| number == HOST_MEMORY || is_needed(store));
        self.unset_allocations
            .retain(|number| self.stores.contains_key(number));
        self.needed = self.stores.len();
    }

    pub fn get(&self, number: u64) -> Option<&Store> {
        self.stores.get(&number)
    }

    pub fn get_mut(&mut self, number: u64) -> Option<&mut Store> {
        self.stores.get_mut(&number)
    }

    /// Takes every allocation to be written.
    pub fn write_all_allocations(&mut self) {
        for number in self.unset_allocations.drain() {
            self.stores
                .entry(number)
                .and_modify(|store| store.unset = Unset::default());
        }
    }

    /// Takes all memory to be written.
    pub fn write_all(&mut self) {
        for store in self.stores.values_mut() {
            store.unset = Unset::default();
        }
    }
}
