//! What the host has mapped. Its writes take effect at the unmap, whose call gives only an address.
//!
//! A mapping may be far older than the first selected launch, so all are kept.

use super::changes::Origin;
use super::host_data;
use crate::api::{Args, Call, Handle};
use crate::capture::command_log::Noted;
use crate::objects::rows::Rows;
use crate::objects::transfers::Transfer;
use clreplay_format::commands::{Change, Extent};
use clreplay_wire::mutex::lock;
use opencl_sys::CL_MAP_READ;
use std::collections::BTreeMap;
use std::sync::Mutex;

/// Above this many mappings, all are forgotten. An application may never end its mappings.
const MOST_MAPPINGS: usize = 1 << 16;
/// How many of an object's mappings are looked at for a launch.
const MOST_AT_LAUNCH: usize = 64;

static MAPPINGS: Mutex<BTreeMap<Key, Mappings>> = Mutex::new(BTreeMap::new());

/// The number of the object that holds the memory, and the address that the host was given.
type Key = (u64, u64);

/// The mappings of one object at one address.
#[derive(Clone, Default)]
struct Mappings {
    count: u64,
    writable: Option<Writable>,
}

/// A mapping for writing.
#[derive(Clone)]
struct Writable {
    function: &'static str,
    bytes: Extent,
    /// Whether those are one run, which had arrived by the time that the call returned.
    can_be_copied: bool,
}

/// Remembers the mapping that a call has made in a context with these flags.
pub fn note(call: &Call, context: Handle, flags: u64) {
    let Some(mapped) = Transfer::of(call).and_then(|transfer| transfer.source) else {
        return;
    };
    let Some(bytes) = mapped.extent(context).filter(|it| it.bytes() > 0) else {
        return;
    };
    let address = match mapped.mem {
        Some(_) => call.forward(),
        None => mapped.rows.start,
    };
    let mut all = lock(&MAPPINGS);
    if all.len() >= MOST_MAPPINGS {
        all.clear();
    }
    let mappings = all.entry((bytes.object, address)).or_default();
    mappings.count += 1;
    // Drivers take no flags at all to mean reading and writing.
    if flags != CL_MAP_READ {
        mappings.writable = Some(Writable {
            function: call.entry.name,
            can_be_copied: mappings.count == 1 && call.blocks() && bytes.strides.is_empty(),
            bytes,
        });
    }
}

/// Returns a command for each mapping for writing that has some of these bytes. OpenCL forbids a
/// kernel to use such memory, but where it is the host's own, applications do.
pub fn still_open(bytes: &Extent) -> Vec<Noted> {
    let all = lock(&MAPPINGS);
    let of_object = all.range((bytes.object, 0)..=(bytes.object, u64::MAX));
    let writable = of_object
        .take(MOST_AT_LAUNCH)
        .filter_map(|(_, it)| it.writable.as_ref());
    let overlapping = writable.filter(|it| it.bytes.overlaps(bytes));
    let noted =
        |it: &Writable| Noted::new(it.function, it.bytes.clone(), Change::Map { data: None });
    overlapping.map(noted).collect()
}

/// The end of a mapping, whose call has not reached the driver yet.
pub struct Unmap {
    key: Key,
    /// What the host may have written.
    pub written: Option<Noted>,
}

impl Unmap {
    /// Looks up the mapping that a call is to end, if it is such a call, and copies its bytes while
    /// they are still there.
    pub fn begin(call: &Call, origin: Origin) -> Option<Unmap> {
        let (subject, address) = match call.args() {
            Args::clEnqueueUnmapMemObject(args) => (args.memobj.handle(), args.mapped_ptr as u64),
            Args::clEnqueueSVMUnmap(args) => {
                (Handle::from_word(args.svm_ptr as u64), args.svm_ptr as u64)
            }
            _ => return None,
        };
        let whole = origin.whole(subject)?;
        let key = (whole.object, address);
        let Some(mappings) = lock(&MAPPINGS).get(&key).cloned() else {
            let written = Some(origin.noted(whole, Change::Unexplained { data: None }));
            return Some(Unmap { key, written });
        };
        // The host may go on writing until the unmap's events have ended.
        let is_final = call.wait_list().is_some_and(<[_]>::is_empty);
        let written = mappings.writable.map(|writable| {
            let rows = Rows::run(address, writable.bytes.size);
            // SAFETY: the object is alive, and has these bytes mapped at this address.
            let copy = || unsafe { host_data::copy(&rows, origin.has_room) };
            Noted {
                data: (writable.can_be_copied && is_final).then(copy).flatten(),
                ..origin.noted(writable.bytes, Change::Map { data: None })
            }
        });
        Some(Unmap { key, written })
    }

    /// Forgets the mapping, once the driver has accepted the call.
    pub fn end(&self) {
        let mut all = lock(&MAPPINGS);
        let Some(mappings) = all.get_mut(&self.key) else {
            return;
        };
        mappings.count -= 1;
        if mappings.count == 0 {
            all.remove(&self.key);
        }
    }
}
