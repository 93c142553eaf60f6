//! Reads a kernel's parameters from OpenCL C, where they are written out plainly.

use crate::options::{self, OptionKind};
use crate::tokens::{self, clean, defines, is_identifier};
use bincode::{Decode, Encode};
use std::collections::HashSet;

/// Words of a parameter that say nothing of its type, without their leading underscores.
const QUALIFIERS: [&str; 8] = [
    "private",
    "const",
    "volatile",
    "restrict",
    "restrict__",
    "read_only",
    "write_only",
    "read_write",
];

/// How many uses of a function's name are examined, and how many tokens of each. They bound the
/// work on a text that never closes its brackets.
const MAX_USES: usize = 64;
const MAX_LIST_TOKENS: usize = 1 << 16;

/// The address space that a parameter points to. One that is passed by value is private.
#[derive(Clone, Copy, Debug, Default, PartialEq, Encode, Decode)]
pub enum Space {
    Global,
    Constant,
    Local,
    #[default]
    Private,
}

/// A parameter as the program declares it. What cannot be told is empty.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Declaration {
    pub name: String,
    /// The type's words, without qualifiers: `unsigned int *`.
    pub type_name: String,
    pub space: Space,
    /// Whether a word of the declaration is a macro, so that `float` may mean something else.
    pub uses_macro: bool,
}

/// The tokens of each parameter in a function's definition.
type ParameterList<'a> = Vec<Vec<&'a str>>;

/// Returns the parameters of `kernel`, given a source with its headers, and its build options.
///
/// It returns `None` unless there is exactly one definition: which of several was built depends
/// on the preprocessor.
pub fn of_kernel<'a>(
    texts: impl IntoIterator<Item = &'a [u8]>,
    options: &str,
    kernel: &str,
) -> Option<Vec<Declaration>> {
    let texts: Vec<String> = texts.into_iter().map(clean).collect();
    let all_definitions: Vec<ParameterList> = texts
        .iter()
        .flat_map(|text| definitions(&tokens::code(text), kernel))
        .collect();
    let [parameters] = &all_definitions[..] else {
        return None;
    };

    let macros = macro_names(&texts, options);
    let declarations = parameters
        .iter()
        .filter(|words| !matches!(words[..], [] | ["void"]))
        .map(|words| declaration(words, &macros).unwrap_or_default());
    Some(declarations.collect())
}

/// Returns whether the text has a body for a function of this name.
pub fn is_defined(text: &[u8], function: &str) -> bool {
    !definitions(&tokens::code(&clean(text)), function).is_empty()
}

/// Returns the parameters in each definition of `function`.
fn definitions<'a>(code: &[&'a str], function: &str) -> Vec<ParameterList<'a>> {
    let opening = [function, "("];
    (0..code.len())
        .filter_map(|at| code[at..].strip_prefix(&opening[..]).map(|_| at))
        .take(MAX_USES)
        .filter_map(|at| parameter_list(&code[at + opening.len()..]))
        .collect()
}

/// Splits what follows a function's `(` into parameters. Returns `None` if no body follows them,
/// as in a call or a prototype.
fn parameter_list<'a>(code: &[&'a str]) -> Option<ParameterList<'a>> {
    let mut parameters = Vec::new();
    let mut current = Vec::new();
    let mut depth = 0;
    for (at, &token) in code.iter().enumerate().take(MAX_LIST_TOKENS) {
        match token {
            ")" if depth == 0 => {
                parameters.push(current);
                let has_body = matches!(code.get(at + 1), Some(&("{" | "__attribute__")));
                return has_body.then_some(parameters);
            }
            "," if depth == 0 => {
                parameters.push(std::mem::take(&mut current));
                continue;
            }
            "(" => depth += 1,
            ")" => depth -= 1,
            _ => {}
        }
        current.push(token);
    }
    None
}

/// Returns the name of every macro that the cleaned texts or the options may define.
fn macro_names(texts: &[String], options: &str) -> HashSet<String> {
    let name_in = |definition: &str| tokens::tokens(definition).next().map(String::from);
    let mut names = HashSet::new();
    for text in texts {
        names.extend(defines(text).filter_map(name_in));
    }
    for option in options::split(options) {
        if let OptionKind::Define(definition) = option.kind {
            names.extend(name_in(&definition));
        }
    }
    names
}

/// Reads one parameter. Returns `None` if it does not end in a plain name.
fn declaration(words: &[&str], macros: &HashSet<String>) -> Option<Declaration> {
    let (&name, before_name) = words.split_last()?;
    if !is_identifier(name) || macros.contains(name) {
        return None;
    }
    let mut space = Space::Private;
    let mut type_words = Vec::new();
    for &word in before_name {
        match word.trim_start_matches("__") {
            "global" => space = Space::Global,
            "constant" => space = Space::Constant,
            "local" => space = Space::Local,
            bare if QUALIFIERS.contains(&bare) => {}
            _ => type_words.push(word),
        }
    }
    Some(Declaration {
        name: name.into(),
        type_name: type_words.join(" "),
        space,
        uses_macro: before_name.iter().any(|&word| macros.contains(word)),
    })
}
