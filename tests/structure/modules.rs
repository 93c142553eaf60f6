//! Reads a crate's modules, and the paths and words that the code of each one holds.
//!
//! Items under `#[cfg(test)]` are left out, since a test may use anything.

use proc_macro2::{Group, Spacing, TokenStream, TokenTree};
use quote::ToTokens;
use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use syn::{Attribute, Item, UseTree};

/// One module of a crate.
pub struct Module {
    /// Its names from the crate's root, which has none.
    pub path: Vec<String>,
    /// The file that holds it.
    pub file: PathBuf,
    /// Each path that it imports or spells out, as written: `["super", "error", "Error"]`.
    pub paths_used: Vec<Vec<String>>,
    /// Each identifier and keyword in its code. The name of a macro ends in `!`.
    pub words: BTreeSet<String>,
}

/// Returns the repository's root.
pub fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap()
}

/// Returns every module of the crate whose root is this file.
pub fn read_crate(root: &Path) -> Vec<Module> {
    let mut reader = Reader {
        sources: root.parent().unwrap().into(),
        modules: Vec::new(),
    };
    reader.read_module(Vec::new(), root, parse(root));
    reader.modules
}

struct Reader {
    /// The folder of the crate's root.
    sources: PathBuf,
    modules: Vec<Module>,
}

impl Reader {
    fn read_module(&mut self, path: Vec<String>, file: &Path, items: Vec<Item>) {
        let mut module = Module {
            path,
            file: file.into(),
            paths_used: Vec::new(),
            words: BTreeSet::new(),
        };
        for item in items {
            if is_for_tests(&item) {
                continue;
            }
            let Item::Mod(child) = item else {
                module.scan(item.to_token_stream());
                continue;
            };
            let child_path = [&module.path[..], &[child.ident.to_string()]].concat();
            match child.content {
                Some((_, items)) => self.read_module(child_path, file, items),
                None => {
                    let child_file = self.file_of(&child_path);
                    self.read_module(child_path, &child_file, parse(&child_file));
                }
            }
        }
        self.modules.push(module);
    }

    fn file_of(&self, module_path: &[String]) -> PathBuf {
        let stem = self.sources.join(module_path.join("/"));
        let plain_file = stem.with_extension("rs");
        if plain_file.exists() {
            plain_file
        } else {
            stem.join("mod.rs")
        }
    }
}

fn parse(file: &Path) -> Vec<Item> {
    let text = fs::read_to_string(file).unwrap_or_else(|error| panic!("{file:?}: {error}"));
    syn::parse_file(&text).unwrap().items
}

fn is_for_tests(item: &Item) -> bool {
    let leading_attributes = |input: syn::parse::ParseStream| {
        let attributes = input.call(Attribute::parse_outer)?;
        input.parse::<TokenStream>()?;
        Ok(attributes)
    };
    let attributes = syn::parse::Parser::parse2(leading_attributes, item.to_token_stream());
    let cfg_test: Attribute = syn::parse_quote!(#[cfg(test)]);
    let text = |attribute: &Attribute| attribute.to_token_stream().to_string();
    attributes
        .unwrap()
        .iter()
        .any(|it| text(it) == text(&cfg_test))
}

impl Module {
    /// Notes the paths and words among some tokens. Going by tokens sees into macros too.
    fn scan(&mut self, stream: TokenStream) {
        let tokens: Vec<TokenTree> = stream.into_iter().collect();
        for (at, token) in tokens.iter().enumerate() {
            match token {
                // The path in `pub(in crate::a)` says who may use an item, and itself uses nothing.
                TokenTree::Group(group)
                    if ends_with_pub(&tokens[..at]) && starts_with_in(group) => {}
                TokenTree::Group(group) => self.scan(group.stream()),
                TokenTree::Ident(word) => {
                    let rest = &tokens[at + 1..];
                    let mark = if is_macro_call(rest) { "!" } else { "" };
                    self.words.insert(format!("{word}{mark}"));
                    if word == "use" {
                        self.note_import(rest);
                    } else if !ends_with_separator(&tokens[..at]) {
                        self.note_path(&tokens[at..]);
                    }
                }
                TokenTree::Punct(_) | TokenTree::Literal(_) => {}
            }
        }
    }

    /// Notes the path that starts `tokens`, if it has more than one name.
    fn note_path(&mut self, mut tokens: &[TokenTree]) {
        let mut names = Vec::new();
        while let [TokenTree::Ident(name), rest @ ..] = tokens {
            names.push(name.to_string());
            if rest.len() < 2 || !ends_with_separator(&rest[..2]) {
                break;
            }
            tokens = &rest[2..];
        }
        // What ends in `::{` is the start of an import, which is noted as a whole.
        let is_cut_short = matches!(tokens, [TokenTree::Group(_), ..]);
        if names.len() > 1 && !is_cut_short {
            self.paths_used.push(names);
        }
    }

    /// Notes each path of the import whose tokens, after `use`, start these.
    fn note_import(&mut self, tokens: &[TokenTree]) {
        let statement = tokens.iter().take_while(|token| !is_punct(token, ';'));
        if let Ok(tree) = syn::parse2(statement.cloned().collect()) {
            self.note_tree(Vec::new(), &tree);
        }
    }

    fn note_tree(&mut self, mut prefix: Vec<String>, tree: &UseTree) {
        match tree {
            UseTree::Path(path) => {
                prefix.push(path.ident.to_string());
                return self.note_tree(prefix, &path.tree);
            }
            UseTree::Group(group) => {
                for branch in &group.items {
                    self.note_tree(prefix.clone(), branch);
                }
                return;
            }
            UseTree::Name(name) => prefix.push(name.ident.to_string()),
            UseTree::Rename(rename) => prefix.push(rename.ident.to_string()),
            UseTree::Glob(_) => {}
        }
        self.paths_used.push(prefix);
    }
}

fn ends_with_pub(tokens: &[TokenTree]) -> bool {
    matches!(tokens, [.., TokenTree::Ident(word)] if word == "pub")
}

fn starts_with_in(group: &Group) -> bool {
    let first = group.stream().into_iter().next();
    matches!(first, Some(TokenTree::Ident(word)) if word == "in")
}

fn is_punct(token: &TokenTree, mark: char) -> bool {
    matches!(token, TokenTree::Punct(punct) if punct.as_char() == mark)
}

/// Returns whether the tokens end with `::`.
fn ends_with_separator(tokens: &[TokenTree]) -> bool {
    let [.., TokenTree::Punct(first), second] = tokens else {
        return false;
    };
    first.as_char() == ':' && first.spacing() == Spacing::Joint && is_punct(second, ':')
}

/// Returns whether the tokens after a name make it the call of a macro.
fn is_macro_call(after_name: &[TokenTree]) -> bool {
    matches!(after_name, [bang, TokenTree::Group(_), ..] if is_punct(bang, '!'))
}
