//! What one end of a spool writes, the other reads.

use super::*;
use crate::settings::Settings;
use clreplay_fingerprint::Key;
use clreplay_format::memory::{CHUNK, ChunkId};
use clreplay_format::select::Selection;
use tempfile::TempDir;

const FIRST_VOLUME: VolumeId = VolumeId {
    process: 0,
    index: 0,
};

/// Both ends of a new spool, which this process has joined.
struct Ends {
    bundle: TempDir,
    outside: Spool,
    inside: SpoolWriter,
    membership: Membership,
}

impl Ends {
    fn new(settings: Settings) -> Ends {
        let bundle = tempfile::tempdir().unwrap();
        let settings = Settings {
            output: bundle.path().into(),
            ..settings
        };
        let outside = Spool::create(&settings).unwrap();
        let inside = SpoolWriter::open(settings).unwrap();
        let membership = inside.join(Some(3), vec!["app".into()]).unwrap();
        Ends {
            bundle,
            outside,
            inside,
            membership,
        }
    }

    fn store(&self, bytes: &[u8]) -> Vec<Option<ChunkId>> {
        let volume = self.inside.volume(&self.membership).unwrap();
        volume.store(&[bytes]).unwrap().concat()
    }

    fn records(&self) -> Vec<Record> {
        let mut reader = self.outside.read_volume(FIRST_VOLUME).unwrap();
        std::iter::from_fn(|| reader.next_record().unwrap()).collect()
    }
}

#[test]
fn a_member_is_seen_with_its_description_and_its_count_of_launches() {
    let ends = Ends::new(Settings::default());
    let launches = ends.membership.ledger().launches();
    launches.store(5, std::sync::atomic::Ordering::Relaxed);
    let members = ends.outside.members();
    assert_eq!(members.len(), 1);
    assert_eq!(members[0].process.rank, Some(3));
    assert_eq!(members[0].process.command, ["app"]);
    assert_eq!(members[0].account.launches, 5);
}

#[test]
fn a_second_process_gets_the_next_index() {
    let ends = Ends::new(Settings::default());
    let second = ends.inside.join(None, Vec::new()).unwrap();
    assert_eq!(second.process().index, 1);
}

#[test]
fn a_trigger_reaches_the_application() {
    let ends = Ends::new(Settings::default());
    let selection = Selection {
        count: Some(2),
        ..Selection::default()
    };
    ends.outside.trigger(selection.clone(), None).unwrap();
    assert_eq!(ends.inside.control().get(Control::Triggers), 1);
    assert_eq!(ends.inside.trigger(0), Some(selection));
}

#[test]
fn a_chunk_is_written_once_however_often_it_is_stored() {
    let ends = Ends::new(Settings::default());
    let first = ends.store(b"abc");
    assert_eq!(ends.store(b"abc"), first);
    let [Record::Key(key), Record::Chunk { id, bytes }] = &ends.records()[..] else {
        panic!("the key and one chunk were expected");
    };
    let key = Key::from_words(key.clone()).unwrap();
    assert_eq!(*id, key.fingerprint(b"abc").into());
    assert_eq!((vec![Some(*id)], &bytes[..]), (first, &b"abc"[..]));
}

#[test]
fn a_fingerprint_recalls_only_zeros_and_what_has_been_stored() {
    let ends = Ends::new(Settings::default());
    let volume = ends.inside.volume(&ends.membership).unwrap();
    let recall = |bytes: &[u8]| volume.recall(volume.key().fingerprint(bytes));
    assert_eq!(recall(&vec![0; CHUNK]), Some(None));
    assert_eq!(recall(b"abc"), None);
    let stored = ends.store(b"abc");
    assert_eq!(recall(b"abc"), Some(stored[0]));
}

#[test]
fn a_capture_of_hashes_names_chunks_alike_whatever_its_key() {
    let ends = Ends::new(Settings {
        hashes_only: true,
        ..Settings::default()
    });
    for _ in 0..2 {
        assert_eq!(ends.store(b"abc"), [Some(ChunkId::fast(b"abc"))]);
    }
    assert_eq!(ends.records(), []);
}

#[test]
fn zeros_are_not_written() {
    let ends = Ends::new(Settings::default());
    assert_eq!(ends.store(&[0; 100]), [None]);
    assert_eq!(ends.records(), []);
}

#[test]
fn a_large_chunk_is_read_back_from_its_data_file() {
    let ends = Ends::new(Settings::default());
    ends.store(&[vec![1; CHUNK], vec![2; CHUNK]].concat());
    let [Record::Key(_), Record::Data { file, .. }] = ends.records()[..] else {
        panic!("one data file was expected");
    };
    let reader = ends.outside.read_volume(FIRST_VOLUME).unwrap();
    let mut bytes = [0; 2];
    let last_of_first = CHUNK as u64 - 1;
    reader.read_data(file, last_of_first, &mut bytes).unwrap();
    assert_eq!(bytes, [1, 2]);
}

#[test]
fn a_frame_with_a_changed_byte_is_an_error() {
    let mut bytes = Vec::new();
    frame(&Record::Kernel("scale".into()), &mut bytes);
    *bytes.last_mut().unwrap() ^= 1;
    assert!(Frames::new(&bytes[..]).read::<Record>().is_err());
}

#[test]
fn the_status_tells_an_on_demand_capture() {
    let ends = Ends::new(Settings {
        on_demand: true,
        ..Settings::default()
    });
    assert!(status(ends.bundle.path()).unwrap().on_demand);
}

#[test]
fn a_deleted_spool_has_no_status() {
    let ends = Ends::new(Settings::default());
    ends.outside.delete().unwrap();
    assert_eq!(status(ends.bundle.path()), None);
}

#[test]
fn the_library_alone_begins_no_spool_in_a_folder_that_is_in_use() {
    let bundle = tempfile::tempdir().unwrap();
    std::fs::write(bundle.path().join("notes.txt"), "").unwrap();
    let settings = Settings {
        output: bundle.path().into(),
        ..Settings::default()
    };
    assert!(SpoolWriter::open(settings).is_err());
    assert!(!exists(bundle.path()));
}
