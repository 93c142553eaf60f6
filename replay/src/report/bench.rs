//! What `bench` prints.

use crate::report::{label, text};
use crate::ui;
use clreplay_engine::bench::{Ranking, Variant};
use clreplay_engine::verdict::Status;
use clreplay_format::launch::sizes;
use std::time::Duration;

fn name(variant: &Variant) -> String {
    let local = format!(
        "local {}",
        variant.local.as_deref().map_or("auto".into(), sizes)
    );
    let words: Vec<_> = [&variant.source, &variant.options, &Some(local)]
        .into_iter()
        .flatten()
        .map(ui::escape)
        .collect();
    format!(
        "{}{}",
        words.join(", "),
        if variant.baseline { " (baseline)" } else { "" }
    )
}

/// Three digits and more, since variants may lie close together.
fn time(seconds: f64) -> String {
    if (1e-3..1.0).contains(&seconds) {
        format!("{:.3} ms", seconds * 1e3)
    } else {
        ui::time(Duration::from_secs_f64(seconds))
    }
}

fn row(variant: &Variant) -> Vec<String> {
    let rank = match (variant.rank, variant.status()) {
        (Some(rank), _) => rank.to_string(),
        (None, Status::Failed) if variant.timing.is_some() => {
            console::style("WRONG").red().bold().to_string()
        }
        (None, _) => "-".into(),
    };
    let times = variant
        .timing
        .map(|it| [it.median, it.min, it.spread].map(time))
        .unwrap_or_default();
    let speedup = variant
        .speedup
        .map(|it| format!("{it:.2}x"))
        .unwrap_or_default();
    [
        &[format!("  {rank}")][..],
        &times,
        &[
            speedup,
            variant.outcome.verdict.name().into(),
            name(variant),
        ],
    ]
    .concat()
}

pub fn ranking(ranking: &Ranking) -> String {
    let Ranking {
        process,
        number,
        kernel,
        global,
        variants,
    } = ranking;
    let device = variants
        .iter()
        .find_map(|it| it.outcome.device.as_ref())
        .map(|it| format!("  on {it}"))
        .unwrap_or_default();
    let title = ui::escape(format!(
        "{}  {kernel}  global {}{device}",
        label(*process, *number),
        sizes(global)
    ));
    let head = [
        "  rank", "median", "minimum", "spread", "speedup", "outputs", "variant",
    ]
    .map(String::from)
    .to_vec();
    let mut lines = vec![
        title,
        ui::table(
            &[head]
                .into_iter()
                .chain(variants.iter().map(row))
                .collect::<Vec<_>>(),
        ),
    ];
    // Variants often fail for one reason, which is told once.
    let mut told: Vec<(String, Vec<String>)> = Vec::new();
    for variant in variants
        .iter()
        .filter(|it| it.status() != Status::Passed || !it.outcome.notes.is_empty())
    {
        let details = text::details(&variant.outcome);
        match told.iter_mut().find(|it| it.0 == details) {
            Some(known) => known.1.push(name(variant)),
            None => told.push((details, vec![name(variant)])),
        }
    }
    lines.extend(told.iter().map(|(details, names)| {
        format!(
            "\n  {}:\n{}",
            ui::join_truncated(names, 1),
            ui::indent(details, 4)
        )
    }));
    lines.join("\n") + "\n\n"
}
