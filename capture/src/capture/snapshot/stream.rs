//! Streams memory from an idle queue to the spool.
//!
//! A [survey](super::survey) first fingerprints the memory where it lies. Only the chunks that the
//! spool does not recognise are then [transferred](super::transfer). Nothing is assumed of what a
//! kernel leaves alone: all of its memory is fingerprinted each time.

use super::batches::Run;
use super::channel::Channel;
use super::pointer_search::PointerSearch;
use super::region::Region;
use super::survey::{self, Finder, Sighting, Survey};
use super::transfer;
use crate::capture::ordering::StreamError;
use clreplay_fingerprint::kernel::choose_spot_check;
use clreplay_format::memory::{CHUNK, ChunkId, Contents};

/// A chunk that the spool has, with its entry in a region's contents.
type Known = (Sighting, Option<ChunkId>);
/// For each chunk of each region, its entry in the contents, if it need not be read.
type Recognised = Vec<Vec<Option<Option<ChunkId>>>>;

/// Stores regions in the spool and searches them for pointers, and returns the contents of each.
pub fn store(
    channel: Channel,
    regions: &[&Region],
    search: &PointerSearch,
) -> Result<Vec<Contents>, StreamError> {
    let Survey { sightings, finder } = survey::take(channel, regions);
    let mut known = recall(channel, &sightings);
    known.retain(|&(_, entry)| search.search_unread(entry));
    let store_all_but = |known: &[Known]| store_all_but(known, channel, regions, search);
    match finder {
        Finder::Host => store_all_but(&known),
        Finder::KernelToCome(builder) => builder.build_beside(channel, || store_all_but(&[])),
        Finder::Kernel(loan) => {
            if let Some(index) = choose_spot_check(known.len()) {
                known.remove(index);
            }
            let stored = store_all_but(&known)?;
            if bears_out(channel, &stored, &sightings, &known) {
                return Ok(stored);
            }
            loan.distrust();
            store_all_but(&[])
        }
    }
}

/// Reads and stores all the chunks but the known ones.
fn store_all_but(
    known: &[Known],
    channel: Channel,
    regions: &[&Region],
    search: &PointerSearch,
) -> Result<Vec<Contents>, StreamError> {
    let unknown = |region: &&Region| vec![None; region.size.div_ceil(CHUNK as u64) as usize];
    let mut recognised: Recognised = regions.iter().map(unknown).collect();
    for &(sighting, entry) in known {
        recognised[sighting.region][sighting.chunk] = Some(entry);
    }
    let to_read = unrecognised_runs(regions, &recognised);
    let mut read = transfer::store(channel, regions, to_read, search)?.into_iter();

    let mut known_or_read = |known: Option<_>| known.or_else(|| read.next());
    let contents = recognised
        .into_iter()
        .map(|region| region.into_iter().filter_map(&mut known_or_read).collect());
    Ok(contents.collect())
}

/// Returns the sightings of chunks that the spool has, in their order.
fn recall(channel: Channel, sightings: &[Sighting]) -> Vec<Known> {
    let known = |&it: &Sighting| Some((it, channel.volume.recall(it.fingerprint)?));
    sightings.iter().filter_map(known).collect()
}

/// Returns whether the host, for each chunk that it has read, found the same fingerprint as the
/// device did.
fn bears_out(channel: Channel, stored: &[Contents], all: &[Sighting], unread: &[Known]) -> bool {
    let mut unread = unread.iter().map(|(sighting, _)| sighting).peekable();
    let was_read = |sighting: &&Sighting| unread.next_if_eq(sighting).is_none();
    all.iter().filter(was_read).all(|it| {
        let entry = stored[it.region][it.chunk];
        channel.volume.recall(it.fingerprint) == Some(entry)
    })
}

/// Returns the longest runs of chunks that must be read, in order.
fn unrecognised_runs(regions: &[&Region], recognised: &Recognised) -> Vec<Run> {
    let mut runs = Vec::new();
    for (region, chunks) in recognised.iter().enumerate() {
        let mut start = 0;
        for alike in chunks.chunk_by(|one, next| one.is_some() == next.is_some()) {
            let end = start + (alike.len() * CHUNK) as u64;
            if alike[0].is_none() {
                let range = start..end.min(regions[region].size);
                runs.push(Run { region, range });
            }
            start = end;
        }
    }
    runs
}
