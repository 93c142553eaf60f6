//! Finds today's version of a recorded source and its headers in a project's folder.
//!
//! OpenCL hands a driver text without a file name, so the main file is known by the kernel that it defines. Where two
//! files could be meant, that is an error: choosing the one nearer to the recording would favour a stale copy.

use super::edit::{Origin, include_again};
use crate::input;
use anyhow::{Context, Result, bail};
use clreplay_format::program::{Blob, Code, Header, Program, Source};
use clreplay_format::signature;
use clreplay_recorder::ui;
use clreplay_source::paths::{normalize, parent};
use clreplay_source::tokens;
use std::collections::HashSet;
use std::path::{Path, PathBuf};

/// Files that may be a program's main text. A header may have any name.
const SOURCES: [&str; 10] = [
    "cl", "ocl", "opencl", "clc", "clcpp", "clh", "cli", "inc", "h", "hpp",
];
/// From this likeness up, two texts may be versions of one file.
const ALIKE: f64 = 0.5;

pub struct Project {
    pub root: PathBuf,
    files: Vec<PathBuf>,
}

#[derive(Clone)]
struct Found<'a> {
    path: &'a Path,
    text: Blob,
}

/// The share of pairs of neighbouring tokens that two texts have in common.
fn likeness(a: &[u8], b: &[u8]) -> f64 {
    let (a, b) = (tokens::clean(a), tokens::clean(b));
    let [a, b] = [&a, &b].map(|text| {
        tokens::tokens(text)
            .zip(tokens::tokens(text).skip(1))
            .collect::<HashSet<_>>()
    });
    2.0 * a.intersection(&b).count() as f64 / (a.len() + b.len()).max(1) as f64
}

/// How many names two paths share at their ends.
fn common_tail(recorded: &str, file: &Path) -> usize {
    recorded
        .rsplit('/')
        .zip(file.iter().rev())
        .take_while(|(a, b)| *b == *a)
        .count()
}

fn read(path: &Path) -> Result<Found<'_>> {
    let text = std::fs::read(path).with_context(|| format!("cannot read {}", path.display()))?;
    Ok(Found {
        path,
        text: text.into(),
    })
}

/// The one file that can be meant. Files with the same text count as one.
fn only<'a>(mut found: Vec<Found<'a>>, what: &str) -> Result<Option<Found<'a>>> {
    let mut seen = HashSet::new();
    found.retain(|it| seen.insert(it.text.clone()));
    if found.len() > 1 {
        let names = ui::join_truncated(found.iter().map(|it| it.path.display()), 6);
        bail!("--source cannot tell which of {names} is {what}; pass a narrower folder, or a file");
    }
    Ok(found.pop())
}

impl Project {
    /// Hidden folders and bundles, which hold yesterday's source, are left out.
    pub fn scan(root: &Path) -> Result<Project> {
        let wanted = |entry: &walkdir::DirEntry| {
            let is_hidden =
                entry.depth() > 0 && entry.file_name().as_encoded_bytes().starts_with(b".");
            !(is_hidden || entry.file_type().is_dir() && input::is_bundle(entry.path()))
        };
        let mut files = Vec::new();
        for entry in walkdir::WalkDir::new(root)
            .follow_links(true)
            .sort_by_file_name()
            .into_iter()
            .filter_entry(wanted)
        {
            match entry {
                Ok(entry) => files.extend(entry.file_type().is_file().then(|| entry.into_path())),
                // A link that loops or leads nowhere hides no file.
                Err(error)
                    if error
                        .io_error()
                        .is_none_or(|it| it.kind() == std::io::ErrorKind::NotFound) => {}
                Err(error) => return Err(error).context("--source cannot search the folder"),
            }
        }
        Ok(Project {
            root: root.into(),
            files,
        })
    }

    /// The files whose paths end most like `path`, and how many names they share with it.
    fn by_name(&self, path: &str) -> (Vec<&Path>, usize) {
        let best = self
            .files
            .iter()
            .map(|file| common_tail(path, file))
            .max()
            .unwrap_or(0);
        (
            self.files
                .iter()
                .filter(|file| best > 0 && common_tail(path, file) == best)
                .map(AsRef::as_ref)
                .collect(),
            best,
        )
    }

