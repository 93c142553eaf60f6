//! Compares one launch of the first capture with its partner in the second.

use super::{Parting, pointers};
use crate::compare::{self, Check, Difference, Side};
use crate::input::Input;
use crate::memory::Chunks;
use crate::old::reference;
use crate::rules::Rules;
use crate::verdict::Verdict;
use anyhow::{Context, Result};
use clreplay_format::launch::{Launch, Value};
use clreplay_format::memory::{Allocation, ChunkId, Contents, Storage};
use clreplay_format::signature;
use std::collections::HashMap;

pub enum Outputs {
    Agree,
    /// With the reason.
    Unknown(String),
    /// With the details, where they are wanted.
    Differ(Option<Box<Parting>>),
}

pub struct Differ<'a> {
    inputs: [&'a Input; 2],
    rules: &'a Rules,
    /// Holds the second capture's chunks whose pointers were rewritten.
    scratch: tempfile::TempDir,
    /// The fast hashes of stored chunks, for comparing with a capture that holds nothing else.
    fast: HashMap<ChunkId, ChunkId>,
    signatures: HashMap<(String, String), signature::Signature>,
}

/// Whether the same bytes mean the same in both. Addresses are the driver's choice.
fn same_layout([a, b]: &[Launch; 2]) -> bool {
    let form = |it: &Allocation| {
        (
            it.size,
            if let Storage::Image { shape } = &it.storage {
                Some(shape.clone())
            } else {
                None
            },
        )
    };
    let views = |launch: &Launch| {
        launch
            .arguments
            .iter()
            .map(|it| it.value.view(&launch.allocations).map(|_| it.value.clone()))
            .collect::<Vec<_>>()
    };
    a.allocations
        .iter()
        .map(form)
        .eq(b.allocations.iter().map(form))
        && views(a) == views(b)
}

/// Both launches' outputs, with zeros for the chunks that differed before and that neither launch changed.
fn written(pair: &[Launch; 2], afters: [&Vec<Contents>; 2]) -> [Vec<Contents>; 2] {
    let is_inherited = |index: usize, at: usize| {
        afters[0][index][at] != afters[1][index][at]
            && (0..2)
                .all(|side| pair[side].allocations[index].before[at] == afters[side][index][at])
    };
    let allocation = |(index, contents): (usize, &Contents)| {
        contents
            .iter()
            .enumerate()
            .map(|(at, id)| id.filter(|_| !is_inherited(index, at)))
            .collect()
    };
    afters.map(|after| after.iter().enumerate().map(allocation).collect())
}

impl<'a> Differ<'a> {
    pub fn new(inputs: [&'a Input; 2], rules: &'a Rules) -> Result<Self> {
        let scratch = tempfile::tempdir().context("cannot make a temporary folder")?;
        Ok(Differ {
            inputs,
            rules,
            scratch,
            fast: HashMap::new(),
            signatures: HashMap::new(),
        })
    }

    fn has_memory(&self) -> bool {
        self.inputs
            .iter()
            .all(|input| !input.bundle.manifest.hashes_only)
    }

    fn chunks(&self, side: usize) -> Chunks<'_> {
        Chunks {
            bundle: &self.inputs[side].bundle,
            scratch: (side == 1).then_some(self.scratch.path()),
        }
    }

    /// Names the launch's chunks as a capture of hashes does.
    fn use_fast_hashes(&mut self, side: usize, launch: &mut Launch) -> Result<()> {
        for (id, length) in launch
            .chunks()
            .filter(|(id, _)| matches!(id, ChunkId::Sha256(_)))
        {
            if !self.fast.contains_key(&id) {
                let mut bytes = vec![0; length];
                self.inputs[side].bundle.chunk(Some(id), &mut bytes)?;
                self.fast.insert(id, ChunkId::fast(&bytes));
            }
        }
        let ids = launch
            .allocations
            .iter_mut()
            .flat_map(|it| it.before.iter_mut().chain(it.after.iter_mut().flatten()));
        ids.flatten()
            .for_each(|id| *id = *self.fast.get(id).unwrap_or(id));
        Ok(())
    }

    fn checks(&mut self, [first, second]: &[Launch; 2]) -> Result<Vec<(String, Check)>> {
        let key = (first.program.clone(), first.kernel.clone());
        if self
            .signatures
            .get(&key)
            .is_none_or(|known| known.len() != first.arguments.len())
        {
            let signature =
                signature::without_device(first, &self.inputs[0].bundle.program(&first.program)?);
            self.signatures.insert(key.clone(), signature);
        }
        // One driver may have told the types that the other kept to itself.
        let signature = signature::merge(
            self.signatures[&key].clone(),
            Some(&signature::recorded(second)),
        );
        Ok(self.rules.checks(first, &second.device, &signature))
    }

