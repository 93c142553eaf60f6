//! Less source: comments, unused kernels, functions, macros and headers, and build options.

use super::{Case, Reducer, Risk, search};
use crate::pack::anonymous::headers_reached;
use anyhow::Result;
use clreplay_format::program::{Blob, Code, Program, Source};
use clreplay_source::options;
use clreplay_source::tokens::{clean, directive, is_identifier, live_lines, spaced, tokens};
use std::collections::{BTreeSet, HashMap, HashSet};

/// A file of a program: the part that has it, and its path, which the main text lacks.
#[derive(Clone, PartialEq)]
pub struct File {
    part: usize,
    path: Option<String>,
}

fn texts(source: &mut Source) -> impl Iterator<Item = (Option<String>, &mut Blob)> {
    let headers = source.headers.iter_mut().chain(&mut source.embedded);
    std::iter::once((None, &mut source.text))
        .chain(headers.map(|it| (Some(it.path.clone()), &mut it.text)))
}

pub fn files(program: &Program) -> Vec<(File, Blob)> {
    let (mut program, mut files) = (program.clone(), Vec::new());
    for (part, program) in program.parts_mut().into_iter().enumerate() {
        if let Code::Source(source) = &mut program.code {
            files.extend(texts(source).map(|(path, text)| (File { part, path }, text.clone())));
        }
    }
    files
}

fn drop_unreached_headers(program: &mut Program) {
    for part in program.parts_mut() {
        if let Code::Source(source) = &mut part.code {
            source.headers = headers_reached(source, part.options.as_deref().unwrap_or_default());
        }
    }
}

pub fn with_texts(case: &Case, new: &[(File, Blob)]) -> Case {
    case.with_programs(|program| {
        for (part, program) in program.parts_mut().into_iter().enumerate() {
            let Code::Source(source) = &mut program.code else {
                continue;
            };
            for (path, text) in texts(source) {
                let file = File { part, path };
                new.iter()
                    .filter(|it| it.0 == file)
                    .for_each(|it| *text = it.1.clone());
            }
        }
        drop_unreached_headers(program);
    })
}

/// A directive, declaration or function at the top of a file.
struct Item {
    text: String,
    /// Of a function or a macro.
    name: Option<String>,
}

impl Item {
    /// Conditionals go only when nothing is left in them.
    fn is_conditional(&self) -> bool {
        directive(&self.text).is_some_and(|(name, _)| {
            name.starts_with("if") || name.starts_with("el") || name == "endif"
        })
    }
}

fn items(text: &[u8]) -> Vec<Item> {
    let (cleaned, mut items, mut text) = (clean(text), Vec::new(), String::new());
    let (mut depth, mut last, mut called, mut name) = (0usize, "", None, None);
    // The depth at each open `#if`: its branches may each open the same brace.
    let mut conditionals = Vec::new();
    let live: HashSet<_> = live_lines(&cleaned).map(str::as_ptr).collect();
    for line in cleaned.lines().filter(|line| !line.trim().is_empty()) {
        if let Some((word, rest)) = directive(line) {
            match word {
                "if" | "ifdef" | "ifndef" => conditionals.push(depth),
                "else" | "elif" => depth = conditionals.last().copied().unwrap_or(depth),
                "endif" => drop(conditionals.pop()),
                _ => {}
            }
            let name = tokens(rest)
                .next()
                .filter(|_| word == "define")
                .map(String::from);
            match text.is_empty() {
                true => items.push(Item {
                    text: format!("{}\n", line.trim()),
                    name,
                }),
                false => text.extend([line.trim_end(), "\n"]),
            }
            continue;
        }
        if !live.contains(&line.as_ptr()) {
            continue;
        }
        let (mut copied, line) = (0, line.trim_end());
        for token in spaced(line).filter(|&token| token != " ") {
            match token {
                "(" if depth == 0 && is_identifier(last) && !last.starts_with("__attribute") => {
                    called = Some(last)
                }
                "{" if depth == 0 && last == ")" => name = called,
                _ => {}
            }
            depth = (depth + usize::from(matches!(token, "(" | "{")))
                .saturating_sub(matches!(token, ")" | "}").into());
            last = token;
            if depth == 0 && (token == ";" || token == "}" && name.is_some()) {
                let end = token.as_ptr() as usize - line.as_ptr() as usize + token.len();
                let whole = std::mem::take(&mut text) + &line[copied..end];
                items.push(Item {
                    text: format!("{}\n", whole.trim_start()),
                    name: name.take().map(String::from),
                });
                (copied, called) = (end, None);
            }
        }
        if copied < line.len() {
            text.extend([&line[copied..], "\n"]);
        }
    }
    items.extend((!text.is_empty()).then_some(Item { text, name: None }));
    items
}

fn join<'a>(items: impl Iterator<Item = &'a Item>) -> Blob {
    let mut kept: Vec<&Item> = Vec::new();
    let word = |item: &Item| directive(&item.text).map_or(String::new(), |(word, _)| word.into());
    for item in items {
        if word(item) == "endif" {
            while kept.pop_if(|last| word(last).starts_with("el")).is_some() {}
            if kept.pop_if(|last| word(last).starts_with("if")).is_some() {
                continue;
            }
        }
        kept.push(item);
    }
    kept.iter().flat_map(|item| item.text.bytes()).collect()
}

