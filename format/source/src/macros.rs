//! Every text that a computed `#include`, such as `#include HEADER(fft)`, could expand to.
//!
//! Conditions are not evaluated, since they may depend on the device. So a macro may have several
//! definitions, and where a preprocessor gives one expansion, each step here gives a list of them.
//! One too many costs a look for a file that is not there; one too few loses a header.

use crate::tokens::{SPACE, is_identifier, spaced, tokens};
use std::collections::HashMap;
use std::mem;

// These bound the work on macros that explode.
/// How many tokens the expansions of one `#include` may make, in all.
const TOKEN_BUDGET: usize = 200_000;
/// How deeply expansions may nest.
const MAX_DEPTH: usize = 64;
/// How many definitions of one name are kept.
const MAX_DEFINITIONS: usize = 256;
/// Nothing more is pasted to a token of this length, which no path has.
const MAX_PASTED_BYTES: usize = 4096;

const STRINGIFY: &str = "#";
const PASTE: &str = "##";

/// A text as its tokens, with a [`SPACE`] for each run of white space.
type Tokens = Vec<String>;

/// Every definition of every macro that has been seen, by name.
#[derive(Default)]
pub struct Macros(HashMap<String, Vec<Definition>>);

#[derive(PartialEq)]
struct Definition {
    /// The names of the parameters, or `None` for a macro that takes no arguments.
    parameters: Option<Tokens>,
    body: Tokens,
}

impl Macros {
    /// Adds a definition, given what follows `#define`.
    pub fn define(&mut self, text: &str) {
        let Some(name) = spaced(text).next().filter(|name| is_identifier(name)) else {
            return;
        };
        let definition = Definition::parse(&text[name.len()..]);
        let known = self.0.entry(name.into()).or_default();
        if known.len() < MAX_DEFINITIONS && !known.contains(&definition) {
            known.push(definition);
        }
    }

    /// Returns every text that `text` could expand to.
    pub fn expansions(&self, text: &str) -> Vec<String> {
        let mut expander = Expander {
            macros: self,
            active: Vec::new(),
            tokens_left: TOKEN_BUDGET,
        };
        let expansions = expander.expand(&tokenize(text), 0).into_iter();
        expansions
            .map(|tokens| tokens.concat().trim().into())
            .collect()
    }
}

fn tokenize(text: &str) -> Tokens {
    spaced(text).map(String::from).collect()
}

impl Definition {
    /// Parses what follows the macro's name.
    fn parse(text: &str) -> Definition {
        let list_and_body = text.strip_prefix('(').and_then(|rest| rest.split_once(')'));
        let Some((list, body)) = list_and_body else {
            return Definition {
                parameters: None,
                body: tokenize(text.trim()),
            };
        };
        let list = list.replace("...", " __VA_ARGS__");
        let names = tokens(&list).filter(|token| is_identifier(token));
        Definition {
            parameters: Some(names.map(String::from).collect()),
            body: tokenize(body.trim()),
        }
    }

    /// Returns the argument that a token of the body stands for, if it names a parameter.
    fn argument<'a>(&self, token: &str, arguments: &'a [Tokens]) -> Option<&'a Tokens> {
        let parameters = self.parameters.as_ref()?;
        let place = parameters.iter().position(|name| name == token)?;
        arguments.get(place)
    }
}

/// The state of the expansion of one text.
struct Expander<'a> {
    macros: &'a Macros,
    /// The macros whose bodies are being expanded. As in C, they do not expand again.
    active: Vec<&'a str>,
    /// What is left of the budget. When it is spent, every step gives no expansion.
    tokens_left: usize,
}

impl<'a> Expander<'a> {
    /// Returns every expansion of `input`.
    fn expand(&mut self, input: &[String], depth: usize) -> Vec<Tokens> {
        if depth > MAX_DEPTH || !self.spend(input.len()) {
            return Vec::new();
        }
        let Some((at, name)) = self.first_macro(input) else {
            return vec![input.to_vec()];
        };
        let after_name = &input[at + 1..];

        // The name may also stay as it is: its definitions may come later, or in a branch not
        // taken.
        let rest = self.expand(after_name, depth + 1);
        let mut from_name_on = self.combine(&[vec![name.into()]], &rest);
        for definition in &self.macros.0[name] {
            from_name_on.extend(self.expand_use(name, definition, after_name, depth));
        }
        from_name_on.sort();
        from_name_on.dedup();
        self.combine(&[input[..at].to_vec()], &from_name_on)
    }

    /// Returns the place and name of the first token that is a macro, and may expand.
    fn first_macro(&self, input: &[String]) -> Option<(usize, &'a str)> {
        input.iter().enumerate().find_map(|(at, token)| {
            let (name, _) = self.macros.0.get_key_value(token)?;
            let is_active = self.active.contains(&name.as_str());
            (!is_active).then_some((at, name.as_str()))
        })
    }

    /// Returns every expansion of a macro's name and all that follows it, by one definition.
    fn expand_use(
        &mut self,
        name: &'a str,
        definition: &Definition,
        after_name: &[String],
        depth: usize,
    ) -> Vec<Tokens> {
        let call = match &definition.parameters {
            None => Some((Vec::new(), after_name)),
            Some(parameters) => split_arguments(after_name, parameters.len()),
        };
        let Some((arguments, mut rest)) = call else {
            return Vec::new();
        };
        let mut bodies = self.substitute(definition, &arguments, depth);

        // A body may end in the name of another macro, whose arguments follow the use of this one.
        if first_visible(rest) == Some("(") {
            for body in &mut bodies {
                body.extend_from_slice(rest);
            }
            rest = &[];
        }

        self.active.push(name);
        let mut expanded_bodies = Vec::new();
        for body in &bodies {
            expanded_bodies.extend(self.expand(body, depth + 1));
        }
        self.active.pop();

        let expanded_rest = self.expand(rest, depth + 1);
        self.combine(&expanded_bodies, &expanded_rest)
    }

