//! Shared files, and the locks that show a process to be alive.

use super::{SharedFile, liveness, load_words};
use std::fs::File;
use std::io::ErrorKind;
use std::sync::atomic::Ordering::Relaxed;

#[test]
fn a_word_stored_through_one_mapping_is_seen_through_the_others() {
    let file = tempfile::tempfile().unwrap();
    let writer = SharedFile::<24>::reserve_and_map(&file).unwrap();
    let reader = SharedFile::<24>::map(&file).unwrap();
    writer.word(2).store(7, Relaxed);
    assert_eq!(reader.word(2).load(Relaxed), 7);
    assert_eq!(load_words(&file).unwrap(), [0, 0, 7]);
}

#[test]
fn a_file_that_is_too_short_is_not_mapped() {
    let file = tempfile::tempfile().unwrap();
    file.set_len(15).unwrap();
    let error = SharedFile::<16>::map(&file).err().unwrap();
    assert_eq!(error.kind(), ErrorKind::UnexpectedEof);
}

#[test]
fn a_file_that_nobody_locked_has_no_holder() {
    let file = tempfile::tempfile().unwrap();
    assert_eq!(liveness::holder(&file), None);
}

#[test]
fn a_lock_for_life_outlasts_the_closing_of_its_file() {
    let named = tempfile::NamedTempFile::new().unwrap();
    let (file, path) = named.into_parts();
    liveness::hold_for_life(&file);
    drop(file);
    let holder = liveness::holder(&File::open(&path).unwrap());
    assert_eq!(holder, Some(liveness::Holder { pid: None }));
}
