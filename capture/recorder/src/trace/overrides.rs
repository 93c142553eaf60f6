//! Reads `NAME=VALUE`, the answer that a query of a platform or device is to give.

use clreplay_format::enums;
use clreplay_wire::trace::Answer;
use opencl_sys::*;

const WORDS: [(&str, u64); 6] = [
    ("CL_TRUE", 1),
    ("CL_FALSE", 0),
    ("CL_DEVICE_TYPE_CPU", CL_DEVICE_TYPE_CPU),
    ("CL_DEVICE_TYPE_GPU", CL_DEVICE_TYPE_GPU),
    ("CL_DEVICE_TYPE_ACCELERATOR", CL_DEVICE_TYPE_ACCELERATOR),
    ("CL_DEVICE_TYPE_CUSTOM", CL_DEVICE_TYPE_CUSTOM),
];

/// Decimal, hexadecimal, or one of OpenCL's names.
pub fn number(text: &str) -> Option<u64> {
    let named = WORDS.iter().find(|word| word.0 == text).map(|word| word.1);
    named.or_else(|| {
        text.strip_prefix("0x")
            .map_or(text.parse(), |digits| u64::from_str_radix(digits, 16))
            .ok()
    })
}

pub fn parse(text: &str) -> Result<(u32, Answer), String> {
    let (name, value) = text
        .split_once('=')
        .ok_or("write it as NAME=VALUE, such as CL_DEVICE_MAX_COMPUTE_UNITS=1")?;
    let name = name.trim().to_uppercase();
    let is_query = ["CL_DEVICE_", "CL_PLATFORM_", "CL_DRIVER_"]
        .iter()
        .any(|prefix| name.starts_with(prefix));
    let query = enums::value(&name)
        .filter(|_| is_query)
        .ok_or(format!("`{name}` is not a query of a platform or device"))?;
    if [CL_DEVICE_PLATFORM, CL_DEVICE_PARENT_DEVICE].contains(&query) {
        return Err(format!(
            "{name} answers with a handle, which cannot be made up"
        ));
    }
    if enums::is_text(&name) {
        return Ok((query, Answer::Text(value.into())));
    }
    let numbers: Option<_> = value.split(',').map(|part| number(part.trim())).collect();
    Ok((
        query,
        Answer::Numbers(numbers.ok_or(format!(
            "{name} takes a number or a list of them, not `{value}`"
        ))?),
    ))
}
