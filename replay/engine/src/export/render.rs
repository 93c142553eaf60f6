//! Words a plan. Text from a bundle reaches the program only through the `string` and `comment` filters.

use super::{Format, Plan};
use anyhow::Result;
use minijinja::syntax::SyntaxConfig;
use minijinja::value::Serde;
use minijinja::{Environment, UndefinedBehavior};

const LINE: usize = 110;

/// A literal that C, and Python after a `b`, read as the same bytes. `?` could start a trigraph.
fn string(text: &str) -> String {
    let escape = |byte: u8| match byte {
        b'"' | b'\\' => format!("\\{}", byte as char),
        b' '..=b'~' if byte != b'?' => (byte as char).into(),
        _ => format!("\\{byte:03o}"),
    };
    format!("\"{}\"", text.bytes().map(escape).collect::<String>())
}

/// Text that can end no comment and no line, and is harmless on a terminal.
fn comment(text: &str) -> String {
    text.chars()
        .map(|c| {
            if c.is_ascii_alphanumeric() || " .,;:()_+-'@".contains(c) {
                c
            } else {
                '_'
            }
        })
        .collect()
}

/// Values between commas, on as many indented lines as they need.
fn wrapped(values: Vec<String>) -> String {
    let widest = values.iter().map(String::len).max().unwrap_or(0) + 2;
    let each = 1 << (LINE / widest).max(1).ilog2();
    values
        .chunks(each)
        .map(|line| format!("    {},", line.join(", ")))
        .collect::<Vec<_>>()
        .join("\n")
}

/// The name and text of each file.
pub fn files(plan: &Plan, format: Format) -> Result<Vec<(&'static str, String)>> {
    let mut environment = Environment::new();
    let syntax = SyntaxConfig::builder()
        .trim_blocks(true)
        .lstrip_blocks(true)
        .keep_trailing_newline(true)
        .build();
    environment.set_syntax(syntax?);
    environment.set_undefined_behavior(UndefinedBehavior::Strict);
    environment.add_filter("string", string);
    environment.add_filter("comment", comment);
    environment.add_filter("wrapped", wrapped);
    let render = |template| environment.render_str(template, Serde(plan));
    Ok(match format {
        Format::C => {
            let always = [
                ("main.c", render(include_str!("templates/main.c.jinja"))?),
                ("support.h", include_str!("templates/support.h").into()),
            ];
            let pointers = plan
                .has_addresses
                .then(|| ("pointers.h", include_str!("templates/pointers.h").into()));
            always.into_iter().chain(pointers).collect()
        }
        Format::Python => vec![
            ("main.py", render(include_str!("templates/main.py.jinja"))?),
            ("support.py", include_str!("templates/support.py").into()),
        ],
    })
}
