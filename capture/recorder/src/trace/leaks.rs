//! The references that the application holds, and so those that it never gave up.

use std::collections::{BTreeMap, HashMap};

pub struct Object {
    pub kind: String,
    pub bytes: u64,
    pub call: String,
    pub caller: String,
}

#[derive(Default)]
pub struct Objects {
    /// By handle or address: the order of making, the count of references, and the object.
    alive: HashMap<u64, (u64, u64, Object)>,
    made: u64,
}

#[derive(serde::Serialize)]
pub struct Leak<'a> {
    pub pid: u32,
    pub kind: &'a str,
    pub handle: String,
    pub references: u64,
    pub bytes: u64,
    pub call: &'a str,
    pub caller: &'a str,
}

impl Objects {
    pub fn made(&mut self, handle: u64, object: Object) {
        self.made += 1;
        self.alive.insert(handle, (self.made, 1, object));
    }

    pub fn retained(&mut self, handle: u64) {
        self.alive.entry(handle).and_modify(|alive| alive.1 += 1);
    }

    /// An object stays known at no references: another may keep it alive, and the application may retain it again.
    pub fn released(&mut self, handle: u64) {
        let Some((_, references, object)) = self.alive.get_mut(&handle) else {
            return;
        };
        *references = references.saturating_sub(1);
        if *references == 0 && !["context", "queue", "program"].contains(&object.kind.as_str()) {
            self.alive.remove(&handle);
        }
    }

    /// In the order of their making.
    pub fn leaks(&self, pid: u32) -> impl Iterator<Item = Leak<'_>> {
        let held = self.alive.iter().filter(|(_, alive)| alive.1 > 0);
        let leaks = held.map(
            |(
                handle,
                &(
                    order,
                    references,
                    Object {
                        ref kind,
                        bytes,
                        ref call,
                        ref caller,
                    },
                ),
            )| {
                (
                    order,
                    Leak {
                        pid,
                        kind,
                        handle: format!("{handle:#x}"),
                        references,
                        bytes,
                        call,
                        caller,
                    },
                )
            },
        );
        leaks.collect::<BTreeMap<_, _>>().into_values()
    }
}
