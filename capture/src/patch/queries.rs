//! `--override`: answers queries of platforms and devices in the driver's place.

use crate::api::{Call, Id, kind};
use clreplay_wire::trace::{Answer, Config, Override, Problem, Sender};
use opencl_sys::{
    CL_DEVICE_NOT_FOUND, CL_DEVICE_TYPE, CL_DEVICE_TYPE_ALL, CL_DEVICE_TYPE_DEFAULT,
    CL_INVALID_DEVICE, CL_INVALID_PLATFORM,
};
use std::ops::RangeInclusive;

/// The queries of `cl_nv_device_attribute_query`, which all answer with a `cl_uint`.
const NVIDIA_QUERIES: RangeInclusive<u32> = 0x4000..=0x4006;

fn override_for(config: &Config, query: u32) -> Option<&Override> {
    config.overrides.iter().rfind(|known| known.query == query)
}

/// Answers a call of `clGetPlatformInfo` or `clGetDeviceInfo`, if its query is overridden.
pub fn answer(sender: &Sender, call: &Call) {
    let Some(query) = call.query() else {
        return;
    };
    let Some(wanted) = override_for(&sender.config, query.name) else {
        return;
    };
    let asks_platform = call.entry.id() == Id::clGetPlatformInfo;
    let size = match call.size_of_answer() {
        Ok(size) => size,
        // The application's mistakes are left for the driver to refuse.
        Err(CL_INVALID_DEVICE | CL_INVALID_PLATFORM) => return,
        Err(_) if wanted.is_of_platform() != asks_platform => return,
        // Otherwise the driver does not know the query.
        Err(_) if NVIDIA_QUERIES.contains(&query.name) => size_of::<u32>(),
        Err(_) => query.value.capacity(),
    };
    match encode(&wanted.answer, size) {
        Some(bytes) => call.answer_query(&bytes),
        None if size == 0 => sender.report(Problem::AnswerSizeUnknown {
            query: wanted.name().into(),
        }),
        None => sender.report(Problem::AnswerDoesNotFit {
            query: wanted.name().into(),
            size: size as u64,
        }),
    }
}

/// Returns the bytes of an answer. Numbers must fill `size` bytes, as 32-bit or 64-bit integers.
fn encode(answer: &Answer, size: usize) -> Option<Vec<u8>> {
    match answer {
        Answer::Text(text) => Some([text.as_bytes(), b"\0"].concat()),
        Answer::Numbers(numbers) if size == numbers.len() * size_of::<u64>() => {
            Some(bytemuck::cast_slice(numbers).to_vec())
        }
        Answer::Numbers(numbers) if size == numbers.len() * size_of::<u32>() => {
            let narrowed = numbers.iter().map(|&number| u32::try_from(number).ok());
            let narrowed: Vec<u32> = narrowed.collect::<Option<_>>()?;
            Some(bytemuck::cast_slice(&narrowed).to_vec())
        }
        Answer::Numbers(_) => None,
    }
}

/// Patches a search for devices by type, if `CL_DEVICE_TYPE` is overridden.
///
/// Every device then claims that type. So a search for it finds them all, and a search for another
/// finds none.
pub fn find_devices(config: &Config, call: &Call) {
    let claimed = override_for(config, CL_DEVICE_TYPE).map(|claim| &claim.answer);
    let (Some(Answer::Numbers(claimed)), Some(sought)) = (claimed, call.get::<kind::DeviceType>())
    else {
        return;
    };
    if sought == CL_DEVICE_TYPE_DEFAULT {
        return;
    }
    if claimed.iter().any(|claim| claim & sought != 0) {
        // SAFETY: only flags change.
        unsafe { call.with::<kind::DeviceType, _>(CL_DEVICE_TYPE_ALL, |call| call.forward()) };
        return;
    }
    if let Some(found) = call.get::<kind::CountOut>() {
        found.set(0);
    }
    call.refuse(CL_DEVICE_NOT_FOUND);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_text_gets_a_terminator_whatever_the_drivers_size() {
        assert_eq!(encode(&Answer::Text("ab".into()), 99).unwrap(), b"ab\0");
    }

    #[test]
    fn numbers_are_as_wide_as_the_drivers() {
        let expected = [7u32.to_ne_bytes(), 9u32.to_ne_bytes()].concat();
        assert_eq!(encode(&Answer::Numbers(vec![7, 9]), 8).unwrap(), expected);
        assert_eq!(
            encode(&Answer::Numbers(vec![7]), 8).unwrap(),
            7u64.to_ne_bytes()
        );
    }

    #[test]
    fn a_number_is_not_cut_to_fit() {
        assert_eq!(encode(&Answer::Numbers(vec![1 << 32]), 4), None);
    }
}
