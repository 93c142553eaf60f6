//! How much more memory this process can get.

use super::descriptors::with_own_descriptors;
use std::fs;
use std::path::Path;

const KIBIBYTE: u64 = 1024;

/// Returns the bytes that the machine has free, or the part that a container or a batch job allows.
pub fn spare_memory() -> u64 {
    with_own_descriptors(read_spare_memory)
}

fn read_spare_memory() -> u64 {
    let report = fs::read_to_string("/proc/meminfo").unwrap_or_default();
    let available = bytes_in(&report, "MemAvailable:").unwrap_or(u64::MAX);
    available.min(spare_in_control_groups().unwrap_or(u64::MAX))
}

/// Returns the bytes that the process may still map under `ulimit -v` and `ulimit -d`.
pub fn spare_address_space() -> u64 {
    let spare_under = |resource, usage| {
        let mut limit = libc::rlimit {
            rlim_cur: libc::RLIM_INFINITY,
            rlim_max: libc::RLIM_INFINITY,
        };
        // SAFETY: the structure outlives the call.
        unsafe { libc::getrlimit(resource, &mut limit) };
        if limit.rlim_cur == libc::RLIM_INFINITY {
            return u64::MAX;
        }
        let status = with_own_descriptors(|| fs::read_to_string("/proc/self/status"));
        let used = bytes_in(&status.unwrap_or_default(), usage).unwrap_or(0);
        limit.rlim_cur.saturating_sub(used)
    };
    spare_under(libc::RLIMIT_AS, "VmSize:").min(spare_under(libc::RLIMIT_DATA, "VmData:"))
}

/// Returns the least room in this process's control group and in the groups above it.
fn spare_in_control_groups() -> Option<u64> {
    let groups = fs::read_to_string("/proc/self/cgroup").unwrap_or_default();
    let own = groups.lines().find_map(|line| line.strip_prefix("0::/"));
    let lineage = Path::new(own.unwrap_or_default()).ancestors();
    let folders = lineage.map(|group| Path::new("/sys/fs/cgroup").join(group));
    folders.filter_map(|folder| spare_in_group(&folder)).min()
}

/// Returns a group's limit less its anonymous memory. Its cached files give way when they must.
fn spare_in_group(folder: &Path) -> Option<u64> {
    let limit = fs::read_to_string(folder.join("memory.max")).ok()?;
    let limit: u64 = limit.trim().parse().ok()?;
    let statistics = fs::read_to_string(folder.join("memory.stat")).unwrap_or_default();
    Some(limit.saturating_sub(number_in(&statistics, "anon").unwrap_or(0)))
}

/// Reads a line such as `VmSize: 12 kB`.
fn bytes_in(report: &str, key: &str) -> Option<u64> {
    Some(number_in(report, key)? * KIBIBYTE)
}

/// Returns the number that follows a line's first word.
fn number_in(report: &str, key: &str) -> Option<u64> {
    report.lines().find_map(|line| {
        let mut words = line.split_whitespace();
        words.next().filter(|&first| first == key)?;
        words.next()?.parse().ok()
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_groups_room_is_its_limit_less_its_anonymous_memory() {
        let folder = tempfile::tempdir().unwrap();
        fs::write(folder.path().join("memory.max"), "1000\n").unwrap();
        let statistics = "anon_thp 7\nfile 600\nanon 300\n";
        fs::write(folder.path().join("memory.stat"), statistics).unwrap();
        assert_eq!(spare_in_group(folder.path()), Some(700));
    }

    #[test]
    fn a_group_without_a_limit_sets_none() {
        let folder = tempfile::tempdir().unwrap();
        fs::write(folder.path().join("memory.max"), "max\n").unwrap();
        assert_eq!(spare_in_group(folder.path()), None);
    }
}
