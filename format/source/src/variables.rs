//! Tells whether OpenCL C declares a variable that keeps its value from one launch to the next:
//! one at program scope, or a `static` one in a function.
//!
//! The driver alone cannot tell, since some report the size of such variables as 0.

use crate::expansion::Definitions;
use crate::options::{self, OptionKind};
use crate::tokens::{clean, code, defines, is_identifier};
use std::collections::HashSet;

/// The option that selects a language, in upper case.
const LANGUAGE_OPTION: &str = "-CL-STD=";
/// How the versions begin in which everything at program scope is constant.
const VERSIONS_WITHOUT_VARIABLES: &str = "CL1";

/// Words that make a declaration that of a type.
const TYPE_WORDS: [&str; 2] = ["typedef", "using"];
/// Words that make what is declared constant.
const CONSTANT_WORDS: [&str; 4] = ["constant", "__constant", "sampler_t", "constexpr"];
const GLOBAL_WORDS: [&str; 2] = ["global", "__global"];

/// How many tokens of a `static` declaration are examined.
const MAX_STATIC_TOKENS: usize = 32;

/// The language that build options select.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Language {
    /// OpenCL C before 2.0.
    WithoutVariables,
    WithVariables,
    /// None is named. That should mean OpenCL C 1.2, but some drivers take a later one.
    Default,
}

impl Language {
    /// Returns the language that these options name last.
    pub fn of(options: &str) -> Language {
        match options.to_uppercase().rsplit_once(LANGUAGE_OPTION) {
            None => Language::Default,
            Some((_, version)) if version.starts_with(VERSIONS_WITHOUT_VARIABLES) => {
                Language::WithoutVariables
            }
            Some(_) => Language::WithVariables,
        }
    }
}

/// Returns whether a source with its headers, built with `options`, declares such a variable in a
/// language that the options name.
pub fn declared_in<'a>(texts: impl IntoIterator<Item = &'a [u8]>, options: &str) -> bool {
    Language::of(options) == Language::WithVariables && found_in(texts, options)
}

/// Returns whether it declares one, supposing that its language has them.
pub fn found_in<'a>(texts: impl IntoIterator<Item = &'a [u8]>, options: &str) -> bool {
    let texts: Vec<String> = texts.into_iter().map(clean).collect();
    let given = defined_by(options);
    let in_texts = texts.iter().flat_map(|text| defines(text));
    let definitions = Definitions::of(given.iter().map(String::as_str).chain(in_texts));
    let words = Words {
        of_types: definitions.leading_to(&TYPE_WORDS),
        constant: definitions.leading_to(&CONSTANT_WORDS),
        global: definitions.leading_to(&GLOBAL_WORDS),
    };
    let expanded = definitions.expand(texts.iter().map(|text| code(text)));
    expanded.iter().any(|code| declares_variable(code, &words))
}

/// Returns the macros that options define, each as it would follow `#define`.
fn defined_by(options: &str) -> Vec<String> {
    let definition = |option: options::BuildOption| match option.kind {
        OptionKind::Define(text) => Some(options::unquote(&text).replacen('=', " ", 1)),
        _ => None,
    };
    options::split(options)
        .into_iter()
        .filter_map(definition)
        .collect()
}

/// The keywords of each sort, with the macros that may stand for them.
struct Words<'a> {
    of_types: HashSet<&'a str>,
    constant: HashSet<&'a str>,
    global: HashSet<&'a str>,
}

impl Words<'_> {
    /// Returns whether a word makes what is declared constant, whichever definition it has.
    fn is_constant(&self, word: &str) -> bool {
        word == "const" || self.constant.contains(word) && !self.global.contains(word)
    }
}

/// Goes through the statements at program scope, and the `static` ones inside functions.
fn declares_variable(code: &[&str], words: &Words) -> bool {
    // The tokens of the current statement at program scope. Of a pair of brackets, it holds the
    // opening one and nothing that is inside.
    let mut statement = Vec::new();
    let mut depth = 0usize;
    for (at, &token) in code.iter().enumerate() {
        match token {
            "{" if depth == 0 && opens_namespace(&statement) => statement.clear(),
            "{" | "(" | "[" => {
                if depth == 0 {
                    statement.push(token);
                }
                depth += 1;
            }
            "}" | ")" | "]" => {
                depth = depth.saturating_sub(1);
                if depth == 0 {
                    close_bracket(&mut statement);
                }
            }
            "static" if depth > 0 && is_variable(static_head(&code[at..]), words) => {
                return true;
            }
            _ if depth > 0 => {}
            ";" if is_variable(&statement, words) => return true,
            ";" => statement.clear(),
            _ => statement.push(token),
        }
    }
    false
}

