//! Reading C's declarations. One that is not understood is passed over.

use super::cursor::Cursor;
use super::model::{Member, Record, RecordIndex, Shape, Shapes};
use crate::tokens::is_identifier;
use std::collections::HashMap;
use std::rc::Rc;

/// How deeply structs, brackets, arrays and pointers may nest.
const MAX_DEPTH: usize = 32;

/// The words that C's own types are made of.
const TYPE_WORDS: [&str; 11] = [
    "void", "signed", "unsigned", "char", "short", "int", "long", "half", "float", "double", "bool",
];
const SPACES: [&str; 5] = ["global", "constant", "local", "private", "generic"];
/// Other words of a declaration that are no names, without the underscores around them.
const QUALIFIERS: [&str; 11] = [
    "const",
    "volatile",
    "restrict",
    "static",
    "extern",
    "inline",
    "register",
    "read_only",
    "write_only",
    "read_write",
    "pipe",
];

/// Reads the tokens of a preprocessed source.
pub fn read(tokens: &[Rc<str>]) -> Shapes {
    let mut parser = Parser::default();
    let mut cursor = Cursor(tokens);
    while cursor.peek().is_some() {
        let _ = parser.declaration(&mut cursor);
        // This passes over a function's body, and over the rest of what was not understood.
        cursor.skip_to(&[";", "{"]);
        if cursor.take_group("{").is_none() {
            cursor.take();
        }
    }
    parser.shapes
}

/// What stands in a declaration before its names.
struct Specifiers {
    shape: Shape,
    /// The type's name, if it is not one of C's own.
    name: Option<String>,
    space: Option<&'static str>,
    is_typedef: bool,
    is_kernel: bool,
}

/// One name of a declaration, with the stars and brackets around it applied.
struct Declarator<'a> {
    name: Option<&'a str>,
    shape: Shape,
    /// What stands between the brackets, if it declares a function.
    parameters: Option<Cursor<'a>>,
}

#[derive(Default)]
struct Parser {
    shapes: Shapes,
    /// The record of each tag, such as `struct body`.
    tags: HashMap<String, RecordIndex>,
    depth: usize,
}

impl Parser {
    /// Reads a declaration outside functions, up to its `;` or its body.
    fn declaration(&mut self, cursor: &mut Cursor) -> Option<()> {
        let specifiers = self.specifiers(cursor)?;
        loop {
            let declarator = self.declarator(cursor, &specifiers)?;
            if specifiers.is_typedef {
                self.define(declarator.name?, declarator.shape);
            } else if specifiers.is_kernel {
                self.note_parameters(declarator.parameters?);
            }
            if cursor.skip("=") {
                cursor.skip_to(&[",", ";"]);
            }
            cursor.skip(",").then_some(())?;
        }
    }

    fn define(&mut self, name: &str, shape: Shape) {
        if let Shape::Record(index) = shape {
            let known_name = &mut self.shapes.records[index].name;
            let is_tag = |known: &String| known.contains(' ');
            if known_name.as_ref().is_none_or(is_tag) {
                *known_name = Some(name.into());
            }
        }
        self.shapes.named.insert(name.into(), shape);
    }

    fn note_parameters(&mut self, mut list: Cursor) {
        while list.peek().is_some() {
            let name = self.specifiers(&mut list).and_then(|it| it.name);
            self.shapes.of_kernels.extend(name);
            list.skip_to(&[","]);
            list.take();
        }
    }

    fn specifiers(&mut self, cursor: &mut Cursor) -> Option<Specifiers> {
        let mut base = None;
        let mut name = None;
        let mut space = None;
        let mut is_typedef = false;
        let mut is_kernel = false;
        loop {
            space = qualifiers(cursor).or(space);
            let Some(word) = cursor.peek().filter(|word| is_identifier(word)) else {
                break;
            };
            let is_keyword =
                TYPE_WORDS.contains(&word) || matches!(word, "typedef" | "kernel" | "__kernel");
            if base.is_some() && !is_keyword {
                break;
            }
            cursor.take();
            match word {
                "typedef" => is_typedef = true,
                "kernel" | "__kernel" => is_kernel = true,
                "struct" | "union" | "enum" => {
                    let (shape, tag) = self.tagged(word, cursor)?;
                    base = Some(shape);
                    name = tag;
                }
                "typeof" | "__typeof" | "__typeof__" | "_Atomic" => {
                    cursor.take_group("(")?;
                    base = Some(Shape::Plain(word.into()));
                }
                _ => {
                    base = Some(self.shapes.of(word));
                    name = (!is_keyword).then(|| word.into());
                }
            }
        }
        Some(Specifiers {
            shape: base?,
            name,
            space,
            is_typedef,
            is_kernel,
        })
    }

    /// Reads what follows `struct`, `union` or `enum`. Returns the shape, and its tag if it has one.
    fn tagged(&mut self, keyword: &str, cursor: &mut Cursor) -> Option<(Shape, Option<String>)> {
        cursor.skip_annotations();
        let tag = take_name(cursor).map(|name| format!("{keyword} {name}"));
        let body = cursor.take_group("{");
        let shape = if keyword == "enum" {
            Shape::Plain(keyword.into())
        } else {
            let index = self.record_of(tag.as_ref(), keyword == "union");
            if let Some(body) = body {
                let members = self.nested(|parser| parser.members(body));
                self.complete(index, members);
            }
            Shape::Record(index)
        };
        if let Some(tag) = &tag {
            self.shapes.named.insert(tag.clone(), shape.clone());
        }
        Some((shape, tag))
    }

