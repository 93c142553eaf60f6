//! Every text that a computed `#include` could expand to.
//!
//! Conditions are not evaluated, as they may depend on the device, so a macro may have several definitions.

use crate::tokens::{is_identifier, spaced, tokens};
use std::collections::HashMap;

type Tokens = Vec<String>;

#[derive(PartialEq)]
struct Definition {
    parameters: Option<Tokens>,
    body: Tokens,
}

#[derive(Default)]
pub struct Macros(HashMap<String, Vec<Definition>>);

/// Bounds on the work for one `#include`, against macros that explode.
const TOKEN_BUDGET: usize = 200_000;
const DEPTH: usize = 64;
const DEFINITIONS: usize = 256;

impl Macros {
    /// Takes what follows `#define`.
    pub fn define(&mut self, text: &str) {
        let Some(name) = spaced(text).next().filter(|name| is_identifier(name)) else {
            return;
        };
        let rest = &text[name.len()..];
        let (parameters, body) = match rest.strip_prefix('(').and_then(|rest| rest.split_once(')'))
        {
            Some((list, body)) => {
                let list = list.replace("...", " __VA_ARGS__");
                (
                    Some(
                        tokens(&list)
                            .filter(|token| is_identifier(token))
                            .map(String::from)
                            .collect(),
                    ),
                    body,
                )
            }
            None => (None, rest),
        };
        let definition = Definition {
            parameters,
            body: spaced(body.trim()).map(String::from).collect(),
        };
        let known = self.0.entry(name.into()).or_default();
        if known.len() < DEFINITIONS && !known.contains(&definition) {
            known.push(definition);
        }
    }

    pub fn expansions(&self, text: &str) -> Vec<String> {
        let input: Tokens = spaced(text).map(String::from).collect();
        let mut expander = Expander {
            macros: self,
            active: Vec::new(),
            budget: TOKEN_BUDGET,
        };
        expander
            .expand(&input, 0)
            .iter()
            .map(|tokens| tokens.concat().trim().into())
            .collect()
    }
}

struct Expander<'a> {
    macros: &'a Macros,
    /// Macros being expanded, which do not expand again.
    active: Vec<&'a str>,
    budget: usize,
}

impl Expander<'_> {
    fn spend(&mut self, tokens: usize) -> bool {
        self.budget = self.budget.saturating_sub(tokens + 1);
        self.budget > 0
    }

    /// Each of `heads` followed by each of `tails`.
    fn product(&mut self, heads: &[Tokens], tails: &[Tokens]) -> Vec<Tokens> {
        let pairs = heads
            .iter()
            .flat_map(|head| tails.iter().map(move |tail| (head, tail)));
        pairs
            .take_while(|(head, tail)| self.spend(head.len() + tail.len()))
            .map(|(a, b)| [&a[..], b].concat())
            .collect()
    }

    fn expand(&mut self, input: &[String], depth: usize) -> Vec<Tokens> {
        if depth > DEPTH || !self.spend(input.len()) {
            return Vec::new();
        }
        let macros = self.macros;
        let first = input.iter().enumerate().find_map(|(at, token)| {
            macros
                .0
                .get_key_value(token)
                .filter(|_| !self.active.contains(&token.as_str()))
                .map(|found| (at, found))
        });
        let Some((at, (name, definitions))) = first else {
            return vec![input.to_vec()];
        };
        let after = &input[at + 1..];
        // The name may also stay as it is: its definitions may come later, or in a branch not taken.
        let rest = self.expand(after, depth + 1);
        let mut results = self.product(&[vec![name.clone()]], &rest);
        for definition in definitions {
            let (arguments, after) = match &definition.parameters {
                None => (Vec::new(), after),
                Some(parameters) => match call_arguments(after, parameters.len()) {
                    Some(call) => call,
                    None => continue,
                },
            };
            let bodies = self.substitute(definition, &arguments, depth);
            // A body that ends in a function-like macro's name takes its arguments from what follows.
            let called = after
                .iter()
                .find(|token| *token != " ")
                .is_some_and(|token| token == "(");
            let (inside, after) = if called {
                (after, &[][..])
            } else {
                (&[][..], after)
            };
            self.active.push(name);
            let bodies: Vec<_> = bodies
                .iter()
                .flat_map(|body| self.expand(&[body, inside].concat(), depth + 1))
                .collect();
            self.active.pop();
            let rest = self.expand(after, depth + 1);
            results.extend(self.product(&bodies, &rest));
        }
        results.sort();
        results.dedup();
        self.product(&[input[..at].to_vec()], &results)
    }

    /// The body with its parameters replaced, and `#` and `##` carried out.
    fn substitute(
        &mut self,
        definition: &Definition,
        arguments: &[Tokens],
        depth: usize,
    ) -> Vec<Tokens> {
        let argument = |token: &String| {
            arguments.get(
                definition
                    .parameters
                    .as_ref()?
                    .iter()
                    .position(|p| p == token)?,
            )
        };
        let body = &definition.body;
        let mut results = vec![Tokens::new()];
        for (at, token) in body.iter().enumerate() {
            let previous = body[..at].iter().rev().find(|token| *token != " ");
            let next = body[at + 1..].iter().find(|token| *token != " ");
            let pasted = [previous, next]
                .into_iter()
                .flatten()
                .any(|token| token == "##");
            let stringified = previous.is_some_and(|token| token == "#");
            let choices = match argument(token) {
                Some(argument) if stringified => vec![vec![format!("\"{}\"", argument.concat())]],
                Some(argument) if pasted => vec![argument.clone()],
                Some(argument) => self.expand(argument, depth + 1),
                None if token == "#" || token == " " && (pasted || stringified) => continue,
                None => vec![vec![token.clone()]],
            };
            results = self.product(&results, &choices);
        }
        results.into_iter().map(paste).collect()
    }
}

fn paste(tokens: Tokens) -> Tokens {
    let (mut out, mut joining) = (Tokens::new(), false);
    for token in tokens {
        let operator = token == "##";
        match out.last_mut() {
            _ if operator => {}
            Some(last) if joining && last.len() < 4096 => last.push_str(&token),
            _ => out.push(token),
        }
        joining = operator;
    }
    out
}

/// The arguments of the call that starts `tokens`, and the tokens after it. The last of `count` takes any surplus.
fn call_arguments(tokens: &[String], count: usize) -> Option<(Vec<Tokens>, &[String])> {
    let open = tokens
        .iter()
        .position(|token| token != " ")
        .filter(|&at| tokens[at] == "(")?;
    let (mut arguments, mut current, mut depth) = (Vec::new(), Tokens::new(), 0);
    for (at, token) in tokens.iter().enumerate().skip(open + 1) {
        if depth == 0 && (token == ")" || token == "," && arguments.len() + 1 < count) {
            current.pop_if(|last| last == " ");
            arguments.push(std::mem::take(&mut current));
            if token == ")" {
                return Some((arguments, &tokens[at + 1..]));
            }
        } else if token != " " || !current.is_empty() {
            depth += i32::from(token == "(") - i32::from(token == ")");
            current.push(token.clone());
        }
    }
    None
}
