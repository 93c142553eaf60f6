//! Holds the commands before each of the latest launches, within bounds on the memory that they
//! take.

use super::order::{Access, Places};
use clreplay_format::commands::{Change, Command, Extent};
use std::collections::BTreeMap;

/// The most commands that are held. More between two launches are given up as unknown.
pub(super) const MOST_COMMANDS: usize = 20_000;
/// The most commands between two launches that keep the host's data. Each costs the bundle a file.
pub(super) const MOST_WITH_DATA: usize = 32;
/// The most intervals that are held. One that is not the latest is needed only by a thread which
/// others have overtaken on its way to the capture.
pub(super) const MOST_INTERVALS: usize = 64;

/// A command that has not reached the spool.
#[derive(Clone, Debug, PartialEq)]
pub struct Noted {
    /// The command, whose change has no data yet.
    pub command: Command,
    /// The bytes that the host gave, if they are kept.
    pub data: Option<Vec<u8>>,
}

impl Noted {
    /// Returns a command of a call of this function, without data.
    pub fn new(function: &str, target: Extent, change: Change) -> Noted {
        let command = Command {
            call: Some(function.into()),
            target,
            change,
            is_unordered: false,
        };
        Noted {
            command,
            data: None,
        }
    }

    /// Returns what it reads and writes.
    pub(super) fn accesses(&self) -> impl Iterator<Item = Access> {
        let Command { target, change, .. } = &self.command;
        let source = match change {
            Change::Copy { source } => Some(Access {
                bytes: source.clone(),
                writes: false,
            }),
            _ => None,
        };
        source.into_iter().chain([Access {
            bytes: target.clone(),
            writes: *change != Change::Read,
        }])
    }
}

/// The commands between two launches.
#[derive(Default)]
struct Interval {
    commands: Vec<Noted>,
    /// How many of them have data.
    with_data: usize,
    /// Whether some are missing, in which case none is held.
    is_abandoned: bool,
}

/// The latest intervals. One without commands has no entry.
#[derive(Default)]
pub struct Intervals {
    by_next_launch: BTreeMap<u64, Interval>,
    /// The first launch whose interval has not been dropped.
    first_held: u64,
    /// How many commands they have together.
    count: usize,
}

impl Intervals {
    /// Adds commands before a launch, and returns their places.
    pub fn add(&mut self, launch: u64, commands: Vec<Noted>) -> Places {
        let held = self.by_next_launch.get(&launch);
        let start = held.map_or(0, |interval| interval.commands.len());
        let indices = start..start + commands.len();
        for noted in commands {
            self.push(launch, noted);
        }
        self.make_room();
        Places { launch, indices }
    }

    fn push(&mut self, launch: u64, mut noted: Noted) {
        if launch < self.first_held {
            return;
        }
        if !self.has_room_for_data(launch) {
            noted.data = None;
        }
        let interval = self.by_next_launch.entry(launch).or_default();
        if !interval.is_abandoned {
            interval.with_data += usize::from(noted.data.is_some());
            interval.commands.push(noted);
            self.count += 1;
        }
    }

    /// Drops the oldest intervals until the rest are within the bounds.
    fn make_room(&mut self) {
        while self.count > MOST_COMMANDS || self.by_next_launch.len() > MOST_INTERVALS {
            let Some((launch, oldest)) = self.by_next_launch.pop_first() else {
                return;
            };
            self.count -= oldest.commands.len();
            self.first_held = self.first_held.max(launch + 1);
        }
    }

    /// Gives up the commands before a launch, those that are yet to come included.
    pub fn abandon(&mut self, launch: u64) {
        let abandoned = Interval {
            is_abandoned: true,
            ..Interval::default()
        };
        let replaced = self.by_next_launch.insert(launch, abandoned);
        self.count -= replaced.map_or(0, |interval| interval.commands.len());
        self.make_room();
    }

    pub fn has_room_for_data(&self, launch: u64) -> bool {
        let has_room = |it: &Interval| !it.is_abandoned && it.with_data < MOST_WITH_DATA;
        launch >= self.first_held && self.by_next_launch.get(&launch).is_none_or(has_room)
    }

    pub fn mark_unordered(&mut self, places: &Places) {
        let interval = self.by_next_launch.get_mut(&places.launch);
        let commands = interval.and_then(|it| it.commands.get_mut(places.indices.clone()));
        for noted in commands.into_iter().flatten() {
            noted.command.is_unordered = true;
        }
    }

    /// Returns the commands before a launch, unless some are missing.
    pub fn before(&self, launch: u64) -> Option<Vec<Noted>> {
        match self.by_next_launch.get(&launch) {
            _ if launch < self.first_held => None,
            Some(interval) if interval.is_abandoned => None,
            Some(interval) => Some(interval.commands.clone()),
            None => Some(Vec::new()),
        }
    }
}
