//! Lays a source's headers out as they lay on the capturing machine, under a folder of ours, and makes the paths in
//! its options and directives lead there.
//!
//! The paths are relative to the mirrored working directory. So they are the same on every run, and drivers' caches
//! still work.

use crate::build::policy;
use anyhow::{Context, Result, bail};
use clreplay_format::memory::ChunkId;
use clreplay_format::program::{Blob, Header, Source};
use clreplay_source::options::{self, OptionKind};
use clreplay_source::paths::{join, normalize, parent};
use clreplay_source::tokens::directive;
use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

/// Where embedded headers lie, if the driver cannot be given their names.
const EMBEDDED: &str = "/clreplay-embedded";

/// Paths are absolute within the mirror.
pub struct Mirror {
    /// Where the compiler must run.
    pub working_dir: String,
    pub options: Option<String>,
    pub text: Blob,
    pub embedded: Vec<Header>,
    pub files: BTreeMap<String, Blob>,
    pub folders: BTreeSet<String>,
}

struct Rewriter {
    /// The recorded headers.
    recorded: BTreeSet<String>,
    /// Whether an absolute path was made relative to the mirror's root.
    needs_root: bool,
}

impl Rewriter {
    /// Whether `path` is a recorded header, or a folder above one.
    fn knows(&self, path: &[u8]) -> bool {
        let path = normalize(&String::from_utf8_lossy(path));
        let folder = format!("{path}/");
        self.recorded.contains(&path)
            || self
                .recorded
                .range(folder.clone()..)
                .next()
                .is_some_and(|it| it.starts_with(&folder))
    }

    /// Drops the leading slash of each path in `text` that leads to a recorded header, or of any path if `all`.
    fn paths(&mut self, text: &[u8], all: bool) -> Vec<u8> {
        let mut out = Vec::with_capacity(text.len());
        for (at, &byte) in text.iter().enumerate() {
            if byte == b'/' && at > 0 && b"\"<'= \t(,".contains(&text[at - 1]) {
                let path = text[at..]
                    .split(|byte| b"\">' \t\r\n),\\".contains(byte))
                    .next()
                    .unwrap_or_default();
                let quoted = text[at..]
                    .split(|byte| b"\">\\".contains(byte))
                    .next()
                    .unwrap_or_default();
                let is_comment = matches!(text.get(at + 1), Some(b'/' | b'*'));
                // In `a /tmp`, the slash divides.
                let divides = text[at - 1].is_ascii_whitespace() && !path[1..].contains(&b'/');
                if all && b"\"<".contains(&text[at - 1])
                    || !is_comment && !divides && (self.knows(path) || self.knows(quoted))
                {
                    self.needs_root = true;
                    continue;
                }
            }
            out.push(byte);
        }
        out
    }

    fn source(&mut self, text: &Blob) -> Blob {
        let line =
            |line: &[u8]| match directive(&String::from_utf8_lossy(line)).map(|(name, _)| name) {
                Some("include" | "include_next" | "import" | "embed") => self.paths(line, true),
                Some("define" | "if" | "elif") => self.paths(line, false),
                _ => line.into(),
            };
        let text = text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(text);
        text.split_inclusive(|&byte| byte == b'\n')
            .flat_map(line)
            .collect()
    }
}

/// The way from the folder `from` to `to`; both are absolute and normal.
fn relative(from: &str, to: &str) -> String {
    let [from, to] = [from, to].map(|path| {
        path.split('/')
            .filter(|part| !part.is_empty())
            .collect::<Vec<_>>()
    });
    let common = from.iter().zip(&to).take_while(|(a, b)| a == b).count();
    let parts = [&vec![".."; from.len() - common][..], &to[common..]].concat();
    if parts.is_empty() {
        ".".into()
    } else {
        parts.join("/")
    }
}

/// A relative path as an option's value.
fn quoted(path: String) -> String {
    let path = if path.starts_with(['-', '@']) {
        format!("./{path}")
    } else {
        path
    };
    if path.contains([' ', '\t', '\'']) {
        format!("\"{path}\"")
    } else {
        path
    }
}

/// PoCL writes an embedded header wherever its name leads. So if one name may lead out of the driver's folder, all of
/// them become files of the mirror, in a folder so deep that none climbs out. That folder is returned, to be searched.
fn with_safe_names(source: &Source) -> (Cow<'_, Source>, Option<String>) {
    let climbs = |header: &Header| {
        header
            .path
            .split(['/', '\\'])
            .filter(|part| *part == "..")
            .count()
    };
    if source
        .embedded
        .iter()
        .all(|header| climbs(header) == 0 && !header.path.starts_with(['/', '\\']))
    {
        return (Cow::Borrowed(source), None);
    }
    let folder = format!(
        "{EMBEDDED}{}",
        "/_".repeat(source.embedded.iter().map(climbs).max().unwrap_or(0))
    );
    let mut source = source.clone();
    // Of two with one name, the first counts.
    let moved = source.embedded.drain(..).rev();
    source.headers.extend(moved.map(|header| Header {
        path: format!("{folder}/{}", header.path),
        ..header
    }));
    (Cow::Owned(source), Some(folder))
}

