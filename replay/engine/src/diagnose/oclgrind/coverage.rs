//! How much of a launch Oclgrind is asked to check.

use clreplay_format::launch::Launch;

/// Oclgrind is an interpreter, and would take too long over more work-items than this.
const MAX_WORK_ITEMS: u64 = 1 << 18;
/// The most memory in which races are looked for. It takes about a hundred times as much.
const MAX_RACE_BYTES: u64 = 8 << 20;

/// Settings that are the same for every run. The limits are raised to those of a real device.
const FIXED_SETTINGS: [(&str, &str); 6] = [
    ("OCLGRIND_INTERACTIVE", "0"),
    ("OCLGRIND_MAX_ERRORS", "100"),
    ("OCLGRIND_GLOBAL_MEM_SIZE", "4294967295"),
    ("OCLGRIND_CONSTANT_MEM_SIZE", "134217728"),
    ("OCLGRIND_LOCAL_MEM_SIZE", "4194304"),
    ("OCLGRIND_MAX_WGSIZE", "8192"),
];

/// The checks that Oclgrind makes, beyond that of accesses out of bounds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub struct Coverage {
    /// Whether it runs every work-group. Otherwise it runs only the first and the last.
    pub all_groups: bool,
    /// Whether it looks for data races.
    pub races: bool,
    /// Whether it looks for uses of unset values.
    pub uninitialized: bool,
}

impl Coverage {
    /// Returns as much as can be afforded for a launch, but for the check of unset values.
    pub(crate) fn affordable_for(launch: &Launch) -> Coverage {
        Coverage {
            all_groups: launch.work.items() <= MAX_WORK_ITEMS,
            races: launch.memory_bytes() <= MAX_RACE_BYTES,
            uninitialized: false,
        }
    }

    /// Returns the environment variables that set Oclgrind up for this coverage.
    pub(super) fn environment(self) -> Vec<(&'static str, &'static str)> {
        let switch = |is_on: bool| if is_on { "1" } else { "0" };
        let mut environment = vec![
            ("OCLGRIND_QUICK", switch(!self.all_groups)),
            ("OCLGRIND_DATA_RACES", switch(self.races)),
            ("OCLGRIND_UNINITIALIZED", switch(self.uninitialized)),
        ];
        environment.extend(FIXED_SETTINGS);
        environment
    }
}
