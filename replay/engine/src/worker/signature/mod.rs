//! Asks a device's compiler for the parameters of a program's kernels, and for what their typedefs
//! stand for.
//!
//! A driver reports a type as the source spells it, such as `real*`. To learn that `real` is
//! `float` takes a [`Probe`]. The names that the source plainly declares are probed in the very
//! build that tells the parameters, so one build most often serves all the kernels.

mod probe;

use super::device::{Device, Kernel};
use super::failure::{Cause, RunFailure, Stage};
use clreplay_format::element::Element;
use clreplay_format::program::{Code, Program};
use clreplay_format::signature::{Parameter, Signature};
use clreplay_format::types::DataType;
use clreplay_source::{parameters, tokens};
use probe::{Alias, Meanings, Probe};
use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::path::Path;

/// The parameters of each kernel of a program that the driver tells of, by the kernel's name.
pub(super) type Signatures = BTreeMap<String, Signature>;

/// Returns the signatures of the program's kernels. Headers are laid out under `folder`.
pub(super) fn ask_compiler<D: Device>(
    device: &D,
    program: &Program,
    folder: &Path,
) -> Result<Signatures, RunFailure> {
    let mut inquiry = Inquiry {
        device,
        program: with_argument_info(program),
        folder,
        meanings: Meanings::new(),
    };
    let declared = declared_aliases(program);
    let built = match inquiry.build_and_probe(&declared) {
        // A typedef may stand in a branch that is not compiled, or name an image.
        Err(_) if !declared.is_empty() => inquiry.build_and_probe(&BTreeSet::new())?,
        first_attempt => first_attempt?,
    };
    let mut signatures = signatures_in(device, &built)?;
    drop(built);

    let homes = Homes::of(program);
    let mut wanted = BTreeSet::new();
    for (kernel, signature) in &signatures {
        for name in signature.iter().filter_map(alias_of) {
            wanted.extend(homes.aliases(kernel, name));
        }
    }
    inquiry.probe_remaining(wanted);

    for (kernel, signature) in &mut signatures {
        for parameter in signature {
            if let Some(name) = alias_of(parameter) {
                parameter.element = inquiry.agreed_meaning(homes.aliases(kernel, name));
                parameter.data_type = parameter.element.map(DataType::of_element);
            }
        }
    }
    Ok(signatures)
}

/// The builds that are made of one program, and what they have told.
struct Inquiry<'a, D> {
    device: &'a D,
    program: Program,
    folder: &'a Path,
    meanings: Meanings,
}

impl<D: Device> Inquiry<'_, D> {
    /// Builds the program with a probe for these aliases, and notes what that tells.
    fn build_and_probe(&mut self, aliases: &BTreeSet<Alias>) -> Result<D::Program, RunFailure> {
        let probe = Probe::new(aliases, self.device.info());
        let program = probe.added_to(&self.program);
        let built = self.device.build(&program, self.folder)?;
        self.meanings.extend(probe.run(self.device, &built));
        Ok(built)
    }

    /// Probes those of `aliases` whose meaning is not known yet.
    fn probe_remaining(&mut self, mut aliases: BTreeSet<Alias>) {
        aliases.retain(|alias| !self.meanings.contains_key(alias));
        if aliases.is_empty() || self.build_and_probe(&aliases).is_ok() || aliases.len() == 1 {
            return;
        }
        // A probe for a name that stands for an image or a sampler does not compile. That must not
        // cost the buffers their types.
        for alias in aliases {
            let _ = self.build_and_probe(&BTreeSet::from([alias]));
        }
    }

    /// Returns the element that all those of `aliases` stand for whose meaning is known. If several
    /// parts may define a kernel and they disagree, nothing is guessed.
    fn agreed_meaning(&self, aliases: Vec<Alias>) -> Option<Element> {
        let mut meanings = aliases.iter().filter_map(|alias| self.meanings.get(alias));
        let first = *meanings.next()?;
        first.filter(|_| meanings.all(|other| *other == first))
    }
}

/// Returns the program with the option that makes a compiler keep the parameters' names and types.
fn with_argument_info(program: &Program) -> Program {
    let mut program = program.clone();
    for part in program.parts_mut() {
        if matches!(part.code, Code::Source(_)) {
            part.options
                .get_or_insert_default()
                .push_str(" -cl-kernel-arg-info");
        }
    }
    program
}

/// Returns the typedefs that the program's text shows among its kernels' parameters.
fn declared_aliases(program: &Program) -> BTreeSet<Alias> {
    let mut aliases = BTreeSet::new();
    for (part, recipe) in program.parts().into_iter().enumerate() {
        if let Code::Source(source) = &recipe.code {
            let names = parameters::typedefs_of_kernels(source.texts());
            aliases.extend(names.into_iter().map(|name| Alias { part, name }));
        }
    }
    aliases
}

/// Returns what the driver tells of the kernels of a built program, but for the probes.
fn signatures_in<D: Device>(device: &D, built: &D::Program) -> Result<Signatures, RunFailure> {
    let names = device
        .kernel_names(built)
        .map_err(Cause::NotCreated)
        .map_err(RunFailure::during(Stage::Building))?;
    let with_signature = |name: String| {
        let signature = device.create_kernel(built, &name).ok()?.signature()?;
        Some((name, signature))
    };
    let own_names = names.into_iter().filter(|name| !probe::is_probe(name));
    Ok(own_names.filter_map(with_signature).collect())
}

/// Returns the name of the parameter's type, or of the type that it points to, if that is a single
/// unknown name, which may be a typedef.
fn alias_of(parameter: &Parameter) -> Option<&str> {
    let type_name = &parameter.type_name;
    let name = type_name.strip_suffix('*').unwrap_or(type_name);
    let is_one_token = tokens::tokens(name).eq([name]);
    let is_unknown = parameter.element.is_none() && !parameter.is_opaque() && name != "void";
    (is_unknown && is_one_token).then_some(name)
}

/// The parts of a program that may define a kernel. Only they know what names mean in it.
struct Homes {
    /// The index of each part that has source, with the words in that.
    sources: Vec<(usize, HashSet<String>)>,
    has_one_part: bool,
}

impl Homes {
    fn of(program: &Program) -> Homes {
        let parts = program.parts();
        let mut sources = Vec::new();
        for (index, part) in parts.iter().enumerate() {
            let Code::Source(source) = &part.code else {
                continue;
            };
            let mut words = HashSet::new();
            for text in source.texts().map(tokens::clean) {
                words.extend(tokens::tokens(&text).map(String::from));
            }
            sources.push((index, words));
        }
        Homes {
            sources,
            has_one_part: parts.len() == 1,
        }
    }

    /// Returns a type's name in each part that may define `kernel`.
    fn aliases(&self, kernel: &str, name: &str) -> Vec<Alias> {
        let sources = self.sources.iter();
        let homes = sources.filter(|(_, words)| self.has_one_part || words.contains(kernel));
        let alias = |&(part, _): &(usize, _)| Alias {
            part,
            name: name.into(),
        };
        homes.map(alias).collect()
    }
}
