//! Works out the types of a new bundle's programs, and stores them in it.
//!
//! That is done once the application has ended, so it costs the application no time. Whoever opens
//! the bundle then needs no compiler, and sees the layouts of the device that it was captured on.

use crate::error::Error;
use crate::input::{Input, ProgramCache};
use crate::replay::{Options, Replayer};
use clreplay_format::bundle::{self, Writer};
use clreplay_format::element::Scalar;
use clreplay_format::launch::{Argument, Device, Launch, LaunchId, Value};
use clreplay_format::program::{Code, Program};
use clreplay_format::signature::{self, Parameter};
use clreplay_format::spirv_types::of_spirv;
use clreplay_format::types::Types;
use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;

/// A program whose types on one device the bundle lacks, and which its text does not spell out.
pub struct Untyped {
    /// The program's key.
    program: String,
    code: Arc<Program>,
    device: Device,
    /// One of its launches.
    example: LaunchId,
    /// The number of arguments of each kernel that was launched.
    kernels: BTreeMap<String, usize>,
}

/// The types of an [`Untyped`] program.
pub struct Typed {
    of: Untyped,
    types: Types,
}

/// The reason why a program's types are not known.
#[derive(Debug, thiserror::Error)]
pub enum TypingError {
    #[error("{0} is not among the devices that clreplay itself can open")]
    DeviceAbsent(String),
    #[error("the compiler did not tell them")]
    NotTold,
    #[error(transparent)]
    Replay(#[from] Error),
}

/// Returns the programs that are worth a compiler's time.
pub fn untyped(input: &Input) -> Result<Vec<Untyped>, bundle::Error> {
    let bundle = &input.bundle;
    let mut entries = bundle.manifest.entries();
    entries.retain(|entry| !entry.id.build && !bundle.manifest.hashes_only);

    // One launch of each kernel shows whether its program needs more.
    let mut programs = ProgramCache::default();
    let mut seen = HashSet::new();
    let mut wanting = HashSet::new();
    for entry in entries
        .iter()
        .filter(|it| seen.insert((it.program, it.kernel)))
    {
        let launch = bundle.launch(entry.id)?;
        let program = programs.read(bundle, entry.program)?;
        let signature = programs.signature(&launch, &program);
        if launch.types.is_none() && wants_types(&launch, &program, &signature) {
            wanting.insert(entry.program);
        }
    }

    let mut by_program = BTreeMap::<&str, Vec<Untyped>>::new();
    for entry in entries.iter().filter(|it| wanting.contains(it.program)) {
        let launch = bundle.launch(entry.id)?;
        if launch.gaps.is_empty() {
            let code = programs.read(bundle, entry.program)?;
            note_launch(by_program.entry(entry.program).or_default(), launch, code);
        }
    }
    Ok(by_program.into_values().flatten().collect())
}

/// Adds a launch to the entry for its device, among those of its program.
fn note_launch(entries: &mut Vec<Untyped>, launch: Launch, code: Arc<Program>) {
    let known = entries.iter().position(|it| it.device == launch.device);
    let index = known.unwrap_or(entries.len());
    if known.is_none() {
        entries.push(Untyped {
            example: launch.id(),
            program: launch.program,
            code,
            device: launch.device,
            kernels: BTreeMap::new(),
        });
    }
    entries[index]
        .kernels
        .insert(launch.kernel, launch.arguments.len());
}

/// Returns whether a compiler could tell more of a launch's parameters than `signature` does.
pub(crate) fn wants_types(launch: &Launch, program: &Program, signature: &[Parameter]) -> bool {
    let is_unknown = |(parameter, argument): (&Parameter, &Argument)| {
        let has_values = matches!(
            argument.value,
            Value::Buffer { .. } | Value::Pointer { .. } | Value::Bytes { .. }
        );
        parameter.name.is_empty() || (has_values && parameter.data_type.is_none())
    };
    // Such memory may hold the program's structs, and a user may then name one as its type.
    let takes_bytes = signature.iter().any(|parameter| {
        let scalar = parameter.element.map(|element| element.scalar);
        matches!(scalar, Some(Scalar::Char | Scalar::Uchar)) && parameter.type_name.ends_with('*')
    });
    let lacks_some = signature.iter().zip(&launch.arguments).any(is_unknown);
    match program.code {
        Code::BuiltIn { .. } => false,
        _ if program.has_spirv() => true,
        _ => lacks_some || (takes_bytes && signature::mentions(program, "struct")),
    }
}

impl Untyped {
    /// Returns whether it takes a device to tell its types. SPIR-V tells its own.
    pub fn needs_compiler(&self) -> bool {
        !self.code.has_spirv()
    }

    /// Reads the types from its SPIR-V, unless no one module has all its kernels.
    pub fn read_spirv(self) -> Option<Typed> {
        let parts = self.code.parts().into_iter();
        let mut tables = parts.filter_map(|part| match &part.code {
            Code::Il { module, constants } => {
                let kernels = self.kernels.keys().map(String::as_str);
                Some(of_spirv(module, constants, kernels))
            }
            _ => None,
        });
        let types = tables.find(|types| types.kernels.len() == self.kernels.len())?;
        drop(tables);
        self.with_types(types)
    }

    /// Asks the compiler of the device that it was captured on. Of a binary, a driver need tell
    /// nothing.
    pub fn ask(
        self,
        replayer: &mut Replayer,
        input: &Input,
        options: &Options,
    ) -> Result<Option<Typed>, TypingError> {
        let prepared = replayer.prepare(input, self.example, options)?;
        if replayer.devices()[prepared.device].device != self.device {
            return Err(TypingError::DeviceAbsent(self.device.name));
        }
        let types = replayer.program_types(&prepared).map(Arc::unwrap_or_clone);
        let typed = types.and_then(|types| self.with_types(types));
        if typed.is_none() && !matches!(prepared.program.code, Code::Binary { .. }) {
            return Err(TypingError::NotTold);
        }
        Ok(typed)
    }

    fn with_types(self, mut types: Types) -> Option<Typed> {
        // A bundle whose types contradict a launch would be refused.
        let counts = &self.kernels;
        types
            .kernels
            .retain(|name, parameters| counts.get(name) == Some(&parameters.len()));
        (!types.kernels.is_empty()).then_some(Typed { of: self, types })
    }
}

/// Stores types in a bundle's folder. The caller holds its [`Lock`](crate::accept::Lock).
pub fn store(input: &Input, typed: &[Typed]) -> Result<(), bundle::Error> {
    let mut writer = Writer::resume(input.bundle.path())?;
    for Typed { of, types } in typed {
        writer.add_types(&of.program, &of.device, types)?;
    }
    writer.publish()
}
