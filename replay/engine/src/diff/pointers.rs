//! Addresses differ from run to run, so pointers are compared by where they lead.

use crate::memory::Chunks;
use anyhow::Result;
use clreplay_format::launch::{Launch, Value};
use clreplay_format::memory::{AddressMap, Contents, POINTER_STEP, Storage};

/// Rewrites the pointers of the second launch, which has the layout of the first, to the first one's addresses. With
/// `chunks`, the second capture's, that includes those in memory; the new chunks go to its scratch folder.
pub fn align([first, second]: &mut [Launch; 2], chunks: Option<Chunks>) -> Result<()> {
    let moved = first
        .allocations
        .iter()
        .zip(&second.allocations)
        .enumerate()
        .filter_map(|(index, (to, from))| {
            Some((from.storage.address()?, from.size, index))
                .filter(|it| to.storage.address().is_some_and(|to| to != it.0))
        });
    let moved = AddressMap::new(moved);
    if moved.is_empty() {
        return Ok(());
    }
    let rewrite = |bytes: &mut [u8], step| {
        let pointers = moved.pointers_in(bytes, step);
        for &(at, index, offset) in &pointers {
            let address = first.allocations[index].storage.address().unwrap_or(0) + offset;
            bytes[at..at + 8].copy_from_slice(&address.to_le_bytes());
        }
        !pointers.is_empty()
    };
    for (_, own) in first
        .arguments
        .iter()
        .zip(&mut second.arguments)
        .filter(|(a, b)| a.value != b.value)
    {
        if let Value::Bytes { bytes } = &mut own.value {
            rewrite(bytes, 1);
        }
    }
    let (Some(chunks), mut bytes) = (chunks, Vec::new()) else {
        return Ok(());
    };
    let linear = first
        .allocations
        .iter()
        .filter(|it| !matches!(it.storage, Storage::Image { .. }));
    let own = second
        .allocations
        .iter_mut()
        .filter(|it| !matches!(it.storage, Storage::Image { .. }));
    for (theirs, own) in linear.zip(own) {
        let sides: [(Option<&Contents>, Option<&mut Contents>); 2] = [
            (Some(&theirs.before), Some(&mut own.before)),
            (theirs.after.as_ref(), own.after.as_mut()),
        ];
        for (other, contents) in sides
            .into_iter()
            .filter_map(|(other, contents)| other.zip(contents))
        {
            // Equal bytes stay equal: they are numbers that happen to look like addresses.
            for (index, id) in contents
                .iter_mut()
                .enumerate()
                .filter(|(index, id)| other[*index] != **id)
            {
                bytes.resize(theirs.chunk_len(index), 0);
                chunks.chunk(*id, &mut bytes)?;
                if rewrite(&mut bytes, POINTER_STEP) {
                    *id = chunks.keep(&bytes)?;
                }
            }
        }
    }
    Ok(())
}