    fn header(&self, path: &str) -> Result<Option<Found<'_>>> {
        let found = self
            .by_name(path)
            .0
            .into_iter()
            .map(read)
            .collect::<Result<_>>()?;
        only(found, &format!("the header {path}"))
    }

    fn main_file(
        &self,
        whole: &Program,
        source: &Source,
        kernel: Option<&str>,
    ) -> Result<Option<Found<'_>>> {
        let sources = whole.parts().into_iter().filter_map(|part| {
            if let Code::Source(it) = &part.code {
                Some(it)
            } else {
                None
            }
        });
        let headers = sources.flat_map(|it| it.headers.iter().chain(&it.embedded));
        let headers: HashSet<_> = headers
            .flat_map(|it| self.by_name(&normalize(&it.path)).0)
            .collect();
        let kernel = kernel.filter(|kernel| signature::defines(&source.text, kernel));
        let mut found = Vec::new();
        for path in &self.files {
            let extension = path
                .extension()
                .unwrap_or_default()
                .to_string_lossy()
                .to_lowercase();
            if !SOURCES.contains(&&*extension) || headers.contains(path.as_path()) {
                continue;
            }
            let file = read(path)?;
            let says = |word: &str| memchr::memmem::find(&file.text, word.as_bytes()).is_some();
            // A host header may hold a function of the same name, or the kernel as a string.
            let is_kernel = || !extension.starts_with('h') || says("kernel") && says("global");
            let fits = match kernel {
                Some(kernel) => {
                    says(kernel) && is_kernel() && signature::defines(&file.text, kernel)
                }
                None => {
                    file.text.len() < 4 * source.text.len() + 4096
                        && likeness(&source.text, &file.text) >= ALIKE
                }
            };
            found.extend(fits.then_some(file));
        }
        only(
            found,
            &kernel.map_or("the recorded source".into(), |it| {
                format!("the source of {it}")
            }),
        )
    }

    /// Replaces each text of a `part` of `whole` with the project's. `kernel` is given for the part that defines it, and
    /// `theirs` reads from the folders that the user named with `-I`.
    pub fn update(
        &self,
        whole: &Program,
        part: &mut Program,
        kernel: Option<&str>,
        theirs: &dyn Fn(&str) -> Option<Blob>,
        origin: &mut Origin,
    ) -> Result<()> {
        let root = self.root.display();
        let Code::Source(source) = &mut part.code else {
            let Some(kernel) = kernel else { return Ok(()) };
            bail!(
                "{kernel} was recorded without source, so nothing in {root} can be matched to it; pass --source a file"
            );
        };
        let main = self.main_file(whole, source, kernel)?;
        let mut pairs = Vec::new();
        for header in source.headers.iter().chain(&source.embedded) {
            pairs.push((header.clone(), self.header(&normalize(&header.path))?));
        }
        if let Some(kernel) = kernel {
            let in_headers: Vec<_> = pairs
                .iter()
                .filter(|it| signature::defines(&it.0.text, kernel))
                .collect();
            let is_found = match (
                signature::defines(&source.text, kernel),
                in_headers.is_empty(),
            ) {
                (true, _) => main.is_some(),
                (_, false) => in_headers.iter().any(|it| it.1.is_some()),
                // A macro makes its name.
                (_, true) => main.is_some() || pairs.iter().any(|it| it.1.is_some()),
            };
            if !is_found {
                bail!(
                    "no file in {root} defines the kernel {kernel}; if it is not the project's, select the others with -k"
                );
            }
        }
        let file = main.as_ref().map(|main| main.path);
        match main {
            Some(main) => origin.replace(&mut source.text, main.text, main.path),
            None => origin.notes.push(format!(
                "nothing in {root} resembles a recorded main source, which was built as it is"
            )),
        }
        let embedded = pairs.split_off(source.headers.len());
        for (header, (_, found)) in source.embedded.iter_mut().zip(embedded) {
            header.text = self.take(header, found.as_ref(), origin);
        }
        let mut failure = Ok(());
        include_again(
            source,
            part.options.as_deref().unwrap_or_default(),
            file,
            |source, path| {
                let included = || {
                    self.included(source, &normalize(path), &pairs, origin)
                        .map_err(|error| failure = Err(error))
                        .ok()?
                };
                theirs(path).or_else(included)
            },
        );

        failure
    }

    fn take(&self, header: &Header, found: Option<&Found>, origin: &mut Origin) -> Blob {
        match found {
            Some(found) => origin.add_file(found.path),
            None => origin.notes.push(format!(
                "{} is not in {}, so the recorded one was used",
                header.path,
                self.root.display()
            )),
        }
        found.map_or(&header.text, |found| &found.text).clone()
    }

    /// Whether a recorded header is known to have lain in the project: beside one that was found in it, or under its
    /// root. That may have moved, but a found header's path shows from where, and so does a relative name such as `src`.
    fn held(&self, source: &Source, path: &str, pairs: &[(Header, Option<Found>)]) -> bool {
        let found = || {
            pairs
                .iter()
                .filter_map(|(header, found)| Some((normalize(&header.path), found.as_ref()?.path)))
        };
        let then = found().filter_map(|(recorded, file)| {
            let inside = file.strip_prefix(&self.root).ok()?.to_string_lossy();
            recorded
                .strip_suffix(&format!("/{inside}"))
                .map(String::from)
        });
        let is_named = self.root.is_relative() && self.root.file_name().is_some();
        let named = is_named.then(|| Path::new(&source.working_dir).join(&self.root));
        let now = [
            self.root.canonicalize().ok(),
            std::path::absolute(&self.root).ok(),
            named,
        ]
        .into_iter()
        .flatten();
        // The search passes over hidden folders, so what lay in one may be there still.
        let is_under = |root: String| {
            path.strip_prefix(&root)
                .is_some_and(|it| it.starts_with('/') && !it.contains("/."))
        };
        found().any(|(recorded, _)| parent(&recorded) == parent(path))
            || now
                .map(|root| normalize(&root.to_string_lossy()))
                .chain(then)
                .any(is_under)
    }

    /// What an `#include` finds at a path of the capturing machine.
    fn included(
        &self,
        source: &Source,
        path: &str,
        pairs: &[(Header, Option<Found>)],
        origin: &mut Origin,
    ) -> Result<Option<Blob>> {
        if let Some((header, found)) = pairs.iter().find(|it| normalize(&it.0.path) == path) {
            let is_deleted = found.is_none() && self.held(source, path, pairs);
            origin.notes.extend(
                is_deleted.then(|| format!("{path} has gone from {}", self.root.display())),
            );
            return Ok((!is_deleted).then(|| self.take(header, found.as_ref(), origin)));
        }
        // A place that the compiler passes on its way to a recorded header stays empty.
        let (files, shared) = self.by_name(path);
        let is_elsewhere = |it: &(Header, _)| common_tail(path, it.0.path.as_ref()) >= shared;
        if files.is_empty() || pairs.iter().any(is_elsewhere) {
            return Ok(None);
        }
        Ok(self
            .header(path)?
            .inspect(|found| origin.add_file(found.path))
            .map(|found| found.text))
    }
}
