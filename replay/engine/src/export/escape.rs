//! Keeps text from a bundle text, wherever it stands in an export.

/// What a comment may hold besides ASCII letters and digits.
const HARMLESS_IN_COMMENT: &str = " .,;:()[]<>_+-'@";

/// Returns a literal that C, and Python after a `b`, read as the bytes of `text`.
pub(super) fn string(text: &str) -> String {
    let escape = |byte: u8| match byte {
        b'"' | b'\\' => format!("\\{}", char::from(byte)),
        // A question mark could start one of C's trigraphs.
        b' '..=b'~' if byte != b'?' => char::from(byte).into(),
        _ => format!("\\{byte:03o}"),
    };
    let escaped: String = text.bytes().map(escape).collect();
    format!("\"{escaped}\"")
}

/// Returns `text` with `_` for whatever could end a comment, a string or a line, or act on a
/// terminal.
pub(super) fn comment(text: &str) -> String {
    let is_harmless = |c: char| c.is_ascii_alphanumeric() || HARMLESS_IN_COMMENT.contains(c);
    text.replace(|c| !is_harmless(c), "_")
}
