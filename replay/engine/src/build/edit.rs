//! Other source or options in place of the recorded ones.

use super::policy;
use super::project::Project;
use anyhow::{Context, Result, bail, ensure};
use clreplay_format::program::{Blob, Code, Program, Source};
use clreplay_format::signature::{self, Parameter, Signature, Space};
use clreplay_source::options::{self, OptionKind};
use clreplay_source::paths::{join, normalize};
use std::path::{Path, PathBuf};
use std::sync::Arc;

#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct Edits {
    /// A file, or a folder to find the files in.
    pub source: Option<PathBuf>,
    pub options: Option<String>,
    pub add_options: Option<String>,
    /// Pass the recorded options to the compiler, whatever they are.
    pub trust_options: bool,
}

fn read(path: &Path) -> Option<Blob> {
    path.is_file()
        .then(|| std::fs::read(path).ok())
        .flatten()
        .map(Blob::from)
}

/// Where an edited program's text came from.
#[derive(Clone, Default)]
pub struct Origin {
    pub files: Vec<String>,
    pub notes: Vec<String>,
    /// Whether a file seems to be only a part of the recorded text, as when the application joins several.
    pub seems_partial: bool,
}

impl Origin {
    pub fn add_file(&mut self, path: &Path) {
        let name = path.display().to_string();
        if !self.files.contains(&name) {
            self.files.push(name);
        }
    }

    pub fn replace(&mut self, recorded: &mut Blob, text: Blob, path: &Path) {
        let opening = &text.trim_ascii()[..text.trim_ascii().len().min(40)];
        let starts_later =
            memchr::memmem::find(recorded.trim_ascii(), opening).is_some_and(|at| at > 0);
        self.seems_partial |= starts_later || text.len() * 2 < recorded.len();
        *recorded = text;
        self.add_file(path);
    }
}

impl Edits {
    /// The program to build for `kernel`; the recorded one itself if nothing is to change.
    pub fn apply(&self, recorded: &Arc<Program>, kernel: &str) -> Result<Arc<Program>> {
        Ok(self.apply_with_origin(recorded, kernel, &mut None)?.0)
    }

    pub fn may_change_types(&self) -> bool {
        let sets_macros = |text: &String| {
            ["-D", "-U", "-I", "-include"]
                .iter()
                .any(|flag| text.contains(flag))
        };
        self.source.is_some()
            || self.options.is_some()
            || self.add_options.as_ref().is_some_and(sets_macros)
    }

    /// `scanned` keeps the listing of the source folder from one call to the next.
    pub fn apply_with_origin(
        &self,
        recorded: &Arc<Program>,
        kernel: &str,
        scanned: &mut Option<Project>,
    ) -> Result<(Arc<Program>, Origin)> {
        if !self.trust_options {
            let mut kept = recorded.try_map(&mut |_, _| anyhow::Ok(()))?;
            for part in kept
                .parts_mut()
                .into_iter()
                .filter(|_| self.options.is_some())
            {
                let text = part.options.take().unwrap_or_default();
                part.options = Some(
                    folders_in(&text)
                        .into_iter()
                        .map(|it| &text[it.0])
                        .collect::<Vec<_>>()
                        .join(" "),
                );
            }
            policy::check(&kept)?;
        }
        let mut origin = Origin::default();
        if self.source.is_none() && self.options.is_none() && self.add_options.is_none() {
            return Ok((recorded.clone(), origin));
        }
        let folder = self.source.as_deref().filter(|path| path.is_dir());
        if scanned.as_ref().map(|project| &*project.root) != folder {
            *scanned = folder.map(Project::scan).transpose()?;
        }
        let mut program = (**recorded).clone();
        let mut parts = program.parts_mut();
        let owner = match &self.source {
            Some(_) if parts.len() > 1 => Some(owner(&parts, kernel)?),
            Some(_) => Some(0),
            None => None,
        };
        for (index, part) in parts.iter_mut().enumerate() {
            let (folders, is_owner) = (self.edit_options(part)?, owner == Some(index));
            let theirs = |path: &str| {
                folders
                    .iter()
                    .any(|folder| path.starts_with(&join(folder, "")))
                    .then(|| read(path.as_ref()))
                    .flatten()
            };
            match (&scanned, self.source.as_deref().filter(|_| is_owner)) {
                (Some(project), _) => project.update(
                    recorded,
                    part,
                    is_owner.then_some(kernel),
                    &theirs,
                    &mut origin,
                )?,
                (None, Some(file)) => {
                    let text = std::fs::read(file)
                        .with_context(|| format!("cannot read {}", file.display()))?;
                    if !matches!(part.code, Code::Source(_)) {
                        part.code = Code::Source(Source::new(Blob::from([])));
                    }
                    if let Code::Source(source) = &mut part.code {
                        origin.replace(&mut source.text, text.into(), file);
                    }
                    find_headers(part, &theirs, Some(file), &mut origin);
                }
                (None, None) => find_headers(part, &theirs, None, &mut origin),
            }
            part.variables = part.declares_variables() || part.variables;
        }
        let is_compiled_here =
            |part: &&Program| matches!(part.code, Code::Source(_) | Code::Il { .. });
        ensure!(
            program.parts().iter().any(is_compiled_here) || self.typed_options().trim().is_empty(),
            "build options cannot change {kernel}, whose program was recorded already compiled; capture again with \
             --reject-binaries, or pass --source a file"
        );
        program.variables |= program.parts().iter().any(|part| part.variables);
        Ok((Arc::new(program), origin))
    }

