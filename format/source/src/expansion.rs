//! Expands those macros that may hide a variable's declaration, and whose meaning is certain.
//!
//! At program scope that is any macro with a single definition. Inside brackets it is only one that
//! leads to `static`, since the macros in a function's body can expand to millions of tokens.

use crate::tokens::{is_identifier, tokens};
use std::collections::{HashMap, HashSet};

// These bound the work on macros that explode.
/// How many tokens the expansions in one text may make.
const TOKEN_BUDGET: usize = 1 << 20;
/// How deeply expansions may nest.
const MAX_NESTING: usize = 32;

#[derive(PartialEq)]
struct Definition<'a> {
    /// The names of the parameters, or `None` for a macro that takes no arguments.
    parameters: Option<Vec<&'a str>>,
    body: Vec<&'a str>,
}

/// Every definition of every macro, by name.
pub struct Definitions<'a>(HashMap<&'a str, Vec<Definition<'a>>>);

impl<'a> Definitions<'a> {
    /// Reads definitions, each of which is what follows a `#define`.
    pub fn of(texts: impl IntoIterator<Item = &'a str>) -> Definitions<'a> {
        let mut all: HashMap<_, Vec<_>> = HashMap::new();
        for (name, definition) in texts.into_iter().filter_map(Definition::parse) {
            let known = all.entry(name).or_default();
            if known.last() != Some(&definition) {
                known.push(definition);
            }
        }
        Definitions(all)
    }

    /// Returns `words`, and the macros that may lead to one of them, however indirectly.
    pub fn leading_to(&self, words: &[&'a str]) -> HashSet<&'a str> {
        let mut users: HashMap<&str, Vec<&'a str>> = HashMap::new();
        for (&name, definitions) in &self.0 {
            for &word in definitions.iter().flat_map(|definition| &definition.body) {
                users.entry(word).or_default().push(name);
            }
        }
        let mut found = HashSet::new();
        let mut to_visit = words.to_vec();
        while let Some(word) = to_visit.pop() {
            if found.insert(word) {
                to_visit.extend(users.remove(word).unwrap_or_default());
            }
        }
        found
    }

    /// Returns each text's tokens with the macros expanded.
    pub fn expand(&self, texts: impl Iterator<Item = Vec<&'a str>>) -> Vec<Vec<&'a str>> {
        let leading_to_static = self.leading_to(&["static"]);
        let expand_text = |code: Vec<&'a str>| {
            let mut expander = Expander {
                definitions: self,
                leading_to_static: &leading_to_static,
                active: Vec::new(),
                tokens_left: TOKEN_BUDGET,
                open_brackets: 0,
                output: Vec::new(),
            };
            expander.expand(&code);
            expander.output
        };
        texts.map(expand_text).collect()
    }
}

impl<'a> Definition<'a> {
    fn parse(text: &'a str) -> Option<(&'a str, Definition<'a>)> {
        let text = text.trim_start();
        let name = tokens(text).next().filter(|name| is_identifier(name))?;
        let rest = &text[name.len()..];
        let list_and_body = rest.strip_prefix('(').and_then(|rest| rest.split_once(')'));
        let names = |list| tokens(list).filter(|token| is_identifier(token)).collect();
        let definition = Definition {
            parameters: list_and_body.map(|(list, _)| names(list)),
            body: tokens(list_and_body.map_or(rest, |(_, body)| body)).collect(),
        };
        Some((name, definition))
    }
}

/// The state of the expansion of one text.
struct Expander<'a, 'b> {
    definitions: &'b Definitions<'a>,
    leading_to_static: &'b HashSet<&'a str>,
    /// The macros whose bodies are being expanded. As in C, they do not expand again.
    active: Vec<&'a str>,
    /// What is left of the budget. When it is spent, macros stay as they are.
    tokens_left: usize,
    /// How many brackets are open at the end of the output.
    open_brackets: usize,
    output: Vec<&'a str>,
}

impl<'a> Expander<'a, '_> {
    fn expand(&mut self, mut code: &[&'a str]) {
        while let Some((&token, after)) = code.split_first() {
            code = after;
            let Some((body, after_use)) = self.replacement(token, after) else {
                self.emit(token);
                continue;
            };
            code = after_use;
            self.active.push(token);
            self.expand(&body);
            self.active.pop();
        }
    }

    fn emit(&mut self, token: &'a str) {
        match token {
            "{" | "(" | "[" => self.open_brackets += 1,
            "}" | ")" | "]" => self.open_brackets = self.open_brackets.saturating_sub(1),
            _ => {}
        }
        self.output.push(token);
    }

    /// If a token is a macro to expand, returns what its use stands for, and the tokens after it.
    fn replacement<'c>(
        &mut self,
        name: &str,
        after: &'c [&'a str],
    ) -> Option<(Vec<&'a str>, &'c [&'a str])> {
        let may_declare = self.open_brackets == 0 || self.leading_to_static.contains(name);
        let may_nest = self.active.len() < MAX_NESTING && !self.active.contains(&name);
        if !may_declare || !may_nest || self.tokens_left == 0 {
            return None;
        }
        let [definition] = &self.definitions.0.get(name)?[..] else {
            return None;
        };
        let (arguments, after_use) = match definition.parameters {
            None => (Vec::new(), after),
            Some(_) => self.split_arguments(after)?,
        };
        let parameters = definition.parameters.as_deref().unwrap_or_default();
        let mut body = Vec::new();
        for token in &definition.body {
            let place = parameters.iter().position(|parameter| parameter == token);
            let argument = place.and_then(|place| arguments.get(place).copied());
            let tokens = argument.unwrap_or(std::slice::from_ref(token));
            self.spend(tokens.len())?;
            body.extend(tokens);
        }
        Some((body, after_use))
    }

    /// Returns the arguments of the call that starts `code`, and the tokens after it.
    fn split_arguments<'c>(
        &mut self,
        code: &'c [&'a str],
    ) -> Option<(Vec<&'c [&'a str]>, &'c [&'a str])> {
        let inside = code.strip_prefix(&["("])?;
        let mut arguments = Vec::new();
        let mut start = 0;
        let mut depth = 0;
        for (at, &token) in inside.iter().enumerate() {
            self.spend(1)?;
            if depth == 0 && matches!(token, "," | ")") {
                arguments.push(&inside[start..at]);
                start = at + 1;
            }
            match token {
                ")" if depth == 0 => return Some((arguments, &inside[start..])),
                ")" => depth -= 1,
                "(" => depth += 1,
                _ => {}
            }
        }
        None
    }

    /// Takes tokens from the budget, and fails if that spends it. An empty list costs one.
    fn spend(&mut self, tokens: usize) -> Option<()> {
        self.tokens_left = self.tokens_left.saturating_sub(tokens.max(1));
        (self.tokens_left > 0).then_some(())
    }
}
