//! Chooses the bytes that a launch must leave alone, and that can be watched.

use super::arguments::{End, HostAccess, Reached};
use super::budget::Budgets;
use super::ledger::Place;
use super::padding::PADDING_BYTES;
use super::usage::Usage;
use crate::cl::Source;
use crate::objects::extensions;
use crate::objects::memory::Mem;
use clreplay_format::image::ImageKind;
use clreplay_wire::trace::{Certainty, Config, HazardKind, HazardMemory, Unwatched};
use std::ops::Range;
use std::sync::Arc;

/// How the contents of watched bytes before a launch are known.
#[derive(Clone, Copy, PartialEq)]
pub enum Baseline {
    /// They are read.
    Read,
    /// They are padding, and get a canary.
    Canary {
        /// Whether only launches that have the memory as an argument can damage it.
        lasts: bool,
    },
}

/// Bytes that a launch must leave alone.
pub struct Target {
    pub kind: HazardKind,
    /// How sure a change to them is to be a kernel's mistake.
    pub certainty: Certainty,
    pub argument: Option<u32>,
    /// The argument's memory. Its `bytes` are the watched ones.
    pub memory: HazardMemory,
    pub place: Place,
    /// What they are read from, and where they start there.
    pub source: Source,
    pub start: u64,
    pub baseline: Baseline,
}

/// What is watched of one launch.
#[derive(Default)]
pub struct Plan {
    pub targets: Vec<Target>,
    pub unwatched: Vec<Unwatched>,
}

impl Reached {
    /// Returns a target of this argument, whose `bytes` are counted from the start of its memory.
    fn target(&self, kind: HazardKind, bytes: Range<u64>) -> Target {
        let in_object = |offset| self.place.bytes.start + offset;
        Target {
            kind,
            certainty: Certainty::Certain,
            argument: Some(self.index),
            memory: HazardMemory {
                kind: self.kind,
                handle: self.handle,
                size: self.source.size(),
                bytes: bytes.start as i64..bytes.end as i64,
            },
            place: Place {
                object: self.place.object,
                bytes: in_object(bytes.start)..in_object(bytes.end),
            },
            source: self.source.clone(),
            start: bytes.start,
            baseline: Baseline::Read,
        }
    }
}

/// Makes the plan of one launch.
pub struct Planner<'a> {
    pub config: &'a Config,
    pub kernel: &'a str,
    pub arguments: &'a [Reached],
    pub budgets: &'a Budgets,
    /// Whether the context has one device, and so one copy of each buffer.
    pub has_lone_device: &'a dyn Fn() -> bool,
}

impl Planner<'_> {
    pub fn plan(&self) -> Plan {
        let mut plan = Plan::default();
        for argument in self.arguments {
            // Memory that is several arguments is watched once.
            let same = self
                .arguments
                .iter()
                .filter(|it| it.handle == argument.handle);
            let same: Vec<&Reached> = same.collect();
            if same[0].index != argument.index {
                continue;
            }
            let first_new = plan.targets.len();
            if self.config.looks_for(HazardKind::Overflow) {
                self.watch_end(argument, &mut plan);
            }
            let is_promised = argument.is_read_only || argument.usage == Usage::WritesThroughConst;
            if is_promised && self.config.looks_for(HazardKind::ReadOnlyWrite) {
                self.watch_contents(argument, &mut plan);
            }
            if same.len() > 1 {
                for target in &mut plan.targets[first_new..] {
                    target.argument = None;
                }
            }
        }
        plan
    }

    fn watch_end(&self, argument: &Reached, plan: &mut Plan) {
        let size = argument.source.size();
        match &argument.end {
            &End::Padding(padding) => plan.targets.push(Target {
                // SAFETY: we have made the memory larger by as much.
                source: unsafe { argument.source.extended(padding) },
                baseline: Baseline::Canary {
                    lasts: argument.host == HostAccess::Never && !has_unseen_writers(),
                },
                ..argument.target(HazardKind::Overflow, size..size + padding)
            }),
            End::Parent(parent) => match self.neighbours(argument, parent) {
                Some(target) => plan.targets.push(target),
                None => plan.unwatched.push(Unwatched::EndOfSubBuffer),
            },
            End::Unpadded => plan.unwatched.push(Unwatched::EndWithoutPadding),
            End::Nothing => {}
        }
    }

    /// Returns the bytes that follow a sub-buffer in its parent, if only a command can change them.
    fn neighbours(&self, argument: &Reached, parent: &Arc<Mem>) -> Option<Target> {
        let is_private = argument.host == HostAccess::Never && !has_unseen_writers();
        if !is_private || !(self.has_lone_device)() || !parent.answers_queries() {
            return None;
        }
        let padding = parent.padded().map_or(0, |padded| padded.padding);
        // SAFETY: we have made the parent larger by as much.
        let source = unsafe { parent.source().ok()?.extended(padding) };

        // They end where the launch's next argument begins.
        let start = argument.place.bytes.end;
        let mut end = source.size().min(start + PADDING_BYTES);
        for other in self.arguments {
            if other.place.object == argument.place.object && other.place.bytes.end > start {
                end = end.min(other.place.bytes.start);
            }
        }
        let length = end.checked_sub(start).filter(|&length| length > 0)?;
        let size = argument.source.size();
        Some(Target {
            source,
            start,
            ..argument.target(HazardKind::Overflow, size..size + length)
        })
    }

    fn watch_contents(&self, argument: &Reached, plan: &mut Plan) {
        let size = argument.source.size();
        let window = self
            .budgets
            .window(self.kernel, argument.index, size, argument.usage);
        if window != Some(0..size) {
            plan.unwatched
                .push(Unwatched::PartOfReadOnly(self.kernel.into()));
        }
        let Some(mut window) = window else {
            return;
        };
        if let Some(shape) = argument
            .image
            .as_ref()
            .filter(|it| it.kind != ImageKind::D1Buffer)
        {
            window = shape.whole_rows(window);
        }
        plan.targets.push(Target {
            certainty: certainty_of_change(argument),
            ..argument.target(HazardKind::ReadOnlyWrite, window)
        });
    }
}

/// Returns whether a function that we do not know may write to any memory.
fn has_unseen_writers() -> bool {
    extensions::first_to_act().is_some()
}

/// Returns how surely a change to an argument's contents during a launch is the kernel's mistake.
fn certainty_of_change(argument: &Reached) -> Certainty {
    let is_in_source = argument.usage != Usage::Unknown;
    let is_the_kernels = match argument.host {
        HostAccess::Never => is_in_source || !has_unseen_writers(),
        HostAccess::Possible => is_in_source,
        HostAccess::Concurrent => false,
    };
    // C allows `const` to be cast away, where the memory itself is writable.
    if is_the_kernels && argument.is_read_only {
        Certainty::Certain
    } else {
        Certainty::Possible
    }
}
