//! Numbers the places from which the application calls OpenCL, so that each is described once.

use crate::os::CallStack;
use clreplay_wire::mutex::lock;
use clreplay_wire::trace::step::{Site, Step};
use clreplay_wire::trace::{Record, Sender};
use std::collections::HashMap;
use std::sync::Mutex;

/// With more stacks than this, all are forgotten. Recursion can make any number of them.
const MAX_STACKS: usize = 4096;

#[derive(Default)]
pub struct Sites {
    by_stack: Mutex<HashMap<(&'static str, CallStack), u32>>,
    /// Many stacks end in the same few callers, and so are one site.
    by_site: Mutex<HashMap<Site, u32>>,
}

impl Sites {
    /// Returns the number of the site at which this thread is calling a function.
    pub fn current(&self, sender: &Sender, function: &'static str) -> u32 {
        let key = (function, CallStack::current());
        if let Some(&number) = lock(&self.by_stack).get(&key) {
            return number;
        }
        // This takes the dynamic linker's lock, and so is done without ours.
        let site = Site {
            function: function.into(),
            callers: key.1.callers(),
        };
        let number = self.number_of(sender, site);
        let mut by_stack = lock(&self.by_stack);
        if by_stack.len() == MAX_STACKS {
            by_stack.clear();
        }
        by_stack.insert(key, number);
        number
    }

    /// Returns the number of a site that is not in the application's code.
    pub fn without_place(&self, sender: &Sender, function: &str) -> u32 {
        let site = Site {
            function: function.into(),
            callers: Vec::new(),
        };
        self.number_of(sender, site)
    }

    fn number_of(&self, sender: &Sender, site: Site) -> u32 {
        let mut by_site = lock(&self.by_site);
        let next = by_site.len() as u32;
        *by_site.entry(site).or_insert_with_key(|site| {
            sender.send(&Record::Step(Step::Site(site.clone())));
            next
        })
    }
}
