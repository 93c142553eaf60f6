//! Reads a kernel's parameters from its source, where they are written out plainly.

use super::{Parameter, Signature, Space};
use clreplay_format::program::Source;
use clreplay_format::source::options::{self, OptionKind};
use clreplay_format::source::tokens::{self, clean, directive, is_identifier, live_lines};
use std::collections::HashSet;

const QUALIFIERS: [&str; 7] = [
    "const",
    "volatile",
    "restrict",
    "restrict__",
    "read_only",
    "write_only",
    "read_write",
];

/// The tokens of the parameters in each definition of the function `name`.
pub fn definitions<'a>(code: &[&'a str], name: &str) -> Vec<Vec<Vec<&'a str>>> {
    let parameters = |at: usize| {
        let (mut parameters, mut depth) = (vec![Vec::new()], 0);
        for (end, &token) in code.iter().enumerate().skip(at + 2).take(1 << 16) {
            match token {
                ")" if depth == 0 => {
                    return matches!(code.get(end + 1), Some(&("{" | "__attribute__")))
                        .then_some(parameters);
                }
                "," if depth == 0 => parameters.push(Vec::new()),
                _ => {
                    depth += i32::from(token == "(") - i32::from(token == ")");
                    parameters.last_mut()?.push(token);
                }
            }
        }
        None
    };
    (0..code.len())
        .filter(|&at| code[at..].starts_with(&[name, "("]))
        .take(64)
        .filter_map(parameters)
        .collect()
}

pub fn signature(source: &Source, options: &str, kernel: &str) -> Option<Signature> {
    let texts: Vec<_> = source.texts().map(clean).collect();
    let defined = options::split(options).into_iter().filter_map(|it| {
        if let OptionKind::Define(text) = it.kind {
            Some(text)
        } else {
            None
        }
    });
    let defined: Vec<_> = defined.collect();
    let directives = texts
        .iter()
        .flat_map(|text| live_lines(text).filter_map(directive))
        .filter(|line| line.0 == "define");
    let macros: HashSet<_> = directives
        .map(|line| line.1)
        .chain(defined.iter().map(String::as_str))
        .filter_map(|it| tokens::tokens(it).next())
        .collect();
    let all: Vec<_> = texts
        .iter()
        .flat_map(|text| definitions(&tokens::code(text), kernel))
        .collect();
    // Which of several definitions was built depends on the preprocessor.
    let [parameters] = &all[..] else { return None };
    let present = parameters
        .iter()
        .filter(|words| !matches!(words[..], [] | ["void"]));
    Some(
        present
            .map(|words| parameter(words, &macros).unwrap_or_default())
            .collect(),
    )
}

fn parameter(words: &[&str], macros: &HashSet<&str>) -> Option<Parameter> {
    let (name, words) = words
        .split_last()
        .filter(|(name, _)| is_identifier(name) && !macros.contains(*name))?;
    let (mut space, mut kept) = (Space::Private, Vec::new());
    for &word in words {
        match word.trim_start_matches("__") {
            "global" => space = Space::Global,
            "constant" => space = Space::Constant,
            "local" => space = Space::Local,
            bare if bare == "private" || QUALIFIERS.contains(&bare) => {}
            _ => kept.push(word),
        }
    }
    let mut parameter = Parameter::new((*name).into(), &kept.join(" "), space);
    parameter.element = parameter
        .element
        .filter(|_| !words.iter().any(|word| macros.contains(word)));
    Some(parameter)
}
