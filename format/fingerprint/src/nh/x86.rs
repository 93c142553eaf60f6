//! NH in the vector instructions of x86-64, where it keeps up with memory. Left to the compiler,
//! the same loop comes out up to three times slower, depending on how the crate is built.

use super::plain::{ROUNDS, SHIFT, Sums};
use bytemuck::cast;
use std::arch::x86_64::*;
use std::hint::black_box;

/// How far ahead memory is fetched. A processor does not look beyond a page by itself, which halves
/// the speed of a scan.
const PREFETCH_BYTES: usize = 4096;

/// As much of a message as one line of the processor's cache holds, and as much of a key.
type Line = [u8; 64];
type LineOfKey = [u64; 8];

/// Hashes the whole lines at the start of a message, and returns their sums and their size. It
/// returns `None` if the processor lacks the instructions.
#[expect(unsafe_code)]
pub fn hash_lines(key: &[u64], message: &[u8]) -> Option<(Sums, usize)> {
    let (lines, _) = message.as_chunks();
    let sums = if is_x86_feature_detected!("avx512f") {
        // SAFETY: the processor has the feature.
        unsafe { with_avx512(key, lines) }
    } else if is_x86_feature_detected!("avx2") {
        // SAFETY: the same.
        unsafe { with_avx2(key, lines) }
    } else {
        return None;
    };
    Some((sums, size_of_val(lines)))
}

/// Returns each round's key for so many lines. The compiler must not see that they overlap, or it
/// would shuffle them in place of loading them.
fn keys_for(key: &[u64], lines: usize) -> [&[LineOfKey]; ROUNDS] {
    std::array::from_fn(|round| &black_box(&key[round * SHIFT..]).as_chunks().0[..lines])
}

#[target_feature(enable = "avx512f")]
fn with_avx512(key: &[u64], lines: &[Line]) -> Sums {
    let [first, second, third, fourth] = keys_for(key, lines.len());
    let mut sums = [_mm512_setzero_si512(); ROUNDS];
    for (index, line) in lines.iter().enumerate() {
        prefetch_after(line);
        let add_products = |sum, key: &[LineOfKey]| {
            let keyed = _mm512_add_epi64(cast(*line), cast(key[index]));
            _mm512_add_epi64(sum, _mm512_mul_epu32(keyed, _mm512_srli_epi64::<32>(keyed)))
        };
        sums[0] = add_products(sums[0], first);
        sums[1] = add_products(sums[1], second);
        sums[2] = add_products(sums[2], third);
        sums[3] = add_products(sums[3], fourth);
    }
    sums.map(|sum| total::<8>(cast(sum)))
}

#[target_feature(enable = "avx2")]
fn with_avx2(key: &[u64], lines: &[Line]) -> Sums {
    let [first, second, third, fourth] = keys_for(key, lines.len());
    let mut sums = [_mm256_setzero_si256(); ROUNDS];
    let products = |words, key| {
        let keyed = _mm256_add_epi64(words, key);
        _mm256_mul_epu32(keyed, _mm256_srli_epi64::<32>(keyed))
    };
    for (index, line) in lines.iter().enumerate() {
        prefetch_after(line);
        let [left, right]: [__m256i; 2] = cast(*line);
        let add_products = |sum, key: &[LineOfKey]| {
            let [left_key, right_key]: [__m256i; 2] = cast(key[index]);
            let both = _mm256_add_epi64(products(left, left_key), products(right, right_key));
            _mm256_add_epi64(sum, both)
        };
        sums[0] = add_products(sums[0], first);
        sums[1] = add_products(sums[1], second);
        sums[2] = add_products(sums[2], third);
        sums[3] = add_products(sums[3], fourth);
    }
    sums.map(|sum| total::<4>(cast(sum)))
}

/// A prefetch is only a hint, which may name any address.
#[target_feature(enable = "sse")]
fn prefetch_after(line: &Line) {
    _mm_prefetch::<_MM_HINT_T0>(line.as_ptr().wrapping_add(PREFETCH_BYTES).cast());
}

fn total<const LANES: usize>(lanes: [u64; LANES]) -> u64 {
    lanes.into_iter().fold(0, u64::wrapping_add)
}

#[cfg(test)]
mod tests {
    use super::super::plain::{hash_words, key_length};
    use super::*;
    use crate::key::random_words;

    #[test]
    #[expect(unsafe_code)]
    fn each_set_of_instructions_gives_the_plain_result() {
        const BYTES: usize = 4096;
        let key = random_words(key_length(BYTES)).unwrap();
        let words = random_words(BYTES / 8).unwrap();
        let message: &[u8] = bytemuck::cast_slice(&words);
        let (lines, _) = message.as_chunks();
        let expected = hash_words(&key, message);
        assert!(hash_lines(&key, message).is_none_or(|it| it == (expected, BYTES)));
        if is_x86_feature_detected!("avx2") {
            // SAFETY: the processor has the feature.
            assert_eq!(unsafe { with_avx2(&key, lines) }, expected);
        }
    }
}
