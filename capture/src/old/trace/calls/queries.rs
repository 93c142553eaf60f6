//! Overriding what platforms and devices say of themselves.

use super::Traced;
use crate::old::entry::call::{Call, out, store};
use crate::old::entry::kind::Kind;
use clreplay_format::enums;
use clreplay_wire::old_trace::Answer;
use opencl_sys::*;

/// The queries of `cl_nv_device_attribute_query`, which all answer with four bytes.
const NVIDIAS: std::ops::RangeInclusive<u64> = 0x4000..=0x4006;

/// The size of the driver's own answer to a query of the form (object, name, size, value, size_ret).
pub fn size_of_answer(call: &Call) -> Result<usize, i32> {
    let mut size = 0usize;
    // SAFETY: this is the application's query, asking for the size alone.
    match unsafe { call.ask_again(&[(2, 0), (3, 0), (4, out(&mut size) as u64)]) } {
        CL_SUCCESS => Ok(size),
        status => Err(status),
    }
}

/// Answers such a query in the driver's place.
pub fn answer(call: &Call, bytes: &[u8]) {
    let [_, _, room, value, size_ret] = call.first();
    if value != 0 {
        if room < bytes.len() as u64 {
            return call.refuse(CL_INVALID_VALUE);
        }
        // SAFETY: the API requires `room` bytes there.
        unsafe { (value as *mut u8).copy_from(bytes.as_ptr(), bytes.len()) };
    }
    // SAFETY: it is NULL or points to a `size_t`.
    unsafe { store(size_ret, bytes.len()) };
    call.answer(0);
}

fn overridden(traced: &Traced, name: u64) -> Option<&'static Answer> {
    traced
        .tracer
        .config
        .overrides
        .iter()
        .rfind(|known| u64::from(known.0) == name)
        .map(|known| &known.1)
}

pub fn info(traced: &Traced, call: &Call) {
    let [_, query, room, value] = call.first();
    let Some(wanted) = overridden(traced, query) else {
        return traced.forward(call);
    };
    let name = enums::name(query).unwrap_or_default();
    let suits_call = name.starts_with("CL_PLATFORM_") == (call.entry.name == "clGetPlatformInfo");
    let size = match size_of_answer(call) {
        Ok(size) => size,
        Err(status)
            if !suits_call || [CL_INVALID_DEVICE, CL_INVALID_PLATFORM].contains(&status) =>
        {
            return traced.forward(call);
        }
        // The driver does not know the query.
        Err(_) if NVIDIAS.contains(&query) => 4,
        Err(_) if value != 0 => room as usize,
        Err(_) => 0,
    };
    let bytes = match wanted {
        Answer::Text(text) => Some(text.bytes().chain([0]).collect()),
        Answer::Numbers(all) if size == 8 * all.len() => {
            Some(all.iter().flat_map(|it| it.to_ne_bytes()).collect())
        }
        Answer::Numbers(all) if size == 4 * all.len() => {
            let narrow: Option<Vec<_>> = all
                .iter()
                .map(|&it| u32::try_from(it).ok().map(u32::to_ne_bytes))
                .collect();
            narrow.map(|words| words.concat())
        }
        Answer::Numbers(_) => None,
    };
    let Some(bytes) = bytes else {
        traced.tracer.problem(match size {
            0 => format!("{name} was not overridden: neither the driver nor the application gave the answer's size"),
            _ => format!("{name} was not overridden: the value does not fit the answer's {size} bytes"),
        });
        return traced.forward(call);
    };
    answer(call, &bytes);
}

/// Where every device claims one type, a search for that type finds them all, and one for another finds none.
pub fn find_devices(traced: &Traced, call: &Call) {
    let (Some(Answer::Numbers(claimed)), Some(at)) = (
        overridden(traced, CL_DEVICE_TYPE.into()),
        call.entry.position(Kind::DeviceType),
    ) else {
        return traced.forward(call);
    };
    match call.words[at] {
        CL_DEVICE_TYPE_DEFAULT => traced.forward(call),
        // SAFETY: only flags change.
        sought if claimed.iter().any(|it| it & sought != 0) => unsafe {
            traced.forward_with(call, &[(at, CL_DEVICE_TYPE_ALL)])
        },
        _ => {
            if call.entry.result == Kind::Status {
                // SAFETY: `num_devices` is NULL or points to a `cl_uint`.
                unsafe { store(call.words[4], 0u32) };
            }
            call.refuse(CL_DEVICE_NOT_FOUND);
        }
    }
}
