//! Why a place, or a type that is stated for it, does not fit a launch.

use clreplay_format::select::ParseError;
use clreplay_format::text;
use std::collections::HashSet;
use thiserror::Error;

/// The most names that a message lists.
const MAX_LISTED: usize = 64;

/// What is wrong with a place or with its stated type. Each message says what there is instead.
#[derive(Clone, Debug, Error)]
#[non_exhaustive]
#[doc(hidden)]
pub enum PlaceError {
    /// The text does not have the form of a place.
    #[error(
        "`{}` is not a place such as out, bodies[3-9].mass, image[4,2] or memory1+64",
        text::escape(.0)
    )]
    Malformed(String),
    /// The numbers between brackets do not parse.
    #[error(transparent)]
    Indices(#[from] ParseError),
    /// The launch has no argument and no allocation of this name.
    #[error("there is no `{}`; there {}", text::escape(wanted), are(names))]
    NoSuchArgument { wanted: String, names: Vec<String> },
    /// The argument is NULL, local memory or a sampler.
    #[error(
        "{} has no recorded values; with values, there {}",
        text::escape(name),
        are(names)
    )]
    NoValues { name: String, names: Vec<String> },
    /// The type has no member or lane of this name.
    #[error(
        "{} is {}, which has no field `{}`; there {}",
        text::escape(label),
        text::escape(type_name),
        text::escape(wanted),
        are(fields)
    )]
    NoSuchField {
        label: String,
        type_name: String,
        wanted: String,
        fields: Vec<String>,
    },
    /// An index, a coordinate or an offset lies past the end.
    #[error("{} has no {unit} {index}; {}", text::escape(label), numbered(*count))]
    NoSuchIndex {
        label: String,
        unit: &'static str,
        index: u64,
        count: u64,
    },
    /// Brackets follow something that has no elements.
    #[error(
        "{} is {}, which takes no index; of fields, there {}",
        text::escape(label),
        text::escape(type_name),
        are(fields)
    )]
    NotAnArray {
        label: String,
        type_name: String,
        fields: Vec<String>,
    },
    /// An image is given more coordinates than it can have.
    #[error("{} takes [x,y], [x,y,z] or the number of a pixel", text::escape(.0))]
    NotAPixel(String),
    /// A pointer is NULL, or leads out of what was recorded.
    #[error("{} does not point to memory that was recorded", text::escape(.0))]
    LeadsNowhere(String),
    /// A place leads through too many pointers at once.
    #[error("{} is more than {most} pointers; give an index", text::escape(label))]
    TooManyPointers { label: String, most: u64 },
    /// A rule names a by-value argument.
    #[error(
        "{} is passed by value, so it is not compared; of memory, there {}",
        text::escape(label),
        are(names)
    )]
    NotCompared { label: String, names: Vec<String> },
    /// A rule gives numbers to ignore, and does not name a whole argument.
    #[error(
        "numbers in `ignore` need a whole argument; put them in brackets, and write `ignore = true`"
    )]
    IgnoresNumbersOfPart,
    /// The program has no type of this name.
    #[error(
        "`{}` is not an OpenCL type such as float, half4 or uint; of the program's own, there {}",
        text::escape(wanted),
        are(names)
    )]
    NoSuchType { wanted: String, names: Vec<String> },
    /// The stated type does not fill a field, or is larger than a range.
    #[error(
        "{} has {}, and {} takes {size}",
        text::escape(label),
        text::count(*bytes, "byte"),
        text::escape(type_name)
    )]
    TypeDoesNotFit {
        label: String,
        bytes: u64,
        type_name: String,
        size: u64,
    },
    /// A type is stated for a lane, or for some elements of an array in a struct.
    #[error(
        "a type is for all of a field, and not for some elements or lanes of {}",
        text::escape(.0)
    )]
    TypeForPartOfField(String),
    /// A type is stated for a part of an image, or is a struct.
    #[error(
        "{} is an image, which takes one scalar or vector type for all its pixels",
        text::escape(.0)
    )]
    TypeInImage(String),
    /// The stated type would make a struct exceed the limits of a type.
    #[error("with that type, {} has too many fields", text::escape(.0))]
    TypeTooComplex(String),
}

impl PlaceError {
    /// Returns whether the launch has nothing of the name that the place starts with.
    pub fn is_about_root(&self) -> bool {
        matches!(self, PlaceError::NoSuchArgument { .. })
    }

    /// Returns whether it tells more than the error of the same place in another launch, since
    /// more of the place was found.
    pub(crate) fn tells_more_than(&self, other: &PlaceError) -> bool {
        self.progress() > other.progress()
    }

    /// Adds the names that another error of the same kind lists. Returns whether it is one.
    pub(crate) fn add_names_of(&mut self, other: PlaceError) -> bool {
        use PlaceError::{NoSuchArgument, NoSuchType};
        let ((NoSuchArgument { names, .. }, NoSuchArgument { names: more, .. })
        | (NoSuchType { names, .. }, NoSuchType { names: more, .. })) = (self, other)
        else {
            return false;
        };
        let known: HashSet<String> = names.iter().cloned().collect();
        names.extend(more.into_iter().filter(|name| !known.contains(name)));
        true
    }

    fn progress(&self) -> Progress {
        match self {
            PlaceError::NoSuchArgument { .. } => Progress::Nothing,
            PlaceError::NoValues { .. } => Progress::Root,
            PlaceError::NoSuchField { fields, .. } if fields.is_empty() => Progress::Root,
            PlaceError::NoSuchField { .. } | PlaceError::NotAnArray { .. } => Progress::Struct,
            _ => Progress::Fields,
        }
    }
}

/// How much of a place was found, from the least to the most.
#[derive(PartialEq, PartialOrd)]
enum Progress {
    Nothing,
    Root,
    /// Something that has fields, but not the one that is wanted.
    Struct,
    Fields,
}

/// Words what follows "there": `are a, b`, `is a` or `are none`.
fn are(names: &[String]) -> String {
    let list = text::join_truncated(names.iter().map(text::escape), MAX_LISTED);
    match names.len() {
        0 => "are none".into(),
        1 => format!("is {list}"),
        _ => format!("are {list}"),
    }
}

fn numbered(count: u64) -> String {
    match count {
        0 => "it has none".into(),
        _ => format!("it has {count}, numbered 0-{}", count - 1),
    }
}
