use crate::kernel::{GROUP_BYTES, RESULT_BYTES, Sample, Scan, share_of_group};
use crate::key::{BLOCK_BYTES, random_words};
use crate::{Key, nh};
use clreplay_format::memory::CHUNK;
use std::collections::HashSet;

fn random_chunk() -> Vec<u8> {
    bytemuck::cast_slice(&random_words(CHUNK / 8).unwrap()).to_vec()
}

/// Fails unless a chunk and each of these changes to it all have fingerprints of their own.
#[track_caller]
fn assert_all_differ(chunk: &[u8], places: &[usize], change: impl Fn(&mut [u8], usize)) {
    let key = Key::random().unwrap();
    let mut seen = HashSet::from([key.fingerprint(chunk)]);
    for &place in places {
        let mut changed = chunk.to_vec();
        change(&mut changed, place);
        assert!(seen.insert(key.fingerprint(&changed)), "at {place}");
    }
}

/// Distances that a vector, a work-group and a block each make special.
const DISTANCES: [usize; 7] = [4, 8, 16, 64, 1024, BLOCK_BYTES, CHUNK - 4];

/// Returns what the kernel leaves in the buffer of results for these chunks.
fn results_of_kernel(key: &Key, scan: Scan, memory: &[u8]) -> Vec<u8> {
    let results = memory
        .chunks(GROUP_BYTES)
        .enumerate()
        .flat_map(|(group, bytes)| {
            let share = share_of_group(bytemuck::cast_slice(key.for_kernel()), group, bytes);
            share.map(|sum| sum.wrapping_add(scan.stamp + group as u64))
        });
    results.flat_map(u64::to_ne_bytes).collect()
}

#[test]
fn a_round_sums_the_products_of_the_halves() {
    let word = |high: u64, low: u64| high << 32 | low;
    let key = [1, 0, 2, 0, word(1, 0), 0, word(0, 0xffff_ffff), 0];
    let message = [word(3, 5), word(7, 11)].map(u64::to_le_bytes).concat();
    let expected = [3 * 6 + 77, 3 * 7 + 77, 4 * 5 + 77, 4 * 4 + 77];
    assert_eq!(nh::hash(&key, &message), expected);
}

#[test]
fn one_flipped_bit_is_seen() {
    let bits: Vec<usize> = (0..128).chain([8 * BLOCK_BYTES, 8 * CHUNK - 1]).collect();
    for chunk in [random_chunk(), vec![0; CHUNK]] {
        assert_all_differ(&chunk, &bits, |bytes, bit| bytes[bit / 8] ^= 1 << (bit % 8));
    }
}

#[test]
fn two_swapped_words_are_seen() {
    assert_all_differ(&random_chunk(), &DISTANCES, |bytes, distance| {
        for byte in 0..4 {
            bytes.swap(byte, distance + byte);
        }
    });
}

#[test]
fn two_swapped_blocks_are_seen() {
    assert_all_differ(&random_chunk(), &[1, 2, 63], |bytes, block| {
        let (first, others) = bytes.split_at_mut(block * BLOCK_BYTES);
        first[..BLOCK_BYTES].swap_with_slice(&mut others[..BLOCK_BYTES]);
    });
}

#[test]
fn changes_that_cancel_in_a_sum_are_seen() {
    assert_all_differ(&vec![5; CHUNK], &DISTANCES, |bytes, distance| {
        bytes[0] += 1;
        bytes[distance] -= 1;
    });
}

#[test]
fn a_short_chunk_counts_to_its_last_byte_and_by_its_length() {
    let key = Key::random().unwrap();
    let chunks: [&[u8]; 5] = [&[], &[0], &[1], &[1, 0], &[1, 0, 0, 0, 0, 0, 0, 0, 1]];
    let fingerprints = HashSet::from(chunks.map(|chunk| key.fingerprint(chunk)));
    assert_eq!(fingerprints.len(), chunks.len());
    assert_all_differ(
        &vec![0; BLOCK_BYTES + 3],
        &[BLOCK_BYTES + 2],
        |bytes, last| {
            bytes[last] = 1;
        },
    );
}

#[test]
fn each_key_gives_other_fingerprints() {
    let [one, other] = [(); 2].map(|()| Key::random().unwrap());
    assert_ne!(one.fingerprint(&[1]), other.fingerprint(&[1]));
}

#[test]
fn results_count_only_for_their_own_scan_and_place() {
    let key = Key::random().unwrap();
    let chunk = random_chunk();
    let expected = key.fingerprint(&chunk);
    let scan = Scan::begin();
    let mut results = results_of_kernel(&key, scan, &chunk.repeat(2));
    assert_eq!(scan.fingerprints(&key, &results), [expected; 2]);

    let as_of_later_scan = Scan::begin().fingerprints(&key, &results);
    assert!(!as_of_later_scan.contains(&expected));
    results.rotate_left(RESULT_BYTES);
    assert!(!scan.fingerprints(&key, &results).contains(&expected));
}

#[test]
fn a_device_that_ignores_the_offset_fails_the_sample() {
    let key = Key::random().unwrap();
    let sample = Sample::random().unwrap();
    let answer_from = |offset: usize| [key.fingerprint(&sample.bytes[offset..][..CHUNK]); 2];
    assert!(sample.agrees_with(&key, &answer_from(Sample::SPAN.offset as usize)));
    assert!(!sample.agrees_with(&key, &answer_from(0)));
}

#[test]
fn a_key_that_is_passed_on_gives_the_same_fingerprints() {
    let key = Key::random().unwrap();
    let copy = Key::from_words(key.words().into()).unwrap();
    assert_eq!(
        copy.fingerprint(&vec![0; CHUNK]),
        key.fingerprint_of_zeros()
    );
    assert!(Key::from_words(key.words()[1..].into()).is_none());
}

#[test]
fn whole_lines_are_hashed_as_their_words_would_be_one_by_one() {
    let key = random_words(nh::key_length(200)).unwrap();
    let message = &random_chunk()[..200];
    let words = message.chunks(8).enumerate();
    let of_words = words.map(|(index, word)| nh::hash(&key[index..], word));
    assert_eq!(of_words.reduce(nh::add), Some(nh::hash(&key, message)));
}
