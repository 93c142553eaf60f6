//! A kernel's parameters: their names, and the types of their elements.
//!
//! They come from three places: what the capturing driver told, the program's own text or SPIR-V,
//! and (in the engine) a compiler. A type is known or it is not; none is guessed, since a wrong one
//! could let a tolerance accept a wrong result.

use crate::element::Element;
use crate::launch::{Argument, Launch, Value};
use crate::program::{Code, Program};
use crate::spirv_types::SpirvKernels;
use crate::types::{self, DataType, Kind, Types};
use bincode::{Decode, Encode};
use clreplay_source::parameters::{Declaration, Functions};
use clreplay_source::tokens;
use std::sync::Arc;

pub use clreplay_source::parameters::{Space, is_defined as defines};

/// A kernel's parameters, in order.
pub type Signature = Vec<Parameter>;

/// One parameter of a kernel.
#[derive(Clone, Debug, Default, PartialEq, Encode, Decode)]
pub struct Parameter {
    /// Its name, which is empty if unknown.
    pub name: String,
    /// Its type as declared, without qualifiers, such as `real*`. It is empty if unknown.
    pub type_name: String,
    /// The address space that it points to.
    pub space: Space,
    /// The scalar or vector that it is declared to point to or to be, if that is known. Numbers of
    /// elements in rules and reports count these, and otherwise bytes.
    pub element: Option<Element>,
    /// The type that it points to or has, if that is known. It tells more than `element` where that
    /// is a struct, or where a pointer to bytes is only ever used as one to another type.
    #[doc(hidden)]
    pub data_type: Option<DataType>,
    /// Whether the source promises that the kernel only reads the memory that it leads to.
    #[doc(hidden)]
    pub is_read_only: bool,
}

impl Parameter {
    /// Makes a parameter, whose element is known if `type_name` names one of OpenCL's own types.
    pub fn new(name: String, type_name: &str, space: Space) -> Parameter {
        let type_name = type_name.trim().replace(" *", "*");
        let pointee = type_name.strip_suffix('*').unwrap_or(&type_name);
        let element = pointee.parse().ok();
        Parameter {
            name,
            type_name,
            space,
            element,
            data_type: element.map(DataType::of_element),
            is_read_only: false,
        }
    }

    /// Returns whether it is an image, a sampler or a queue, whose types the language names.
    pub fn is_opaque(&self) -> bool {
        let name = self.type_name.rsplit(' ').next().unwrap_or_default();
        let starts_as_image = ["image1d", "image2d", "image3d"]
            .iter()
            .any(|kind| name.starts_with(kind));
        (starts_as_image && name.ends_with("_t")) || matches!(name, "sampler_t" | "queue_t")
    }

    /// Returns what reports call it: its name, or else `arg3` if it is argument 3.
    pub fn label(&self, index: usize) -> String {
        if self.name.is_empty() {
            format!("arg{index}")
        } else {
            self.name.clone()
        }
    }

    fn declared(declaration: Declaration) -> Parameter {
        let mut parameter =
            Parameter::new(declaration.name, &declaration.type_name, declaration.space);
        parameter.is_read_only = declaration.is_read_only;
        if declaration.uses_macro {
            parameter.element = None;
            parameter.data_type = None;
        }
        parameter
    }

    /// Takes the name and the type from a program's table of types.
    fn adopt(&mut self, types: &Arc<Types>, entry: &types::Parameter) {
        if self.name.is_empty() {
            self.name = entry.name.clone().unwrap_or_default();
        }
        if let Some(index) = entry.element {
            self.element = DataType::new(types.clone(), index).element();
        }
        let Some(index) = entry.of_type else {
            return;
        };
        let own_type = DataType::new(types.clone(), index);
        self.data_type = match own_type.kind() {
            Kind::Pointer { target, .. } => target,
            Kind::Opaque => None,
            _ => Some(own_type),
        };
    }

    fn recorded(argument: &Argument) -> Parameter {
        let space = match argument.value {
            Value::Buffer { .. } | Value::Pointer { .. } | Value::Image { .. } | Value::Null => {
                Space::Global
            }
            Value::Local { .. } => Space::Local,
            Value::Bytes { .. } | Value::Sampler { .. } | Value::Missing => Space::Private,
        };
        let name = argument.name.clone().unwrap_or_default();
        let type_name = argument.type_name.as_deref().unwrap_or_default();
        Parameter::new(name, type_name, space)
    }

