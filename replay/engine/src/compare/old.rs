// OLD: the whole file.
use super::difference::{Difference, differences};
use super::state::MemoryState;
pub use crate::rules::{Check, Padding, Tolerance};
use crate::verdict::Verdict;
pub use clreplay_format::{element, view::View};
use clreplay_format::{launch::Launch, memory::Contents};

#[derive(Clone, Copy)]
pub struct Side<'a> {
    pub chunks: crate::memory::Chunks<'a>,
    pub contents: &'a [Contents],
}

impl Side<'_> {
    pub fn state(&self) -> MemoryState<'_> {
        MemoryState {
            chunks: &self.chunks,
            contents: self.contents,
        }
    }
}

pub fn verdict(differences: &[Difference]) -> Verdict {
    match differences {
        [] => Verdict::Identical,
        _ if differences.iter().any(Difference::is_beyond_tolerance) => Verdict::Differs,
        _ => Verdict::Close,
    }
}

pub fn compare(
    launch: &Launch,
    expected: Side,
    actual: Side,
    checks: &[(String, Check)],
) -> anyhow::Result<Vec<Difference>> {
    let checks: Vec<_> = checks.iter().map(|it| it.1.clone()).collect();
    Ok(differences(
        launch,
        expected.state(),
        actual.state(),
        &checks,
    )?)
}

pub struct Error {
    pub beyond: bool,
    pub not_finite: bool,
    pub abs: f64,
    pub ulp: u64,
}

impl super::tally::Tally {
    pub fn measure(check: &Check, expected: &[u8], actual: &[u8]) -> Option<Error> {
        let it = super::element_error::ElementError::measure(check, expected, actual)?;
        Some(Error {
            beyond: it.is_beyond_tolerance,
            not_finite: it.is_not_finite,
            abs: it.largest.abs,
            ulp: it.largest.ulp,
        })
    }
}
