//! The builds that are made of one program to learn its types, and which probes go into each.

use super::layout::Meaning;
use super::probe::Probe;
use super::reading::Reading;
use super::spelling::Spelling;
use crate::worker::device::Device;
use crate::worker::failure::RunFailure;
use clreplay_format::program::{Code, Program};
use clreplay_format::signature::{Parameter, Signature, Space};
use clreplay_format::types::{self, AddressSpace, Builder, Form, Type, TypeIndex, Types};
use clreplay_format::validate::check_types;
use clreplay_source::preprocess::Bodies;
use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

/// How many names are probed in builds of their own, after a probe of them all has failed.
const MAX_SINGLE_PROBES: usize = 16;

/// The name of a type, in one part of a program.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
struct Alias {
    /// An index into the program's parts.
    part: usize,
    name: String,
}

/// The builds that are made of one program, and what they have told.
pub(super) struct Inquiry<'a, D> {
    device: &'a D,
    program: Program,
    folder: &'a Path,
    /// What has been read of each part that has source, by the part's index.
    readings: BTreeMap<usize, Reading<'a>>,
    meanings: BTreeMap<Alias, Meaning>,
    table: Builder,
}

impl<'a, D: Device> Inquiry<'a, D> {
    pub fn new(
        device: &'a D,
        program: &'a Program,
        folder: &'a Path,
        bodies: Bodies,
    ) -> Inquiry<'a, D> {
        let parts = program.parts().into_iter().enumerate();
        let readings = parts.filter_map(|(index, part)| Some((index, Reading::of(part, bodies)?)));
        Inquiry {
            device,
            program: with_argument_info(program),
            folder,
            readings: readings.collect(),
            meanings: BTreeMap::new(),
            table: Builder::default(),
        }
    }

    /// Returns whether its builds lack the body of some function.
    pub fn leaves_bodies_out(&self) -> bool {
        self.readings.values().any(Reading::has_cuts)
    }

    /// Returns the types of these kernels, and probes those that the first build has not.
    pub fn into_types(mut self, signatures: &BTreeMap<String, Signature>) -> Types {
        let mut wanted = BTreeSet::new();
        for (kernel, signature) in signatures {
            for parameter in signature {
                wanted.extend(self.aliases(kernel, parameter));
            }
        }
        self.probe_remaining(wanted);

        for (kernel, signature) in signatures {
            let parameters = signature
                .iter()
                .map(|it| self.describe(kernel, it))
                .collect();
            self.table.set_kernel(kernel.clone(), parameters);
        }
        let types = Some(self.table.finish()).filter(|types| check_types(types).is_ok());
        types.unwrap_or_default()
    }

    /// Builds the program, with the largest probe that compiles.
    pub fn first_build(&mut self) -> Result<D::Program, RunFailure> {
        let mut all = BTreeSet::new();
        let mut of_kernels = BTreeSet::new();
        for (&part, reading) in &mut self.readings {
            // Which members a struct has may depend on the device.
            if !reading.shapes.records.is_empty() {
                reading.settle(self.device, self.folder);
            }
            let alias = |name: &String| Alias {
                part,
                name: name.clone(),
            };
            of_kernels.extend(reading.names_of_kernels().map(alias));
            all.extend(
                reading
                    .names_of_kernels()
                    .chain(reading.names_of_records())
                    .map(alias),
            );
        }

        let mut attempts = vec![all, of_kernels, BTreeSet::new()];
        attempts.dedup();
        let last = attempts.pop().expect("the empty probe is among them");
        for aliases in attempts {
            if let Ok(built) = self.build_and_probe(&aliases) {
                return Ok(built);
            }
        }
        self.build_and_probe(&last)
    }

    /// Builds the program with a probe for these aliases, and notes what that tells.
    fn build_and_probe(&mut self, aliases: &BTreeSet<Alias>) -> Result<D::Program, RunFailure> {
        let mut program = self.program.clone();
        let mut probes = Vec::new();
        for (&part, reading) in &self.readings {
            reading.cut_bodies(program.parts_mut()[part]);
            let names = aliases.iter().filter(|alias| alias.part == part);
            let names: Vec<&str> = names.map(|alias| alias.name.as_str()).collect();
            if !names.is_empty() {
                let probe = Probe::new(part, reading, &names, self.device.info());
                probe.add_to(&mut program);
                probes.push((part, probe));
            }
        }
        let built = self.device.build(&program, self.folder)?;
        for (part, probe) in probes {
            for (name, meaning) in probe.run(self.device, &built, &mut self.table) {
                self.meanings.insert(Alias { part, name }, meaning);
            }
        }
        Ok(built)
    }

    /// Probes those of `aliases` that have not been probed in their true shape.
    fn probe_remaining(&mut self, mut aliases: BTreeSet<Alias>) {
        let meanings = &self.meanings;
        aliases.retain(|alias| meanings.get(alias).is_none_or(|it| it.of_type.is_none()));
        for (&part, reading) in &mut self.readings {
            let is_wanted = aliases.iter().any(|alias| alias.part == part);
            let has_changed = is_wanted && reading.settle(self.device, self.folder);
            let is_worth_it = |alias: &Alias| {
                (has_changed || !meanings.contains_key(alias)) && reading.can_probe(&alias.name)
            };
            aliases.retain(|alias| alias.part != part || is_worth_it(alias));
        }
        if aliases.is_empty() || self.build_and_probe(&aliases).is_ok() || aliases.len() == 1 {
            return;
        }
        // One name whose probe does not compile must not cost the others their types.
        for alias in aliases.into_iter().take(MAX_SINGLE_PROBES) {
            let _ = self.build_and_probe(&BTreeSet::from([alias]));
        }
    }

    /// Returns the name that a parameter's type is built on, in each part that may define `kernel`.
    /// There is none for OpenCL's own types.
    fn aliases(&self, kernel: &str, parameter: &Parameter) -> Vec<Alias> {
        let spelling = Spelling::of(parameter).filter(|it| !it.is_built_in());
        let Some(Spelling { name, .. }) = spelling else {
            return Vec::new();
        };
        let has_one_part = self.program.parts().len() == 1;
        let readings = self.readings.iter();
        let homes = readings.filter(|(_, it)| has_one_part || it.may_define(kernel));
        let alias = |(&part, _)| Alias {
            part,
            name: name.clone(),
        };
        homes.map(alias).collect()
    }

    /// Returns the table's entry for a parameter.
    fn describe(&mut self, kernel: &str, parameter: &Parameter) -> types::Parameter {
        let mut entry = types::Parameter {
            name: Some(parameter.name.clone()).filter(|name| !name.is_empty()),
            ..types::Parameter::default()
        };
        let Some(Spelling { name, stars }) = Spelling::of(parameter) else {
            return entry;
        };
        let meaning = match name.parse() {
            Ok(element) => Meaning {
                of_type: Some(self.table.add_element(element)),
                is_element: true,
            },
            Err(_) => self.agreed_meaning(self.aliases(kernel, parameter)),
        };
        entry.element = meaning.of_type.filter(|_| meaning.is_element && stars <= 1);
        entry.of_type = meaning.of_type;
        for stars_left in (0..stars).rev() {
            let space = match parameter.space {
                _ if stars_left > 0 => AddressSpace::Generic,
                Space::Global => AddressSpace::Global,
                Space::Constant => AddressSpace::Constant,
                Space::Local => AddressSpace::Local,
                Space::Private => AddressSpace::Private,
            };
            entry.of_type = Some(self.add_pointer(space, entry.of_type));
        }
        entry
    }

    fn add_pointer(&mut self, space: AddressSpace, target: Option<TypeIndex>) -> TypeIndex {
        let size = u64::from(self.device.info().device.address_bits / u8::BITS);
        self.table.add(Type {
            name: None,
            size,
            alignment: size,
            form: Form::Pointer { space, target },
        })
    }

    /// Returns what all those of `aliases` stand for that have been probed. If several parts may
    /// define a kernel and they disagree, nothing is guessed.
    fn agreed_meaning(&self, aliases: Vec<Alias>) -> Meaning {
        let mut meanings = aliases.iter().filter_map(|alias| self.meanings.get(alias));
        let first = meanings.next().copied();
        let agreed = first.filter(|first| meanings.all(|other| other == first));
        agreed.unwrap_or_default()
    }
}

/// Returns the program with the option that makes a compiler keep the parameters' names and types,
/// and without warnings, which `-Werror` would hold against a probe.
fn with_argument_info(program: &Program) -> Program {
    let mut program = program.clone();
    for part in program.parts_mut() {
        if matches!(part.code, Code::Source(_)) {
            part.options
                .get_or_insert_default()
                .push_str(" -cl-kernel-arg-info -w");
        }
    }
    program
}
