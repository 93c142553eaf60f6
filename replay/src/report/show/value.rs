//! The words for one value: `1.5`, `(1, 2, 3)`, `memory1+64` or `0000803f 00000040`.

use clreplay_engine::internal::values::Value;
use clreplay_format::memory::Target;
use std::fmt::Write;

/// Bytes of unknown type are shown in hex, in groups of this many.
pub const BYTES_PER_GROUP: usize = 4;

/// Words a value.
pub fn describe(value: Value) -> String {
    match value {
        Value::Number(element, bytes) => element.show(bytes),
        Value::Pointer(_, Some(Target { tag, offset })) => format!("memory{tag}+{offset}"),
        Value::Pointer(0, None) => "NULL".into(),
        Value::Pointer(address, None) => format!("{address:#x}"),
        Value::Bytes(bytes) => {
            let groups: Vec<String> = bytes.chunks(BYTES_PER_GROUP).map(in_hex).collect();
            groups.join(" ")
        }
    }
}

/// Returns two hex digits for each byte, in the order of memory.
pub fn in_hex(bytes: &[u8]) -> String {
    let mut digits = String::with_capacity(2 * bytes.len());
    for byte in bytes {
        let _ = write!(digits, "{byte:02x}");
    }
    digits
}
