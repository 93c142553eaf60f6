//! What a capture saved, and what it did not.

use super::control::Spool;
use crate::ui;
use clreplay_format::launch::{Launch, LaunchId};
use clreplay_format::program::Program;
use clreplay_wire::spool::{Control, Listed};
use std::collections::{BTreeMap, BTreeSet, HashSet};

#[derive(Default)]
pub struct Summary {
    pub hashes_only: bool,
    pub saved: Vec<LaunchId>,
    /// Every kernel that the application launched.
    pub kernels: BTreeSet<String>,
    /// By process and number.
    pub listed: BTreeMap<(u32, u64), Listed>,
    /// By process.
    pub launches: BTreeMap<u32, u64>,
    /// How many processes called OpenCL through the library.
    pub loaded: u64,
    /// Launches that will not be judged, by the reason.
    pub unjudged: BTreeMap<String, Vec<String>>,
    /// Launches that the user should know more of, by what.
    pub remarks: BTreeMap<String, Vec<String>>,
    pub damage: Vec<String>,
    /// What stopped the sealing.
    pub error: Option<String>,
    pub dropped: u64,
    pub refused: u64,
    lost: Option<(u64, std::io::Error)>,
    panicked: bool,
    /// Whether `--rank` was asked of processes that have none.
    lacks_ranks: bool,
    /// Launches with program-scope variables, as process and number, and those that follow another.
    stateful: HashSet<(u32, u64)>,
    followers: Vec<((u32, u64), String)>,
}

const TIED: &str = "built from a binary, so only this driver can replay it; --reject-binaries makes most applications \
                    build from source";

impl Summary {
    pub(super) fn note(&mut self, launch: &Launch, program: &Program, failure: Option<String>) {
        let id = launch.id();
        let label = || {
            if id.build {
                id.to_string()
            } else {
                format!("{id} ({})", launch.kernel)
            }
        };
        let add = |list: &mut BTreeMap<String, Vec<String>>, text: String| {
            list.entry(text).or_default().push(label())
        };
        match failure {
            Some(log) if id.build => {
                let first = log
                    .lines()
                    .find(|line| line.contains("error"))
                    .or(log.lines().next());
                add(
                    &mut self.remarks,
                    format!("failed: {}", first.unwrap_or_default()),
                );
            }
            None if id.build => add(
                &mut self.remarks,
                "the application ended inside the compiler".into(),
            ),
            Some(cause) => add(
                &mut self.unjudged,
                format!("saved without outputs: {cause}"),
            ),
            None if launch.finished || !launch.gaps.is_empty() => {}
            None => add(
                &mut self.unjudged,
                "saved without outputs: the application ended while it ran".into(),
            ),
        }
        launch
            .gaps
            .iter()
            .for_each(|gap| add(&mut self.unjudged, format!("cannot be replayed: {gap}")));
        launch
            .doubts
            .iter()
            .for_each(|doubt| add(&mut self.remarks, format!("may not replay: {doubt}")));
        if program.is_tied_to_driver() {
            add(&mut self.remarks, TIED.into());
        }
        if program.variables {
            self.stateful.insert((id.process, id.number));
            self.followers.extend(
                launch
                    .follows
                    .map(|earlier| ((id.process, earlier), label())),
            );
        }
    }

    pub(super) fn read_counters(&mut self, spool: &Spool) {
        self.launches = spool
            .members()
            .iter()
            .map(|member| (member.process.index, member.launches))
            .collect();
        self.listed.retain(|(process, number), _| {
            self.launches
                .get(process)
                .is_some_and(|count| number < count)
        });
        self.lacks_ranks = spool.settings.selection.ranks.is_some()
            && spool.members().iter().all(|it| it.process.rank.is_none());
        self.loaded = spool.get(Control::Loaded);
        self.refused = spool.get(Control::Refused);
        self.dropped = self.dropped.saturating_add(spool.get(Control::Dropped));
        self.panicked = spool.get(Control::Panicked) != 0;
        let cause = std::io::Error::from_raw_os_error(spool.get(Control::LostErrno) as i32);
        self.lost = Some((spool.get(Control::Lost), cause)).filter(|lost| lost.0 > 0);
        for (_, label) in self
            .followers
            .iter()
            .filter(|(earlier, _)| !self.stateful.contains(earlier))
        {
            self.remarks
                .entry(format!(
                    "may not replay: {}",
                    clreplay_format::launch::Doubt::UnknownVariables
                ))
                .or_default()
                .push(label.clone());
        }
    }

    /// Why selected launches are not in the bundle. The bundle keeps these as notes.
    pub fn omissions(&self) -> Vec<String> {
        let mut notes: Vec<String> = self.damage.iter().take(20).cloned().collect();
        match &self.error {
            Some(error) => notes.push(format!("the capture stopped early: {error}")),
            None if self.dropped > 0 => notes.push(format!(
                "--max-size left out {}",
                ui::count(self.dropped, "selected launch")
            )),
            None => {}
        }
        if let Some((count, cause)) = &self.lost {
            notes.push(format!(
                "{} could not be written: {cause}",
                ui::count(*count, "selected launch")
            ));
        }
        if self.panicked {
            notes.push("the capture stopped early, because of a bug in clreplay".into());
        }
        notes
    }

    /// Whether launches are missing that the user did not mean to leave out.
    pub(super) fn has_losses(&self) -> bool {
        !self.damage.is_empty() || self.lost.is_some() || self.panicked
    }

    /// Why there is no launch to show.
    pub fn why_nothing(&self) -> String {
        let total = self
            .launches
            .values()
            .fold(0u64, |total, &count| total.saturating_add(count));
        match total {
            _ if self.refused > 0 => format!("the driver refused {}", ui::count(self.refused, "selected launch")),
            0 if self.loaded > 0 => "the application called OpenCL, but launched no kernel; `clreplay devices` shows whether \
                                     there is a device"
                .into(),
            0 => "the application made no OpenCL call that we could see. Is a driver installed (`clreplay devices`)? If the \
                  application has a loader of its own, try --via shim"
                .into(),
            _ if self.lacks_ranks => "--rank was given, but no process has an MPI rank; --process needs none".into(),
            _ => format!(
                "the selection matched none of the application's {}{}. Its kernels: {}. `clreplay list` shows every launch",
                ui::count(total, "launch"),
                if self.launches.len() == 1 { format!(" (0 to {})", total - 1) } else { format!(" in {} processes", self.launches.len()) },
                ui::join_truncated(&self.kernels, 30),
            ),
        }
    }
}
