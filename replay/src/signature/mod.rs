//! A kernel's parameters: their names, and the types of their elements. A type is known or it is not; none is guessed.

mod source;
mod spirv;

use crate::compare::element::Element;
use bincode::{Decode, Encode};
use clreplay_format::launch::{Launch, Value};
use clreplay_format::program::{Code, Program};
use clreplay_format::source::tokens;

pub type Signature = Vec<Parameter>;

#[derive(Clone, Copy, Debug, Default, PartialEq, Encode, Decode)]
pub enum Space {
    Global,
    Constant,
    Local,
    #[default]
    Private,
}

#[derive(Clone, Debug, Default, PartialEq, Encode, Decode)]
pub struct Parameter {
    /// Empty where unknown, as is `type_name`.
    pub name: String,
    /// As declared, without qualifiers: `real*`.
    pub type_name: String,
    pub space: Space,
    /// What it points to, or is.
    pub element: Option<Element>,
}

impl Parameter {
    pub fn new(name: String, type_name: &str, space: Space) -> Parameter {
        let type_name = type_name.trim().replace(" *", "*");
        Parameter {
            element: type_name
                .strip_suffix('*')
                .unwrap_or(&type_name)
                .parse()
                .ok(),
            name,
            type_name,
            space,
        }
    }

    /// Whether it is an image, a sampler or a queue, whose types the language names.
    pub fn is_opaque(&self) -> bool {
        let name = self.type_name.rsplit(' ').next().unwrap_or_default();
        let is_image = ["image1d", "image2d", "image3d"]
            .iter()
            .any(|kind| name.starts_with(kind))
            && name.ends_with("_t");
        is_image || matches!(name, "sampler_t" | "queue_t")
    }

    /// What to call argument `index`.
    pub fn label(&self, index: usize) -> String {
        if self.name.is_empty() {
            format!("arg{index}")
        } else {
            self.name.clone()
        }
    }
}

/// What can be told without a compiler: from the recording, the source's own words, or the SPIR-V.
/// It has an entry for each argument.
pub fn without_device(launch: &Launch, program: &Program) -> Signature {
    let mut declared = program
        .parts()
        .into_iter()
        .filter_map(|part| match &part.code {
            Code::Source(text) => source::signature(
                text,
                part.options.as_deref().unwrap_or_default(),
                &launch.kernel,
            ),
            Code::Il { module, .. } => spirv::signature(module, &launch.kernel),
            Code::Binary { .. } | Code::BuiltIn { .. } | Code::Linked { .. } => None,
        });
    merge(recorded(launch), declared.next().as_ref())
}

/// What the capturing driver told.
pub fn recorded(launch: &Launch) -> Signature {
    let recorded = launch.arguments.iter().map(|argument| {
        let space = match argument.value {
            Value::Buffer { .. } | Value::Pointer { .. } | Value::Image { .. } | Value::Null => {
                Space::Global
            }
            Value::Local { .. } => Space::Local,
            Value::Bytes { .. } | Value::Sampler { .. } | Value::Missing => Space::Private,
        };
        Parameter::new(
            argument.name.clone().unwrap_or_default(),
            argument.type_name.as_deref().unwrap_or_default(),
            space,
        )
    });
    recorded.collect()
}

/// `first`, with what it lacks taken from `second`.
pub fn merge(mut first: Signature, second: Option<&Signature>) -> Signature {
    let second = second.filter(|second| second.len() == first.len());
    for (parameter, other) in first.iter_mut().zip(second.into_iter().flatten()) {
        if parameter.name.is_empty() {
            parameter.name.clone_from(&other.name);
        }
        if parameter.type_name.is_empty() {
            *parameter = Parameter {
                name: parameter.name.clone(),
                ..other.clone()
            };
        }
        parameter.element = parameter.element.or(other.element);
    }
    first
}

/// Whether `word` stands in the program's source or headers.
pub fn mentions(program: &Program, word: &str) -> bool {
    let in_text = |text| tokens::tokens(&tokens::clean(text)).any(|token| token == word);
    matches!(&program.code, Code::Source(source) if source.texts().any(in_text))
}

/// Whether the text has a body for a function of this name.
pub fn defines(text: &[u8], kernel: &str) -> bool {
    !source::definitions(&tokens::code(&tokens::clean(text)), kernel).is_empty()
}
