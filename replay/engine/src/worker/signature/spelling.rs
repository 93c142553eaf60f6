//! A parameter's type as a driver spells it, such as `struct body*`.

use clreplay_format::element::Element;
use clreplay_format::signature::Parameter;
use clreplay_source::tokens::{is_identifier, tokens};

/// A name, and the stars after it.
pub(super) struct Spelling {
    /// The words before the stars, without qualifiers.
    pub name: String,
    pub stars: usize,
}

impl Spelling {
    /// Returns `None` for an image or a sampler, and for any other form than a name and stars.
    pub fn of(parameter: &Parameter) -> Option<Spelling> {
        let mut words = Vec::new();
        let mut stars = 0;
        for token in tokens(&parameter.type_name) {
            match token.trim_start_matches("__") {
                "*" => stars += 1,
                "const" | "volatile" | "restrict" => {}
                "global" | "constant" | "local" | "private" | "generic" => {}
                _ if is_identifier(token) && stars == 0 => words.push(token),
                _ => return None,
            }
        }
        let name = words.join(" ");
        (!name.is_empty() && !parameter.is_opaque()).then_some(Spelling { name, stars })
    }

    /// Returns whether the name is `void`, or one of OpenCL's scalars and vectors.
    pub fn is_built_in(&self) -> bool {
        self.name == "void" || self.name.parse::<Element>().is_ok()
    }
}
