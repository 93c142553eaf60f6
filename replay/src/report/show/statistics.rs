//! The table of `show --stats`.

use crate::ui;
use clreplay_engine::internal::values::{Statistics, Summary, ValueType};

const TITLES: [&str; 10] = [
    "  place",
    "type",
    "values",
    "when",
    "least",
    "greatest",
    "mean",
    "zeros",
    "NaNs",
    "infinities",
];
/// What stands for a figure that the values do not have.
const NO_FIGURE: &str = "-";
/// The significant digits of a mean.
const MEAN_DIGITS: usize = 7;

/// Returns a table with a row for each field before the launch and one for after it, or one for
/// both where their figures are the same.
pub fn statistics_table(fields: &[Statistics]) -> String {
    if fields.is_empty() {
        return "  no memory".into();
    }
    let mut rows = vec![TITLES.map(String::from).to_vec()];
    for field in fields {
        match &field.after {
            Some(after) if *after == field.before => rows.push(row(field, "both", after)),
            Some(after) => {
                rows.push(row(field, "before", &field.before));
                rows.push(row(field, "after", after));
            }
            None => rows.push(row(field, "before", &field.before)),
        }
    }
    ui::table(&rows)
}

fn row(field: &Statistics, when: &str, summary: &Summary) -> Vec<String> {
    let is_ordered = field.value_type != ValueType::Pointer;
    let extreme = |bits: Option<u64>| {
        bits.filter(|_| is_ordered)
            .map(|it| summary.scalar.show(it))
    };
    let float_count = |count: u64| summary.scalar.is_float().then(|| count.to_string());
    let figures = [
        extreme(summary.least()),
        extreme(summary.greatest()),
        summary.mean().filter(|_| is_ordered).map(rounded),
        Some(summary.zeros.to_string()),
        float_count(summary.nans),
        float_count(summary.infinities),
    ];

    let remark = if field.is_in_union { " (union)" } else { "" };
    let mut cells = vec![
        format!("  {}", ui::escape(&field.name)),
        format!("{}{remark}", field.value_type),
        summary.count.to_string(),
        when.into(),
    ];
    cells.extend(figures.map(|figure| figure.unwrap_or_else(|| NO_FIGURE.into())));
    cells
}

fn rounded(mean: f64) -> String {
    let digits = format!("{mean:.*e}", MEAN_DIGITS - 1);
    format!("{:?}", digits.parse().unwrap_or(mean))
}