    fn typed_options(&self) -> String {
        [&self.options, &self.add_options]
            .into_iter()
            .flatten()
            .cloned()
            .collect::<Vec<_>>()
            .join(" ")
    }

    /// Returns the folders of this machine that the user's options name. They are searched before the recorded ones.
    fn edit_options(&self, part: &mut Program) -> Result<Vec<String>> {
        let recorded = part.options.clone().unwrap_or_default();
        let (mut given, mut folders) = (self.typed_options(), Vec::new());
        let recorded_folders = folders_in(&recorded);
        for (span, folder) in folders_in(&given).into_iter().rev() {
            // A recorded folder that is not here stands for the bundle's copy.
            if Path::new(&folder).is_dir() || recorded_folders.iter().all(|known| known.1 != folder)
            {
                given.replace_range(span, "");
                folders.insert(
                    0,
                    normalize(&std::path::absolute(&folder)?.to_string_lossy()),
                );
            }
        }
        let searched: Vec<_> = folders
            .iter()
            .map(|folder| format!("-I \"{folder}\""))
            .collect();
        let mut words: Vec<_> = searched.iter().map(String::as_str).collect();
        match self.options {
            // The bundle's headers are still found.
            Some(_) => words.extend(
                [given.trim()]
                    .into_iter()
                    .chain(recorded_folders.into_iter().map(|it| &recorded[it.0])),
            ),
            None => words.extend([recorded.as_str(), given.trim()]),
        }
        words.retain(|word| !word.is_empty());
        if self.options.is_some() || self.add_options.is_some() {
            part.options = Some(words.join(" ").trim().into());
        }
        Ok(folders)
    }
}

/// Which part of a linked program defines the kernel.
fn owner(parts: &[&mut Program], kernel: &str) -> Result<usize> {
    let defines = |part: &&mut Program| matches!(&part.code, Code::Source(source) if source.texts().any(|text| signature::defines(text, kernel)));
    match parts.iter().position(defines).or_else(|| {
        parts
            .iter()
            .position(|part| signature::mentions(part, kernel))
    }) {
        Some(index) => Ok(index),
        None => bail!(
            "--source cannot tell which of the {} linked programs defines {kernel}",
            parts.len()
        ),
    }
}

