//! Tells whether a program has program-scope variables. Some drivers report their size as 0.

use super::tokens::{clean, code, directive, is_identifier, live_lines, tokens};
use crate::program::{Code, Program, Source};
use std::collections::HashSet;

pub fn declared_in(program: &Program) -> bool {
    match &program.code {
        Code::Source(source) => {
            let options = program
                .options
                .as_deref()
                .unwrap_or_default()
                .to_uppercase();
            // Before OpenCL C 2.0 everything at program scope is constant.
            ["-CL-STD=CL2", "-CL-STD=CL3", "-CL-STD=CLC++"]
                .iter()
                .any(|std| options.contains(std))
                && in_source(source)
        }
        Code::Il { module, .. } => in_spirv(module),
        Code::Linked { inputs } => inputs.iter().any(|input| input.variables),
        Code::Binary { .. } | Code::BuiltIn { .. } => false,
    }
}

/// The instructions of a SPIR-V module, as opcode and operands.
pub fn spirv_instructions(module: &[u8]) -> Vec<(u32, Vec<u32>)> {
    let words: Vec<u32> = module
        .as_chunks()
        .0
        .iter()
        .map(|word| u32::from_le_bytes(*word))
        .collect();
    let mut rest = words
        .get(5..)
        .filter(|_| words[0] == 0x0723_0203)
        .unwrap_or_default();
    let mut instructions = Vec::new();
    while let Some(([first, operands @ ..], after)) = rest
        .first()
        .and_then(|w| rest.split_at_checked(*w as usize >> 16))
    {
        instructions.push((first & 0xffff, operands.to_vec()));
        rest = after;
    }
    instructions
}

fn in_spirv(module: &[u8]) -> bool {
    const VARIABLE: u32 = 59;
    const DECORATE: u32 = 71;
    const CROSS_WORKGROUP: u32 = 5;
    const BUILT_IN: u32 = 11;
    const CONSTANT: u32 = 22;
    let instructions = spirv_instructions(module);
    let mut fixed = HashSet::new();
    instructions
        .iter()
        .any(|(opcode, operands)| match (*opcode, &operands[..]) {
            (DECORATE, &[id, BUILT_IN | CONSTANT, ..]) => {
                fixed.insert(id);
                false
            }
            (VARIABLE, &[_, id, CROSS_WORKGROUP, ..]) => !fixed.contains(&id),
            _ => false,
        })
}

fn in_source(source: &Source) -> bool {
    let texts: Vec<String> = source.texts().map(clean).collect();
    let defines = texts
        .iter()
        .flat_map(|text| live_lines(text).filter_map(directive))
        .filter(|line| line.0 == "define");
    let defines: Vec<Vec<&str>> = defines.map(|(_, rest)| tokens(rest).collect()).collect();
    // Words that make a declaration something other than a variable, and macros that stand for them.
    let mut harmless = HashSet::from([
        "constant",
        "__constant",
        "sampler_t",
        "typedef",
        "constexpr",
        "using",
    ]);
    while let Some(&name) = defines.iter().find_map(|define| {
        let (name, body) = define.split_first()?;
        (!harmless.contains(name) && body.iter().any(|word| harmless.contains(word)))
            .then_some(name)
    }) {
        harmless.insert(name);
    }
    texts
        .iter()
        .any(|text| declares_variable(&code(text), &harmless))
}

fn declares_variable(code: &[&str], harmless: &HashSet<&str>) -> bool {
    // The outermost tokens of the statement so far; nested ones are left out.
    let (mut statement, mut depth) = (Vec::new(), 0usize);
    for (at, &token) in code.iter().enumerate() {
        match token {
            "{" | "(" | "[" => {
                statement.extend((depth == 0).then_some(token));
                depth += 1;
            }
            "}" | ")" | "]" => {
                depth = depth.saturating_sub(1);
                if depth == 0 && statement.ends_with(&["(", "{"]) && !statement.contains(&"=") {
                    statement.clear();
                } else if depth == 0 && statement.ends_with(&["__attribute__", "("]) {
                    statement.truncate(statement.len() - 2);
                }
            }
            "static" if depth > 0 => {
                let head = code[at..]
                    .iter()
                    .take(32)
                    .take_while(|token| !matches!(**token, ";" | "="));
                if is_variable(&head.copied().collect::<Vec<_>>(), harmless) {
                    return true;
                }
            }
            ";" if depth == 0 && is_variable(&std::mem::take(&mut statement), harmless) => {
                return true;
            }
            _ if depth == 0 && token != ";" => statement.push(token),
            _ => {}
        }
    }
    false
}

fn is_variable(statement: &[&str], harmless: &HashSet<&str>) -> bool {
    let head = statement
        .split(|&token| token == "=")
        .next()
        .unwrap_or_default();
    let is_type = matches!(head, ["struct" | "union" | "enum" | "class", _] | [.., "{"]);
    let is_const = head.contains(&"const") && !head.contains(&"*");
    let names = head.iter().filter(|token| is_identifier(token)).count();
    names >= 2
        && !is_type
        && !is_const
        && !head.contains(&"(")
        && !head.iter().any(|token| harmless.contains(token))
}
