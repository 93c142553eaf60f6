//! Follows the commands and launches of one capture, to know where each byte's value came from.
//!
//! It reads no memory. The comparison tells it where a pair of launches left the same bytes and
//! where it wrote different ones, and of any other launch it knows which chunks that changed. So
//! whatever a launch may have written is never taken for the host's, nor for unset.

use super::marks::Marks;
use super::origin::{Origin, OriginKind};
use crate::flow::{self, Rows, Window};
use clreplay_format::bundle::Bundle;
use clreplay_format::commands::{Change, Command, Extent};
use clreplay_format::launch::{Launch, LaunchId};
use clreplay_format::memory::Allocation;
use std::collections::{HashMap, HashSet, VecDeque};
use std::ops::Range;
use std::rc::Rc;

/// A command with more rows than this is not followed, and all that it spans becomes unknown.
const MOST_ROWS: u64 = 1 << 14;

/// What a pair of launches has left in some bytes of one of its allocations.
pub(super) struct Outcome {
    pub allocation: usize,
    pub bytes: Range<u64>,
    /// Whether they are the same in both. Otherwise a kernel may have made them differ.
    pub agrees: bool,
}

impl Outcome {
    /// Returns the outcomes of a pair whose outputs are the same.
    pub fn all_agree(launch: &Launch) -> Vec<Outcome> {
        let whole = |(allocation, it): (usize, &Allocation)| Outcome {
            allocation,
            bytes: 0..it.size,
            agrees: true,
        };
        launch.allocations.iter().enumerate().map(whole).collect()
    }
}

/// The origins of one capture's bytes, just before or just after one of its launches.
pub(super) struct Ledger<'a> {
    bundle: &'a Bundle,
    capture: usize,
    saved: HashSet<LaunchId>,
    /// The launch that it has come to.
    last: Option<LaunchId>,
    /// The memory of that launch, by allocation. It has none while it is asked about an earlier
    /// one.
    windows: Vec<Window>,
    /// Bytes without a mark have an unknown origin.
    marks: Marks<Rc<Origin>>,
}