/// Looks again for what the source includes: in the user's folders, beside the user's file, and in the bundle.
fn find_headers(
    part: &mut Program,
    theirs: &dyn Fn(&str) -> Option<Blob>,
    file: Option<&Path>,
    origin: &mut Origin,
) {
    let Code::Source(source) = &mut part.code else {
        return;
    };
    let options = part.options.as_deref().unwrap_or_default();
    include_again(source, options, file, |source, path| {
        let recorded = |path: &str| {
            source
                .headers
                .iter()
                .find(|header| normalize(&header.path) == normalize(path))
        };
        let searched = folders_in(options)
            .into_iter()
            .map(|it| it.1)
            .chain([String::new()]);
        let searched: Vec<_> = searched
            .map(|folder| join(&join(&source.working_dir, &folder), ""))
            .collect();
        // A header beside the user's file takes the place of the bundle's, in whichever folder that is.
        let belongs_here = |name: &&str| {
            recorded(path).is_some()
                || searched
                    .iter()
                    .all(|it| recorded(&join(it, name)).is_none())
        };
        let neighbour = || {
            let (beside, names) = (
                file?.parent()?,
                searched
                    .iter()
                    .filter_map(|folder| path.strip_prefix(folder)),
            );
            let mut paths = names.filter(belongs_here).map(|name| beside.join(name));
            paths.find_map(|path| read(&path).inspect(|_| origin.add_file(&path)))
        };
        theirs(path)
            .or_else(neighbour)
            .or_else(|| recorded(path).map(|header| header.text.clone()))
    });
}

/// Replaces the source's headers with those that `read` finds. A source that had none starts from the folder of `file`.
pub fn include_again(
    source: &mut Source,
    options: &str,
    file: Option<&Path>,
    mut read: impl FnMut(&Source, &str) -> Option<Blob>,
) {
    let had_folder = !source.working_dir.is_empty();
    if !had_folder {
        let file = file
            .and_then(|file| std::path::absolute(file).ok())
            .unwrap_or_default();
        source.working_dir = normalize(clreplay_source::paths::parent(&file.to_string_lossy()));
    }
    source.headers = source.find_headers(options, &mut |path| read(source, path));
    // So that an unchanged source equals the recorded one.
    if !had_folder && source.headers.is_empty() {
        source.working_dir.clear();
    }
}

/// Each option that names a folder to search, and the folder.
fn folders_in(text: &str) -> Vec<(std::ops::Range<usize>, String)> {
    let folder = |option: options::BuildOption| match option.kind {
        OptionKind::Folder(_, folder) => Some((option.span, folder)),
        _ => None,
    };
    options::split(text)
        .into_iter()
        .filter_map(folder)
        .collect()
}

/// Says how two signatures differ in what the arguments mean. Names and qualifiers may change.
pub fn same_signature(old: &Signature, new: &Signature, has_signs: bool) -> Result<(), String> {
    if old.len() != new.len() {
        return Err(format!(
            "it took {} arguments, and now takes {}",
            old.len(),
            new.len()
        ));
    }
    let kind = |it: &Parameter| (it.type_name.ends_with('*'), it.space == Space::Local);
    let show = |it: &Parameter| {
        format!(
            "{}{} {}",
            if it.space == Space::Local {
                "local "
            } else {
                ""
            },
            it.type_name,
            it.name
        )
    };
    for (index, (was, is)) in old
        .iter()
        .zip(new)
        .enumerate()
        .filter(|(_, (was, _))| !was.type_name.is_empty())
    {
        let retyped = match (was.element, is.element) {
            (Some(was), Some(is)) if has_signs || was.scalar.is_float() || is.scalar.is_float() => {
                was != is
            }
            (Some(was), Some(is)) => (was.size(), was.lanes) != (is.size(), is.lanes),
            (Some(_), None) | (None, Some(_)) => was.type_name != is.type_name,
            (None, None) => {
                [was, is].iter().any(|it| it.is_opaque()) && was.type_name != is.type_name
            }
        };
        let moved = was.name != is.name
            && !was.name.is_empty()
            && new.iter().any(|other| other.name == was.name);
        if retyped || moved || kind(was) != kind(is) {
            let resolved = |it: &Parameter| {
                it.element
                    .filter(|_| was.type_name == is.type_name)
                    .map_or(String::new(), |it| format!(" ({it})"))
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
