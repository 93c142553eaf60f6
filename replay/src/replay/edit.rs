//! Other source or options in place of the recorded ones.

use super::policy;
use crate::signature::{self, Parameter, Signature, Space};
use anyhow::{Context, Result, bail};
use clreplay_format::program::{Blob, Code, Program, Source};
use clreplay_format::source::includes::{self, join, normalize};
use clreplay_format::source::options::{self, OptionKind};
use std::path::{Path, PathBuf};
use std::sync::Arc;

#[derive(Clone, Default)]
pub struct Edits {
    pub source: Option<PathBuf>,
    pub options: Option<String>,
    pub add_options: Option<String>,
    /// Pass the recorded options to the compiler, whatever they are.
    pub trust_options: bool,
}

fn read(path: &Path) -> Option<Blob> {
    path.is_file().then(|| std::fs::read(path).ok()).flatten().map(Blob::from)
}

impl Edits {
    /// The program to build for `kernel`; the recorded one itself if nothing is to change.
    pub fn apply(&self, recorded: &Arc<Program>, kernel: &str) -> Result<Arc<Program>> {
        if !self.trust_options {
            let mut kept = recorded.try_map(&mut |_, _| anyhow::Ok(()))?;
            kept.parts_mut().into_iter().filter(|_| self.options.is_some()).for_each(|part| part.options = None);
            policy::check(&kept)?;
        }
        if self.source.is_none() && self.options.is_none() && self.add_options.is_none() {
            return Ok(recorded.clone());
        }
        let mut program = (**recorded).clone();
        let mut parts = program.parts_mut();
        let owner = match &self.source {
            Some(_) if parts.len() > 1 => Some(owner(&parts, kernel)?),
            Some(_) => Some(0),
            None => None,
        };
        for (index, part) in parts.iter_mut().enumerate() {
            let file = self.source.as_deref().filter(|_| owner == Some(index));
            if let Some(file) = file {
                let text = std::fs::read(file).with_context(|| format!("cannot read {}", file.display()))?.into();
                match &mut part.code {
                    Code::Source(source) => source.text = text,
                    code => *code = Code::Source(Source::new(text)),
                }
            }
            let folders = self.edit_options(part)?;
            find_headers(part, &folders, file);
            part.variables = clreplay_format::source::variables::declared_in(part) || part.variables;
        }
        Ok(Arc::new(program))
    }

    /// Returns the folders of this machine that the user's options name.
    fn edit_options(&self, part: &mut Program) -> Result<Vec<String>> {
        let recorded = part.options.clone().unwrap_or_default();
        let folder_of = |option: options::BuildOption| {
            if let OptionKind::Folder(_, folder) = option.kind { Some((option.span, folder)) } else { None }
        };
        let recorded_folders: Vec<_> = options::split(&recorded).into_iter().filter_map(folder_of).collect();
        let mut given = [&self.options, &self.add_options].into_iter().flatten().cloned().collect::<Vec<_>>().join(" ");
        let mut folders = Vec::new();
        for (span, folder) in options::split(&given).into_iter().filter_map(folder_of).rev().collect::<Vec<_>>() {
            if recorded_folders.iter().all(|known| known.1 != folder) {
                let folder = normalize(&std::path::absolute(&folder)?.to_string_lossy());
                given.replace_range(span, &format!("-I \"{folder}\""));
                folders.push(folder);
            }
        }
        let words = match self.options {
            // The bundle's headers are still found.
            Some(_) => [given.as_str()]
                .into_iter()
                .chain(recorded_folders.into_iter().map(|(span, _)| &recorded[span]))
                .collect(),
            None => vec![recorded.as_str(), &given],
        };
        if self.options.is_some() || self.add_options.is_some() {
            part.options = Some(words.join(" ").trim().into());
        }
        Ok(folders)
    }
}

/// Which part of a linked program defines the kernel.
fn owner(parts: &[&mut Program], kernel: &str) -> Result<usize> {
    let defines = |part: &&mut Program| matches!(&part.code, Code::Source(source) if source.texts().any(|text| signature::defines(text, kernel)));
    match parts.iter().position(defines).or_else(|| parts.iter().position(|part| signature::mentions(part, kernel))) {
        Some(index) => Ok(index),
        None => bail!("--source cannot tell which of the {} linked programs defines {kernel}", parts.len()),
    }
}

/// Looks again for what the source includes: in the user's folders, beside the user's file, and in the bundle.
fn find_headers(part: &mut Program, folders: &[String], file: Option<&Path>) {
    let Code::Source(source) = &mut part.code else { return };
    let beside = file.and_then(|file| std::path::absolute(file).ok()).and_then(|file| Some(file.parent()?.to_owned()));
    if source.working_dir.is_empty() {
        source.working_dir = beside.as_ref().map_or("/".into(), |folder| normalize(&folder.to_string_lossy()));
    }
    let here = join(&source.working_dir, "");
    source.headers = includes::find(source, part.options.as_deref().unwrap_or_default(), &mut |path| {
        let theirs =
            || folders.iter().any(|folder| path.starts_with(&join(folder, ""))).then(|| read(path.as_ref())).flatten();
        let recorded = || {
            source
                .headers
                .iter()
                .find(|header| normalize(&header.path) == normalize(path))
                .map(|header| header.text.clone())
        };
        let neighbour = || read(&beside.as_ref()?.join(path.strip_prefix(&here)?));
        theirs().or_else(neighbour).or_else(recorded)
    });
}

/// Says how two signatures differ in what the arguments mean. Names and qualifiers may change.
pub fn same_signature(old: &Signature, new: &Signature) -> Result<(), String> {
    if old.len() != new.len() {
        return Err(format!("it took {} arguments, and now takes {}", old.len(), new.len()));
    }
    let kind = |it: &Parameter| (it.type_name.ends_with('*'), it.space == Space::Local);
    let show = |it: &Parameter| {
        format!("{}{} {}", if it.space == Space::Local { "local " } else { "" }, it.type_name, it.name)
    };
    for (index, (was, is)) in old.iter().zip(new).enumerate().filter(|(_, (was, _))| !was.type_name.is_empty()) {
        let retyped = match (was.element, is.element) {
            (Some(was), Some(is)) => was != is,
            _ => [was, is].iter().any(|it| it.type_name.ends_with("_t")) && was.type_name != is.type_name,
        };
        let moved = was.name != is.name && !was.name.is_empty() && new.iter().any(|other| other.name == was.name);
        if retyped || moved || kind(was) != kind(is) {
            let resolved = |it: &Parameter| {
                it.element.filter(|_| was.type_name == is.type_name).map_or(String::new(), |it| format!(" ({it})"))
            };
            return Err(format!(
                "argument {index} was `{}`{}, and is now `{}`{}",
                show(was),
                resolved(was),
                show(is),
                resolved(is)
            ));
        }
    }
    Ok(())
}
