//! Both ends of a trace, in one process.

use super::dump::{edited_options, edited_text};
use super::folder::ring_file;
use super::ring::{RING_BYTES, Reader, Writer};
use super::{Config, Problem, Receiver, Record, Sender, Source, truncated};
use std::fs::File;
use tempfile::TempDir;

fn ring() -> (Writer, Reader) {
    let file = tempfile::tempfile().unwrap();
    let writer = Writer::create(&file).unwrap();
    (writer, Reader::open(&file).unwrap())
}

fn read_new(reader: &mut Reader) -> Vec<u8> {
    let mut bytes = Vec::new();
    reader.read_new(&mut bytes);
    bytes
}

fn trace(config: &Config) -> (TempDir, Receiver) {
    let folder = tempfile::tempdir().unwrap();
    let receiver = Receiver::create(folder.path(), config).unwrap();
    (folder, receiver)
}

fn received(receiver: &mut Receiver) -> Vec<(Source, Record)> {
    let mut records = Vec::new();
    receiver.receive(|source, record| records.push((source, record)));
    records
}

#[test]
fn a_full_ring_takes_nothing_until_it_is_read() {
    let (mut writer, mut reader) = ring();
    assert!(writer.try_write(&vec![7; RING_BYTES]));
    assert!(!writer.try_write(b"x"));
    assert_eq!(read_new(&mut reader).len(), RING_BYTES);
    assert!(writer.try_write(b"y"));
    assert_eq!(read_new(&mut reader), b"y");
}

#[test]
fn bytes_that_wrap_around_the_ring_come_out_in_order() {
    let (mut writer, mut reader) = ring();
    assert!(writer.try_write(&vec![0; RING_BYTES - 2]));
    read_new(&mut reader);
    assert!(writer.try_write(b"abcde"));
    assert_eq!(read_new(&mut reader), b"abcde");
}

#[test]
fn the_sender_gets_the_receivers_configuration() {
    let config = Config {
        inject: Some("/dump".into()),
        capture_enqueues: Some(3..=5),
        ..Config::default()
    };
    let (folder, _receiver) = trace(&config);
    assert_eq!(Sender::connect(folder.path()).unwrap().config, config);
}

#[test]
fn each_senders_records_come_once_under_a_source_of_its_own() {
    let (folder, mut receiver) = trace(&Config::default());
    for handle in [10, 20] {
        let sender = Sender::connect(folder.path()).unwrap();
        sender.send(&Record::Retained { handle });
    }
    let expected = [
        (Source(0), Record::Retained { handle: 10 }),
        (Source(1), Record::Retained { handle: 20 }),
    ];
    assert_eq!(received(&mut receiver), expected);
    assert_eq!(received(&mut receiver), []);
}

#[test]
fn a_record_that_is_too_long_becomes_a_problem() {
    let (folder, mut receiver) = trace(&Config::default());
    let sender = Sender::connect(folder.path()).unwrap();
    sender.send(&Record::Leave {
        refusal: None,
        thread: 1,
        result: "x".repeat(RING_BYTES),
    });
    let expected = [(Source(0), Record::Problem(Problem::RecordTooLong))];
    assert_eq!(received(&mut receiver), expected);
}

#[test]
fn a_process_that_could_not_make_its_ring_is_lost() {
    let (folder, mut receiver) = trace(&Config::default());
    File::create(ring_file(folder.path(), 0)).unwrap();
    assert_eq!(received(&mut receiver), []);
    assert_eq!(receiver.lost_processes(), 1);
}

#[test]
fn a_long_text_is_cut_between_characters() {
    let cut = truncated("\u{20ac}".repeat(RING_BYTES));
    assert!(cut.ends_with("\u{20ac} [cut short]"));
    assert!(cut.len() < RING_BYTES / 4);
}

#[test]
fn an_edit_in_utf_16_becomes_utf_8() {
    assert_eq!(edited_text(b"\xff\xfek\0\xe9\0"), "k\u{e9}".as_bytes());
}

#[test]
fn an_edit_without_a_byte_order_mark_keeps_its_bytes() {
    assert_eq!(edited_text(b"\"caf\xe9\""), b"\"caf\xe9\"");
}

#[test]
fn lines_of_options_are_joined_by_spaces() {
    assert_eq!(edited_options(b"\xef\xbb\xbf-DA \r\n\n -DB\n"), b"-DA -DB");
}
