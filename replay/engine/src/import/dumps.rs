//! The files in which a capture holds memory: one for each memory argument, on each side of the
//! launch.

use super::error::{Damage, Result};
use super::folder::Folder;
use clreplay_format::bundle::Writer;
use clreplay_format::limits;
use clreplay_format::memory::{CHUNK, Contents};
use std::collections::BTreeMap;
use std::io::Read;

/// When memory was dumped.
#[derive(Clone, Copy)]
pub enum Side {
    Before,
    After,
}

impl Side {
    /// Returns the name of the folder that holds this side's dumps.
    pub fn folder(self) -> &'static str {
        match self {
            Side::Before => "Pre",
            Side::After => "Post",
        }
    }

    /// Returns the path of one of this side's dumps, relative to the capture.
    pub fn file(self, name: &str) -> String {
        format!("{}/{name}", self.folder())
    }
}

/// What kind of memory a dump holds. SVM and USM are dumped as buffers.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ObjectKind {
    Buffer,
    Image,
}

/// The Intercept Layer's name for a memory object. Arguments that share memory have the same one.
#[derive(PartialEq, Eq)]
pub struct ObjectName {
    pub kind: ObjectKind,
    number: String,
}

/// The file that holds one argument's memory, on one side of the launch.
pub struct Dump {
    side: Side,
    /// Such as `..._Arg_2_Buffer_0001.bin` or `..._Arg_2_Image_0001_16x16x1_32bpp.raw`.
    pub name: String,
    pub object: ObjectName,
    pub size: u64,
}

impl Dump {
    /// Returns the file's path, relative to the capture.
    pub fn file(&self) -> String {
        self.side.file(&self.name)
    }

    /// Copies the file into the bundle, and shows each chunk to `inspect` on the way.
    pub fn store(
        &self,
        folder: &Folder,
        writer: &Writer,
        mut inspect: impl FnMut(&[u8]),
    ) -> Result<Contents> {
        let name = self.file();
        let Some(mut opened) = folder.open(&name, self.size)? else {
            return Err(folder.damaged(&name, Damage::Gone));
        };
        let mut contents = Contents::new();
        let mut chunk = Vec::new();
        for start in (0..self.size).step_by(CHUNK) {
            let length = (self.size - start).min(CHUNK as u64);
            chunk.resize(length as usize, 0);
            if let Err(cause) = opened.file.read_exact(&mut chunk) {
                return Err(folder.damaged(&name, Damage::ReadFailed(cause)));
            }
            inspect(&chunk);
            contents.extend(writer.add_contents(&chunk)?);
        }
        Ok(contents)
    }
}

/// All of a capture's dumps, by the index of their argument.
pub struct Dumps {
    pub before: BTreeMap<usize, Dump>,
    pub after: BTreeMap<usize, Dump>,
}

impl Dumps {
    /// Lists the dumps of a capture, without reading them.
    pub fn list(folder: &Folder) -> Result<Dumps> {
        Ok(Dumps {
            before: list_side(folder, Side::Before)?,
            after: list_side(folder, Side::After)?,
        })
    }

    /// Returns the first dump from before the launch that has no counterpart after it.
    pub fn first_without_reference(&self) -> Option<&Dump> {
        let mut before = self.before.iter();
        let (_, dump) = before.find(|(argument, _)| !self.after.contains_key(argument))?;
        Some(dump)
    }
}

/// Lists the dumps of one side. Files with other names are passed over.
fn list_side(folder: &Folder, side: Side) -> Result<BTreeMap<usize, Dump>> {
    let mut dumps = BTreeMap::new();
    for name in folder.names_in(side.folder())? {
        let Some((argument, object)) = parse_name(&name) else {
            continue;
        };
        let opened = folder.open(&side.file(&name), limits::ALLOCATION_BYTES)?;
        let size = opened.map_or(0, |opened| opened.size);
        if dumps.contains_key(&argument) {
            return Err(folder.damaged(side.folder(), Damage::TwoDumps { argument }));
        }
        dumps.insert(
            argument,
            Dump {
                side,
                name,
                object,
                size,
            },
        );
    }
    Ok(dumps)
}

/// Returns the argument's index and the memory object that a dump's name tells of.
fn parse_name(name: &str) -> Option<(usize, ObjectName)> {
    let stem = name.strip_suffix(".bin").or(name.strip_suffix(".raw"))?;
    // The kernel's name comes first, and may hold anything.
    let (_, description) = stem.rsplit_once("_Arg_")?;
    let mut parts = description.split('_');
    let argument = parts.next()?.parse().ok()?;
    let kind = match parts.next()? {
        "Buffer" => ObjectKind::Buffer,
        "Image" => ObjectKind::Image,
        _ => return None,
    };
    let number = parts.next()?.into();
    Some((argument, ObjectName { kind, number }))
}
