//! Writes `show --json`. Launches and values are read as they are written, so there may be any
//! number of them.

use super::request::Request;
use crate::commands::flags::Chosen;
use crate::commands::reports::write_json;
use crate::report::show::{JsonRow, JsonStatistics};
use anyhow::Result;
use clreplay_engine::internal::launches::Launches;
use clreplay_engine::internal::places::Selected;
use clreplay_engine::internal::values::{Listing, Scanner};
use clreplay_engine::internal::watch::Hit;
use clreplay_format::bundle;
use clreplay_format::launch::{Coded, Doubt, Gap, Launch, LaunchId, Reference};
use serde::ser::{Error as _, SerializeSeq};
use serde::{Serialize, Serializer};
use std::path::Path;

/// Writes the selected launches, with the values that are asked for.
pub fn write(launches: &Launches, chosen: &Chosen, request: &Request, path: &Path) -> Result<()> {
    let manifest = &launches.input.bundle.manifest;
    let report = Report {
        bundle: serde_json::json!({
            "format": manifest.format,
            "command": manifest.command,
            "processes": manifest.processes,
            "notes": manifest.notes,
            "losses": manifest.losses,
        }),
        launches: LaunchList {
            launches,
            chosen,
            request,
            scanner: Scanner::new(&launches.chunks),
        },
    };
    write_json(path, &report)
}

#[derive(Serialize)]
struct Report<'a> {
    #[serde(flatten)]
    bundle: serde_json::Value,
    launches: LaunchList<'a>,
}

/// A launch in JSON. Its `gaps` and `doubts` are sentences, so their codes have keys of their own.
#[derive(Serialize)]
struct ShownLaunch<'a> {
    #[serde(flatten)]
    launch: &'a Launch,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    coded_gaps: Vec<Coded>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    coded_doubts: Vec<Coded>,
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    references: &'a [Reference],
    #[serde(skip_serializing_if = "Option::is_none")]
    when: Option<&'a Hit>,
    #[serde(skip_serializing_if = "Option::is_none")]
    statistics: Option<Vec<JsonStatistics>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    values: Option<ValueList<'a>>,
}

impl<'a> From<&'a Launch> for ShownLaunch<'a> {
    fn from(launch: &'a Launch) -> ShownLaunch<'a> {
        ShownLaunch {
            launch,
            coded_gaps: launch.gaps.iter().map(Gap::coded).collect(),
            coded_doubts: launch.doubts.iter().map(Doubt::coded).collect(),
            references: &launch.references,
            when: None,
            statistics: None,
            values: None,
        }
    }
}

/// Why an array was not written to its end.
enum Stop<E> {
    Unread(bundle::Error),
    Unwritten(E),
}

impl<E> From<bundle::Error> for Stop<E> {
    fn from(error: bundle::Error) -> Stop<E> {
        Stop::Unread(error)
    }
}

/// Writes an array of the items that `fill` adds to it.
fn streamed<S: Serializer>(
    serializer: S,
    fill: impl FnOnce(&mut S::SerializeSeq) -> Result<(), Stop<S::Error>>,
) -> Result<S::Ok, S::Error> {
    let mut array = serializer.serialize_seq(None)?;
    match fill(&mut array) {
        Ok(()) => array.end(),
        Err(Stop::Unread(error)) => Err(S::Error::custom(error)),
        Err(Stop::Unwritten(error)) => Err(error),
    }
}

struct LaunchList<'a> {
    launches: &'a Launches<'a>,
    chosen: &'a Chosen<'a>,
    request: &'a Request,
    scanner: Scanner<'a>,
}

impl Serialize for LaunchList<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        streamed(serializer, |array| {
            let mut entries = self.chosen.entries.iter();
            entries.try_for_each(|entry| self.add_launch(entry.id, array))
        })
    }
}

impl LaunchList<'_> {
    fn add_launch<A: SerializeSeq>(
        &self,
        id: LaunchId,
        array: &mut A,
    ) -> Result<(), Stop<A::Error>> {
        let when = self.chosen.hit(id).map(|(_, hit)| hit);
        let mut add = |shown: ShownLaunch| {
            let written = array.serialize_element(&ShownLaunch { when, ..shown });
            written.map_err(Stop::Unwritten)
        };
        if !self.request.is_made() {
            let launch = self.launches.input.bundle.launch(id)?;
            return add(ShownLaunch::from(&launch));
        }

        let typed = self.launches.read(id)?;
        let map = self.launches.map(&typed);
        let mut shown = ShownLaunch::from(&typed.launch);
        if self.request.stats {
            let statistics = self.scanner.statistics(&typed.launch, map.areas())?;
            shown.statistics = Some(statistics.into_iter().map(Into::into).collect());
        }
        if !self.request.places.is_empty() {
            shown.values = Some(ValueList {
                listing: Listing::new(&typed.launch, &self.launches.chunks),
                selected: self.request.select(id, &map),
            });
        }
        add(shown)
    }
}

struct ValueList<'a> {
    listing: Listing<'a>,
    selected: Vec<Selected>,
}

impl Serialize for ValueList<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        streamed(serializer, |array| {
            self.selected.iter().try_for_each(|selected| {
                self.listing.each_row(selected, |row| {
                    let written = array.serialize_element(&JsonRow::from(row));
                    written.map_err(Stop::Unwritten)
                })
            })
        })
    }
}
