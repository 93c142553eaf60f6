//! What `clreplay bench` prints: a table of a launch's variants, and what went wrong with any.

use crate::report::{label, text};
use crate::ui;
use clreplay_engine::Status;
use clreplay_engine::internal::bench::{Ranking, Variant};
use clreplay_format::kernel_name::readable;
use clreplay_format::launch::sizes;
use std::ops::Range;
use std::time::Duration;

const HEADINGS: [&str; 7] = [
    "  rank", "median", "minimum", "spread", "speedup", "outputs", "variant",
];
/// The times, in seconds, that are shown in milliseconds.
const MILLISECONDS: Range<f64> = 1e-3..1.0;
/// How far a variant's details are indented.
const DETAILS_INDENT: usize = 4;

/// Returns the report of one launch.
pub fn ranking(ranking: &Ranking) -> String {
    let mut rows = vec![HEADINGS.map(String::from).to_vec()];
    rows.extend(ranking.variants.iter().map(row));

    let mut report = format!("{}\n{}\n", title(ranking), ui::table(&rows));
    for Remark { details, variants } in remarks(&ranking.variants) {
        let variants = ui::join_truncated(variants, 1);
        let details = ui::indent(&details, DETAILS_INDENT);
        report += &format!("\n  {variants}:\n{details}\n");
    }
    report + "\n"
}

fn title(ranking: &Ranking) -> String {
    let mut title = format!(
        "{}  {}  global {}",
        label(ranking.process, ranking.number),
        readable(&ranking.kernel),
        sizes(&ranking.global)
    );
    let mut variants = ranking.variants.iter();
    if let Some(device) = variants.find_map(|variant| variant.outcome.device.as_ref()) {
        title += &format!("  on {device}");
    }
    ui::escape(title)
}

fn row(variant: &Variant) -> Vec<String> {
    let [median, minimum, spread] = match variant.timing {
        Some(timing) => [timing.median, timing.min, timing.spread].map(time),
        None => Default::default(),
    };
    let speedup = variant.speedup.map(|speedup| format!("{speedup:.2}x"));
    vec![
        format!("  {}", rank(variant)),
        median,
        minimum,
        spread,
        speedup.unwrap_or_default(),
        variant.outcome.verdict.name().into(),
        name(variant),
    ]
}

fn rank(variant: &Variant) -> String {
    if let Some(rank) = variant.rank {
        return rank.to_string();
    }
    // Its times stand beside it, and must not be taken for a result.
    if variant.status() == Status::Failed && variant.timing.is_some() {
        return console::style("WRONG").red().bold().to_string();
    }
    "-".into()
}

/// Words a time with at least three digits, since variants may lie close together.
fn time(seconds: f64) -> String {
    if MILLISECONDS.contains(&seconds) {
        format!("{:.3} ms", seconds * 1e3)
    } else {
        ui::time(Duration::from_secs_f64(seconds))
    }
}

/// Words what the variant is: `fast.cl, -DTILE=8, local 16x16`.
fn name(variant: &Variant) -> String {
    let mut name = String::new();
    for change in [&variant.source, &variant.options].into_iter().flatten() {
        name += &format!("{}, ", ui::escape(change));
    }
    let local = variant.local.as_deref().map_or("auto".into(), sizes);
    name += &format!("local {local}");
    if variant.baseline {
        name += " (baseline)";
    }
    name
}

/// What there is to say about some variants. They often fail for one reason, which is told once.
struct Remark {
    details: String,
    /// The names of those variants.
    variants: Vec<String>,
}

fn remarks(variants: &[Variant]) -> Vec<Remark> {
    let mut remarks: Vec<Remark> = Vec::new();
    for variant in variants {
        if variant.status() == Status::Passed && variant.outcome.notes.is_empty() {
            continue;
        }
        let details = text::details(&variant.outcome);
        match remarks.iter_mut().find(|remark| remark.details == details) {
            Some(remark) => remark.variants.push(name(variant)),
            None => remarks.push(Remark {
                details,
                variants: vec![name(variant)],
            }),
        }
    }
    remarks
}
