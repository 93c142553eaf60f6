//! Fingerprints the chunks of regions where they lie, so that known ones need not be read.
//!
//! The host looks at a CPU device's memory, and a GPU runs a [kernel](super::scanners) of ours.
//! Whatever cannot be surveyed, for whatever reason, is left out, and so is read.

use super::buffer_pool;
use super::channel::{Channel, thread_count};
use super::region::Region;
use super::scanners::{self, Availability, Builder, Loan};
use crate::cl::{self, Scanner, Source};
use crate::os;
use clreplay_fingerprint::Fingerprint;
use clreplay_fingerprint::kernel::Span;
use clreplay_format::memory::CHUNK;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// Fewer chunks than this are read as quickly as they are surveyed.
const LEAST_CHUNKS: usize = 4;
/// How much is mapped at a time, which bounds the copy that a driver may make for it.
const MAPPED_CHUNKS: usize = 256;
/// A thread is worth starting only for this many mapped chunks.
const CHUNKS_PER_THREAD: usize = 8;
/// How many times faster than a slow read the kernel is expected to be, at the least.
const KERNEL_SPEED: u64 = 32;

/// A whole chunk of a region, with the fingerprint that it was found to have.
#[derive(Clone, Copy, PartialEq)]
pub struct Sighting {
    pub region: usize,
    pub chunk: usize,
    pub fingerprint: Fingerprint,
}

pub struct Survey {
    pub sightings: Vec<Sighting>,
    pub finder: Finder,
}

/// Who computed a survey's fingerprints.
pub enum Finder {
    /// The host, if anyone.
    Host,
    /// The kernel, whose word is to be checked.
    Kernel(Loan),
    /// Nobody, but the time has come to build the kernel.
    KernelToCome(Builder),
}

impl Survey {
    pub const NONE: Survey = Survey {
        sightings: Vec::new(),
        finder: Finder::Host,
    };
}

/// Consecutive whole chunks of a region.
#[derive(Clone, Copy)]
struct Stretch<'a> {
    region: usize,
    source: &'a Source,
    first_chunk: usize,
    chunks: usize,
}

impl<'a> Stretch<'a> {
    fn offset(self) -> u64 {
        (self.first_chunk * CHUNK) as u64
    }

    /// Cuts it into parts of at most so many chunks.
    fn parts(self, most_chunks: usize) -> impl Iterator<Item = Stretch<'a>> {
        (0..self.chunks)
            .step_by(most_chunks)
            .map(move |skipped| Stretch {
                first_chunk: self.first_chunk + skipped,
                chunks: most_chunks.min(self.chunks - skipped),
                ..self
            })
    }

    /// Returns the sighting of its `index`th chunk.
    fn sighting(self, index: usize, fingerprint: Fingerprint) -> Sighting {
        Sighting {
            region: self.region,
            chunk: self.first_chunk + index,
            fingerprint,
        }
    }
}

/// Surveys what it can of the regions.
pub fn take(channel: Channel, regions: &[&Region]) -> Survey {
    let queue = channel.queue;
    if channel.volume.settings().read_all || queue.is_simulator() {
        Survey::NONE
    } else if queue.is_cpu {
        let stretches = stretches(regions, |_, source| {
            source.can_be_seen_in_place(channel.object)
        });
        Survey {
            sightings: in_place(channel, &stretches),
            finder: Finder::Host,
        }
    } else if queue.is_gpu {
        let suits = |region: &Region, source: &Source| {
            region.is_readable_by_kernels() && source.can_be_scanned(channel.object)
        };
        with_kernel(channel, &stretches(regions, suits))
    } else {
        Survey::NONE
    }
}

/// Returns the whole chunks of the regions that suit, unless they are too few to be worth it.
fn stretches<'a>(
    regions: &[&'a Region],
    suits: impl Fn(&Region, &Source) -> bool,
) -> Vec<Stretch<'a>> {
    let mut stretches = Vec::new();
    for (index, region) in regions.iter().enumerate() {
        let chunks = region.size as usize / CHUNK;
        if let Some(source) = region.only_source()
            && chunks > 0
            && suits(region, source)
        {
            stretches.push(Stretch {
                region: index,
                source,
                first_chunk: 0,
                chunks,
            });
        }
    }
    if chunk_count(&stretches) < LEAST_CHUNKS {
        stretches.clear();
    }
    stretches
}

