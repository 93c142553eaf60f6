//! Guard bands: each allocation is laid inside a larger one, whose margins a kernel has no business with.

use crate::input::Input;
use crate::memory::Chunks;
use crate::old::{Replayer, Subject};
use crate::worker::Failure;
use anyhow::Result;
use clreplay_format::launch::{Launch, Value};
use clreplay_format::memory::{AddressMap, CHUNK, Contents, POINTER_STEP, Storage};
use std::collections::HashSet;

/// As floats, a NaN and a small number; as integers, -1 and a large one. No write or use leaves both unnoticed.
const FILLS: [u8; 2] = [0xFF, 0x3C];
/// A band is at least a chunk, so that the chunks between the bands stay as they are.
const BAND: u64 = CHUNK as u64;
/// Beyond this many, only the allocations that arguments name get bands.
const ALL_UP_TO: usize = 64;
/// Where memory with an address is said to have been, now that it needs more room. Replay relocates it anyway.
const ADDRESSES: u64 = 0x5A5A << 32;

/// Bytes written outside an allocation.
pub struct Stray {
    pub allocation: usize,
    pub bytes: u64,
    /// Of the first, from the allocation's start.
    pub offset: i64,
}

pub struct Guarded {
    /// How many allocations had bands.
    pub banded: usize,
    pub writes: Vec<Stray>,
    /// Whether the outputs depend on what the bands hold.
    pub reads: bool,
    /// Whether they change even when the bands do not, so that reads cannot be told.
    pub varies: bool,
}

fn has_bands(launch: &Launch) -> Vec<bool> {
    let mut wanted = vec![launch.allocations.len() <= ALL_UP_TO; launch.allocations.len()];
    for (index, _) in launch
        .arguments
        .iter()
        .filter_map(|it| it.value.view(&launch.allocations))
    {
        wanted[index] = true;
    }
    // A pointer to the border of two allocations that lie end to end may be meant for either, so they stay together.
    let spans = || {
        launch
            .allocations
            .iter()
            .filter_map(|it| it.storage.address().map(|start| (start, start + it.size)))
    };
    let (starts, ends): (HashSet<_>, HashSet<_>) = spans().unzip();
    let is_linear = launch.allocations.iter().map(|it| match it.storage {
        Storage::Buffer => true,
        Storage::Addressed { address, .. } => {
            !ends.contains(&address) && !starts.contains(&(address + it.size))
        }
        Storage::Image { .. } => false,
    });
    is_linear
        .zip(wanted)
        .map(|(is_linear, wanted)| is_linear && wanted)
        .collect()
}

fn with_bands(launch: &Launch, chunks: Chunks, fill: u8, reach: &[u64]) -> Result<Launch> {
    let (mut wide, banded, band) = (
        Launch {
            finished: false,
            ..launch.clone()
        },
        has_bands(launch),
        chunks.keep(&vec![fill; CHUNK])?,
    );
    let (mut next, mut starts) = (ADDRESSES, Vec::new());
    for (index, allocation) in wide.allocations.iter_mut().enumerate() {
        allocation.after = None;
        if banded[index] {
            let last = allocation.before.len() - 1;
            let mut bytes = vec![fill; CHUNK];
            chunks.chunk(
                allocation.before[last],
                &mut bytes[..allocation.chunk_len(last)],
            )?;
            allocation.before[last] = chunks.keep(&bytes)?;
            allocation.before.insert(0, band);
            allocation.size = allocation
                .size
                .max(*reach.get(index).unwrap_or(&0))
                .next_multiple_of(BAND)
                + 2 * BAND;
            allocation
                .before
                .resize((allocation.size / BAND) as usize, band);
        }
        starts.push(if banded[index] {
            next + BAND
        } else {
            allocation.storage.address().unwrap_or_default()
        });
        if let (true, Storage::Addressed { address, .. }) = (banded[index], &mut allocation.storage)
        {
            *address = next;
            next += (allocation.size + 1).next_multiple_of(4096);
        }
    }
    let recorded = launch.allocations.iter().enumerate();
    let recorded = AddressMap::new(
        recorded.filter_map(|(index, it)| Some((it.storage.address()?, it.size, index))),
    );
    let relocate = |bytes: &mut [u8], step| {
        let pointers = recorded.pointers_in(bytes, step);
        for &(at, index, offset) in &pointers {
            bytes[at..at + 8].copy_from_slice(&(starts[index] + offset).to_le_bytes());
        }
        !pointers.is_empty()
    };
    for allocation in wide
        .allocations
        .iter_mut()
        .filter(|it| !matches!(it.storage, Storage::Image { .. }))
    {
        for chunk in (0..allocation.before.len()).filter(|_| !recorded.is_empty()) {
            let mut bytes = vec![0; allocation.chunk_len(chunk)];
            chunks.chunk(allocation.before[chunk], &mut bytes)?;
            if relocate(&mut bytes, POINTER_STEP) {
                allocation.before[chunk] = chunks.keep(&bytes)?;
            }
        }
    }
    for argument in &mut wide.arguments {
        match &mut argument.value {
            Value::Buffer {
                allocation, offset, ..
            }
            | Value::Pointer { allocation, offset }
            | Value::Image {
                allocation, offset, ..
            } => *offset += BAND * u64::from(banded[*allocation]),
            Value::Bytes { bytes } => _ = relocate(bytes, 1),
            Value::Local { .. } | Value::Null | Value::Sampler { .. } | Value::Missing => {}
        }
    }
    Ok(wide)
}

