//! The names of OpenCL's enumerated values, which share one range of numbers. `enums.txt` lists those of the Khronos
//! headers in order of value, core names first.

use std::sync::LazyLock;

static ALL: LazyLock<Vec<(u32, &str)>> = LazyLock::new(|| {
    let rows = include_str!("enums.txt")
        .lines()
        .filter_map(|line| line.split_once(' '));
    rows.filter_map(|(value, name)| Some((u32::from_str_radix(value, 16).ok()?, name)))
        .collect()
});

pub fn name(value: u64) -> Option<&'static str> {
    let first = ALL.get(ALL.partition_point(|row| u64::from(row.0) < value))?;
    (u64::from(first.0) == value).then_some(first.1)
}

pub fn value(name: &str) -> Option<u32> {
    ALL.iter().find(|row| row.1 == name).map(|row| row.0)
}

/// Whether the query of this name answers with a string.
pub fn is_text(name: &str) -> bool {
    let endings = [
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
    endings.iter().any(|ending| name.ends_with(ending))
        && !name.contains("NUMERIC")
        && !name.contains("WITH_VERSION")
}
