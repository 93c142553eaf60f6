//! The binary encoding of values that pass between clreplay's own processes.
//!
//! It is compact and has no field names, so only the release that encoded a value can decode it.
//! Nothing in a sealed bundle uses it.

use bincode::{Decode, Encode};
use std::io;

/// The most that decoding one value may read or allocate, whatever damaged bytes claim.
pub(crate) const MAX_ENCODED_BYTES: usize = 1 << 30;

/// Encodes a value.
pub fn encode(value: &impl Encode) -> Vec<u8> {
    bincode::encode_to_vec(value, bincode::config::standard())
        .expect("encoding to memory cannot fail")
}

/// Decodes the value that `bytes` start with. The error is of the kind `InvalidData`.
pub fn decode<T: Decode<()>>(bytes: &[u8]) -> io::Result<T> {
    let config = bincode::config::standard().with_limit::<MAX_ENCODED_BYTES>();
    match bincode::decode_from_slice(bytes, config) {
        Ok((value, _length)) => Ok(value),
        Err(error) => Err(io::Error::new(
            io::ErrorKind::InvalidData,
            error.to_string(),
        )),
    }
}
