//! Making a table of types from a probe's answers.
//!
//! Whatever does not add up becomes opaque bytes, which no tolerance reaches. Above all, a hole
//! between members is padding only if their alignment explains it.

use super::questions::{MemberNode, Node, NodeKind, Questions, Slot};
use super::reading::Reading;
use clreplay_format::element::Element;
use clreplay_format::types::{AddressSpace, Builder, Field, Form, Type, TypeIndex};
use clreplay_source::shapes::RecordIndex;
use std::collections::HashMap;

/// What a name stands for.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) struct Meaning {
    /// Its type, if more is known of that than its size.
    pub of_type: Option<TypeIndex>,
    /// Whether it is a typedef of one of OpenCL's scalars and vectors.
    pub is_element: bool,
}

/// The values of a probe's expressions.
pub(super) struct Answers<'a> {
    pub questions: &'a Questions,
    pub reading: &'a Reading<'a>,
    pub values: Vec<u64>,
    /// The element that each code stands for, from code 1 on.
    pub candidates: Vec<Element>,
}

impl Answers<'_> {
    /// Adds the types to a table, and returns what each name that was asked about stands for.
    pub fn add_to(&self, table: &mut Builder) -> Vec<(String, Meaning)> {
        let mut maker = Maker {
            answers: self,
            table,
            records: HashMap::new(),
            pointers: Vec::new(),
        };
        let roots = self.questions.roots.iter();
        let meanings = roots.map(|(name, node)| (name.clone(), maker.meaning(name, node)));
        let meanings = meanings.collect();
        maker.aim_pointers();
        meanings
    }

    fn of(&self, slot: Slot) -> u64 {
        self.values[slot.0]
    }

    /// Returns the scalar or vector that the compiler has found a type to be.
    fn element(&self, node: &Node) -> Option<Element> {
        let NodeKind::Plain { code, .. } = node.kind else {
            return None;
        };
        let index = usize::try_from(self.of(code)).ok()?.checked_sub(1)?;
        self.candidates.get(index).copied()
    }

    /// Returns the scalar or vector that a type's bytes hold, as those of `atomic_int` hold an `int`.
    fn stored_element(&self, node: &Node) -> Option<Element> {
        let by_name = || match &node.kind {
            NodeKind::Plain { spelled, .. } if &**spelled == "bool" => Some(Element::BYTE),
            NodeKind::Plain { spelled, .. } => spelled.strip_prefix("atomic_")?.parse().ok(),
            _ => None,
        };
        let element = self.element(node).or_else(by_name)?;
        (element.size() as u64 == self.of(node.size)).then_some(element)
    }
}

/// A member whose place is known.
struct Placed {
    field: Field,
    size: u64,
    alignment: u64,
}

impl Placed {
    fn end(&self) -> u64 {
        self.field.offset.saturating_add(self.size)
    }
}

/// The making of the types of one probe.
struct Maker<'a> {
    answers: &'a Answers<'a>,
    table: &'a mut Builder,
    /// The form of each record that has been begun, which is `None` if it does not add up.
    records: HashMap<RecordIndex, Option<Form>>,
    /// The pointers that have no target yet, since that may be a struct that contains them.
    pointers: Vec<(TypeIndex, &'a Node)>,
}

impl<'a> Maker<'a> {
    fn meaning(&mut self, name: &str, node: &'a Node) -> Meaning {
        let mut made = self.make(node);
        if made.form == (Form::Opaque {}) {
            return Meaning::default();
        }
        made.name.get_or_insert_with(|| name.into());
        Meaning {
            of_type: Some(self.add(made, node)),
            is_element: self.answers.element(node).is_some() && !name.contains(' '),
        }
    }

    fn aim_pointers(&mut self) {
        while let Some((pointer, target)) = self.pointers.pop() {
            let made = self.make(target);
            if made.form != (Form::Opaque {}) {
                let target = self.add(made, target);
                self.table.aim(pointer, target);
            }
        }
    }

    /// Adds the type that has been made of a node.
    fn add(&mut self, made: Type, node: &'a Node) -> TypeIndex {
        let NodeKind::Pointer {
            target: Some(target),
            ..
        } = &node.kind
        else {
            return self.table.add(made);
        };
        let index = self.table.add_distinct(made);
        self.pointers.push((index, target));
        index
    }

    fn make_and_add(&mut self, node: &'a Node) -> TypeIndex {
        let made = self.make(node);
        self.add(made, node)
    }

    fn make(&mut self, node: &'a Node) -> Type {
        let name = match node.kind {
            NodeKind::Record { index, .. } => {
                self.answers.reading.shapes.records[index].name.clone()
            }
            _ => None,
        };
        Type {
            name,
            size: self.answers.of(node.size),
            alignment: self.answers.of(node.alignment),
            form: self.form(node).unwrap_or(Form::Opaque {}),
        }
    }

