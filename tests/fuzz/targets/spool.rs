//! The reading of a spool's journal, which a crash may have left in any state.

use super::model;
use clreplay_format::memory::ChunkId;
use clreplay_format::validate;
use clreplay_wire::codec::{decode, encode};
use clreplay_wire::spool::{self, Frames, Record};

/// Returns each record of one launch by itself, and then a journal of them all.
pub fn seeds() -> Vec<Vec<u8>> {
    let launch = model::launch(|bytes| vec![Some(ChunkId::fast(bytes))]);
    let allocations = launch.allocations.iter();
    let after = allocations
        .map(|allocation| allocation.before.clone())
        .collect();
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
    for record in &records {
        seeds.push(encode(record));
        spool::frame(record, &mut journal);
    }
    seeds.push(journal);
    seeds
}

/// Reads the input as a journal. Since a mutation seldom gets past a frame's checksum, it is also
/// read as one bare record.
pub fn run(input: &[u8]) {
    let mut frames = Frames::new(input);
    while let Ok(Some(_)) = frames.read::<Record>() {}
    assert!(frames.consumed <= input.len() as u64);

    let Ok(record) = decode::<Record>(input) else {
        return;
    };
    if let Record::Began { launch, .. } = &record {
        let _ = validate::check(launch);
    }
    assert_eq!(decode::<Record>(&encode(&record)).unwrap(), record);
}
