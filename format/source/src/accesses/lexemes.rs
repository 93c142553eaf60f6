//! Joins the preprocessor's tokens, whose signs are single characters, into C's own.

use crate::tokens::is_identifier;
use std::rc::Rc;

/// What stands for a string, a character or a floating-point number. Their values are not followed.
pub const LITERAL: &str = "0.0";
/// What stands for an attribute that may change the size of a type.
pub const LAYOUT_ATTRIBUTE: &str = "@layout";

/// The operators of several characters, with the longer ones first.
const OPERATORS: [&str; 21] = [
    "<<=", ">>=", "->", "++", "--", "<<", ">>", "<=", ">=", "==", "!=", "&&", "||", "+=", "-=",
    "*=", "/=", "%=", "&=", "|=", "^=",
];
/// Words that are followed by brackets, and do nothing.
const ANNOTATIONS: [&str; 3] = ["__attribute__", "__attribute", "_Pragma"];

/// Returns the words, numbers and operators of a preprocessed source, without its annotations.
pub fn lexemes(tokens: &[Rc<str>]) -> Vec<&str> {
    let tokens: Vec<&str> = tokens.iter().map(|token| &**token).collect();
    let mut lexemes = Vec::new();
    let mut rest = &tokens[..];
    while !rest.is_empty() {
        let (lexeme, length) = first_lexeme(rest);
        // Strings that follow each other are one.
        let repeats = lexeme == Some(LITERAL) && lexemes.last() == Some(&LITERAL);
        lexemes.extend(lexeme.filter(|_| !repeats));
        rest = &rest[length..];
    }
    lexemes
}

/// Returns the lexeme that starts some tokens, if it counts, and how many of them it takes.
fn first_lexeme<'a>(tokens: &[&'a str]) -> (Option<&'a str>, usize) {
    let first = tokens[0];
    if ANNOTATIONS.contains(&first) && tokens.get(1) == Some(&"(") {
        let length = 1 + bracketed_length(&tokens[1..]);
        let is_about_layout = |word: &&str| word.contains("vector") || word.contains("mode");
        let changes_layout = tokens[..length].iter().any(is_about_layout);
        return (changes_layout.then_some(LAYOUT_ATTRIBUTE), length);
    }
    if is_identifier(first) {
        return (Some(first), 1);
    }
    if first.starts_with(['"', '\'']) {
        return (Some(LITERAL), 1);
    }
    if is_number(first) || (first == "." && tokens.get(1).is_some_and(|it| is_number(it))) {
        let length = number_length(tokens);
        return (Some(if length == 1 { first } else { LITERAL }), length);
    }
    let is_spelled = |operator: &&str| {
        let mut signs = tokens.iter().map(|token| token.as_bytes());
        let mut wanted = operator.as_bytes().chunks(1);
        wanted.all(|sign| signs.next() == Some(sign))
    };
    match OPERATORS.into_iter().find(is_spelled) {
        Some(operator) => (Some(operator), operator.len()),
        None => (Some(first), 1),
    }
}

/// Returns whether a lexeme is a number or another literal.
pub fn is_number(lexeme: &str) -> bool {
    lexeme.starts_with(|c: char| c.is_ascii_digit())
}

/// Returns how many tokens make the number that starts some: `1.5e-3f` has five.
fn number_length(tokens: &[&str]) -> usize {
    let is_hexadecimal = tokens[0].starts_with("0x") || tokens[0].starts_with("0X");
    let exponents = if is_hexadecimal {
        ['p', 'P']
    } else {
        ['e', 'E']
    };
    let continues = |pair: &&[&str]| match **pair {
        [".", next] => is_number(next) || is_identifier(next),
        ["+" | "-", next] => is_number(next),
        [last, "+" | "-"] => last.ends_with(exponents),
        [_, next] => next == ".",
        _ => false,
    };
    1 + tokens.windows(2).take_while(continues).count()
}

/// Returns how many lexemes there are from an opening bracket to the one that closes it, both
/// included. All three kinds of bracket count alike.
pub fn bracketed_length(lexemes: &[&str]) -> usize {
    let mut depth = 0;
    for (at, &lexeme) in lexemes.iter().enumerate() {
        match lexeme {
            "(" | "[" | "{" => depth += 1,
            ")" | "]" | "}" => depth -= 1,
            _ => {}
        }
        if depth <= 0 {
            return at + 1;
        }
    }
    lexemes.len()
}

/// Returns the value of an integer literal.
pub fn integer(lexeme: &str) -> Option<u64> {
    let digits = lexeme.trim_end_matches(['u', 'U', 'l', 'L']);
    match digits.strip_prefix("0x").or(digits.strip_prefix("0X")) {
        Some(digits) => u64::from_str_radix(digits, 16).ok(),
        None if digits.starts_with('0') => u64::from_str_radix(digits, 8).ok(),
        None => digits.parse().ok(),
    }
}