    fn form(&mut self, node: &'a Node) -> Option<Form> {
        let answers = self.answers;
        let size = answers.of(node.size);
        match &node.kind {
            NodeKind::Plain { .. } => Some(Type::of_element(answers.stored_element(node)?).form),
            NodeKind::Array(element) => {
                let element_size = answers.of(element.size);
                (size.checked_rem(element_size)? == 0).then(|| Form::Array {
                    element: self.make_and_add(element),
                    length: size / element_size,
                })
            }
            NodeKind::Pointer { space, .. } => Some(Form::Pointer {
                space: space_named(*space),
                target: None,
            }),
            NodeKind::Record { index, is_same } if answers.of(*is_same) == 1 => {
                if !self.records.contains_key(index) {
                    self.records.insert(*index, None);
                    let form = self.record(*index, node);
                    self.records.insert(*index, form);
                }
                self.records[index].clone()
            }
            NodeKind::Record { .. } | NodeKind::Unknown => None,
        }
    }

    fn record(&mut self, index: RecordIndex, node: &Node) -> Option<Form> {
        let answers = self.answers;
        let members = self.place_all(answers.questions.records.get(&index)?)?;
        // A record that a packed one holds has less alignment than explains its own end.
        let alignments = members.iter().map(|member| member.alignment);
        let alignment = alignments.fold(answers.of(node.alignment), u64::max);
        let is_union = answers.reading.shapes.records[index].is_union;
        self.arrange(members, is_union, answers.of(node.size), alignment)
    }

    fn place_all(&mut self, members: &'a [MemberNode]) -> Option<Vec<Placed>> {
        members.iter().map(|member| self.place(member)).collect()
    }

    fn place(&mut self, member: &'a MemberNode) -> Option<Placed> {
        match member {
            MemberNode::Named { name, offset, node } => Some(Placed {
                field: Field {
                    name: Some(name.clone()),
                    offset: self.answers.of(*offset),
                    of_type: self.make_and_add(node),
                },
                size: self.answers.of(node.size),
                alignment: self.answers.of(node.alignment),
            }),
            MemberNode::Anonymous { is_union, members } => self.place_anonymous(members, *is_union),
        }
    }

    /// Makes a member that spans those of an anonymous struct or union.
    fn place_anonymous(&mut self, members: &'a [MemberNode], is_union: bool) -> Option<Placed> {
        let mut members = self.place_all(members)?;
        let offset = members.iter().map(|member| member.field.offset).min()?;
        let size = members.iter().map(Placed::end).max()? - offset;
        let alignment = members.iter().map(|member| member.alignment).max()?;
        for member in &mut members {
            member.field.offset -= offset;
        }
        let form = self.arrange(members, is_union, size, alignment);
        let of_type = self.table.add(Type {
            name: None,
            size,
            alignment,
            form: form.unwrap_or(Form::Opaque {}),
        });
        let field = Field {
            name: None,
            offset,
            of_type,
        };
        Some(Placed {
            field,
            size,
            alignment,
        })
    }

    /// Returns the struct or the union of this size and alignment that has these members.
    fn arrange(
        &mut self,
        members: Vec<Placed>,
        is_union: bool,
        size: u64,
        alignment: u64,
    ) -> Option<Form> {
        let end = members.iter().map(Placed::end).max()?;
        let tail = size.checked_sub(end)?;
        if is_union {
            // A member that was missed could lie anywhere in it.
            let is_whole = !self.answers.reading.is_unsure && tail < alignment;
            let fields: Vec<Field> = members.into_iter().map(|member| member.field).collect();
            let is_valid = fields.iter().all(|field| field.offset == 0);
            return (is_whole && is_valid).then_some(Form::Union { fields });
        }

        let mut fields = Vec::new();
        let mut reached = 0;
        for member in members {
            let hole = member.field.offset.checked_sub(reached)?;
            fields.extend(self.unless_padding(reached, hole, member.alignment));
            reached = member.end();
            fields.push(member.field);
        }
        fields.extend(self.unless_padding(end, tail, alignment));
        Some(Form::Struct { fields })
    }

    /// Returns an opaque member for a hole, unless it certainly serves to reach this alignment.
    fn unless_padding(&mut self, offset: u64, size: u64, alignment: u64) -> Option<Field> {
        let is_padding = size < alignment && !self.answers.reading.is_unsure;
        if size == 0 || is_padding {
            return None;
        }
        let of_type = self.table.add(Type {
            name: None,
            size,
            alignment: 1,
            form: Form::Opaque {},
        });
        Some(Field {
            name: None,
            offset,
            of_type,
        })
    }
}

/// Returns the address space that a declaration names. A typedef may have hidden it.
fn space_named(name: Option<&str>) -> AddressSpace {
    match name {
        Some("global") => AddressSpace::Global,
        Some("constant") => AddressSpace::Constant,
        Some("local") => AddressSpace::Local,
        Some("private") => AddressSpace::Private,
        _ => AddressSpace::Generic,
    }
}