    /// Takes from `other` what is not known of this parameter.
    fn complete_from(&mut self, other: &Parameter) {
        if self.name.is_empty() {
            self.name.clone_from(&other.name);
        }
        if self.type_name.is_empty() {
            self.type_name.clone_from(&other.type_name);
            self.space = other.space;
            self.element = other.element;
        }
        self.element = self.element.or(other.element);
        self.is_read_only |= other.is_read_only;
        if self.data_type.is_none() {
            self.data_type.clone_from(&other.data_type);
        }
    }
}

/// Returns what can be told without a compiler: from the recording, and from the program's own
/// text or SPIR-V. It has a parameter for each argument.
pub fn without_device(launch: &Launch, program: &Program) -> Signature {
    Declarations::of(program).signature(launch)
}

/// What a program's own text or SPIR-V says of its kernels. It spares reading that again for each
/// launch.
#[doc(hidden)]
pub struct Declarations(Vec<DeclaringPart>);

/// A part of a program that may declare kernels.
enum DeclaringPart {
    Source(Functions),
    Il(Box<SpirvKernels>),
}

impl Declarations {
    /// Reads a program.
    pub fn of(program: &Program) -> Declarations {
        let read = |part: &Program| match &part.code {
            Code::Source(source) => {
                let functions = Functions::read(source.texts(), part.options_text());
                Some(DeclaringPart::Source(functions))
            }
            Code::Il { module, constants } => Some(DeclaringPart::Il(
                SpirvKernels::read(module, constants).into(),
            )),
            Code::Binary { .. } | Code::BuiltIn { .. } | Code::Linked { .. } => None,
        };
        Declarations(program.parts().into_iter().filter_map(read).collect())
    }

    /// Returns what [`without_device`] does, for a launch of the program.
    pub fn signature(&self, launch: &Launch) -> Signature {
        let declarations = self.0.iter().find_map(|part| match part {
            DeclaringPart::Source(functions) => functions.parameters(&launch.kernel),
            DeclaringPart::Il(module) => module.parameters(&launch.kernel),
        });
        let declared = declarations.map(|it| it.into_iter().map(Parameter::declared).collect());
        let mut signature = merge(recorded(launch), declared.as_ref());
        if let Some(types) = &launch.types {
            add_types(&mut signature, types, &launch.kernel);
        }
        // Stored types may lack a kernel, and SPIR-V needs no device to tell them.
        let stored = launch.types.as_ref();
        if stored.is_none_or(|types| !types.kernels.contains_key(&launch.kernel)) {
            for part in &self.0 {
                if let DeclaringPart::Il(module) = part {
                    add_types(
                        &mut signature,
                        &module.types(&launch.kernel),
                        &launch.kernel,
                    );
                }
            }
        }
        signature
    }
}

/// Adds to a kernel's signature what a table of its program's types says.
#[doc(hidden)]
pub fn add_types(signature: &mut Signature, types: &Arc<Types>, kernel: &str) {
    if let Some(entries) = types.kernels.get(kernel)
        && entries.len() == signature.len()
    {
        for (parameter, entry) in signature.iter_mut().zip(entries) {
            parameter.adopt(types, entry);
        }
    }
}

/// Returns what the capturing driver told. It has a parameter for each argument.
pub fn recorded(launch: &Launch) -> Signature {
    launch.arguments.iter().map(Parameter::recorded).collect()
}

/// Returns `first`, with what it lacks taken from `second` if that has as many parameters.
pub fn merge(mut first: Signature, second: Option<&Signature>) -> Signature {
    if let Some(second) = second
        && second.len() == first.len()
    {
        for (parameter, other) in first.iter_mut().zip(second) {
            parameter.complete_from(other);
        }
    }
    first
}

/// Returns whether `word` stands in the program's source or headers, outside comments.
pub fn mentions(program: &Program, word: &str) -> bool {
    let Code::Source(source) = &program.code else {
        return false;
    };
    source.texts().any(|text| {
        let cleaned = tokens::clean(text);
        tokens::tokens(&cleaned).any(|token| token == word)
    })
}