impl Mirror {
    /// Fails if making the options lead here would turn part of a value into an option.
    pub fn new(source: &Source, options: Option<&str>) -> Result<Mirror> {
        let absolute = source
            .headers
            .iter()
            .chain(source.embedded.iter().filter(|it| it.path.starts_with('/')));
        let mut rewriter = Rewriter {
            recorded: absolute.map(|it| normalize(&it.path)).collect(),
            needs_root: false,
        };
        let (source, searched_first) = with_safe_names(source);
        let working_dir = normalize(&source.working_dir);
        let mut folders = BTreeSet::from([working_dir.clone()]);
        for header in &source.headers {
            let passed = header
                .path
                .match_indices("/..")
                .map(|(at, _)| &header.path[..at]);
            folders.extend(passed.chain([parent(&header.path)]).map(normalize));
        }
        let files: BTreeMap<_, _> = source
            .headers
            .iter()
            .map(|it| (normalize(&it.path), rewriter.source(&it.text)))
            .collect();
        let embedded = source
            .embedded
            .iter()
            .map(|it| Header {
                path: it.path.clone(),
                text: rewriter.source(&it.text),
            })
            .collect();
        let text = rewriter.source(&source.text);

        let given = options.unwrap_or_default();
        let given = &searched_first.map_or(given.into(), |folder| format!("-I {folder} {given}"));
        let (mut rewritten, mut copied) = (String::new(), 0);
        for option in options::split(given) {
            let place = |path: &str| normalize(&join(&working_dir, path));
            let replacement = match &option.kind {
                OptionKind::Folder(flag, folder) => {
                    folders.insert(place(folder));
                    format!("{flag} {}", quoted(relative(&working_dir, &place(folder))))
                }
                OptionKind::File(flag, file) if file.starts_with('/') => {
                    format!("{flag} {}", quoted(relative(&working_dir, &place(file))))
                }
                OptionKind::Define(_) => String::from_utf8_lossy(
                    &rewriter.paths(given[option.span.clone()].as_bytes(), false),
                )
                .into(),
                OptionKind::File(..) | OptionKind::Other(_) => continue,
            };
            rewritten.extend([&given[copied..option.span.start], &replacement]);
            copied = option.span.end;
        }
        rewritten += &given[copied..];
        if !files.is_empty() {
            // NVIDIA's cache looks at the source and the options, but not at the headers.
            let hash = ChunkId::fast(
                &files
                    .values()
                    .map(|text| &text[..])
                    .collect::<Vec<_>>()
                    .join(&0),
            );
            rewritten += &format!(" -I . -DCLREPLAY_HEADERS_{}", &hash.to_string()[..16]);
        }
        if rewriter.needs_root {
            rewritten += &format!(" -I {}", relative(&working_dir, "/"));
        }
        policy::check_rewritten(given, &rewritten)?;
        let options = (options.is_some() || !rewritten.is_empty()).then_some(rewritten);
        Ok(Mirror {
            working_dir,
            options,
            text,
            embedded,
            files,
            folders,
        })
    }

    /// Writes the mirror under `root`, and returns the folder to compile in.
    pub fn write(&self, root: &Path) -> Result<PathBuf> {
        let under = |path: &str| root.join(path.trim_start_matches('/'));
        for folder in &self.folders {
            std::fs::create_dir_all(under(folder))
                .with_context(|| format!("cannot make a place for the folder {folder}"))?;
        }
        for (path, text) in &self.files {
            std::fs::write(under(path), text)
                .with_context(|| format!("cannot make a place for the header {path}"))?;
        }
        Ok(under(&self.working_dir))
    }

    /// Fails if an `#include` would reach a file of this machine from the mirror under `root`, which need not exist.
    pub fn check_contained(&self, root: &Path) -> Result<()> {
        let root = root.to_string_lossy();
        let working_dir = format!("{root}{}", self.working_dir);
        let source = Source {
            working_dir,
            embedded: self.embedded.clone(),
            ..Source::new(self.text.clone())
        };
        let mut outside = None;
        source.find_headers(self.options.as_deref().unwrap_or_default(), &mut |path| {
            let normal = normalize(path);
            let inside = normal
                .strip_prefix(&*root)
                .filter(|rest| rest.starts_with('/'));
            let is_file = |path: &str| {
                Path::new(path)
                    .metadata()
                    .is_ok_and(|found| !found.is_dir())
            };
            if inside.is_none() && (is_file(path) || is_file(&normal)) {
                outside = Some(normal.clone());
            }
            self.files.get(inside?).cloned()
        });
        match outside {
            Some(path) => bail!("its source includes {path}, which is outside the bundle"),
            None => Ok(()),
        }
    }
}
