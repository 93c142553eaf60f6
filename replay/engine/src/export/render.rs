//! Spells a script out in C or in Python, with the templates in `templates/`.
//!
//! A bundle may come from anyone, and the result is compiled and run. So text from a bundle reaches
//! a template's output only through the `string` and `comment` filters, which keep it text.

use super::escape::{comment, string};
use super::format::Format;
use super::script::Script;
use minijinja::syntax::SyntaxConfig;
use minijinja::value::Serde;
use minijinja::{Environment, Error, UndefinedBehavior};

const MAIN_C: &str = include_str!("templates/c/main.c.jinja");
/// The C code that every export shares. Each part may use those before it.
const SUPPORT_H: &str = concat!(
    include_str!("templates/c/status.h"),
    include_str!("templates/c/device.h"),
    include_str!("templates/c/needs.h"),
    include_str!("templates/c/programs.h"),
    include_str!("templates/c/memory.h"),
    include_str!("templates/c/compare.h"),
    include_str!("templates/c/listed.h"),
);
/// The C code that only launches with addresses need.
const POINTERS_H: &str = include_str!("templates/c/pointers.h");
const MAIN_PY: &str = include_str!("templates/main.py.jinja");
const SUPPORT_PY: &str = include_str!("templates/support.py");

/// The most characters that the values on one line of an array take.
const ARRAY_LINE_WIDTH: usize = 110;
const SEPARATOR: &str = ", ";

/// Returns the name and the text of each file of the program.
pub(super) fn files(script: &Script, format: Format) -> Result<Vec<(&'static str, String)>, Error> {
    let environment = environment()?;
    let render = |template| environment.render_str(template, Serde(script));
    let mut files = Vec::new();
    match format {
        Format::C => {
            files.push(("main.c", render(MAIN_C)?));
            files.push(("support.h", SUPPORT_H.into()));
            if script.has_addresses {
                files.push(("pointers.h", POINTERS_H.into()));
            }
        }
        Format::Python => {
            files.push(("main.py", render(MAIN_PY)?));
            files.push(("support.py", SUPPORT_PY.into()));
        }
    }
    Ok(files)
}

fn environment() -> Result<Environment<'static>, Error> {
    // A line that holds only a block tag or a comment leaves nothing in the output.
    let syntax = SyntaxConfig::builder()
        .trim_blocks(true)
        .lstrip_blocks(true)
        .keep_trailing_newline(true)
        .build()?;
    let mut environment = Environment::new();
    environment.set_syntax(syntax);
    environment.set_undefined_behavior(UndefinedBehavior::Strict);
    environment.add_filter("string", string);
    environment.add_filter("comment", comment);
    environment.add_filter("wrapped", wrapped);
    Ok(environment)
}

/// Returns values with commas after them, on indented lines. Each line has the same number, a power
/// of two, so that an element is easy to find by its index.
fn wrapped(values: Vec<String>) -> String {
    let widest = values.iter().map(String::len).max().unwrap_or(0);
    let most_on_a_line = (ARRAY_LINE_WIDTH / (widest + SEPARATOR.len())).max(1);
    let on_a_line = 1 << most_on_a_line.ilog2();
    let lines: Vec<String> = values
        .chunks(on_a_line)
        .map(|line| format!("    {},", line.join(SEPARATOR)))
        .collect();
    lines.join("\n")
}
