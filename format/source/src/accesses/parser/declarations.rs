//! Reads the types in declarations and casts.

use super::reader::Parser;
use crate::accesses::lexemes::LAYOUT_ATTRIBUTE;
use crate::accesses::types::Type;
use crate::tokens::is_identifier;
use std::sync::Arc;

/// The words of a declaration that name no type, without their leading underscores.
const QUALIFIERS: [&str; 19] = [
    "const",
    "constant",
    "generic",
    "global",
    "local",
    "pipe",
    "private",
    "read_only",
    "read_write",
    "register",
    "restrict",
    "restrict__",
    "signed",
    "static",
    "typedef",
    "unsigned",
    "volatile",
    "volatile__",
    "write_only",
];
const TAGS: [&str; 3] = ["struct", "union", "enum"];
/// How many stars one declarator may have.
const MAX_STARS: usize = 4;

/// What the words at the start of a declaration say.
pub struct Specifiers {
    pub data_type: Type,
    pub is_constant: bool,
    pub is_typedef: bool,
}

fn is_qualifier(word: &str) -> bool {
    QUALIFIERS.contains(&word.trim_start_matches("__"))
}

impl<'a> Parser<'a, '_> {
    /// Returns whether a type starts with this lexeme.
    pub fn starts_type(&self, lexeme: &str) -> bool {
        let is_type =
            is_qualifier(lexeme) || TAGS.contains(&lexeme) || self.type_of(lexeme).is_some();
        is_type && self.slot_of(lexeme).is_none()
    }

    fn type_of(&self, word: &str) -> Option<Type> {
        self.names
            .types
            .get(word)
            .cloned()
            .or_else(|| Type::named(word))
    }

    /// Reads the words of a declaration, up to its first star or name.
    pub fn specifiers(&mut self) -> Option<Specifiers> {
        let mut qualifiers = Vec::new();
        let mut data_type = None;
        let mut has_other_layout = false;
        loop {
            let word = self.ahead(0)?;
            if is_qualifier(word) {
                qualifiers.push(word.trim_start_matches("__"));
            } else if word == LAYOUT_ATTRIBUTE {
                has_other_layout = true;
            } else if TAGS.contains(&word) {
                self.skip_tagged_type();
                data_type = Some(Type::Opaque);
                continue;
            } else if data_type.is_some() {
                // As in `long int`, only the first of these words gives the size.
                if !matches!(word, "int" | "long") {
                    break;
                }
            } else if let Some(named) = self.type_of(word) {
                data_type = Some(named);
            } else if qualifiers.contains(&"unsigned") || qualifiers.contains(&"signed") {
                data_type = Type::named("int");
                continue;
            } else {
                // The compiler knows a type of this name, and we do not.
                data_type = Some(is_identifier(word).then_some(Type::Opaque)?);
            }
            self.take();
        }
        Some(Specifiers {
            data_type: data_type
                .filter(|_| !has_other_layout)
                .unwrap_or(Type::Opaque),
            is_constant: qualifiers.contains(&"const") || qualifiers.contains(&"constant"),
            is_typedef: qualifiers.contains(&"typedef"),
        })
    }

    /// Passes over a struct, a union or an enum, with its name and its members.
    fn skip_tagged_type(&mut self) {
        self.take();
        if self.ahead(0).is_some_and(is_identifier) {
            self.take();
        }
        self.skip_brackets("{");
    }

    /// Reads the stars after a type, with their qualifiers.
    pub fn pointers(&mut self, mut data_type: Type) -> Option<Type> {
        for _ in 0..=MAX_STARS {
            if !self.accept("*") {
                return Some(data_type);
            }
            data_type = Type::Pointer(Arc::new(data_type));
            while self.ahead(0).is_some_and(is_qualifier) {
                self.take();
            }
        }
        None
    }

    /// Reads one name of a declaration, and returns it with its whole type.
    pub fn declarator(&mut self, base: Type) -> Option<(&'a str, Type)> {
        let (name, mut data_type) = self.name_after_pointers(base)?;
        while self.skip_brackets("[") {
            data_type = Type::Array;
        }
        if self.accept(LAYOUT_ATTRIBUTE) {
            data_type = Type::Opaque;
        }
        Some((name, data_type))
    }

    /// Does the same for a parameter, where an array stands for a pointer.
    pub fn parameter_declarator(&mut self, base: Type) -> Option<(&'a str, Type)> {
        let (name, mut data_type) = self.name_after_pointers(base)?;
        if self.skip_brackets("[") {
            while self.skip_brackets("[") {
                data_type = Type::Array;
            }
            data_type = Type::Pointer(Arc::new(data_type));
        }
        Some((name, data_type))
    }

    fn name_after_pointers(&mut self, base: Type) -> Option<(&'a str, Type)> {
        let data_type = self.pointers(base)?;
        let name = self.take().filter(|name| is_identifier(name))?;
        Some((name, data_type))
    }
}
