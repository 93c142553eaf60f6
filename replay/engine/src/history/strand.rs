//! Some bytes of a value on their way back, and what their changes say of who wrote them.
//!
//! Going back, a strand knows what its bytes *will* be. A map may or may not have changed them, and
//! the host may have stored into a copy's source. So those steps stay *unconfirmed* until the bytes
//! are next seen, in an earlier launch or in a command's data.

use super::step::{Moment, Sighting, Spot, Step, Writer};
use crate::flow::{Address, Window};
use std::mem;
use std::ops::Range;

/// What the bytes were at some earlier moment.
pub(super) enum Found {
    /// These.
    Bytes(Vec<u8>),
    /// The bundle does not say.
    Unknown,
    /// They had no value yet.
    Unset,
}

impl From<Option<Vec<u8>>> for Found {
    fn from(bytes: Option<Vec<u8>>) -> Found {
        bytes.map_or(Found::Unknown, Found::Bytes)
    }
}

/// Bytes of a value that follow each other in memory, and have had the same writers so far.
pub(super) struct Strand {
    /// Which bytes of the value they are.
    part: Range<usize>,
    /// Where they start. Memory that several objects share has an address in each.
    addresses: Vec<Address>,
    /// The launch that held them last, unless a copy has moved them since.
    sighting: Option<Sighting>,
    /// What they are, if that is known, and when that was seen.
    bytes: Option<Vec<u8>>,
    seen: Moment,
    /// The steps since then, latest first.
    unconfirmed: Vec<Step>,
    /// The [`Writer::Unchanged`] step that may still grow.
    run: Option<Step>,
    /// The steps that are final, until the walk takes them.
    pub finished: Vec<Step>,
    /// Whether it has reached where its bytes came from.
    pub has_ended: bool,
}

impl Strand {
    /// Starts a strand of a whole value of this size, of which nothing is known.
    pub fn new(size: usize, moment: Moment) -> Strand {
        Strand {
            part: 0..size,
            addresses: Vec::new(),
            sighting: None,
            bytes: None,
            seen: moment,
            unconfirmed: Vec::new(),
            run: None,
            finished: Vec::new(),
            has_ended: false,
        }
    }

    pub fn size(&self) -> u64 {
        self.part.len() as u64
    }

    pub fn addresses(&self) -> &[Address] {
        &self.addresses
    }

    /// Returns the strand of some of its bytes, counted from its first.
    pub fn narrowed(&self, bytes: &Range<usize>) -> Strand {
        let skipped = bytes.start as u64;
        let narrow = |step: &Step| step.narrowed(bytes);
        Strand {
            part: self.part.start + bytes.start..self.part.start + bytes.end,
            addresses: self.addresses.iter().map(|it| it.plus(skipped)).collect(),
            sighting: self.spot().plus(skipped).sighting,
            bytes: self.bytes.as_ref().map(|all| all[bytes.clone()].to_vec()),
            unconfirmed: self.unconfirmed.iter().map(narrow).collect(),
            run: self.run.as_ref().map(narrow),
            finished: self.finished.iter().map(narrow).collect(),
            ..*self
        }
    }

    /// Returns a step that is certain to have given the bytes their value.
    pub fn step(&self, moment: Moment, writer: Writer, by: Option<&str>) -> Step {
        Step {
            moment,
            writer,
            by: by.map(String::from),
            part: self.part.clone(),
            target: self.spot(),
            source: None,
            value: self.bytes.clone(),
            previous: None,
            is_certain: true,
            is_unordered: false,
        }
    }

    fn spot(&self) -> Spot {
        Spot {
            address: self.addresses.first().copied(),
            sighting: self.sighting,
            name: None,
        }
    }

    /// Notes that a launch with these windows holds the bytes. That gives them a name, and an
    /// address in each object that shares them.
    pub fn sight(&mut self, sighting: Sighting, windows: &[Window]) {
        self.sighting = Some(sighting);
        let bytes = sighting.offset..sighting.offset + self.size();
        let holds = |window: &&Window| {
            window.allocation == sighting.allocation
                && window.bytes.start <= bytes.start
                && window.bytes.end >= bytes.end
        };
        for window in windows.iter().filter(holds) {
            let address = window.address_of(bytes.start);
            if !self.addresses.contains(&address) {
                self.addresses.push(address);
            }
        }
        let own = self.addresses.first().copied();
        for step in &mut self.unconfirmed {
            for spot in step.source.iter_mut().chain([&mut step.target]) {
                if spot.address == own {
                    spot.sighting.get_or_insert(sighting);
                }
            }
        }
    }

