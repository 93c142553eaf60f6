//! The processes that this one descends from, as `/proc` shows them.

use super::locks::scope_of_pids;
use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;

/// The places of a process's parent and group among the fields of `/proc/PID/stat` that follow its
/// name.
const PARENT_FIELD: usize = 1;
const GROUP_FIELD: usize = 2;

/// A process of this machine, which may have ended.
#[derive(Clone, Copy)]
pub struct Relative(u32);

impl Relative {
    /// Returns this process.
    pub fn myself() -> Relative {
        Relative(std::process::id())
    }

    /// Returns a name that no other running process has, on any machine or in any container. It is
    /// fit for a file.
    pub fn unique_name(self) -> String {
        format!("{:x}-{}", scope_of_pids(), self.0)
    }

    /// Returns the process that started it, or else has adopted it.
    pub fn parent(self) -> Option<Relative> {
        self.named_in_stat(PARENT_FIELD)
    }

    /// Returns the first process of the command that it is part of, if a shell or a service manager
    /// has made a group of that. An orphan keeps it.
    pub fn leader(self) -> Option<Relative> {
        self.named_in_stat(GROUP_FIELD)
    }

    /// Returns whether its program was started with this variable.
    pub fn was_started_with(self, name: &str, value: &OsStr) -> bool {
        let entry = [name.as_bytes(), b"=", value.as_bytes()].concat();
        let environment = self.read("environ").unwrap_or_default();
        environment.split(|&byte| byte == 0).any(|it| it == entry)
    }

    /// Returns whether it seems to be a copy of `other` that has not started another program.
    pub fn is_fork_of(self, other: Relative) -> bool {
        let is_same = |file| {
            self.read(file)
                .is_some_and(|it| other.read(file) == Some(it))
        };
        is_same("cmdline") && is_same("environ")
    }

    fn read(self, file: &str) -> Option<Vec<u8>> {
        fs::read(format!("/proc/{}/{file}", self.0)).ok()
    }

    fn named_in_stat(self, field: usize) -> Option<Relative> {
        let stat = self.read("stat")?;
        // The name stands in parentheses, and may itself hold any bytes.
        let after_name = stat.rsplit(|&byte| byte == b')').next()?;
        let mut fields = str::from_utf8(after_name).ok()?.split_whitespace();
        let pid = fields.nth(field)?.parse().ok()?;
        // A process outside our container has the id 0.
        (pid != 0).then_some(Relative(pid))
    }
}
