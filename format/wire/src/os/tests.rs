//! Shared and growing files, private descriptors, and the locks that show a process to be alive.

use super::{
    GrowingFile, GrowingFileReader, SharedFile, liveness, load_words, with_own_descriptors,
};
use std::fs::File;
use std::io::{ErrorKind, Read};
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
fn a_lock_for_life_needs_no_open_file_and_names_its_holder() {
    let path = tempfile::NamedTempFile::new().unwrap().into_temp_path();
    with_own_descriptors(|| liveness::hold_for_life(&path));
    let holder = liveness::holder(&File::open(&path).unwrap());
    let pid = Some(std::process::id());
    assert_eq!(holder, Some(liveness::Holder { pid }));
}

#[test]
fn a_growing_file_is_read_as_far_as_it_has_been_written() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("file");
    let mut writer = GrowingFile::create(path.clone()).unwrap();
    let mut reader = GrowingFileReader::open(&path).unwrap();
    // Some of these fit what is reserved, some cross its end, and one is larger than any growth.
    for (index, length) in [0, 3, 100_000, 100_000, 3_000_000, 5]
        .into_iter()
        .enumerate()
    {
        let written = vec![index as u8; length];
        writer.append(&written).unwrap();
        let mut read = Vec::new();
        reader.read_to_end(&mut read).unwrap();
        assert!(read == written, "part {index}");
    }
}

#[test]
fn a_file_that_is_opened_privately_is_not_among_those_of_the_process() {
    let path = tempfile::NamedTempFile::new().unwrap().into_temp_path();
    let is_visible = with_own_descriptors(|| {
        let _file = File::open(&path).unwrap();
        let descriptors = std::fs::read_dir("/proc/self/fd").unwrap().flatten();
        let mut targets = descriptors.filter_map(|entry| entry.path().read_link().ok());
        targets.any(|target| target == *path)
    });
    assert!(!is_visible);
}