impl<'a> Ledger<'a> {
    pub fn new(bundle: &'a Bundle, capture: usize) -> Ledger<'a> {
        Ledger {
            bundle,
            capture,
            saved: bundle.manifest.entries().iter().map(|it| it.id).collect(),
            last: None,
            windows: Vec::new(),
            marks: Marks::new(),
        }
    }

    /// Goes on to just before a launch, which is to be compared with `partner`.
    pub fn approach(&mut self, launch: &Launch, partner: &Launch) {
        let id = launch.id();
        // Threads may make their launches in another order than in the other capture.
        if self.last.is_some_and(|last| id <= last) {
            self.windows.clear();
            return;
        }
        for skipped in self.launches_before(id) {
            match self.bundle.launch(skipped) {
                Ok(skipped) => {
                    self.enter(&skipped, &[]);
                    self.leave(&skipped, None);
                }
                // The comparison does not need it, so it counts as missing.
                Err(_) => self.marks.clear(),
            }
        }
        self.enter(launch, partner.commands.as_deref().unwrap_or_default());
    }

    /// Returns the launches that lead up to one, from the last that it has seen. If one is missing,
    /// it forgets everything and returns those after that.
    fn launches_before(&mut self, id: LaunchId) -> Vec<LaunchId> {
        let earlier = (0..id.number).rev().map(|number| LaunchId { number, ..id });
        let is_unseen = |it: &LaunchId| Some(*it) != self.last && self.saved.contains(it);
        let mut unseen: Vec<LaunchId> = earlier.clone().take_while(is_unseen).collect();
        if earlier.clone().nth(unseen.len()) != self.last {
            self.marks.clear();
        }
        unseen.reverse();
        unseen
    }

    /// Follows the commands before a launch. `others` are those of its partner.
    fn enter(&mut self, launch: &Launch, others: &[Command]) {
        self.last = Some(launch.id());
        self.windows = Window::all_of(launch);
        self.windows.sort_by_key(|window| window.allocation);
        let Some(commands) = &launch.commands else {
            return self.marks.clear();
        };
        let mut twins = Twins::among(others);
        for (index, command) in commands.iter().enumerate() {
            let kind = match &command.change {
                Change::Read => continue,
                Change::Create => OriginKind::Unset,
                Change::Copy { .. } => OriginKind::Copy,
                Change::Unexplained { .. } => OriginKind::OtherCall,
                _ if twins.has_same_bytes(command) => OriginKind::Unexplained,
                _ if flow::is_opened_to_host(commands, index) => OriginKind::Pointer,
                Change::Write { .. } | Change::Map { .. } | Change::Fill { .. } => OriginKind::Host,
            };
            let origin = self.origin(kind, command.call.as_deref(), launch.number);
            self.follow(command, &origin);
        }
    }

    fn origin(&self, kind: OriginKind, by: Option<&str>, launch: u64) -> Rc<Origin> {
        Rc::new(match kind {
            OriginKind::Unexplained => Origin::of_kind(kind),
            _ => Origin {
                kind,
                by: by.map(String::from),
                launch: Some(launch),
                capture: self.capture,
            },
        })
    }

    fn follow(&mut self, command: &Command, origin: &Rc<Origin>) {
        let Command { target, change, .. } = command;
        let source = match change {
            Change::Copy { source } => Some(source),
            _ => None,
        };
        let has_many_rows = |extent: &Extent| extent.bytes() / extent.size > MOST_ROWS;
        if has_many_rows(target) || source.is_some_and(has_many_rows) {
            return self.marks.set(target.object, target.span(), None);
        }
        let pieces = match source {
            Some(source) => self.copied(source, origin),
            None => vec![(0..target.bytes(), Some(origin.clone()))],
        };
        let rows = Rows::of(target);
        for (positions, origin) in pieces {
            for (_, offsets) in rows.runs(positions) {
                self.marks.set(target.object, offsets, origin.clone());
            }
        }
    }

    /// Returns the origins that a copy passes on, by their positions in it.
    fn copied(&self, source: &Extent, copy: &Rc<Origin>) -> Vec<(Range<u64>, Option<Rc<Origin>>)> {
        let passed_on = |it: Rc<Origin>| {
            if it.kind.should_agree() {
                copy.clone()
            } else {
                it
            }
        };
        let mut pieces = Vec::new();
        for (first, row) in Rows::of(source).runs(0..source.bytes()) {
            let position = |offset| first + (offset - row.start);
            for (bytes, origin) in self.marks.get(source.object, row.clone()) {
                pieces.push((
                    position(bytes.start)..position(bytes.end),
                    origin.map(passed_on),
                ));
            }
        }
        pieces
    }

    /// Cuts some bytes of one of the approached launch's allocations into pieces of one origin.
    pub fn origins(&self, allocation: usize, bytes: Range<u64>) -> Vec<(Range<u64>, Rc<Origin>)> {
        let mut in_allocation = Marks::new();
        for (object, offsets, start) in self.in_objects(allocation, &bytes) {
            let place = |offset| start + (offset - offsets.start);
            for (piece, origin) in self.marks.get(object, offsets.clone()) {
                in_allocation.set(0, place(piece.start)..place(piece.end), origin);
            }
        }
        let unknown = || Rc::new(Origin::of_kind(OriginKind::Unknown));
        let pieces = in_allocation.get(0, bytes).into_iter();
        pieces
            .map(|(piece, it)| (piece, it.unwrap_or_else(unknown)))
            .collect()
    }

    /// Returns where some bytes of an allocation lie: each object, the offsets there, and where
    /// those start in the allocation.
    fn in_objects(&self, allocation: usize, bytes: &Range<u64>) -> Vec<(u64, Range<u64>, u64)> {
        let first = self
            .windows
            .partition_point(|it| it.allocation < allocation);
        let windows = self.windows[first..]
            .iter()
            .take_while(|it| it.allocation == allocation);
        let overlaps = windows.filter_map(|window| {
            let start = bytes.start.max(window.bytes.start);
            let length = bytes.end.min(window.bytes.end).checked_sub(start)?;
            let first = window.address_of(start);
            Some((first.object, first.offset..first.offset + length, start))
        });
        overlaps.collect()
    }

    /// Goes across the approached launch. Without `outcomes`, all that it changed may differ.
    pub fn leave(&mut self, launch: &Launch, outcomes: Option<&[Outcome]>) {
        if !launch.gaps.is_empty() {
            return self.marks.clear();
        }
        let agreed = self.origin(OriginKind::Unexplained, None, launch.number);
        let written = self.origin(OriginKind::Launch, Some(&launch.kernel), launch.number);
        let changed = outcomes.map_or_else(|| changed_chunks(launch), |_| Vec::new());
        for outcome in outcomes.unwrap_or(&changed) {
            let origin = if outcome.agrees { &agreed } else { &written };
            for (object, offsets, _) in self.in_objects(outcome.allocation, &outcome.bytes) {
                self.marks.set(object, offsets, Some(origin.clone()));
            }
        }
    }
}

/// Returns the chunks that a launch changed, or may have.
fn changed_chunks(launch: &Launch) -> Vec<Outcome> {
    let mut outcomes = Vec::new();
    for (index, allocation) in launch.allocations.iter().enumerate() {
        let after = allocation.after.as_ref();
        let is_changed =
            |&chunk: &usize| after.is_none_or(|it| it[chunk] != allocation.before[chunk]);
        let changed = (0..allocation.before.len()).filter(is_changed);
        outcomes.extend(changed.map(|chunk| Outcome {
            allocation: index,
            bytes: allocation.chunk_range(chunk),
            agrees: false,
        }));
    }
    outcomes
}

/// The other capture's writes, maps and fills, by where they start and how many bytes they have.
/// Their objects do not count, since the two captures may number those differently.
struct Twins<'a>(HashMap<(u64, u64), VecDeque<&'a Command>>);

impl<'a> Twins<'a> {
    fn among(commands: &'a [Command]) -> Twins<'a> {
        let is_from_host = |it: &&Command| {
            matches!(
                it.change,
                Change::Write { .. } | Change::Map { .. } | Change::Fill { .. }
            )
        };
        let mut twins = Twins(HashMap::new());
        for command in commands.iter().filter(is_from_host) {
            twins.like(command).push_back(command);
        }
        twins
    }

    fn like(&mut self, Command { target, .. }: &Command) -> &mut VecDeque<&'a Command> {
        self.0.entry((target.offset, target.bytes())).or_default()
    }

    /// Takes the next command that is like this one, and returns whether both gave the same bytes.
    fn has_same_bytes(&mut self, command: &Command) -> bool {
        let Command { target, change, .. } = command;
        let are_known = change.data().is_some() || matches!(change, Change::Fill { .. });
        let is_same =
            |twin: &Command| twin.change == *change && twin.target.strides == target.strides;
        self.like(command).pop_front().is_some_and(is_same) && are_known
    }
}
