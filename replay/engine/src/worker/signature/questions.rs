//! What a probe asks about some types: constant expressions of OpenCL C, and what each is about.
//!
//! A part of a type is named by an expression that is never evaluated, such as
//! `(*(Body *)0).cells[0]`.

use clreplay_source::shapes::{Member, RecordIndex, Shape, Shapes};
use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

// These bound the size of a probe. What lies past them stays bytes.
/// How many expressions it has, roughly.
const MAX_QUESTIONS: usize = 40_000;
/// How many steps lead from a type's name to a part.
const MAX_DEPTH: usize = 48;

/// The macro that tells which of OpenCL's scalars and vectors an expression has as its type.
pub(super) const ELEMENT_MACRO: &str = "CLREPLAY_ELEMENT";

/// The position of an expression among the questions, and of its value among the answers.
#[derive(Clone, Copy)]
pub(super) struct Slot(pub usize);

/// The questions about one type, or one part of it.
pub(super) struct Node {
    pub size: Slot,
    pub alignment: Slot,
    pub kind: NodeKind,
}

pub(super) enum NodeKind {
    /// `code` tells the element, and `spelled` is the name that the source's typedefs lead to.
    Plain {
        code: Slot,
        spelled: Rc<str>,
    },
    Array(Box<Node>),
    Pointer {
        space: Option<&'static str>,
        target: Option<Box<Node>>,
    },
    /// `is_same` tells whether the compiler agrees that it is that record.
    Record {
        index: RecordIndex,
        is_same: Slot,
    },
    /// Nothing more is asked.
    Unknown,
}

/// The questions about one member of a struct or a union.
pub(super) enum MemberNode {
    Named {
        name: String,
        offset: Slot,
        node: Node,
    },
    /// An anonymous struct or union, which has no expression of its own. Its members' offsets count
    /// from the start of the named record around it.
    Anonymous {
        is_union: bool,
        members: Vec<MemberNode>,
    },
}

/// The questions of one probe.
#[derive(Default)]
pub(super) struct Questions {
    pub expressions: Vec<String>,
    /// Each name that was asked about.
    pub roots: Vec<(String, Node)>,
    /// The members of each record that they lead to. It is asked about once.
    pub records: BTreeMap<RecordIndex, Vec<MemberNode>>,
    /// The source's words that stand in the expressions.
    pub words: BTreeSet<String>,
    /// The first expression that had each record as its type.
    examples: BTreeMap<RecordIndex, String>,
}

impl Questions {
    /// Makes the questions about the types with these names, which must have sizes.
    pub fn about(names: &[&str], shapes: &Shapes) -> Questions {
        let mut questions = Questions::default();
        for &name in names {
            questions.words.extend(name.split(' ').map(String::from));
            let node = questions.node(&format!("(*({name} *)0)"), &shapes.of(name), shapes, 0);
            questions.roots.push((name.into(), node));
        }
        questions
    }

    fn ask(&mut self, expression: String) -> Slot {
        self.expressions.push(expression);
        Slot(self.expressions.len() - 1)
    }

    /// Asks about the type of `part`, which has this shape.
    fn node(&mut self, part: &str, shape: &Shape, shapes: &Shapes, depth: usize) -> Node {
        let has_room = depth < MAX_DEPTH && self.expressions.len() < MAX_QUESTIONS;
        let first_element = format!("{part}[0]");
        let mut inner = |shape| Box::new(self.node(&first_element, shape, shapes, depth + 1));
        let kind = match shape {
            _ if !has_room => NodeKind::Unknown,
            Shape::Plain(spelled) => NodeKind::Plain {
                code: self.ask(format!("{ELEMENT_MACRO}({part})")),
                spelled: spelled.clone(),
            },
            Shape::Array { element, .. } => NodeKind::Array(inner(element)),
            Shape::Pointer { space, target } => NodeKind::Pointer {
                space: *space,
                target: shapes.has_size(target).then(|| inner(target)),
            },
            Shape::Record(index) => self.record(part, *index, shapes, depth),
            Shape::Sizeless => NodeKind::Unknown,
        };
        Node {
            size: self.ask(format!("sizeof({part})")),
            alignment: self.ask(format!("__alignof__({part})")),
            kind,
        }
    }

    fn record(
        &mut self,
        part: &str,
        index: RecordIndex,
        shapes: &Shapes,
        depth: usize,
    ) -> NodeKind {
        if let Entry::Vacant(first) = self.examples.entry(index) {
            first.insert(part.into());
            if let Some(members) = self.members(part, index, shapes, depth + 1) {
                self.records.insert(index, members);
            }
        }
        let example = &self.examples[&index];
        let is_same =
            format!("__builtin_types_compatible_p(__typeof__({part}), __typeof__({example}))");
        let is_same = self.ask(is_same);
        NodeKind::Record { index, is_same }
    }

    /// Asks about the members of a record, which are reached as members of `whole`.
    fn members(
        &mut self,
        whole: &str,
        index: RecordIndex,
        shapes: &Shapes,
        depth: usize,
    ) -> Option<Vec<MemberNode>> {
        let mut nodes = Vec::new();
        for Member { name, shape } in shapes.records[index].members.as_ref()? {
            let node = match (name, shape) {
                (Some(name), _) => {
                    self.words.insert(name.clone());
                    MemberNode::Named {
                        name: name.clone(),
                        offset: self
                            .ask(format!("__builtin_offsetof(__typeof__({whole}), {name})")),
                        node: self.node(&format!("{whole}.{name}"), shape, shapes, depth),
                    }
                }
                (None, &Shape::Record(inner)) => MemberNode::Anonymous {
                    is_union: shapes.records[inner].is_union,
                    members: self.members(whole, inner, shapes, depth)?,
                },
                (None, _) => return None,
            };
            nodes.push(node);
        }
        Some(nodes)
    }
}