/// Returns whether a brace after these tokens leaves what follows at program scope, as in C++.
fn opens_namespace(statement: &[&str]) -> bool {
    matches!(statement, ["namespace", ..] | ["extern", "\"C\""])
}

/// Drops from a statement what its last closing bracket has ended: a function, or an attribute.
fn close_bracket(statement: &mut Vec<&str>) {
    let is_function = statement.ends_with(&["(", "{"]) && !statement.contains(&"=");
    if is_function {
        statement.clear();
    } else if let Some(before) = statement.strip_suffix(&["__attribute__", "("]) {
        statement.truncate(before.len());
    }
}

/// Returns the declaration that starts `code`, without its value.
fn static_head<'a, 'b>(code: &'a [&'b str]) -> &'a [&'b str] {
    let start = &code[..code.len().min(MAX_STATIC_TOKENS)];
    let end = start.iter().position(|&token| matches!(token, ";" | "="));
    &start[..end.unwrap_or(start.len())]
}

/// Returns whether a statement declares something that a kernel could change.
fn is_variable(statement: &[&str], words: &Words) -> bool {
    let head = statement.split(|&token| token == "=").next();
    let head = head.unwrap_or_default();
    let has_type_and_name = head.iter().filter(|token| is_identifier(token)).count() >= 2;
    let is_type = matches!(head, ["struct" | "union" | "enum" | "class", _] | [.., "{"])
        || head.iter().any(|token| words.of_types.contains(token));
    // What stands before a `*` describes the pointer's target.
    let own_words = head.rsplit(|&token| token == "*").next();
    let is_constant = own_words
        .unwrap_or_default()
        .iter()
        .any(|token| words.is_constant(token));
    has_type_and_name && !is_type && !is_constant && !is_function(head)
}

/// Returns whether a declaration is a function's. A variable's may have parentheses too: those of
/// an attribute, or of a pointer to an array.
fn is_function(head: &[&str]) -> bool {
    // A function's result has an address space only if it is a pointer.
    let is_global_object =
        !head.contains(&"*") && head.iter().any(|token| GLOBAL_WORDS.contains(token));
    let ends_in_parameters = head.ends_with(&["("]);
    let points_to_array = head.ends_with(&["(", "["]);
    ends_in_parameters || head.contains(&"(") && !is_global_object && !points_to_array
}

#[cfg(test)]
mod tests {
    use super::*;

    #[track_caller]
    fn assert_found(is_expected: bool, sources: &[&str]) {
        for source in sources {
            let is_found = found_in([source.as_bytes()], "-DTABLE=__constant");
            assert_eq!(is_found, is_expected, "{source}");
        }
    }

    #[test]
    fn the_last_language_that_is_named_counts() {
        assert_eq!(Language::of("-DA"), Language::Default);
        assert_eq!(Language::of("-cl-std=CLC++"), Language::WithVariables);
        let language = Language::of("-cl-std=CL2.0 -cl-std=CL1.2");
        assert_eq!(language, Language::WithoutVariables);
    }

    #[test]
    fn a_variable_that_a_macro_declares_is_found() {
        assert_found(
            true,
            &[
                "#define COUNTER(name) global int name\nCOUNTER(n);",
                "#define DECLARE(type, name) type name;\nDECLARE(int, n) void f() {}",
                "#define KEEP static\n#define STATE KEEP int n\nvoid f() { STATE; }",
                "#if A\n#define AS constant\n#else\n#define AS global\n#endif\nAS int n = 1;",
            ],
        );
    }

    #[test]
    fn a_variable_is_found_whatever_its_declaration_looks_like() {
        assert_found(
            true,
            &[
                "constant int *p;",
                "global int ALIGNED(16) n;",
                "global int (*rows)[4];",
                "namespace a { int n; }",
            ],
        );
    }

    #[test]
    fn constants_and_functions_are_not_taken_for_variables() {
        assert_found(
            false,
            &[
                "TABLE int t[] = {1};",
                "constant char *constant names[] = {0};",
                "global int *const p = 0;",
                "#define DECLARE(type, name) type name\nDECLARE(constant int, n) = 1;",
                "#define INLINE static inline\nINLINE int f(void) { int n; }",
                "global int *f(int) OVERLOADED;",
                "typedef global int *Pointer;",
                "namespace a { void f() { int n; } }",
            ],
        );
    }

    #[test]
    fn macros_that_explode_or_name_themselves_end() {
        let mut source = String::from("#define M0 M0 ;\n");
        for level in 1..60 {
            let below = level - 1;
            source += &format!("#define M{level} M{below} M{below} ;\n");
        }
        assert_found(true, &[&(source + "M25 int n;")]);
    }
}
