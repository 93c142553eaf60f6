//! A few bytes that tell whether two chunks are alike, without reading either again.
//!
//! Most new chunks share nothing with the one that they replace. Their sketches say so, and no
//! patch is tried. A sketch that misleads costs some time or some room, and never a byte of memory.

use clreplay_format::memory::is_zero;

/// A chunk is cut into this many equal stretches, and each is sampled once.
const SAMPLES: usize = 64;
const SAMPLE_BYTES: usize = 32;
/// The shortest chunk that has a sketch. A patch on a shorter one would save too little to be worth
/// a second file to read.
const MIN_CHUNK_BYTES: usize = 16 << 10;
/// A sample's place in its stretch moves on by this prime from each stretch to the next, so that
/// the samples do not all fall in one column of a matrix.
const STAGGER_BYTES: usize = 10_007;
/// Chunks are alike if no more samples than this differ, even if all the others are zeros.
const FEW_DIFFERENCES: usize = 2;

/// The mark of a sample of zeros. No other sample has it.
const ZEROS: u8 = 0;

/// One byte of hash, a *mark*, for each of some samples of a chunk.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Sketch([u8; SAMPLES]);

impl Sketch {
    /// Returns the sketch of a chunk, unless it is too short for a patch to pay.
    pub fn of(chunk: &[u8]) -> Option<Sketch> {
        if chunk.len() < MIN_CHUNK_BYTES {
            return None;
        }
        let stretch_bytes = chunk.len() / SAMPLES;
        let marks = std::array::from_fn(|index| {
            let offset = index * STAGGER_BYTES % (stretch_bytes - SAMPLE_BYTES);
            mark(&chunk[index * stretch_bytes + offset..][..SAMPLE_BYTES])
        });
        Some(Sketch(marks))
    }

    /// Returns in how many samples two chunks differ, or `None` if a patch is unlikely to pay.
    ///
    /// That both hold zeros in some place counts for nothing, since zeros take no room anyway.
    pub fn distance(&self, other: &Sketch) -> Option<usize> {
        let mut differing = 0;
        let mut shared = 0;
        for (&mine, &theirs) in self.0.iter().zip(&other.0) {
            differing += usize::from(mine != theirs);
            shared += usize::from(mine == theirs && mine != ZEROS);
        }
        (differing <= shared.max(FEW_DIFFERENCES)).then_some(differing)
    }
}

fn mark(sample: &[u8]) -> u8 {
    if is_zero(sample) {
        return ZEROS;
    }
    let hash = twox_hash::XxHash3_128::oneshot(sample);
    (hash as u8).max(ZEROS + 1)
}

#[cfg(test)]
mod tests {
    use super::*;
    use clreplay_format::memory::CHUNK;

    /// Returns a chunk of a smooth field, as a solver's is after some steps.
    fn field(step: u8) -> Vec<u8> {
        let value = |index: usize| 0.5 + index as f32 * 1e-7 + f32::from(step) * 1e-6;
        let indices = 0..CHUNK / size_of::<f32>();
        indices.flat_map(|it| value(it).to_le_bytes()).collect()
    }

    #[test]
    fn no_patch_is_tried_where_every_value_moves_a_little() {
        let [before, after] = [0, 1].map(|step| Sketch::of(&field(step)).unwrap());
        assert_eq!(before.distance(&after), None);
    }
}
