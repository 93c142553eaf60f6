//! The names of OpenCL's enumerated values, such as `CL_DEVICE_NAME` and `CL_RGBA`.
//!
//! All of them share one range of numbers. `enums.txt` lists those of the Khronos headers in order
//! of value, and gives a value's core name before the names that extensions gave it.

use std::sync::LazyLock;

/// One line of `enums.txt`.
struct Named {
    value: u32,
    name: &'static str,
}

static TABLE: LazyLock<Vec<Named>> = LazyLock::new(|| {
    include_str!("enums.txt")
        .lines()
        .filter_map(parse_line)
        .collect()
});

fn parse_line(line: &'static str) -> Option<Named> {
    let (hex_digits, name) = line.split_once(' ')?;
    let value = u32::from_str_radix(hex_digits, 16).ok()?;
    Some(Named { value, name })
}

/// Returns the name of a value, or its first name if it has several.
pub fn name(value: u64) -> Option<&'static str> {
    let place = TABLE.partition_point(|named| u64::from(named.value) < value);
    let named = TABLE.get(place)?;
    (u64::from(named.value) == value).then_some(named.name)
}

/// Returns the value that a name stands for.
pub fn value(name: &str) -> Option<u32> {
    let named = TABLE.iter().find(|named| named.name == name)?;
    Some(named.value)
}

/// Returns whether the query of this name, such as `CL_DEVICE_VENDOR`, answers with a string.
///
/// The headers do not give the types of queries, so this goes by Khronos's naming convention.
pub fn is_text(name: &str) -> bool {
    const TEXT_ENDINGS: [&str; 15] = [
        "_NAME",
        "_NAMES",
        "_VENDOR",
        "_PROFILE",
        "_EXTENSIONS",
        "_VERSION",
        "_VERSIONS",
        "_VERSION_PASSED",
        "_KHR_SUFFIX",
        "_SUFFIX_KHR",
        "BUILT_IN_KERNELS",
        "IL_VERSION_KHR",
        "_OPTIONS",
        "_LOG",
        "KERNEL_ATTRIBUTES",
    ];
    // `CL_DEVICE_NUMERIC_VERSION` is a number, and `CL_DEVICE_ILS_WITH_VERSION` a list of structs.
    let is_exception = name.contains("NUMERIC") || name.contains("WITH_VERSION");
    !is_exception && TEXT_ENDINGS.iter().any(|ending| name.ends_with(ending))
}