    /// Goes on with the source of a copy.
    pub fn follow_copy(&mut self, mut copy: Step, source: Address) {
        self.addresses = vec![source];
        self.sighting = None;
        copy.source = Some(self.spot());
        self.unconfirmed.push(copy);
    }

    /// Adds a step that may have changed the bytes.
    pub fn suspect(&mut self, mut step: Step) {
        step.is_certain = false;
        self.unconfirmed.push(step);
    }

    /// Adds a step that is final.
    pub fn add(&mut self, step: Step) {
        self.finished.extend(self.run.take());
        self.finished.push(step);
    }

    /// Adds a launch or a call that could reach the bytes, and left them as they were.
    pub fn add_unchanged(&mut self, step: Step) {
        let run = self.run.get_or_insert_with(|| Step {
            writer: Writer::Unchanged {
                since: step.moment,
                launches: 0,
                calls: 0,
            },
            is_certain: false,
            ..step.clone()
        });
        if let Writer::Unchanged {
            since,
            launches,
            calls,
        } = &mut run.writer
        {
            *since = step.moment;
            let is_launch = step.writer == Writer::Launch;
            *(if is_launch { launches } else { calls }) += 1;
        }
        run.is_unordered |= step.is_unordered;
        run.by.take_if(|by| Some(&*by) != step.by.as_ref());
    }

    /// Notes what the bytes were when a kernel started.
    pub fn set_input(&mut self, bytes: Option<Vec<u8>>, moment: Moment) {
        self.bytes = bytes;
        self.seen = moment;
    }

    /// Ends the strand.
    pub fn end(&mut self) {
        self.finished.extend(self.run.take());
        self.has_ended = true;
    }

    /// Settles the unconfirmed steps by what the bytes were at a moment before them all. The strand
    /// ends if one of them is then known to have brought the value.
    pub fn confirm(&mut self, found: Found, moment: Moment) {
        let steps = mem::take(&mut self.unconfirmed);
        match (found, &self.bytes) {
            (Found::Bytes(found), Some(bytes)) if found == *bytes => self.pass(steps),
            (Found::Bytes(found), Some(_)) => self.explain(steps, Some(found), moment),
            (Found::Unset, _) => self.explain(steps, None, moment),
            (Found::Bytes(found), None) => {
                self.leave_open(steps);
                self.bytes = Some(found);
            }
            (Found::Unknown, _) => return self.leave_open(steps),
        }
        self.seen = moment;
    }

    /// Settles steps across which the bytes stayed the same.
    fn pass(&mut self, steps: Vec<Step>) {
        for step in steps {
            match step.writer {
                Writer::Copy => self.add(step),
                // It has a gap, and nothing says that it could reach the bytes.
                Writer::Launch => {}
                _ => self.add_unchanged(step),
            }
        }
    }

    /// Settles steps across which the bytes may or may not have changed.
    fn leave_open(&mut self, steps: Vec<Step>) {
        for mut step in steps.into_iter().filter(|it| it.writer != Writer::Launch) {
            step.value.clone_from(&self.bytes);
            if is_suspected_call(&step) {
                self.bytes = None;
            }
            self.add(step);
        }
    }

    /// Settles steps across which the bytes changed from `earlier`, or got their first value.
    fn explain(&mut self, mut steps: Vec<Step>, earlier: Option<Vec<u8>>, moment: Moment) {
        if let Some(earliest) = steps.iter().rposition(is_suspected_call) {
            steps.truncate(earliest + 1);
            if steps.iter().filter(|it| !it.is_certain).count() == 1 {
                steps[earliest].is_certain = true;
                steps[earliest].previous = earlier;
            }
            self.leave_open(steps);
            return self.end();
        }
        for mut step in steps {
            // The change may have come before a copy or after it.
            step.value.take_if(|_| earlier.is_some());
            self.add(step);
        }
        if earlier.is_some() {
            let writer = Writer::Unexplained { seen: self.seen };
            self.add(Step {
                previous: earlier.clone(),
                ..self.step(moment, writer, None)
            });
            self.bytes = earlier;
        }
    }
}

/// Returns whether an unconfirmed step is a call that was given the bytes to change.
fn is_suspected_call(step: &Step) -> bool {
    matches!(
        step.writer,
        Writer::Map | Writer::Pointer | Writer::OtherCall
    )
}
