//! A position in a list of tokens.

use crate::tokens::ANNOTATIONS;
use std::rc::Rc;

/// The tokens that are yet to be read.
#[derive(Clone, Copy)]
pub(super) struct Cursor<'a>(pub &'a [Rc<str>]);

impl<'a> Cursor<'a> {
    pub fn peek(&self) -> Option<&'a str> {
        self.0.first().map(|token| &**token)
    }

    pub fn take(&mut self) -> Option<&'a str> {
        self.0.split_off_first().map(|token| &**token)
    }

    /// Passes over the next token if it is `expected`, and returns whether it was.
    pub fn skip(&mut self, expected: &str) -> bool {
        let is_next = self.peek() == Some(expected);
        if is_next {
            self.take();
        }
        is_next
    }

    /// If the next token is the bracket `opening`, passes over its partner too, and returns what
    /// lies between them.
    pub fn take_group(&mut self, opening: &str) -> Option<Cursor<'a>> {
        if !self.skip(opening) {
            return None;
        }
        let inside = self.0;
        let mut depth = 0;
        while let Some(token) = self.take() {
            match token {
                "(" | "[" | "{" => depth += 1,
                ")" | "]" | "}" if depth == 0 => {
                    return Some(Cursor(&inside[..inside.len() - self.0.len() - 1]));
                }
                ")" | "]" | "}" => depth -= 1,
                _ => {}
            }
        }
        Some(Cursor(inside))
    }

    /// Passes over attributes and the like.
    pub fn skip_annotations(&mut self) {
        while self.peek().is_some_and(|word| ANNOTATIONS.contains(&word)) {
            self.take();
            self.take_group("(");
        }
    }

    /// Passes over all before the next of `ends` that lies outside brackets.
    pub fn skip_to(&mut self, ends: &[&str]) {
        while let Some(token) = self.peek().filter(|token| !ends.contains(token)) {
            if matches!(token, "(" | "[" | "{") {
                self.take_group(token);
            } else {
                self.take();
            }
        }
    }
}