    /// Returns every form of a macro's body with its parameters replaced, and with `#` and `##`
    /// carried out.
    fn substitute(
        &mut self,
        definition: &Definition,
        arguments: &[Tokens],
        depth: usize,
    ) -> Vec<Tokens> {
        let body = &definition.body;
        let mut forms = vec![Tokens::new()];
        for (at, token) in body.iter().enumerate() {
            let previous = first_visible(body[..at].iter().rev());
            let next = first_visible(&body[at + 1..]);
            let is_pasted = previous == Some(PASTE) || next == Some(PASTE);
            let is_stringified = previous == Some(STRINGIFY);

            let choices = match definition.argument(token, arguments) {
                // The operand of either operator is not expanded first.
                Some(argument) if is_stringified => {
                    vec![vec![format!("\"{}\"", argument.concat())]]
                }
                Some(argument) if is_pasted => vec![argument.clone()],
                Some(argument) => self.expand(argument, depth + 1),
                None if token == STRINGIFY => continue,
                None if token == SPACE && (is_pasted || is_stringified) => continue,
                None => vec![vec![token.clone()]],
            };
            forms = self.combine(&forms, &choices);
        }
        forms.into_iter().map(paste).collect()
    }

    /// Returns each of `heads` followed by each of `tails`, as far as the budget goes.
    fn combine(&mut self, heads: &[Tokens], tails: &[Tokens]) -> Vec<Tokens> {
        let mut combined = Vec::new();
        for head in heads {
            for tail in tails {
                if !self.spend(head.len() + tail.len()) {
                    return combined;
                }
                combined.push([&head[..], tail].concat());
            }
        }
        combined
    }

    /// Takes tokens from the budget, and returns whether any of it is left. An empty text costs
    /// one.
    fn spend(&mut self, tokens: usize) -> bool {
        self.tokens_left = self.tokens_left.saturating_sub(tokens + 1);
        self.tokens_left > 0
    }
}

/// Returns the first token that is not white space.
fn first_visible<'a>(tokens: impl IntoIterator<Item = &'a String>) -> Option<&'a str> {
    let mut tokens = tokens.into_iter().map(String::as_str);
    tokens.find(|&token| token != SPACE)
}

/// Joins the two tokens around each `##`.
fn paste(tokens: Tokens) -> Tokens {
    let mut pasted = Tokens::new();
    let mut follows_operator = false;
    for token in tokens {
        if token == PASTE {
            follows_operator = true;
            continue;
        }
        match pasted.last_mut() {
            Some(last) if follows_operator && last.len() < MAX_PASTED_BYTES => {
                last.push_str(&token)
            }
            _ => pasted.push(token),
        }
        follows_operator = false;
    }
    pasted
}

/// Returns the arguments of the call that starts `tokens`, and the tokens after it. The last of the
/// `count` arguments takes any surplus, as `...` does.
fn split_arguments(tokens: &[String], count: usize) -> Option<(Vec<Tokens>, &[String])> {
    let opening = tokens.iter().position(|token| token != SPACE)?;
    if tokens[opening] != "(" {
        return None;
    }
    let mut arguments = Vec::new();
    let mut current = Tokens::new();
    let mut open_brackets = 0;
    for (at, token) in tokens.iter().enumerate().skip(opening + 1) {
        let ends_call = open_brackets == 0 && token == ")";
        let starts_next = open_brackets == 0 && token == "," && arguments.len() + 1 < count;
        if ends_call || starts_next {
            current.pop_if(|last| last == SPACE);
            arguments.push(mem::take(&mut current));
            if ends_call {
                return Some((arguments, &tokens[at + 1..]));
            }
            continue;
        }
        match token.as_str() {
            SPACE if current.is_empty() => continue,
            "(" => open_brackets += 1,
            ")" => open_brackets -= 1,
            _ => {}
        }
        current.push(token.clone());
    }
    None
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Returns those expansions of `text` that are names in quotes.
    fn headers(definitions: &[&str], text: &str) -> Vec<String> {
        let mut macros = Macros::default();
        for definition in definitions {
            macros.define(definition);
        }
        let mut expansions = macros.expansions(text);
        expansions.retain(|expansion| expansion.starts_with('"'));
        expansions
    }

    #[test]
    fn each_definition_of_a_name_gives_an_expansion() {
        let found = headers(&["H \"a.h\"", "H \"b.h\""], "H");
        assert_eq!(found, ["\"a.h\"", "\"b.h\""]);
    }

    #[test]
    fn an_argument_is_pasted_and_stringified() {
        let definitions = ["QUOTE(x) #x", "HEADER(n) QUOTE(fft ## n.h)"];
        assert_eq!(headers(&definitions, "HEADER(8)"), ["\"fft8.h\""]);
    }

    #[test]
    fn a_macro_that_names_itself_ends() {
        assert_eq!(headers(&["A \"a.h\" A"], "A"), ["\"a.h\" A"]);
    }
}
