//! Copies the few bytes that the host gives in a small write.
//!
//! The next launch's inputs nearly always show what was written. Only a value that is overwritten
//! before then, or that no launch reaches, is lost without a copy. So large writes get none.

use crate::objects::extensions;
use crate::objects::rows::Rows;

/// The most bytes of one write that are kept.
const MOST_BYTES: u64 = 16 << 10;

/// Returns the bytes at some addresses, unless they are too many or `has_room` says no.
///
/// # Safety
/// The application has given these addresses for the host's memory, in a call that the driver has
/// accepted, and they are still valid.
pub unsafe fn copy(rows: &Rows, has_room: &dyn Fn() -> bool) -> Option<Vec<u8>> {
    let counts = rows.strides.iter().map(|stride| stride.count);
    let is_small = (1..=MOST_BYTES).contains(&counts.fold(rows.size, u64::saturating_mul));
    // An unknown function may have allocated memory that a driver can read and the host cannot.
    let is_the_hosts = rows.start != 0 && extensions::first_to_act().is_none();
    if !(is_small && is_the_hosts && has_room()) {
        return None;
    }
    let mut bytes = Vec::new();
    for start in rows.starts() {
        // SAFETY: as the caller promises.
        let run = unsafe { std::slice::from_raw_parts(start as *const u8, rows.size as usize) };
        bytes.extend_from_slice(run);
    }
    Some(bytes)
}
