//! The selectors that are in force: that of the command line, or one for each `clreplay trigger`.
//!
//! Most launches are not selected, and must cost next to nothing. So each kernel has a cache of the
//! selectors that may yet want it, and of the range of launch numbers that those can take. A launch
//! outside that range takes no lock.

use crate::objects::kernels::{Kernel, SelectionCache};
use crate::selection::{Offer, Selector};
use clreplay_format::select::Selection;
use clreplay_wire::mutex::lock;
use clreplay_wire::settings::Settings;
use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, PoisonError, RwLock, RwLockReadGuard};

/// The id of the command line's selector. That of a trigger is one more than its index.
const COMMAND_LINE_ID: usize = 0;

/// Selectors by the ids that the kernels' caches hold.
type ById = BTreeMap<usize, Arc<Selector>>;

pub struct Selectors {
    in_force: RwLock<ById>,
    /// How many triggers have been read. It changes only under the write lock.
    triggers_read: AtomicU64,
    /// The selectors with ids below this have been retired.
    retired: AtomicU64,
    /// A cache of another generation is stale.
    generation: AtomicU64,
    /// The launch numbers outside which none takes a launch of this process.
    wanted: Range<AtomicU64>,
}

/// A selector that has counted a launch, and what it made of it.
pub struct Counted {
    pub selector: Arc<Selector>,
    pub offer: Offer,
}

impl Selectors {
    pub fn new(settings: &Settings) -> Selectors {
        let mut in_force = ById::new();
        if !settings.on_demand {
            let selector = Selector::new(settings.selection.clone());
            in_force.insert(COMMAND_LINE_ID, Arc::new(selector));
        }
        let selectors = Selectors {
            in_force: RwLock::new(in_force),
            triggers_read: AtomicU64::new(0),
            retired: AtomicU64::new(0),
            generation: AtomicU64::new(new_generation()),
            wanted: Range::default(),
        };
        // Which process this is becomes known only when it joins.
        selectors.update_wanted(|_| true);
        selectors
    }

    #[inline(always)]
    pub fn triggers_read(&self) -> u64 {
        self.triggers_read.load(Relaxed)
    }

    /// Adds a selector for each of the first `count` triggers that has none yet. `read` returns a
    /// trigger's selection by its index.
    pub fn add_triggers(&self, count: u64, read: impl Fn(u64) -> Option<Selection>) {
        let in_force = self.in_force.write();
        let mut in_force = in_force.unwrap_or_else(PoisonError::into_inner);
        in_force.retain(|_, selector| !selector.is_exhausted());
        for index in self.triggers_read()..count {
            if let Some(selection) = read(index) {
                let id = COMMAND_LINE_ID + 1 + index as usize;
                in_force.insert(id, Arc::new(Selector::new(selection)));
            }
        }
        self.invalidate_caches();
        self.triggers_read.fetch_max(count, Relaxed);
    }

    /// Removes the selectors with ids below `count`, and returns whether that is news. In a sifted
    /// capture they take every candidate, and only the sealer knows when it has had enough.
    pub fn retire(&self, count: u64) -> bool {
        if count <= self.retired.load(Relaxed) {
            return false;
        }
        let in_force = self.in_force.write();
        let mut in_force = in_force.unwrap_or_else(PoisonError::into_inner);
        in_force.retain(|&id, _| id as u64 >= count);
        self.invalidate_caches();
        // The sealer may have read a trigger that this process has yet to.
        let known = COMMAND_LINE_ID as u64 + 1 + self.triggers_read();
        self.retired.fetch_max(count.min(known), Relaxed);
        true
    }

    fn invalidate_caches(&self) {
        self.generation.store(new_generation(), Relaxed);
    }

    #[inline(always)]
    pub fn is_stale(&self, cache: &SelectionCache) -> bool {
        cache.generation.load(Relaxed) != self.generation.load(Relaxed)
    }

