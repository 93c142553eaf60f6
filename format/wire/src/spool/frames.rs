//! Frames: how records follow each other in a file that may be cut off at any byte.
//!
//! A frame is the length of its body, a checksum of the body (each four bytes, little-endian), and
//! the body, which is one encoded value.

use crate::codec::{self, MAX_ENCODED_BYTES};
use bincode::{Decode, Encode};
use std::io::{self, Read};

const HEADER_BYTES: usize = 8;
/// How much is read from the file at a time.
const READ_BYTES: u64 = 256 << 10;

fn checksum(body: &[u8]) -> [u8; 4] {
    (twox_hash::XxHash3_128::oneshot(body) as u32).to_le_bytes()
}

/// Appends the frame of `value` to `out`.
pub fn frame(value: &impl Encode, out: &mut Vec<u8>) {
    let body = codec::encode(value);
    out.extend((body.len() as u32).to_le_bytes());
    out.extend(checksum(&body));
    out.extend(body);
}

/// Reads frames from a file that may still be growing, or whose tail was cut off.
pub struct Frames<R> {
    reader: R,
    buffer: Vec<u8>,
    /// Where the next frame starts in `buffer`.
    start: usize,
    /// The bytes of all the frames that have been returned.
    pub consumed: u64,
}

impl<R: Read> Frames<R> {
    /// Reads frames from where `reader` stands.
    pub fn new(reader: R) -> Self {
        Frames {
            reader,
            buffer: Vec::new(),
            start: 0,
            consumed: 0,
        }
    }

    /// Returns the next value, or `None` if no whole frame is there yet. A later call may then
    /// find one.
    pub fn read<T: Decode<()>>(&mut self) -> io::Result<Option<T>> {
        loop {
            if let Some(body) = first_body(&self.buffer[self.start..])? {
                let value = codec::decode(body)?;
                let frame_bytes = HEADER_BYTES + body.len();
                self.start += frame_bytes;
                self.consumed += frame_bytes as u64;
                return Ok(Some(value));
            }
            if self.refill()? == 0 {
                return Ok(None);
            }
        }
    }

    /// Drops the frames that were returned, reads on, and returns how many bytes were new.
    fn refill(&mut self) -> io::Result<usize> {
        self.buffer.drain(..self.start);
        self.start = 0;
        let mut next_part = self.reader.by_ref().take(READ_BYTES);
        next_part.read_to_end(&mut self.buffer)
    }
}

/// Returns the checked body of the frame that `bytes` start with, or `None` if it is not whole.
fn first_body(bytes: &[u8]) -> io::Result<Option<&[u8]>> {
    let damaged = || io::Error::new(io::ErrorKind::InvalidData, "a record is damaged");
    let Some((length, rest)) = bytes.split_first_chunk() else {
        return Ok(None);
    };
    let Some((expected_checksum, rest)) = rest.split_first_chunk() else {
        return Ok(None);
    };
    let length = u32::from_le_bytes(*length) as usize;
    if length > MAX_ENCODED_BYTES {
        return Err(damaged());
    }
    let Some(body) = rest.get(..length) else {
        return Ok(None);
    };
    if checksum(body) != *expected_checksum {
        return Err(damaged());
    }
    Ok(Some(body))
}
