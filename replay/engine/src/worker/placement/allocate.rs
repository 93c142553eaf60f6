//! Finds device memory for each of a launch's allocations, and hands it on after the run.

use super::form::{self, Need};
use super::held::Holdings;
use super::kept::{Kept, Lot};
use crate::plan::{Plan, Relocated, Relocation};
use crate::worker::device::{Device, Memory};
use crate::worker::device_info::DeviceInfo;
use crate::worker::failure::{Cause, Feature};
use clreplay_format::launch::Launch;
use std::mem;
use std::sync::Arc;

/// A launch's allocations, as they lie on a device for one run.
pub(in crate::worker) struct Placement<'a, M> {
    pub(super) launch: &'a Launch,
    pub(super) info: &'a DeviceInfo,
    /// The memory of each allocation.
    pub(super) memory: Vec<M>,
    /// What each allocation's memory holds.
    pub(super) holdings: Vec<Holdings>,
    /// The way from the recorded addresses to those of this run.
    pub(super) relocation: Arc<Relocation>,
    /// The lots that the memory lies in.
    needs: Vec<Need>,
}

/// The memory of one allocation, before the run's relocation is known.
struct Part<M> {
    allocation: usize,
    memory: M,
    holdings: Holdings,
    /// The relocation of its last run, unless it is new.
    last_relocation: Option<Arc<Relocation>>,
}

impl<'a, M: Memory> Placement<'a, M> {
    /// Takes the launch's memory from what is kept or allocates it, without filling it.
    pub(super) fn allocate<D: Device<Memory = M>>(
        device: &'a D,
        launch: &'a Launch,
        plan: &Plan,
        kept: &mut Kept<M>,
    ) -> Result<Placement<'a, M>, Cause> {
        let needs = form::needs_of(device.info(), launch, plan);
        let mut parts = Vec::with_capacity(launch.allocations.len());
        for (need, lot) in needs.iter().zip(kept.take(&needs, launch)) {
            match lot {
                Some(lot) => parts.extend(kept_parts(need, lot)),
                None => {
                    let memory = need.form.make(device, || kept.release())?;
                    parts.extend(new_parts(need, memory, launch));
                }
            }
        }
        parts.sort_by_key(|part| part.allocation);

        let relocation = Relocation::of_launch(launch, |index| parts[index].memory.address());
        for part in &mut parts {
            if let Some(then) = &part.last_relocation {
                part.holdings.forget_relocated(then, &relocation);
            }
        }
        let (memory, holdings) = parts.into_iter().map(|it| (it.memory, it.holdings)).unzip();
        Ok(Placement {
            launch,
            info: device.info(),
            memory,
            holdings,
            relocation: Arc::new(relocation),
            needs,
        })
    }

    /// Returns its memory, with what that is known to hold.
    pub(super) fn into_lots(mut self) -> Vec<Lot<M>> {
        let mut lots = Vec::new();
        for Need { form, allocations } in self.needs {
            let take_part = |index: usize| {
                let holdings = mem::take(&mut self.holdings[index]);
                (self.memory[index].clone(), holdings)
            };
            lots.push(Lot {
                form,
                parts: allocations.into_iter().map(take_part).collect(),
                relocation: self.relocation.clone(),
            });
        }
        lots
    }

    /// Returns whether a relocation has changed anything. It fails if that found a pointer to
    /// memory which has no address on this device.
    pub(super) fn check_relocated(&self, relocated: Relocated) -> Result<bool, Cause> {
        match relocated {
            Relocated::Nothing => Ok(false),
            Relocated::Moved => Ok(true),
            Relocated::Stranded => Err(Cause::lacks(self.info, Feature::SharedVirtualMemory)),
        }
    }
}

fn kept_parts<M>(need: &Need, lot: Lot<M>) -> impl Iterator<Item = Part<M>> {
    let parts = need.allocations.iter().zip(lot.parts);
    parts.map(move |(&allocation, (memory, holdings))| Part {
        allocation,
        memory,
        holdings,
        last_relocation: Some(lot.relocation.clone()),
    })
}

fn new_parts<M>(need: &Need, memory: Vec<M>, launch: &Launch) -> impl Iterator<Item = Part<M>> {
    let parts = need.allocations.iter().zip(memory);
    parts.map(|(&allocation, memory)| Part {
        allocation,
        memory,
        holdings: Holdings::unknown(launch.allocations[allocation].before.len()),
        last_relocation: None,
    })
}
