//! Words what differed before a launch, and what can be concluded from that.

use crate::report::label;
use crate::ui;
use clreplay_engine::internal::diff::{Cause, Divergence, InputDifference, Origin, OriginKind};
use clreplay_format::kernel_name::readable;

/// How many differences of inputs are worded before the rest are only counted.
const LISTED_DIFFERENCES: usize = 8;

const WROTE_OTHER_VALUES: &str =
    "Certain: the launch wrote different values where the captures had agreed.";
const CHANGED_DIFFERING_VALUES: &str =
    "Certain: the launch changed values that differed before it, and they differ after it.";
const MAY_READ_THEM: &str =
    "Not certain: whether the kernel reads the inputs that differ. If it does not, it is at fault.";
const MAY_HAVE_INHERITED: &str =
    "Not certain: whether it wrote different values. Each hash that differs did so before it.";
const CAPTURE_IN_FULL: &str = "To find out, capture both runs without --hashes-only.";

/// Returns a line for each run of input bytes that differ.
pub fn differences(divergence: &Divergence) -> Vec<String> {
    let all = &divergence.input_differences;
    let listed = all.iter().take(LISTED_DIFFERENCES);
    let mut lines: Vec<String> = listed
        .map(|it| difference(it, divergence.process))
        .collect();
    if all.len() > lines.len() {
        lines.push(format!(
            "  and {} more; see --json",
            all.len() - lines.len()
        ));
    }
    lines
}

fn difference(difference: &InputDifference, process: u32) -> String {
    let InputDifference {
        name, start, end, ..
    } = difference;
    let mut line = format!("  {}", ui::escape(name));
    if let Some(last) = end.checked_sub(1) {
        line += &match difference.bytes {
            Some(count) if count < end - start => format!(", {count} of bytes {start}-{last}"),
            Some(_) => format!(", bytes {start}-{last}"),
            None => format!(", perhaps in bytes {start}-{last}"),
        };
    }
    line += &format!(": {}", origin(&difference.origin, process));
    if difference.changed == Some(false) && difference.origin.kind != OriginKind::Argument {
        line += "; neither launch changed them";
    }
    line
}

fn origin(origin: &Origin, process: u32) -> String {
    let by = ui::escape(readable(origin.by.as_deref().unwrap_or("a call")));
    let mut launch = origin
        .launch
        .map_or_else(String::new, |it| label(process, it));
    if origin.capture > 0 {
        launch += " of B";
    }
    match origin.kind {
        OriginKind::Argument => "the host set this argument".into(),
        OriginKind::Host => format!("from the host, by {by} before {launch}"),
        OriginKind::Pointer => "in memory that the host writes with no call".into(),
        OriginKind::Unset => format!("never set since {by} before {launch}"),
        OriginKind::Copy => format!("copied by {by} before {launch}, from bytes that had agreed"),
        OriginKind::OtherCall => format!("{by} before {launch} may have changed them"),
        OriginKind::Launch => format!("{launch} {by} may have written them"),
        OriginKind::Unexplained => "they had agreed, and no recorded command explains it".into(),
        _ => "the bundles do not record what wrote them".into(),
    }
}

/// Returns the lines that say what is certain of a launch, and what is not.
pub fn conclusions(divergence: &Divergence) -> Vec<String> {
    if divergence.cause == Cause::Kernel {
        return vec![
            "The host gave both the same data, so the difference arose in the kernel.".into(),
        ];
    }
    let mut lines = vec![what_differed_first(divergence.cause).into()];
    if divergence.outputs.is_empty() {
        return lines;
    }
    // Only hashes give no details of an output.
    let certainties = match (divergence.spreads, divergence.differences.is_empty()) {
        (true, _) => [WROTE_OTHER_VALUES, MAY_READ_THEM],
        (false, false) => [CHANGED_DIFFERING_VALUES, MAY_READ_THEM],
        (false, true) => [MAY_HAVE_INHERITED, CAPTURE_IN_FULL],
    };
    lines.extend(certainties.map(String::from));
    lines
}

fn what_differed_first(cause: Cause) -> &'static str {
    match cause {
        Cause::Host => "What the host gave differed first, before the kernel ran.",
        Cause::Unset => "All that the host gave this launch agrees.",
        Cause::EarlierLaunch => "An earlier launch may have differed first.",
        _ => "Whether the host's data or a kernel differed first is not known.",
    }
}
