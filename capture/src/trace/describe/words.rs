//! The words for the values that arguments and results have in common.

use clreplay_format::enums;
use clreplay_format::text::join;

/// How many bytes of a value are shown.
pub const VALUE_BYTES_SHOWN: usize = 64;

/// Words a handle or a pointer.
pub fn address(word: u64) -> String {
    match word {
        0 => "NULL".into(),
        _ => format!("{word:#x}"),
    }
}

/// Words one of OpenCL's named constants.
pub fn constant(value: u64) -> String {
    match enums::name(value) {
        Some(name) => name.into(),
        None => format!("{value:#x}"),
    }
}

/// Words what a pointer leads to: `{a, b}`.
pub fn braces(items: impl IntoIterator<Item = String>) -> String {
    format!("{{{}}}", join(items, ", "))
}

/// Words a C string, of which at most `limit` bytes were read.
pub fn string(bytes: &[u8], limit: usize) -> String {
    let text = bytes.split(|&byte| byte == 0).next().unwrap_or_default();
    let more = if text.len() == limit { "..." } else { "" };
    format!("{:?}{more}", String::from_utf8_lossy(text))
}

/// Words a value of unknown type, which has `size` bytes and begins with `first_bytes`.
pub fn value(first_bytes: &[u8], size: usize) -> String {
    if let Some(number) = as_number(first_bytes) {
        return format!("{{{number:#x}}}");
    }
    let digits: String = first_bytes
        .iter()
        .map(|byte| format!("{byte:02x}"))
        .collect();
    let more = if size > first_bytes.len() { "..." } else { "" };
    format!("{{bytes {digits}{more}}}")
}

/// Returns the integer that the bytes make, if they have the size of one.
fn as_number(bytes: &[u8]) -> Option<u64> {
    match *bytes {
        [byte] => Some(byte.into()),
        [first, second] => Some(u16::from_ne_bytes([first, second]).into()),
        [_, _, _, _] => Some(bytemuck::pod_read_unaligned::<u32>(bytes).into()),
        _ => bytemuck::try_pod_read_unaligned(bytes).ok(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_value_with_the_size_of_an_integer_is_shown_as_one() {
        assert_eq!(value(&0x1234_u32.to_ne_bytes(), 4), "{0x1234}");
    }

    #[test]
    fn any_other_value_is_shown_as_bytes() {
        assert_eq!(value(&[1, 2, 0xab], 3), "{bytes 0102ab}");
    }

    #[test]
    fn a_string_ends_at_its_terminator_and_shows_when_it_is_cut() {
        assert_eq!(string(b"a\n\0b", 4), r#""a\n""#);
        assert_eq!(string(b"abcd", 4), r#""abcd"..."#);
    }
}