/// Drops, in one step, each function and macro that the kernel cannot reach by name.
pub fn drop_unreachable(reducer: &mut Reducer) -> Result<()> {
    let program = reducer.best.bad.program.clone();
    let files: Vec<_> = files(&program)
        .into_iter()
        .map(|(file, text)| (file, items(&text)))
        .collect();
    let mut definitions: HashMap<Option<&str>, Vec<&Item>> = HashMap::new();
    for item in files.iter().flat_map(|(_, items)| items) {
        definitions
            .entry(item.name.as_deref())
            .or_default()
            .push(item);
    }
    let (kernel, good) = (reducer.launch().kernel.clone(), reducer.best.good.clone());
    let parts = program
        .parts()
        .into_iter()
        .chain(good.iter().flat_map(|good| good.program.parts()));
    let options: Vec<_> = parts.filter_map(|part| part.options.as_deref()).collect();
    let mut wanted = vec![None, Some(kernel.as_str())];
    wanted.extend(options.iter().flat_map(|text| tokens(text)).map(Some));
    let mut reached = HashSet::new();
    while let Some(name) = wanted.pop() {
        if reached.insert(name) {
            wanted.extend(
                definitions
                    .get(&name)
                    .into_iter()
                    .flatten()
                    .flat_map(|item| tokens(&item.text))
                    .map(Some),
            );
        }
    }
    let keeping = |keeps: &dyn Fn(&Item) -> bool| {
        files
            .iter()
            .map(|(file, items)| (file.clone(), join(items.iter().filter(|item| keeps(item)))))
            .collect::<Vec<_>>()
    };
    let is_reached = |item: &Item| reached.contains(&item.name.as_deref());
    // Names can be pasted together, so a macro or a helper may be in use after all.
    let is_no_other_kernel = |item: &Item| {
        is_reached(item)
            || directive(&item.text).is_some()
            || !tokens(&item.text).any(|it| matches!(it, "kernel" | "__kernel"))
    };
    for texts in [
        keeping(&is_reached),
        keeping(&is_no_other_kernel),
        keeping(&|_| true),
    ] {
        if reducer.attempt(with_texts(&reducer.best, &texts), Risk::Slight)? {
            break;
        }
    }
    Ok(())
}

pub fn drop_declarations(reducer: &mut Reducer) -> Result<()> {
    let kernel = reducer.launch().kernel.clone();
    for (file, text) in files(&reducer.best.bad.program) {
        let (items, mut gone) = (items(&text), BTreeSet::<usize>::new());
        let may_go =
            |&at: &usize| !items[at].is_conditional() && items[at].name.as_ref() != Some(&kernel);
        let candidates: Vec<_> = (0..items.len()).filter(may_go).collect();
        search::thin(
            0..candidates.len() as u64,
            1,
            |_, _| true,
            |range| {
                let going = &candidates[range.start as usize..range.end as usize];
                let left = items
                    .iter()
                    .enumerate()
                    .filter(|(at, _)| !gone.contains(at) && !going.contains(at));
                let case = with_texts(
                    &reducer.best,
                    &[(file.clone(), join(left.map(|(_, item)| item)))],
                );
                let went = reducer.attempt(case, Risk::Slight)?;
                gone.extend(going.iter().filter(|_| went));
                Ok(went)
            },
        )?;
    }
    Ok(())
}

/// Calls `visit` with the options of the program, and of each that went into it.
fn each_options(program: &mut Program, visit: &mut impl FnMut(&mut String)) {
    program.options.iter_mut().for_each(&mut *visit);
    if let Code::Linked { inputs } = &mut program.code {
        inputs
            .iter_mut()
            .for_each(|input| each_options(input, visit));
    }
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    options::split(text)
        .into_iter()
        .map(|option| &text[option.span])
}

pub fn drop_options(reducer: &mut Reducer) -> Result<()> {
    let mut all = BTreeSet::new();
    each_options(&mut (*reducer.best.bad.program).clone(), &mut |text| {
        all.extend(words(text).map(String::from))
    });
    let all = Vec::from_iter(all);
    search::thin(
        0..all.len() as u64,
        1,
        |_, _| true,
        |range| {
            let stays = |word: &&str| {
                !all[range.start as usize..range.end as usize]
                    .iter()
                    .any(|it| it == word)
            };
            let case = reducer.best.with_programs(|program| {
                each_options(program, &mut |text| {
                    *text = words(text).filter(stays).collect::<Vec<_>>().join(" ")
                });
                drop_unreached_headers(program);
            });
            reducer.attempt(case, Risk::Slight)
        },
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn source_splits_into_directives_declarations_and_named_functions() {
        let source = "#define N 4 // four\ntypedef struct { int a; } pair; int one(void) { return '}'; }\n\
                      #if 0\n} junk\n#endif\n\
                      kernel __attribute__((reqd_work_group_size(1, 1, 1)))\nvoid two(int a) {\n\
                      #ifdef A\nif (a) {\n#else\nif (!a) {\n#endif\n}\n}\nconstant int last[] = {1, 2};";
        let items = items(source.as_bytes());
        let names: Vec<_> = items.iter().map(|item| item.name.as_deref()).collect();
        assert_eq!(
            names,
            [Some("N"), None, Some("one"), None, None, Some("two"), None]
        );
        assert_eq!(
            &*join(items[..5].iter()),
            b"#define N 4\ntypedef struct { int a; } pair;\nint one(void) { return '}'; }\n"
        );
    }
}
