//! Compressing a chunk quickly, in the layout that suits it.
//!
//! Sealing keeps the user waiting, so nothing is compressed twice to see which is smaller. A small
//! sample decides. Most device memory holds 32-bit floats, whose bytes differ in kind: the
//! exponents repeat, and the low bytes are noise. Shuffled into four *planes*, each kind can be
//! given as much effort as it repays.

use super::header::{self, Layout};
use super::rearrange::{self, WORD};
use std::io;
use zstd::bulk::Compressor;
use zstd::zstd_safe::{CParameter, ParamSwitch};

/// zstd's quickest ordinary level.
const LEVEL: i32 = 1;
/// How many bytes a compressor that barely searches skips between two looks for a repeat.
const SKIPPED_BYTES: u32 = 1024;

/// How much of a chunk is compressed on trial. A shorter chunk is stored plain.
const SAMPLE_BYTES: usize = 16 << 10;
/// Shuffling must bring the sample below this share of its plain size, to be worth its time.
const SHUFFLE_WORTHWHILE_PERCENT: usize = 98;
/// A plane is noise if coding its bytes would leave more than this share of it.
const NOISE_PERCENT: usize = 94;
/// A chunk that comes out below this share of what its sample promised has repeats which the sample
/// missed, and is worth a full search.
const REPEATS_PERCENT: usize = 90;

const SHUFFLED_WORDS: Layout = Layout::Shuffled {
    element_size: WORD as u8,
};

/// Compressors of three degrees of effort, and room for a chunk in its stored layout.
pub struct Encoder {
    /// It searches for repeats, and Huffman-codes the other bytes.
    searching: Compressor<'static>,
    /// It barely searches. Among exponents a search finds only short repeats, which cost time and
    /// save nothing over coding.
    coding: Compressor<'static>,
    /// It neither searches nor codes. Coding noise would save a few hundredths, and take most of
    /// the time.
    copying: Compressor<'static>,
    rearranged: Vec<u8>,
}

/// The sizes that a chunk's sample takes in each way of storing it.
struct Trial {
    plain: usize,
    /// Shuffled, and then searched for repeats.
    shuffled: usize,
    /// Shuffled, and then only coded: an estimate for each plane.
    coded_planes: [usize; WORD],
}

impl Trial {
    fn coded(&self) -> usize {
        self.coded_planes.iter().sum()
    }

    fn is_worth_shuffling(&self) -> bool {
        self.shuffled.min(self.coded()) * 100 < self.plain * SHUFFLE_WORTHWHILE_PERCENT
    }
}

impl Encoder {
    pub fn new() -> io::Result<Encoder> {
        Ok(Encoder {
            searching: Compressor::new(LEVEL)?,
            coding: barely_searching(ParamSwitch::Enable)?,
            copying: barely_searching(ParamSwitch::Disable)?,
            rearranged: Vec::new(),
        })
    }

    /// Writes a chunk's file to the start of `file`, and returns its length.
    pub fn encode(&mut self, chunk: &[u8], file: &mut [u8]) -> io::Result<usize> {
        let (header, frames) = file.split_at_mut(header::WHOLE_LENGTH);
        let (layout, frames_length) = self.compress(chunk, frames)?;
        header.copy_from_slice(&header::of_whole(layout));
        Ok(header::WHOLE_LENGTH + frames_length)
    }

    /// Compresses a chunk into `out`. Returns the layout that it chose, and the length.
    fn compress(&mut self, chunk: &[u8], out: &mut [u8]) -> io::Result<(Layout, usize)> {
        let can_be_rearranged = chunk.len() >= SAMPLE_BYTES && chunk.len().is_multiple_of(WORD);
        if can_be_rearranged {
            if let Some(indexed) = rearrange::to_palette(chunk, &mut self.rearranged) {
                let length = self.searching.compress_to_buffer(indexed, out)?;
                return Ok((Layout::Palette, length));
            }
            let trial = self.try_sample(chunk, out)?;
            if trial.is_worth_shuffling() {
                let length = self.compress_shuffled(chunk, &trial, out)?;
                return Ok((SHUFFLED_WORDS, length));
            }
        }
        let length = self.searching.compress_to_buffer(chunk, out)?;
        Ok((Layout::Plain, length))
    }

    /// Measures a sample from the middle of the chunk. It overwrites `scratch`.
    fn try_sample(&mut self, chunk: &[u8], scratch: &mut [u8]) -> io::Result<Trial> {
        let first_word = (chunk.len() - SAMPLE_BYTES) / 2 / WORD;
        let sample = &chunk[first_word * WORD..][..SAMPLE_BYTES];
        let mut planes = Vec::new();
        rearrange::shuffle(sample, &mut planes);
        Ok(Trial {
            plain: self.searching.compress_to_buffer(sample, scratch)?,
            shuffled: self.searching.compress_to_buffer(&planes, scratch)?,
            coded_planes: rearrange::planes(&planes).map(estimate_coded_size),
        })
    }

    /// Shuffles a chunk, compresses it into `out`, and returns the length.
    fn compress_shuffled(
        &mut self,
        chunk: &[u8],
        trial: &Trial,
        out: &mut [u8],
    ) -> io::Result<usize> {
        rearrange::shuffle(chunk, &mut self.rearranged);
        let searching_helps = trial.shuffled <= trial.coded();
        if !searching_helps {
            let length = self.code_each_plane(trial, out)?;
            let promised = chunk.len() * trial.coded() / SAMPLE_BYTES;
            let has_repeats = length * 100 <= promised * REPEATS_PERCENT;
            if !has_repeats {
                return Ok(length);
            }
        }
        self.searching.compress_to_buffer(&self.rearranged, out)
    }

    /// Writes a frame for each plane of the shuffled chunk, and returns their whole length.
    fn code_each_plane(&mut self, trial: &Trial, out: &mut [u8]) -> io::Result<usize> {
        let planes = rearrange::planes(&self.rearranged);
        let mut length = 0;
        for (plane, coded_sample) in planes.into_iter().zip(trial.coded_planes) {
            let is_noise = coded_sample * 100 > SAMPLE_BYTES / WORD * NOISE_PERCENT;
            let compressor = if is_noise {
                &mut self.copying
            } else {
                &mut self.coding
            };
            length += compressor.compress_to_buffer(plane, &mut out[length..])?;
        }
        Ok(length)
    }
}

/// Makes a compressor that barely looks for repeats.
fn barely_searching(huffman_coding: ParamSwitch) -> io::Result<Compressor<'static>> {
    let mut compressor = Compressor::new(LEVEL)?;
    compressor.set_parameter(CParameter::TargetLength(SKIPPED_BYTES))?;
    compressor.set_parameter(CParameter::LiteralCompressionMode(huffman_coding))?;
    Ok(compressor)
}

/// Returns about how many bytes a Huffman code would make of these.
fn estimate_coded_size(bytes: &[u8]) -> usize {
    let mut counts = [0_usize; 256];
    for &byte in bytes {
        counts[usize::from(byte)] += 1;
    }
    let mut bits = 0.0;
    for count in counts {
        // A run of one byte takes no room. Otherwise a code spends at least one bit on each byte.
        if count > 0 && count < bytes.len() {
            let code_length = (bytes.len() as f32 / count as f32).log2().max(1.0);
            bits += count as f32 * code_length;
        }
    }
    (bits / 8.0) as usize
}
