//! Moves memory from an idle queue to the spool, a few megabytes at a time and on several threads.

use super::carry::Carried;
use super::regions::{Region, Regions};
use super::{Failure, scratch};
use crate::old::capture::session::Volume;
use crate::old::entry::transfer::Landing;
use crate::old::objects::queues::Queue;
use crate::old::os;
use clreplay_format::memory::{AddressMap, CHUNK, Contents, POINTER_STEP};
use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// What one thread reads at a time. A CPU device's copy should still be in the cache when it is hashed.
const BATCH: [usize; 2] = [4 * CHUNK, 2 * CHUNK];
const THREADS: usize = 16;

/// Runs of regions, each from a chunk's border.
type Batch = Vec<(usize, Range<u64>)>;

/// A batch's position, the contents of its runs, and the allocations that they point into.
type Saved = (usize, Vec<Contents>, BTreeSet<usize>);

/// The contents of every region, including those that turn out to be reachable through pointers.
pub fn inputs(
    queue: &Queue,
    regions: &mut Regions,
    volume: &Volume,
    carried: Option<&Carried>,
) -> Result<Vec<Contents>, Failure> {
    let mut contents = Vec::new();
    while contents.len() < regions.list.len() {
        let new = &regions.list[contents.len()..];
        let known: Vec<_> = new.iter().map(|region| carried?.contents(region)).collect();
        let unknown: Vec<_> = new
            .iter()
            .zip(&known)
            .filter(|(_, known)| known.is_none())
            .map(|(region, _)| region)
            .collect();
        let (read, pointed_to) = save(queue, &unknown, volume, &regions.addresses)?;
        let mut read = read.into_iter();
        contents.extend(
            known
                .into_iter()
                .filter_map(|known| known.or_else(|| read.next())),
        );
        pointed_to
            .into_iter()
            .for_each(|tag| _ = regions.reach(tag));
    }
    Ok(contents)
}

pub fn outputs(
    queue: &Queue,
    regions: &Regions,
    volume: &Volume,
) -> Result<Vec<Contents>, Failure> {
    Ok(save(
        queue,
        &regions.list.iter().collect::<Vec<_>>(),
        volume,
        &AddressMap::default(),
    )?
    .0)
}

pub fn pointed_to<'a>(
    bytes: &'a [u8],
    addresses: &'a AddressMap,
) -> impl Iterator<Item = usize> + 'a {
    bytes
        .chunks(CHUNK)
        .flat_map(|chunk| addresses.pointers_in(chunk, POINTER_STEP))
        .map(|(_, tag, _)| tag)
}

fn batches(regions: &[&Region], limit: u64) -> Vec<Batch> {
    let (mut batches, mut room): (Vec<Batch>, u64) = (Vec::new(), 0);
    for (index, region) in regions.iter().enumerate() {
        for start in (0..region.size).step_by(limit as usize) {
            let length = limit.min(region.size - start);
            if length > room {
                batches.push(Batch::new());
                room = limit;
            }
            room -= length;
            batches
                .last_mut()
                .into_iter()
                .for_each(|batch| batch.push((index, start..start + length)));
        }
    }
    batches
}

fn save(
    queue: &Queue,
    regions: &[&Region],
    volume: &Volume,
    addresses: &AddressMap,
) -> Result<(Vec<Contents>, BTreeSet<usize>), Failure> {
    static CORES: OnceLock<usize> = OnceLock::new();
    let batches = batches(regions, BATCH[usize::from(queue.is_cpu)] as u64);
    let length = |(index, run): &(usize, Range<u64>)| {
        let wide = regions[*index].storage.widen(run.clone());
        (wide.end - wide.start) as usize
    };
    let Some(size) = batches
        .iter()
        .map(|batch| batch.iter().map(length).sum())
        .max()
    else {
        return Ok(Default::default());
    };
    let next = AtomicUsize::new(0);
    let work = || -> Result<Vec<Saved>, Failure> {
        let mut landing = scratch::take(queue, size)?;
        let mut saved = Vec::new();
        while let at = next.fetch_add(1, Relaxed)
            && let Some(batch) = batches.get(at)
        {
            let runs = read(queue, regions, batch, &mut landing)
                .inspect_err(|_| next.store(batches.len(), Relaxed))?;
            let tags = runs
                .iter()
                .flat_map(|run| pointed_to(run, addresses))
                .collect();
            saved.push((
                at,
                volume
                    .store(&runs)
                    .inspect_err(|_| next.store(batches.len(), Relaxed))?,
                tags,
            ));
        }
        scratch::give_back(queue, landing);
        Ok(saved)
    };
    let cores =
        || *CORES.get_or_init(|| std::thread::available_parallelism().map_or(1, usize::from));
    let threads = if batches.len() < 4 || queue.is_simulator() {
        1
    } else {
        cores().min(THREADS).min(batches.len() / 2)
    };
    let results = std::thread::scope(|scope| {
        let spawn =
            |_| os::without_signals(|| std::thread::Builder::new().spawn_scoped(scope, work).ok());
        let helpers: Vec<_> = (1..threads).filter_map(spawn).collect();
        let own = work();
        helpers
            .into_iter()
            .map(|helper| helper.join().expect("a helper panicked"))
            .chain([own])
            .collect::<Vec<_>>()
    });
    let mut saved: Vec<Saved> = results
        .into_iter()
        .collect::<Result<Vec<_>, _>>()?
        .into_iter()
        .flatten()
        .collect();
    saved.sort_unstable_by_key(|saved| saved.0);
    let (mut contents, mut tags) = (vec![Contents::new(); regions.len()], BTreeSet::new());
    for (at, runs, found) in saved {
        batches[at]
            .iter()
            .zip(runs)
            .for_each(|((index, _), run)| contents[*index].extend(run));
        tags.extend(found);
    }
    Ok((contents, tags))
}

fn read<'a>(
    queue: &Queue,
    regions: &[&Region],
    batch: &Batch,
    landing: &'a mut Landing,
) -> Result<Vec<&'a [u8]>, Failure> {
    let (mut places, mut at) = (Vec::new(), 0);
    for (index, run) in batch {
        let wide = regions[*index].storage.widen(run.clone());
        regions[*index].read(wide.clone(), landing, at, queue.ids, &[])?;
        places.push(at + (run.start - wide.start) as usize..at + (run.end - wide.start) as usize);
        at += (wide.end - wide.start) as usize;
    }
    let bytes = landing.finish()?;
    Ok(places.into_iter().map(|place| &bytes[place]).collect())
}
