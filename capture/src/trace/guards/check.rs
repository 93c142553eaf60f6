//! The commands that we put on both sides of one launch, and what they find.

use super::blame::Finding;
use super::canary::{self, Contents};
use super::ledger::{Tail, Watch};
use super::targets::{Baseline, Target};
use crate::api::{EventRef, QueueRef};
use crate::cl::{self, Event, StagingBuffer};
use clreplay_wire::mutex::lock;
use clreplay_wire::trace::{HazardKind, HazardMemory, MemoryKind, Unwatched};
use std::mem;
use std::ops::Range;
use std::sync::{Arc, Mutex};

/// How a check learns what watched bytes hold before its launch.
pub enum Before {
    /// It reads them.
    Read,
    /// It writes the canary.
    WriteCanary(Arc<Mutex<Tail>>),
    /// The check before it in the queue has read them.
    Inherit(Arc<Mutex<Tail>>),
}

/// One watch of a check.
pub struct Part {
    pub target: Target,
    pub watch: Arc<Watch>,
    pub before: Before,
}

impl Part {
    fn length(&self) -> usize {
        (self.target.place.bytes.end - self.target.place.bytes.start) as usize
    }

    /// Returns how much host memory it takes: the contents after the launch, and perhaps before.
    fn staging_bytes(&self) -> usize {
        match self.before {
            Before::Read => 2 * self.length(),
            Before::WriteCanary(_) | Before::Inherit(_) => self.length(),
        }
    }

    fn in_source(&self) -> Range<u64> {
        self.target.start..self.target.start + self.length() as u64
    }

    fn canary(&self) -> &'static [u8] {
        match self.target.baseline {
            Baseline::Canary { .. } => canary::of(self.target.place.object, self.length()),
            Baseline::Read => &[],
        }
    }

    /// Gives the part up. The launch stays a suspect, and the padding may hold anything.
    pub fn abandon(&self) {
        self.watch.suspect.is_innocent.get_or_init(|| false);
        if let Before::WriteCanary(tail) | Before::Inherit(tail) = &self.before {
            *lock(tail) = Tail::Unknown;
        }
    }

    /// Looks at its stretch of the staging buffer.
    fn judge(&self, staged: &[u8], outcome: &mut Outcome) {
        let (after, read_before) = staged.split_at(self.length());
        let canary = self.canary();
        let inherited = match &self.before {
            Before::Read => None,
            Before::WriteCanary(tail) | Before::Inherit(tail) => {
                let found = if after == canary {
                    Tail::Canary
                } else {
                    Tail::Damaged(after.into())
                };
                Some(mem::replace(&mut *lock(tail), found))
            }
        };
        let before = match &inherited {
            None => read_before,
            Some(Tail::Canary) => canary,
            Some(Tail::Damaged(bytes)) => bytes,
            // The check that failed has been reported.
            Some(Tail::Unknown) => after,
        };
        let contents = Contents {
            start: self.target.place.bytes.start,
            before,
            after,
            canary,
        };
        self.report(&contents, outcome);
    }

    fn report(&self, contents: &Contents, outcome: &mut Outcome) {
        let Part { target, watch, .. } = self;
        let mut others = mem::take(&mut *lock(&watch.others));
        // An image's pixels need not lie in its object as they do in our copy.
        if target.memory.kind == MemoryKind::Image && !others.excused.is_empty() {
            others.excused.push(target.place.bytes.clone());
        }
        let changes = canary::compare(contents, &others.excused);
        watch
            .suspect
            .is_innocent
            .get_or_init(|| changes.unexcused.is_none());
        if changes.has_excused {
            outcome.unwatched.push(match target.kind {
                HazardKind::Overflow => Unwatched::EndOfSubBuffer,
                _ => Unwatched::SharedReadOnly,
            });
        }
        let Some(changed) = changes.unexcused else {
            return;
        };
        let in_memory = |offset: u64| target.memory.bytes.start + (offset - contents.start) as i64;
        outcome.findings.push(Finding {
            kind: target.kind,
            certainty: target.certainty,
            memory: HazardMemory {
                bytes: in_memory(changed.start)..in_memory(changed.end),
                ..target.memory
            },
            suspect: watch.suspect.clone(),
            rivals: others.rivals,
        });
    }
}

/// What checks have found.
#[derive(Default)]
pub struct Outcome {
    pub findings: Vec<Finding>,
    pub unwatched: Vec<Unwatched>,
}

/// The commands of one launch's watches, and the host memory that they read into.
pub struct Check {
    staging: StagingBuffer,
}

/// Returns each part with the offset of its stretch in the staging buffer.
fn laid_out(parts: &[Part]) -> impl Iterator<Item = (&Part, usize)> {
    parts.iter().scan(0, |next, part| {
        let offset = *next;
        *next += part.staging_bytes();
        Some((part, offset))
    })
}

impl Check {
    /// Enqueues what must come before the launch, which waits for the events `after`.
    pub fn begin(parts: &[Part], queue: QueueRef, after: &[EventRef]) -> cl::Result<Check> {
        let mut staging = StagingBuffer::heap(parts.iter().map(Part::staging_bytes).sum())?;
        for (part, offset) in laid_out(parts) {
            let source = &part.target.source;
            match part.before {
                Before::Read => {
                    staging.read(
                        queue,
                        source,
                        part.in_source(),
                        offset + part.length(),
                        after,
                    )?;
                }
                Before::WriteCanary(_) => {
                    staging.write(queue, source, part.target.start, part.canary(), after)?;
                }
                Before::Inherit(_) => {}
            }
        }
        Ok(Check { staging })
    }

    /// Enqueues what comes after the launch. In an out-of-order queue, `after` has its event.
    pub fn end(&mut self, parts: &[Part], queue: QueueRef, after: &[EventRef]) -> cl::Result<()> {
        for (part, offset) in laid_out(parts) {
            self.staging
                .read(queue, &part.target.source, part.in_source(), offset, after)?;
        }
        Ok(())
    }

    /// Returns the events of its commands so far.
    pub fn events(&self) -> Vec<Event> {
        self.staging.share_events()
    }

    pub fn bytes(&self) -> usize {
        self.staging.size()
    }

    pub fn is_running(&self) -> bool {
        self.staging.is_busy()
    }

    /// Looks at what its commands have read, once they have ended.
    pub fn judge(mut self, parts: &[Part], outcome: &mut Outcome) -> cl::Result<()> {
        let staged = self.staging.finish()?;
        for (part, offset) in laid_out(parts) {
            part.judge(&staged[offset..][..part.staging_bytes()], outcome);
        }
        Ok(())
    }
}