    /// Fills a kernel's cache with the selectors that `wants_kernel` accepts.
    pub fn refresh(&self, cache: &SelectionCache, wants_kernel: impl Fn(&Selector) -> bool) {
        let generation = self.generation.load(Relaxed);
        let mut ids = lock(&cache.selectors);
        let in_force = self.in_force();
        ids.clear();
        for (&id, selector) in in_force.iter() {
            if wants_kernel(selector) && !selector.is_exhausted() {
                ids.push(id);
            }
        }
        set_number_range(cache, &ids, &in_force);
        cache.generation.store(generation, Relaxed);
    }

    /// Returns whether a fresh cache allows that a selector takes this launch of its kernel.
    #[inline(always)]
    pub fn may_take(cache: &SelectionCache, number: u64) -> bool {
        cache.first.load(Relaxed) <= number && number < cache.end.load(Relaxed)
    }

    /// Offers a launch to each selector in its kernel's cache, and returns those that counted it.
    /// A selector that can want the kernel no more leaves the cache.
    pub fn offer(&self, kernel: &Kernel, number: u64) -> Vec<Counted> {
        let mut counted = Vec::new();
        let mut ids = lock(&kernel.selection.selectors);
        let in_force = self.in_force();
        ids.retain(|id| {
            let Some(selector) = in_force.get(id) else {
                return false;
            };
            if !selector.selection().takes_number(number) {
                return true;
            }
            let offer = selector.offer(kernel, number);
            if offer != Offer::Filtered {
                let selector = selector.clone();
                counted.push(Counted { selector, offer });
            }
            !selector.selection().unique && !selector.is_exhausted()
        });
        set_number_range(&kernel.selection, &ids, &in_force);
        counted
    }

    /// Takes back an [offer](Self::offer), because the driver refused the launch.
    pub fn withdraw(&self, kernel: &Kernel, counted: &[Counted]) {
        for Counted { selector, offer } in counted {
            selector.withdraw(kernel, *offer);
            // The selector may have left caches that it belongs in again.
            self.invalidate_caches();
        }
    }

    /// Works out the launch numbers outside which no selector that `applies` to this process takes
    /// more, and returns them.
    pub fn update_wanted(&self, applies: impl Fn(&Selection) -> bool) -> Range<u64> {
        let in_force = self.in_force();
        let wanting = in_force
            .values()
            .filter(|selector| applies(selector.selection()) && !selector.is_exhausted());
        let wanted = bounds_of(wanting);
        self.wanted.start.store(wanted.start, Relaxed);
        self.wanted.end.store(wanted.end, Relaxed);
        wanted
    }

    /// Returns whether a launch's number is among [those](Self::update_wanted).
    pub fn may_want(&self, number: u64) -> bool {
        self.wanted.start.load(Relaxed) <= number && number < self.wanted.end.load(Relaxed)
    }

    fn in_force(&self) -> RwLockReadGuard<'_, ById> {
        self.in_force.read().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Makes the cache's range the smallest that covers the numbers of the selectors `ids`.
fn set_number_range(cache: &SelectionCache, ids: &[usize], in_force: &ById) {
    let bounds = bounds_of(ids.iter().filter_map(|id| in_force.get(id)));
    cache.first.store(bounds.start, Relaxed);
    cache.end.store(bounds.end, Relaxed);
}

/// Returns the smallest range that covers the numbers of some selectors.
fn bounds_of<'a>(selectors: impl Iterator<Item = &'a Arc<Selector>>) -> Range<u64> {
    let mut first = u64::MAX;
    let mut end = 0;
    for selector in selectors {
        let bounds = selector.number_bounds();
        first = first.min(bounds.start);
        end = end.max(bounds.end);
    }
    first..end
}

/// Returns a generation that no cache has, not even one that was inherited through `fork`.
fn new_generation() -> u64 {
    static LAST: AtomicU64 = AtomicU64::new(0);
    LAST.fetch_add(1, Relaxed) + 1
}
