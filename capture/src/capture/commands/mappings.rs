//! What the host has mapped. Its writes take effect at the unmap, whose call gives only an address.
//!
//! A mapping may be far older than the first selected launch, so all are kept.

use super::changes::{Origin, Unknown};
use super::host_data;
use crate::api::{Args, Call, Handle, kind};
use crate::capture::command_log::Noted;
use crate::objects::memory;
use crate::objects::rows::Rows;
use crate::objects::transfers::{Side, Transfer};
use clreplay_format::commands::Change;
use clreplay_wire::mutex::lock;
use opencl_sys::CL_MAP_READ;
use std::collections::BTreeMap;
use std::sync::Mutex;

/// Above this many mappings, all are forgotten. An application may never end its mappings.
const MOST_MAPPINGS: usize = 1 << 16;

static MAPPINGS: Mutex<BTreeMap<Key, Mapping>> = Mutex::new(BTreeMap::new());

/// What a call that ends a mapping names it by.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Key {
    /// The serial number of the memory object. SVM has none.
    serial: Option<u64>,
    address: u64,
}

/// The mappings of one object at one address.
#[derive(Clone, Default)]
pub struct Mapping {
    count: u64,
    /// What is mapped for writing.
    writable: Option<Side>,
    /// Whether that is one run, which had arrived by the time that its call returned.
    can_be_copied: bool,
}

/// Remembers the mapping that a call has made.
pub fn note(call: &Call) {
    let mapped = Transfer::of(call).and_then(|transfer| transfer.source);
    let (Some(mapped), Some(flags)) = (mapped, call.get::<kind::MapFlags>()) else {
        return;
    };
    let serial = mapped.mem.as_ref().map(|mem| mem.serial());
    let address = serial.map_or(mapped.rows.start, |_| call.forward());
    let mut mappings = lock(&MAPPINGS);
    if mappings.len() >= MOST_MAPPINGS {
        mappings.clear();
    }
    let mapping = mappings.entry(Key { serial, address }).or_default();
    mapping.count += 1;
    // Drivers take no flags at all to mean reading and writing.
    if flags != CL_MAP_READ {
        let is_alone = mapping.count == 1;
        mapping.can_be_copied = is_alone && call.blocks() && mapped.rows.strides.is_empty();
        mapping.writable = Some(mapped);
    }
}

/// The end of a mapping, whose call has not reached the driver yet.
pub struct Unmap {
    key: Key,
    /// The memory object or the SVM.
    subject: Handle,
    /// It is `None` if we do not know of the mapping.
    mapping: Option<Mapping>,
    data: Option<Vec<u8>>,
}

impl Unmap {
    /// Looks up the mapping that a call is to end, if it is such a call, and copies its bytes while
    /// they are still there.
    pub fn begin(call: &Call, has_room: &dyn Fn() -> bool) -> Option<Unmap> {
        let (subject, address) = match call.args() {
            Args::clEnqueueUnmapMemObject(args) => (args.memobj.handle(), args.mapped_ptr as u64),
            Args::clEnqueueSVMUnmap(args) => {
                (Handle::from_word(args.svm_ptr as u64), args.svm_ptr as u64)
            }
            _ => return None,
        };
        let serial = memory::get(subject).map(|mem| mem.serial());
        let key = Key { serial, address };
        let mapping = lock(&MAPPINGS).get(&key).cloned();
        // The host may go on writing until the unmap's events have ended. SVM may have been freed.
        let is_final = call.wait_list().is_some_and(<[_]>::is_empty) && serial.is_some();
        let copyable = mapping.as_ref().filter(|it| it.can_be_copied && is_final);
        let data = copyable.and_then(|mapping| {
            let rows = Rows::run(address, mapping.writable.as_ref()?.rows.size);
            // SAFETY: the object is alive, and has these bytes mapped at this address.
            unsafe { host_data::copy(&rows, has_room) }
        });
        Some(Unmap {
            key,
            subject,
            mapping,
            data,
        })
    }

    /// Forgets the mapping, once the driver has accepted the call.
    pub fn end(&self) {
        let mut mappings = lock(&MAPPINGS);
        let Some(mapping) = mappings.get_mut(&self.key) else {
            return;
        };
        mapping.count -= 1;
        if mapping.count == 0 {
            mappings.remove(&self.key);
        }
    }

    /// Returns what the host may have written.
    pub fn into_commands(self, origin: Origin) -> Result<Vec<Noted>, Unknown> {
        let Some(mapping) = self.mapping else {
            let subject = std::iter::once(self.subject);
            return Ok(origin.of_objects(subject, Change::Unexplained { data: None }));
        };
        let Some(writable) = mapping.writable else {
            return Ok(Vec::new());
        };
        let target = writable.extent(origin.context).ok_or(Unknown)?;
        Ok(vec![Noted {
            data: self.data,
            ..origin.noted(target, Change::Map { data: None })
        }])
    }
}
