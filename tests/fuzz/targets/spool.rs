//! The reading of a spool's journal, which a crash may have left in any state.

use super::model;
use clreplay_format::memory::ChunkId;
use clreplay_format::validate;
use clreplay_wire::codec::{decode, encode};
use clreplay_wire::spool::{self, Entry, Frames, Packer, Record, Unpacker};

/// Returns each entry of one launch by itself, and then a journal of them all.
pub fn seeds() -> Vec<Vec<u8>> {
    let launch = model::launch(|bytes| vec![Some(ChunkId::fast(bytes))]);
    let allocations = launch.allocations.iter();
    let mut after: Vec<_> = allocations
        .map(|allocation| allocation.before.clone())
        .collect();
    // This one is long enough to be written in pages.
    after.push(vec![None; 70]);
    let records = [
        Record::Program {
            key: "key".into(),
            program: model::program(),
        },
        Record::Began {
            ticket: 1,
            launch: launch.into(),
        },
        Record::Finished {
            ticket: 1,
            after,
            doubts: Vec::new(),
        },
    ];

    let mut seeds = Vec::new();
    let mut journal = Vec::new();
    let mut packer = Packer::default();
    for record in records {
        let entry = packer.pack(record);
        seeds.push(encode(&entry));
        spool::frame(&entry, &mut journal);
    }
    seeds.push(journal);
    seeds
}

/// Reads the input as a journal. Since a mutation seldom gets past a frame's checksum, it is also
/// read as one bare entry.
pub fn run(input: &[u8]) {
    let mut frames = Frames::new(input);
    let mut unpacker = Unpacker::default();
    while let Ok(Some(entry)) = frames.read() {
        let _ = unpacker.unpack(entry);
    }
    assert!(frames.consumed <= input.len() as u64);

    let unpack = |entry| Unpacker::default().unpack(entry);
    let Ok(Ok(record)) = decode::<Entry>(input).map(unpack) else {
        return;
    };
    if let Record::Began { launch, .. } = &record {
        let _ = validate::check(launch);
    }
    assert_eq!(decode::<Record>(&encode(&record)).unwrap(), record);
}