    /// Gives a record the members of its body.
    fn complete(&mut self, index: RecordIndex, members: Option<Vec<Member>>) {
        let is_open = |member: &Member| match member.shape {
            Shape::Array { may_be_open, .. } => may_be_open,
            Shape::Record(inner) => self.shapes.records[inner].ends_openly,
            Shape::Plain(_) | Shape::Sizeless | Shape::Pointer { .. } => false,
        };
        let known = members.as_deref().unwrap_or_default();
        let ends_openly = if self.shapes.records[index].is_union {
            known.iter().any(is_open)
        } else {
            known.last().is_some_and(is_open)
        };
        let record = &mut self.shapes.records[index];
        record.is_complete = true;
        record.ends_openly = ends_openly;
        // Each element of a union of such arrays has the same members wherever it starts.
        record.members = members.filter(|_| record.is_union || !ends_openly);
    }

    /// Returns the record that has this tag, which is a new one unless the tag has been seen.
    fn record_of(&mut self, tag: Option<&String>, is_union: bool) -> RecordIndex {
        if let Some(&index) = tag.and_then(|tag| self.tags.get(tag)) {
            return index;
        }
        let index = self.shapes.records.len();
        self.shapes.records.push(Record {
            name: tag.cloned(),
            is_union,
            ..Record::default()
        });
        self.tags.extend(tag.map(|tag| (tag.clone(), index)));
        index
    }

    /// Reads the body of a struct or a union. It fails at anything else than plain members, such as
    /// a bit-field.
    fn members(&mut self, mut body: Cursor) -> Option<Vec<Member>> {
        let mut members = Vec::new();
        loop {
            body.skip_annotations();
            if body.peek().is_none() {
                return Some(members);
            }
            if body.skip(";") {
                continue;
            }
            let specifiers = self.specifiers(&mut body)?;
            loop {
                let Declarator { name, shape, .. } = self.declarator(&mut body, &specifiers)?;
                let is_anonymous = matches!(shape, Shape::Record(_)) && specifiers.name.is_none();
                if (name.is_none() && !is_anonymous) || !self.shapes.has_size(&shape) {
                    return None;
                }
                let name = name.map(String::from);
                members.push(Member { name, shape });
                if !body.skip(",") {
                    break;
                }
            }
            if !matches!(body.take(), None | Some(";")) {
                return None;
            }
        }
    }

    fn declarator<'a>(
        &mut self,
        cursor: &mut Cursor<'a>,
        of: &Specifiers,
    ) -> Option<Declarator<'a>> {
        self.declarator_of(cursor, of.shape.clone(), of.space)
    }

    /// Reads a declarator whose specifiers give `shape`, in the address space `space`.
    fn declarator_of<'a>(
        &mut self,
        cursor: &mut Cursor<'a>,
        mut shape: Shape,
        mut space: Option<&'static str>,
    ) -> Option<Declarator<'a>> {
        cursor.skip_annotations();
        while cursor.skip("*") {
            let target = part(shape)?;
            shape = Shape::Pointer { space, target };
            space = qualifiers(cursor);
        }
        let inner = cursor.take_group("(");
        let name = take_name(cursor);

        let parameters = cursor.take_group("(");
        if parameters.is_some() {
            shape = Shape::Sizeless;
        }
        let mut lengths = Vec::new();
        while let Some(Cursor(length)) = cursor.take_group("[") {
            lengths.push(length);
        }
        for length in lengths.into_iter().rev() {
            shape = Shape::Array {
                element: part(shape)?,
                may_be_open: matches!(length.concat().as_str(), "" | "0" | "1"),
            };
        }
        cursor.skip_annotations();

        match inner {
            // What stands in brackets, as in `(*rows)[4]`, applies last.
            Some(mut inner) => self.nested(|it| it.declarator_of(&mut inner, shape, space)),
            None => Some(Declarator {
                name,
                shape,
                parameters,
            }),
        }
    }

    fn nested<T>(&mut self, read: impl FnOnce(&mut Parser) -> Option<T>) -> Option<T> {
        if self.depth == MAX_DEPTH {
            return None;
        }
        self.depth += 1;
        let result = read(self);
        self.depth -= 1;
        result
    }
}

/// Passes over qualifiers and attributes, and returns the address space among them.
fn qualifiers(cursor: &mut Cursor) -> Option<&'static str> {
    let mut space = None;
    loop {
        cursor.skip_annotations();
        let word = cursor.peek().unwrap_or_default();
        let bare = word
            .strip_prefix("__")
            .map_or(word, |it| it.trim_end_matches("__"));
        let named_space = SPACES.into_iter().find(|&space| space == bare);
        if named_space.is_none() && !QUALIFIERS.contains(&bare) && word != "__extension__" {
            return space;
        }
        space = named_space.or(space);
        cursor.take();
    }
}

fn take_name<'a>(cursor: &mut Cursor<'a>) -> Option<&'a str> {
    cursor.peek().filter(|word| is_identifier(word))?;
    cursor.take()
}

/// Returns a shape as the element or the target of another, unless that would nest too deeply.
fn part(shape: Shape) -> Option<Rc<Shape>> {
    let inward = std::iter::successors(Some(&shape), |shape| match shape {
        Shape::Array { element: inner, .. } | Shape::Pointer { target: inner, .. } => Some(inner),
        Shape::Plain(_) | Shape::Sizeless | Shape::Record(_) => None,
    });
    (inward.count() < MAX_DEPTH).then(|| Rc::new(shape))
}
