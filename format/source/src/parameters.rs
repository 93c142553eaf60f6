//! Reads a kernel's parameters from OpenCL C, where they are written out plainly.

use crate::options::{self, OptionKind};
use crate::tokens::{self, clean, defines, is_identifier};
use bincode::{Decode, Encode};
use std::collections::{HashMap, HashSet};
use std::ops::Range;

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

const ATTRIBUTE: &str = "__attribute__";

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
    /// Whether it is declared to lead to memory that the kernel only reads.
    pub is_read_only: bool,
}

/// The functions that a source defines, read once so that any number of them can be looked up.
pub struct Functions {
    /// The tokens of the source and its headers, each on a line of its own.
    code: String,
    /// Where in `code` the parameters of each function's definitions lie, without their brackets.
    definitions: HashMap<String, Vec<Range<usize>>>,
    macros: HashSet<String>,
}

impl Functions {
    /// Reads a source with its headers, and its build options.
    pub fn read<'a>(texts: impl IntoIterator<Item = &'a [u8]>, options: &str) -> Functions {
        let texts: Vec<String> = texts.into_iter().map(clean).collect();
        let mut functions = Functions {
            code: String::new(),
            definitions: HashMap::new(),
            macros: macro_names(&texts, options),
        };
        for text in &texts {
            functions.add(&tokens::code(text));
        }
        functions
    }

    /// Returns the parameters of `kernel`.
    ///
    /// It returns `None` unless there is exactly one definition: which of several was built depends
    /// on the preprocessor.
    pub fn parameters(&self, kernel: &str) -> Option<Vec<Declaration>> {
        let [list] = &self.definitions.get(kernel)?[..] else {
            return None;
        };
        let words: Vec<&str> = self.code[list.clone()].lines().collect();
        let declarations = split_parameters(&words)
            .filter(|words| !matches!(words, [] | ["void"]))
            .map(|words| declaration(words, &self.macros).unwrap_or_default());
        Some(declarations.collect())
    }

    /// Returns whether there is a body for a function of this name.
    pub fn has(&self, function: &str) -> bool {
        self.definitions.contains_key(function)
    }

    /// Adds the tokens of one text.
    fn add(&mut self, code: &[&str]) {
        let mut starts = Vec::with_capacity(code.len());
        for token in code {
            starts.push(self.code.len());
            self.code.push_str(token);
            self.code.push('\n');
        }
        for (name, list) in definitions(code) {
            let lists = self.definitions.entry(name.into()).or_default();
            lists.push(starts[list.start]..starts[list.end]);
        }
    }
}

/// Returns whether the text has a body for a function of this name.
pub fn is_defined(text: &[u8], function: &str) -> bool {
    let text = clean(text);
    // Most texts lack the name, and need not be split into tokens.
    text.contains(function)
        && definitions(&tokens::code(&text))
            .iter()
            .any(|(name, _)| *name == function)
}

/// Returns each name that is followed by brackets and then by a body, as a call or a prototype is
/// not, with the positions of the tokens between the brackets.
fn definitions<'a>(code: &[&'a str]) -> Vec<(&'a str, Range<usize>)> {
    let mut found = Vec::new();
    let mut open_brackets = Vec::new();
    for (at, &token) in code.iter().enumerate() {
        if token == "(" {
            open_brackets.push(at);
        } else if token == ")"
            && let Some(opening) = open_brackets.pop()
            && let Some(&name) = code[..opening].last()
            && matches!(code.get(at + 1), Some(&("{" | ATTRIBUTE)))
        {
            found.push((name, opening + 1..at));
        }
    }
    found
}

/// Splits the tokens between a function's brackets into those of each parameter.
fn split_parameters<'a>(words: &'a [&'a str]) -> impl Iterator<Item = &'a [&'a str]> {
    let mut depth = 0;
    words.split(move |&word| {
        match word {
            "(" => depth += 1,
            ")" => depth -= 1,
            _ => {}
        }
        word == "," && depth == 0
    })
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
        is_read_only: is_read_only(before_name),
    })
}

/// Returns whether the words of a parameter's type promise that its memory is only read.
fn is_read_only(words: &[&str]) -> bool {
    let has = |words: &[&str], wanted| words.iter().any(|it| it.trim_start_matches("__") == wanted);
    // A `const` after the last star is the pointer's own.
    match words.rsplit(|&word| word == "*").nth(1) {
        Some(pointee) => has(pointee, "const") || has(pointee, "constant"),
        None => has(words, "read_only"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_kernel_of_a_source_has_its_own_parameters() {
        let source = b"void a(int x, float *y);\n\
                       kernel void a(int x, global float *y) { if (x) { b(1, 2); } }\n\
                       kernel void b(void) {}";
        let functions = Functions::read([&source[..]], "");
        let of_a = functions.parameters("a").unwrap();
        assert!(of_a.iter().map(|it| &it.type_name).eq(["int", "float *"]));
        assert_eq!(functions.parameters("b"), Some(Vec::new()));
        assert_eq!(functions.parameters("c"), None);
    }

    #[test]
    fn only_a_qualifier_of_the_memory_makes_a_parameter_read_only() {
        let source = b"kernel void k(global const int *a, __constant int *b, read_only image2d_t c,
                       global int *const d, const int e, global const int *global *f) {}";
        let parameters = Functions::read([&source[..]], "").parameters("k").unwrap();
        let read_only = parameters.iter().filter(|it| it.is_read_only);
        assert!(read_only.map(|it| &it.name).eq(["a", "b", "c"]));
    }
}
