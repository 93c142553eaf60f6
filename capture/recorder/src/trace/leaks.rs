//! Counts the references that a process holds, to find those that it never gives up.

use clreplay_wire::trace::{Object, ObjectKind};
use std::collections::HashMap;

/// An object that the application never released.
#[derive(Debug)]
pub struct Leak {
    pub pid: u32,
    /// Its handle, or the address of an allocation.
    pub handle: u64,
    /// How many references were left.
    pub references: u64,
    pub object: Object,
}

/// The objects of one process, by handle or address.
#[derive(Default)]
pub(super) struct References {
    objects: HashMap<u64, Counted>,
    objects_made: u64,
}

struct Counted {
    /// How many objects were made before it.
    order: u64,
    references: u64,
    object: Object,
}

impl References {
    pub fn made(&mut self, handle: u64, object: Object) {
        let counted = Counted {
            order: self.objects_made,
            references: 1,
            object,
        };
        self.objects.insert(handle, counted);
        self.objects_made += 1;
    }

    pub fn retained(&mut self, handle: u64) {
        if let Some(counted) = self.objects.get_mut(&handle) {
            counted.references += 1;
        }
    }

    pub fn released(&mut self, handle: u64) {
        let Some(counted) = self.objects.get_mut(&handle) else {
            return;
        };
        counted.references = counted.references.saturating_sub(1);
        if counted.references == 0 && !can_be_regained(counted.object.kind) {
            self.objects.remove(&handle);
        }
    }

    /// Returns the objects that still have references, in the order of their making.
    pub fn into_leaks(self, pid: u32) -> impl Iterator<Item = Leak> {
        let mut held: Vec<_> = self.objects.into_iter().collect();
        held.retain(|(_, counted)| counted.references > 0);
        held.sort_by_key(|(_, counted)| counted.order);
        held.into_iter().map(move |(handle, counted)| Leak {
            pid,
            handle,
            references: counted.references,
            object: counted.object,
        })
    }
}

/// Returns whether an application may retain such an object after its last release. Another object
/// can keep it alive and give its handle back, as a kernel does for its program.
fn can_be_regained(kind: ObjectKind) -> bool {
    matches!(
        kind,
        ObjectKind::Context | ObjectKind::Queue | ObjectKind::Program
    )
}
