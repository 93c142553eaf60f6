// OLD
use super::old_output::Staged;
use crate::memory::Chunks;
use anyhow::Result;
use clreplay_format::bundle::{Bundle, Manifest, RULES, Writer};
use clreplay_format::launch::{Launch, LaunchId};
use clreplay_format::program::Program;
use clreplay_recorder::ui;
use rayon::prelude::*;
use std::collections::{BTreeMap, BTreeSet};

/// Everything that goes into the new bundle but the chunks.
pub struct Parcel {
    pub manifest: Manifest,
    pub rules: Option<Vec<u8>>,
    pub launches: Vec<Launch>,
    /// By the keys that the launches have.
    pub programs: BTreeMap<String, Program>,
}

/// These launches and those that set their program-scope variables, in order.
pub fn with_earlier(
    bundle: &Bundle,
    ids: impl IntoIterator<Item = LaunchId>,
) -> Result<Vec<Launch>> {
    let present: BTreeSet<_> = bundle
        .manifest
        .entries()
        .iter()
        .map(|entry| entry.id)
        .collect();
    let (mut wanted, mut launches) = (Vec::from_iter(ids), BTreeMap::new());
    while let Some(id) = wanted.pop() {
        if let std::collections::btree_map::Entry::Vacant(place) = launches.entry(id) {
            let launch: &Launch = place.insert(bundle.launch(id)?);
            wanted.extend(
                launch
                    .follows
                    .map(|number| LaunchId { number, ..id })
                    .filter(|id| present.contains(id)),
            );
        }
    }
    Ok(launches.into_values().collect())
}

impl Parcel {
    pub fn gather(bundle: &Bundle, ids: impl IntoIterator<Item = LaunchId>) -> Result<Parcel> {
        let launches = with_earlier(bundle, ids)?;
        let keys: BTreeSet<_> = launches.iter().map(|launch| &launch.program).collect();
        let programs = keys
            .into_iter()
            .map(|key| Ok((key.clone(), bundle.program(key)?)))
            .collect::<Result<_>>()?;
        let (mut manifest, processes) = (
            bundle.manifest.clone(),
            launches
                .iter()
                .map(|launch| launch.process)
                .collect::<BTreeSet<_>>(),
        );
        manifest
            .processes
            .retain(|process| processes.contains(&process.index));
        Ok(Parcel {
            manifest,
            rules: bundle.rules()?,
            launches,
            programs,
        })
    }

    pub fn write(self, chunks: Chunks, staged: &Staged) -> Result<()> {
        let mut writer = Writer::create(&staged.folder(), self.manifest)?;
        let needed: BTreeSet<_> = self.launches.iter().flat_map(Launch::chunks).collect();
        let bar = ui::progress(
            "packing",
            needed.iter().map(|chunk| chunk.1 as u64).sum(),
            true,
        );
        needed.into_par_iter().try_for_each(|(id, length)| {
            staged.check_signal()?;
            if chunks.scratch.is_some() {
                let mut bytes = vec![0; length];
                chunks.chunk(Some(id), &mut bytes)?;
                writer.contents(&bytes)?;
            } else {
                writer.copy_chunk(chunks.bundle, id, length)?;
            }
            bar.inc(length as u64);
            anyhow::Ok(())
        })?;
        let store = |(key, program)| Ok((key, writer.program(&program)?.0));
        let keys: BTreeMap<String, String> = self
            .programs
            .into_iter()
            .map(store)
            .collect::<Result<_>>()?;
        for launch in self.launches {
            staged.check_signal()?;
            writer.launch(&Launch {
                program: keys[&launch.program].clone(),
                ..launch
            })?;
        }
        self.rules
            .map(|rules| writer.write(RULES, &rules))
            .transpose()?;
        Ok(writer.publish()?)
    }
}
