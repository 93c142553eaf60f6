//! Tells whether OpenCL C declares a variable that keeps its value from one launch to the next:
//! one at program scope, or a `static` one in a function.
//!
//! The driver cannot be asked, since some report the size of such variables as 0.

use crate::tokens::{clean, code, defines, is_identifier, tokens};
use std::collections::HashSet;

/// The options that select a language with such variables, in upper case. Before OpenCL C 2.0,
/// everything at program scope is constant.
const LANGUAGES_WITH_VARIABLES: [&str; 3] = ["-CL-STD=CL2", "-CL-STD=CL3", "-CL-STD=CLC++"];

/// Words that make a declaration something other than a variable.
const NOT_A_VARIABLE: [&str; 6] = [
    "constant",
    "__constant",
    "sampler_t",
    "typedef",
    "constexpr",
    "using",
];

/// How many tokens of a `static` declaration are examined.
const MAX_STATIC_TOKENS: usize = 32;

/// Returns whether a source with its headers, built with `options`, declares such a variable.
pub fn declared_in<'a>(texts: impl IntoIterator<Item = &'a [u8]>, options: &str) -> bool {
    let options = options.to_uppercase();
    let allows_variables = LANGUAGES_WITH_VARIABLES
        .iter()
        .any(|language| options.contains(language));
    if !allows_variables {
        return false;
    }
    let texts: Vec<String> = texts.into_iter().map(clean).collect();
    let harmless = harmless_words(&texts);
    texts
        .iter()
        .any(|text| declares_variable(&code(text), &harmless))
}

/// Returns the words of [`NOT_A_VARIABLE`], and the macros that stand for them, however indirectly.
fn harmless_words(texts: &[String]) -> HashSet<&str> {
    let macros: Vec<Vec<&str>> = texts
        .iter()
        .flat_map(|text| defines(text))
        .map(|definition| tokens(definition).collect())
        .collect();
    let mut harmless = HashSet::from(NOT_A_VARIABLE);
    loop {
        let known_before = harmless.len();
        for (name, body) in macros.iter().filter_map(|words| words.split_first()) {
            if body.iter().any(|word| harmless.contains(word)) {
                harmless.insert(name);
            }
        }
        if harmless.len() == known_before {
            return harmless;
        }
    }
}

/// Goes through the statements at program scope, and the `static` ones inside functions.
fn declares_variable(code: &[&str], harmless: &HashSet<&str>) -> bool {
    // The tokens of the current statement at program scope. Of a pair of brackets, it holds the
    // opening one and nothing that is inside.
    let mut statement = Vec::new();
    let mut depth = 0usize;
    for (at, &token) in code.iter().enumerate() {
        match token {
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
            "static" if depth > 0 && is_variable(static_head(&code[at..]), harmless) => {
                return true;
            }
            _ if depth > 0 => {}
            ";" if is_variable(&statement, harmless) => return true,
            ";" => statement.clear(),
            _ => statement.push(token),
        }
    }
    false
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
fn is_variable(statement: &[&str], harmless: &HashSet<&str>) -> bool {
    let head = statement.split(|&token| token == "=").next();
    let head = head.unwrap_or_default();
    let has_type_and_name = head.iter().filter(|token| is_identifier(token)).count() >= 2;
    let is_type = matches!(head, ["struct" | "union" | "enum" | "class", _] | [.., "{"]);
    let is_const = head.contains(&"const") && !head.contains(&"*");
    let is_function = head.contains(&"(");
    let is_harmless = head.iter().any(|token| harmless.contains(token));
    has_type_and_name && !is_type && !is_const && !is_function && !is_harmless
}