    /// The names of the memory that differs between two states, and the details where there are bytes to look at.
    fn memory(
        &self,
        launch: &Launch,
        states: [&[Contents]; 2],
        checks: &[(String, Check)],
    ) -> Result<(Vec<String>, Vec<Difference>)> {
        if self.has_memory() {
            let [a, b] = [0, 1].map(|at| Side {
                chunks: self.chunks(at),
                contents: states[at],
            });
            let mut differences = compare::compare(launch, a, b, checks)?;
            differences.retain(|it| compare::verdict(std::slice::from_ref(it)) == Verdict::Differs);
            return Ok((
                differences.iter().map(|it| it.name.clone()).collect(),
                differences,
            ));
        }
        let name = |index: usize| {
            let views = |value: &Value| {
                value
                    .view(&launch.allocations)
                    .is_some_and(|view| view.0 == index)
            };
            let names = launch
                .arguments
                .iter()
                .zip(checks)
                .filter(|it| views(&it.0.value))
                .map(|it| it.1.0.as_str());
            Some(names.collect::<Vec<_>>().join(" or "))
                .filter(|it| !it.is_empty())
                .unwrap_or(format!("memory{index}"))
        };
        Ok((
            (0..states[0].len())
                .filter(|&at| states[0][at] != states[1][at])
                .map(name)
                .collect(),
            Vec::new(),
        ))
    }

    /// Without `wants_any`, only a culprit is described.
    pub fn parting(&mut self, mut pair: [Launch; 2], wants_any: bool) -> Result<Outputs> {
        if pair.iter().any(|it| !it.gaps.is_empty()) {
            return Ok(Outputs::Unknown("a capture has a gap".into()));
        }
        if pair.iter().all(|it| reference(it).is_none()) {
            return Ok(Outputs::Unknown("neither capture has outputs".into()));
        }
        if !self.has_memory() {
            pair.iter_mut()
                .enumerate()
                .try_for_each(|(side, launch)| self.use_fast_hashes(side, launch))?;
        }
        let is_comparable = same_layout(&pair);
        if is_comparable {
            pointers::align(&mut pair, self.has_memory().then(|| self.chunks(1)))?;
        }
        let afters = pair.each_ref().map(reference);
        if is_comparable && afters[0] == afters[1] {
            return Ok(Outputs::Agree);
        }
        let (checks, [a, b]) = (self.checks(&pair)?, &pair);
        let (mut inputs, mut outputs, mut differences) = Default::default();
        if is_comparable {
            if let [Some(first), Some(second)] = &afters {
                let new = written(&pair, [first, second]);
                (outputs, differences) = self.memory(a, [&new[0], &new[1]], &checks)?;
                if Vec::is_empty(&outputs) {
                    // A kernel that left memory alone cannot be told from one that wrote what was there already.
                    return Ok(
                        match self.memory(a, [first, second], &checks)?.0.join(", ") {
                            names if names.is_empty() => Outputs::Agree,
                            names => Outputs::Unknown(format!(
                                "{names} differed before the launch, and still does"
                            )),
                        },
                    );
                }
            }
            let befores = pair.each_ref().map(|it| {
                it.allocations
                    .iter()
                    .map(|it| it.before.clone())
                    .collect::<Vec<_>>()
            });
            inputs = self.memory(a, [&befores[0], &befores[1]], &checks)?.0;
            // Applications fit local memory to the local size, and that to the device.
            let differs = |a: &Value, b: &Value| {
                a != b && !matches!((a, b), (Value::Local { .. }, Value::Local { .. }))
            };
            let values = a
                .arguments
                .iter()
                .zip(&b.arguments)
                .zip(&checks)
                .filter(|((a, b), _)| differs(&a.value, &b.value));
            inputs.extend(values.map(|(_, check)| check.0.clone()));
        } else {
            inputs.push("the sizes or layout of its memory".into());
        }
        let offset = |it: &Launch| {
            it.work
                .offset
                .clone()
                .filter(|offset| offset.iter().any(|&n| n > 0))
        };
        inputs.extend(
            (a.work.global != b.work.global || offset(a) != offset(b)).then(|| "work size".into()),
        );
        if !inputs.is_empty() && !wants_any {
            return Ok(Outputs::Differ(None));
        }
        let mut notes: Vec<_> = pair
            .iter()
            .flat_map(|it| &it.doubts)
            .map(|it| format!("a capture may have a gap: {it}"))
            .collect();
        notes.extend(
            (a.work.local != b.work.local)
                .then(|| format!("the local sizes differ: {}, against {}", a.work, b.work)),
        );
        notes.extend((a.program != b.program).then(|| {
            format!(
                "the source or the build options differ: see programs/{} and programs/{}",
                a.program, b.program
            )
        }));
        let (numbers, finished) = ([a.number, b.number], afters.map(|it| it.is_some()));
        let (process, kernel, occurrence) = (a.process, a.kernel.clone(), a.occurrence);
        let parting = Parting {
            process,
            kernel,
            occurrence,
            numbers,
            inputs,
            outputs,
            finished,
            differences,
            notes,
        };
        Ok(Outputs::Differ(Some(parting.into())))
    }
}