/// Takes the bands off `after`, and returns what was written in them.
fn strip(
    launch: &Launch,
    wide: &Launch,
    chunks: Chunks,
    fill: u8,
    after: &mut [Contents],
) -> Result<Vec<Stray>> {
    let (mut strays, mut bytes) = (Vec::new(), vec![0; CHUNK]);
    for (index, _) in has_bands(launch)
        .into_iter()
        .enumerate()
        .filter(|(_, banded)| *banded)
    {
        let (allocation, contents) = (&launch.allocations[index], &mut after[index]);
        let mut stray = Stray {
            allocation: index,
            bytes: 0,
            offset: 0,
        };
        for (chunk, &id) in contents.iter().enumerate() {
            let own = chunk
                .checked_sub(1)
                .map_or(0, |chunk| allocation.chunk_len(chunk));
            if own < CHUNK && id != wide.allocations[index].before[chunk] {
                chunks.chunk(id, &mut bytes)?;
                if bytes[own..] == vec![fill; CHUNK - own] {
                    continue;
                }
                for at in (own..CHUNK).filter(|&at| bytes[at] != fill) {
                    if stray.bytes == 0 {
                        stray.offset = (chunk * CHUNK + at) as i64 - BAND as i64;
                    }
                    stray.bytes += 1;
                }
            }
        }
        let last = allocation.before.len() - 1;
        *contents = contents[1..=last + 1].into();
        chunks.chunk(contents[last], &mut bytes)?;
        contents[last] = chunks.keep(&bytes[..allocation.chunk_len(last)])?;
        strays.extend(Some(stray).filter(|stray| stray.bytes > 0));
    }
    Ok(strays)
}

/// Runs the launch between bands. The band after an allocation goes on at least to its entry in `reach`.
pub fn run(
    replayer: &mut Replayer,
    input: &Input,
    subject: &Subject,
    reach: &[u64],
) -> Result<Guarded, Failure> {
    let launch = &subject.launch;
    let mut once = |fill: u8| {
        let wide = Subject {
            launch: with_bands(launch, replayer.chunks(input), fill, reach)?,
            ..subject.clone()
        };
        let mut after = replayer.run(input, &wide)?.after;
        let strays = strip(
            launch,
            &wide.launch,
            replayer.chunks(input),
            fill,
            &mut after,
        )?;
        Ok::<_, Failure>((after, strays))
    };
    let ((first, mut writes), (second, more)) = (once(FILLS[0])?, once(FILLS[1])?);
    for stray in more {
        match writes
            .iter_mut()
            .find(|known| known.allocation == stray.allocation)
        {
            Some(known) if known.bytes < stray.bytes => *known = stray,
            Some(_) => {}
            None => writes.push(stray),
        }
    }
    let varies = first != second && (once(FILLS[0])?.0 != first || once(FILLS[1])?.0 != second);
    let banded = has_bands(launch)
        .into_iter()
        .filter(|&banded| banded)
        .count();
    Ok(Guarded {
        banded,
        writes,
        reads: first != second && !varies,
        varies,
    })
}
