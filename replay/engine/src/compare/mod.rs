//! Compares what a launch left in memory with its reference, argument by argument. Every byte is accounted for.

pub use clreplay_format::element; // OLD
#[cfg(test)]
mod properties;
mod tally;

pub use clreplay_format::view::View;
pub use tally::{Check, Padding, Sample, Tally, Tolerance}; // OLD

use crate::memory::Chunks;
use crate::verdict::Verdict;
use anyhow::Result;
use clreplay_format::launch::{Launch, Value};
use clreplay_format::memory::{CHUNK, Contents};
use element::Element;
use rayon::prelude::*;
use serde::Serialize;
use std::ops::Range;

/// One state of a launch's allocations.
#[derive(Clone, Copy)]
pub struct Side<'a> {
    pub chunks: Chunks<'a>,
    pub contents: &'a [Contents],
}

/// How one argument differs.
#[derive(Clone, Debug, Serialize)]
pub struct Difference {
    /// `None` for memory that no argument covers.
    pub argument: Option<usize>,
    pub name: String,
    /// `None` where bytes were compared.
    #[serde(rename = "type", serialize_with = "by_name")]
    pub element: Option<Element>,
    pub elements: u64,
    #[serde(flatten)]
    pub tally: Tally,
    #[serde(skip)]
    pub view: View,
}

fn by_name<S: serde::Serializer>(
    element: &Option<Element>,
    serializer: S,
) -> Result<S::Ok, S::Error> {
    element
        .map(|element| element.to_string())
        .serialize(serializer)
}

impl Difference {
    pub fn is_float(&self) -> bool {
        self.element
            .is_some_and(|element| element.scalar.is_float())
    }
}

/// With no difference left, only the padding of 3-vectors differed.
pub fn verdict(differences: &[Difference]) -> Verdict {
    match differences {
        [] => Verdict::Identical,
        _ if differences
            .iter()
            .all(|difference| difference.tally.beyond_tolerance == 0) =>
        {
            Verdict::Close
        }
        _ => Verdict::Differs,
    }
}

/// `checks` has the name of each argument, and how to compare it.
pub fn compare(
    launch: &Launch,
    expected: Side,
    actual: Side,
    checks: &[(String, Check)],
) -> Result<Vec<Difference>> {
    let mut differences = Vec::new();
    for (view, name, check) in partition(launch, checks) {
        let size = check.element.unwrap_or(Element::BYTE).size() as u64;
        let mut tally = tally(launch, &view, &check, expected, actual)?;
        if let Some([width, height, _]) = view
            .shape
            .as_ref()
            .filter(|shape| shape.pixel_size == size)
            .map(|shape| shape.region)
        {
            for sample in tally.first.iter_mut().chain(&mut tally.worst) {
                sample.pixel = Some([
                    sample.index % width,
                    sample.index / width % height,
                    sample.index / width / height,
                ]);
            }
        }
        if tally.differing + tally.ignored > 0 {
            differences.push(Difference {
                argument: view.argument,
                name,
                element: check.element,
                elements: view.bytes() / size,
                tally,
                view,
            });
        }
    }
    Ok(differences)
}

/// The arguments' views, cut to whole elements, and then whatever those leave out.
fn partition(launch: &Launch, checks: &[(String, Check)]) -> Vec<(View, String, Check)> {
    let mut parts = Vec::new();
    let mut covered: Vec<Vec<Range<u64>>> = vec![Vec::new(); launch.allocations.len()];
    for mut view in View::of_arguments(launch) {
        let index = view.argument.expect("it is an argument's view");
        let (name, check) = checks[index].clone();
        if let Value::Pointer { .. } = launch.arguments[index].value {
            // In a pool, the next pointer's memory has that pointer's type.
            let starts = launch
                .arguments
                .iter()
                .filter_map(|other| match other.value {
                    Value::Pointer { allocation, offset }
                        if allocation == view.allocation && offset > view.offset =>
                    {
                        Some(offset - view.offset)
                    }
                    _ => None,
                });
            view.row_bytes = starts.min().unwrap_or(view.row_bytes);
        }
        view.row_bytes -= view.row_bytes % check.element.unwrap_or(Element::BYTE).size() as u64;
        covered[view.allocation].extend(view.ranges());
        parts.push((view, name, check));
    }
    for (index, mut ranges) in covered.into_iter().enumerate() {
        let size = launch.allocations[index].size;
        ranges.push(size..size);
        ranges.sort_by_key(|range| range.start);
        let mut end = 0;
        for range in ranges {
            if range.start > end {
                let name = if range.start - end == size {
                    format!("memory{index}")
                } else {
                    format!("memory{index}+{end}")
                };
                parts.push((
                    View::linear(None, index, end..range.start),
                    name,
                    Check::default(),
                ));
            }
            end = end.max(range.end);
        }
    }
    parts
}

fn tally(
    launch: &Launch,
    view: &View,
    check: &Check,
    expected: Side,
    actual: Side,
) -> Result<Tally> {
    let (allocation, size) = (
        &launch.allocations[view.allocation],
        check.element.unwrap_or(Element::BYTE).size() as u64,
    );
    let (want, got) = (
        &expected.contents[view.allocation],
        &actual.contents[view.allocation],
    );
    // Equal hashes need no second look.
    let windows: Vec<_> = view
        .windows(size as usize)
        .filter(|(_, it)| {
            (it.start as usize / CHUNK..=(it.end - 1) as usize / CHUNK)
                .any(|at| want[at] != got[at])
        })
        .collect();
    let readers = || {
        (
            expected.chunks.reader(allocation, want),
            actual.chunks.reader(allocation, got),
            Vec::new(),
            Vec::new(),
        )
    };
    let tallies = windows.into_par_iter().map_init(
        readers,
        |(want, got, wanted, gotten), (index, window)| {
            want.read(window.clone(), wanted)?;
            got.read(window, gotten)?;
            let mut tally = Tally::default();
            tally.add(check, index, wanted, gotten);
            Ok(tally)
        },
    );
    tallies.try_reduce(Tally::default, |earlier, later| Ok(earlier.then(later)))
}
