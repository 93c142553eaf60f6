//! Reads the files of one `Enqueue_*` folder. They came from someone else: no link is followed, and sizes are limited.

use anyhow::{Context, Result, anyhow, ensure};
use clreplay_wire::trace::dump::edited_text;
use std::fs::File;
use std::io::{ErrorKind, Read};
use std::path::{Component, Path, PathBuf};

const TEXT_BYTES: u64 = 1 << 20;
const FILES: usize = 50_000;

pub struct Folder(pub PathBuf);

impl Folder {
    pub fn damaged(&self, name: &str, cause: impl std::fmt::Display) -> anyhow::Error {
        anyhow!("{}: damaged: {cause}", self.0.join(name).display())
    }

    /// The path of a file or folder that is there.
    fn find(&self, name: &str) -> Result<Option<PathBuf>> {
        let mut path = self.0.clone();
        for part in Path::new(name).components() {
            ensure!(
                matches!(part, Component::Normal(_)),
                "{name} lies outside {}",
                self.0.display()
            );
            path.push(part);
            let found = match path.symlink_metadata() {
                Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
                found => found.with_context(|| format!("cannot read {}", path.display()))?,
            };
            ensure!(
                found.is_file() || found.is_dir(),
                "{}: it is a link or a special file, which a capture may not hold",
                path.display()
            );
        }
        Ok(Some(path))
    }

    /// The names in a folder inside, sorted; none if it is not there.
    pub fn names(&self, name: &str) -> Result<Vec<String>> {
        let Some(path) = self.find(name)? else {
            return Ok(Vec::new());
        };
        let entries = path
            .read_dir()
            .with_context(|| format!("cannot read {}", path.display()))?;
        let mut names: Vec<String> = entries
            .flatten()
            .take(FILES + 1)
            .map(|it| it.file_name().to_string_lossy().into())
            .collect();
        ensure!(
            names.len() <= FILES,
            "{} holds more than {FILES} files",
            path.display()
        );
        // What archivers and file managers leave behind.
        names.retain(|name| !name.starts_with('.'));
        names.sort();
        Ok(names)
    }

    /// The file and its size.
    pub fn open(&self, name: &str, limit: u64) -> Result<Option<(File, u64)>> {
        let Some(path) = self.find(name)? else {
            return Ok(None);
        };
        let file = File::open(&path).with_context(|| format!("cannot read {}", path.display()))?;
        match file.metadata()? {
            found if !found.is_file() => Err(self.damaged(name, "it is a folder")),
            found if found.len() > limit => {
                Err(self.damaged(name, format_args!("it has more than {limit} bytes")))
            }
            found => Ok(Some((file, found.len()))),
        }
    }

    pub fn bytes(&self, name: &str, limit: u64) -> Result<Option<Vec<u8>>> {
        let Some((file, size)) = self.open(name, limit)? else {
            return Ok(None);
        };
        let mut bytes = Vec::new();
        file.take(size)
            .read_to_end(&mut bytes)
            .map_err(|error| self.damaged(name, error))?;
        Ok(Some(bytes))
    }

    /// Without the space around it.
    pub fn text(&self, name: &str) -> Result<Option<String>> {
        let is_blank = |c: char| c.is_whitespace() || c == '\0';
        let text = |bytes: Vec<u8>| {
            String::from_utf8_lossy(&edited_text(&bytes))
                .trim_matches(is_blank)
                .into()
        };
        Ok(self.bytes(name, TEXT_BYTES)?.map(text))
    }

    pub fn required(&self, name: &str) -> Result<String> {
        self.text(name)?
            .filter(|text| !text.is_empty())
            .ok_or_else(|| self.damaged(name, "it is missing or empty"))
    }

    /// The whole numbers of a file that holds nothing else.
    pub fn numbers(&self, name: &str) -> Result<Option<Vec<u64>>> {
        let number = |word: &str| {
            word.parse()
                .map_err(|_| self.damaged(name, format_args!("`{word:.40}` is not a number")))
        };
        self.text(name)?
            .map(|text| text.split_whitespace().map(number).collect())
            .transpose()
    }

    pub fn number(&self, name: &str) -> Result<Option<u64>> {
        match self.numbers(name)?.as_deref() {
            None => Ok(None),
            Some(&[number]) => Ok(Some(number)),
            Some(_) => Err(self.damaged(name, "it should hold one number")),
        }
    }
}
