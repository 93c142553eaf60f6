//! Reads the functions of a preprocessed source.
//!
//! It knows the C that kernels are written in, and no C++ or blocks. A function that has anything
//! else is left without a body, and the others are read all the same.

mod declarations;
mod expressions;
mod reader;
mod statements;

use super::lexemes::bracketed_length;
use super::syntax::{Declared, Function, Functions};
use super::types::Type;
use crate::tokens::is_identifier;
use reader::{Names, Parser};

/// Returns the functions that a source defines.
pub fn functions(lexemes: &[&str]) -> Functions {
    let mut names = Names::default();
    let mut functions = Functions::new();
    let mut rest = lexemes;
    while !rest.is_empty() {
        let (item, after) = rest.split_at(item_length(rest));
        rest = after;
        note_array_members(item, &mut names);
        let mut parser = Parser::new(item, &mut names);
        if item.last() == Some(&";") {
            // Of all declarations outside functions, only that of a type leaves a trace.
            parser.declaration();
        } else if let Some((name, mut function)) = parser.function() {
            // Which of several overloads a call means is not worked out.
            if functions.contains_key(name) {
                function.body = None;
            }
            functions.insert(name.into(), function);
        }
    }
    functions
}

/// Returns the length of the declaration or the function that starts some lexemes.
fn item_length(lexemes: &[&str]) -> usize {
    let mut at = 0;
    while let Some(&lexeme) = lexemes.get(at) {
        let is_body = lexeme == "{" && lexemes[..at].last() == Some(&")");
        at += bracketed_length(&lexemes[at..]);
        if is_body || lexeme == ";" {
            break;
        }
    }
    at
}

/// Notes which members of an item's structs may be arrays.
fn note_array_members<'a>(item: &[&'a str], names: &mut Names<'a>) {
    let mut rest = item;
    while let [first, after @ ..] = rest {
        rest = after;
        let members = match (*first, after) {
            ("struct" | "union", ["{", ..]) => after,
            ("struct" | "union", [_, "{", ..]) => &after[1..],
            _ => continue,
        };
        let (members, beyond) = members.split_at(bracketed_length(members));
        let is_array_type = |word: &&str| names.types.get(word) == Some(&Type::Array);
        let has_array_type = members.iter().any(is_array_type);
        for pair in members.windows(2) {
            if is_identifier(pair[0]) && (pair[1] == "[" || has_array_type) {
                names.array_members.insert(pair[0]);
            }
        }
        rest = beyond;
    }
}

impl<'a> Parser<'a, '_> {
    /// Reads a function's definition, and returns it with its name.
    fn function(mut self) -> Option<(&'a str, Function)> {
        // The result's type does not matter, and the compiler may know words that we do not.
        while self.ahead(1)? != "(" {
            self.take();
        }
        let name = self.take()?;
        self.expect("(")?;
        let parameters = self.parameters()?;
        let body = self.statement();
        let function = Function {
            parameters,
            variables: self.variables,
            body,
            has_jumps: self.has_jumps,
        };
        Some((name, function))
    }

    fn parameters(&mut self) -> Option<Vec<Declared>> {
        if self.ahead(1) == Some(")") {
            self.accept("void");
        }
        let mut parameters = Vec::new();
        while !self.accept(")") {
            let specifiers = self.specifiers()?;
            let (name, data_type) = self.parameter_declarator(specifiers.data_type)?;
            self.declare(name, data_type);
            parameters.push(Declared {
                name: name.into(),
                is_constant: specifiers.is_constant,
            });
            self.accept(",");
        }
        Some(parameters)
    }
}
