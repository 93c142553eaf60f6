//! Fields that are too many for the program's text, as a list that its `compare_listed` reads.
//!
//! Each field has a line with its scalar, its lanes, the members of its tolerance, its number of
//! spans and its label. Each span then has one with its offset, its number of axes, and those.

use super::escape::comment;
use super::field::{Axis, ScriptField};
use clreplay_format::element::Scalar;
use clreplay_format::text::join;
use std::fmt::Write;

/// Returns the text of the list.
pub(super) fn text(fields: &[ScriptField]) -> String {
    let mut text = String::new();
    for field in fields {
        let limits = field.limits.members().map(|member| member.literal);
        let _ = writeln!(
            text,
            "{} {} {} {} {}",
            code(field.scalar),
            field.lanes,
            limits.join(" "),
            field.spans.len(),
            comment(&field.label)
        );
        for span in &field.spans {
            let numbers = |axis: &Axis| [axis.first, axis.count, axis.stride];
            let axes = join(span.axes.iter().flat_map(numbers), " ");
            let _ = writeln!(text, "  {} {} {axes}", span.offset, span.axes.len());
        }
    }
    text
}

/// Returns NumPy's code for a scalar, such as `f4`.
fn code(scalar: Scalar) -> String {
    let kind = match scalar {
        Scalar::Half | Scalar::Float | Scalar::Double => 'f',
        Scalar::Char | Scalar::Short | Scalar::Int | Scalar::Long => 'i',
        Scalar::Uchar | Scalar::Ushort | Scalar::Uint | Scalar::Ulong => 'u',
    };
    format!("{kind}{}", scalar.size())
}