fn chunk_count(stretches: &[Stretch]) -> usize {
    stretches.iter().map(|stretch| stretch.chunks).sum()
}

fn in_place(channel: Channel, stretches: &[Stretch]) -> Vec<Sighting> {
    let wait = |have_ended: &dyn Fn() -> bool| channel.waits_for(0, have_ended);
    let mut sightings = Vec::new();
    for part in stretches.iter().flat_map(|it| it.parts(MAPPED_CHUNKS)) {
        let range = part.offset()..part.offset() + (part.chunks * CHUNK) as u64;
        let look = |bytes: &[u8]| fingerprint_on_all_threads(channel, part, bytes);
        match part
            .source
            .look_in_place(channel.object, range, &wait, look)
        {
            Ok(seen) => sightings.extend(seen),
            Err(_) => break,
        }
    }
    sightings
}

fn fingerprint_on_all_threads(channel: Channel, stretch: Stretch, bytes: &[u8]) -> Vec<Sighting> {
    let (chunks, _) = bytes.as_chunks::<CHUNK>();
    let next = AtomicUsize::new(0);
    let fingerprint_next = || {
        let index = next.fetch_add(1, Relaxed);
        let fingerprint = channel.volume.key().fingerprint(chunks.get(index)?);
        Some(stretch.sighting(index, fingerprint))
    };
    let helpers = thread_count(chunks.len() / CHUNKS_PER_THREAD) - 1;
    let work = || Vec::from_iter(std::iter::from_fn(fingerprint_next));
    os::run_with_helpers(helpers, work).concat()
}

fn with_kernel(channel: Channel, stretches: &[Stretch]) -> Survey {
    if stretches.is_empty() {
        return Survey::NONE;
    }
    match scanners::ask_for(channel.queue, chunk_count(stretches)) {
        Availability::Ready(mut loan) => match scan(channel, loan.scanner(), stretches) {
            Ok(sightings) => Survey {
                sightings,
                finder: Finder::Kernel(loan),
            },
            Err(_) => {
                loan.discard();
                Survey::NONE
            }
        },
        Availability::WorthBuilding(builder) => Survey {
            sightings: Vec::new(),
            finder: Finder::KernelToCome(builder),
        },
        Availability::None => Survey::NONE,
    }
}

fn scan(channel: Channel, scanner: &mut Scanner, all: &[Stretch]) -> cl::Result<Vec<Sighting>> {
    let mut staging = channel.take_buffer(Scanner::RESULT_BYTES)?;
    let mut sightings = Vec::new();
    for round in rounds(all) {
        let bytes = (chunk_count(&round) * CHUNK) as u64;
        let wait = |ended: &dyn Fn() -> bool| channel.waits_for(bytes / KERNEL_SPEED, ended);
        let spans = spans_of(&round);
        let found = scanner.scan(channel.object, &spans, &mut staging, &wait)?;
        for (stretch, (_, span)) in round.iter().zip(spans) {
            let of_stretch = found[span.first_result..][..span.chunks].iter().enumerate();
            sightings.extend(of_stretch.map(|(index, &found)| stretch.sighting(index, found)));
        }
    }
    buffer_pool::give_back(channel.queue, staging);
    Ok(sightings)
}

/// Sorts stretches into rounds, each of whose results fit in the scanner's buffer.
fn rounds<'a>(stretches: &[Stretch<'a>]) -> Vec<Vec<Stretch<'a>>> {
    let parts = stretches
        .iter()
        .flat_map(|it| it.parts(Scanner::MOST_CHUNKS));
    super::batches::pack(
        parts,
        |part| part.chunks as u64,
        Scanner::MOST_CHUNKS as u64,
    )
}

/// Returns the kernel's launches for a round, whose results follow one another.
fn spans_of<'a>(round: &[Stretch<'a>]) -> Vec<(&'a Source, Span)> {
    let mut spans = Vec::new();
    let mut first_result = 0;
    for stretch in round {
        let span = Span {
            offset: stretch.offset(),
            chunks: stretch.chunks,
            first_result,
        };
        spans.push((stretch.source, span));
        first_result += stretch.chunks;
    }
    spans
}
