//! How a region is compared that holds structs or several types, or has rules for parts of it.
//!
//! Its values are grouped into [`Field`]s, which have one name, type and tolerance each, and lie in
//! [`Run`]s. **The region passes if each value of each run that is not ignored does.** The members
//! of a union have runs that overlap, and padding that is skipped lies in none.

use super::lattice::Lattice;
use super::padding;
use super::pieces::{self, Piece};
use crate::places::{Item, Padding, Part, field_name, lane_name};
use crate::rules::{Check, Clause, Tolerance};
use clreplay_format::element::{Element, Scalar};
use clreplay_format::types::{DataType, Leaf, LeafKind, Step};
use clreplay_format::view::View;
use serde::Serialize;
use std::collections::HashMap;

/// The fields of a region, and where their values lie.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Layout {
    /// The fields, in the order of the parts and then of their declarations.
    pub fields: Vec<Field>,
    /// Their values.
    pub runs: Vec<Run>,
    parts: Vec<Part>,
    /// Each leaf of each part, with the index of the part.
    leaves: Vec<(usize, Leaf)>,
}

/// Values that are compared and counted together. Where a rule gives some values of a member a
/// tolerance of their own, those are another field of the same name.
#[derive(Clone, Debug, PartialEq)]
pub struct Field {
    /// Its place, the type of its values and their tolerance. Padding has the place of what it
    /// pads, and a pointer is an unsigned integer.
    pub check: Check,
    /// What the values are.
    pub content: Content,
    /// Whether their bytes may hold another member of a union.
    pub is_in_union: bool,
}

/// What the values of a field are. Only numbers have a tolerance.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Content {
    /// Scalars or vectors.
    Numbers,
    /// Addresses.
    Pointers,
    /// Bytes of unknown type, or of a value that a rule cuts in two.
    Bytes,
    /// The bytes of a struct or a 3-vector that belong to no value.
    Padding,
}

/// Values of one field at regular distances.
#[derive(Clone, Debug, PartialEq)]
pub struct Run {
    /// The index of the field.
    pub field: usize,
    /// Where they lie in the allocation. They need not be aligned.
    pub values: Lattice,
    /// Whether they may hold anything.
    pub is_ignored: bool,
    /// The index of their leaf in the layout.
    leaf: usize,
}

impl Layout {
    /// Lays out the parts of a region with this view and this check.
    pub(super) fn new(view: &View, check: &Check, parts: &[(Part, Vec<Clause>)]) -> Layout {
        let mut builder = Builder {
            view,
            has_packed_channels: check.has_packed_channels,
            layout: Layout::default(),
            fields_by_name: HashMap::new(),
        };
        for (part, clauses) in parts.iter().filter(|(part, _)| part.elements() > 0) {
            builder.add_part(part, clauses);
        }
        builder.layout
    }

    /// Returns the part that a run lies in, and the leaf of that part's type which it holds.
    pub fn leaf_of(&self, run: &Run) -> (&Part, &Leaf) {
        let (part, leaf) = &self.leaves[run.leaf];
        (&self.parts[*part], leaf)
    }

    /// Returns whether every bit must match, so that comparing bytes gives the same verdict.
    pub fn is_bitwise(&self) -> bool {
        let may_skip_padding = self.parts.iter().any(|it| it.padding == Padding::Skipped);
        let ignores_some = self.runs.iter().any(|run| run.is_ignored);
        let is_exact = self.fields.iter().all(|it| it.check.tolerance.is_exact());
        is_exact && !ignores_some && !may_skip_padding
    }

    /// Returns which value of a run starts at an offset. Its name is such as `bodies[17].mass`.
    pub fn locate(&self, run: &Run, offset: u64) -> Item {
        let (part, leaf) = self.leaf_of(run);
        let position = part.view.packed_offset_of(offset);
        let mut item = part.item(position / part.element_size());

        let mut rest = position % part.element_size() - leaf.offset;
        let mut occurrence = 0;
        for repeat in leaf.repeats() {
            occurrence = occurrence * repeat.count + rest / repeat.stride;
            rest %= repeat.stride;
        }
        item.name += &leaf.label_of(occurrence);
        item.offset = offset;
        item
    }

    /// Returns the places of a field's values, such as `bodies[0-31].mass`, where its name would
    /// take in other values too. Otherwise there are none.
    pub(crate) fn narrower_places(&self, field: usize) -> Vec<String> {
        let name = &self.fields[field].check.name;
        let holds_numbers = |run: &&Run| self.fields[run.field].content == Content::Numbers;
        let is_taken_in = |run: &Run| {
            let other = &self.fields[run.field].check.name;
            let rest = other.strip_prefix(name.as_str());
            run.field != field && rest.is_some_and(|it| it.is_empty() || it.starts_with(['.', '+']))
        };
        if !self.runs.iter().filter(holds_numbers).any(is_taken_in) {
            return Vec::new();
        }
        let own = self.runs.iter().filter(|run| run.field == field);
        own.map(|run| self.place_of(run)).collect()
    }

    /// Returns the place of all the values of a run, with a range for each array that they lie in.
    fn place_of(&self, run: &Run) -> String {
        let (part, leaf) = self.leaf_of(run);
        let ends = [run.values.offset, run.values.extent().end - run.values.size];
        let positions = ends.map(|offset| part.view.packed_offset_of(offset));
        let [first, last] = positions.map(|it| part.first_index + it / part.element_size());
        let mut place = format!("{}[{first}-{last}]", part.name);

        let mut rests = positions.map(|it| it % part.element_size() - leaf.offset);
        for step in &leaf.path {
            place += &match step {
                Step::Member(name) => format!(".{name}"),
                Step::Each(repeat) => {
                    let [first, last] = rests.map(|rest| rest / repeat.stride);
                    rests = rests.map(|rest| rest % repeat.stride);
                    format!("[{first}-{last}]")
                }
            };
        }
        place
    }
}

struct Builder<'a> {
    view: &'a View,
    has_packed_channels: bool,
    layout: Layout,
    /// The indices of the fields that have each name.
    fields_by_name: HashMap<String, Vec<usize>>,
}

impl Builder<'_> {
    fn add_part(&mut self, part: &Part, clauses: &[Clause]) {
        self.layout.parts.push(part.clone());
        let Some(data_type) = &part.data_type else {
            return self.add_leaf(part, clauses, one_unknown_byte(), Content::Bytes);
        };
        for leaf in data_type.leaves() {
            let content = match leaf.kind {
                LeafKind::Number(_) => Content::Numbers,
                LeafKind::Pointer(_) => Content::Pointers,
                LeafKind::Opaque => Content::Bytes,
            };
            for leaf in lanes_or_whole(leaf, clauses) {
                self.add_leaf(part, clauses, leaf, content);
            }
        }
        if part.padding != Padding::Skipped {
            for leaf in padding::of(data_type) {
                self.add_leaf(part, clauses, leaf, Content::Padding);
            }
        }
    }

    fn add_leaf(&mut self, part: &Part, clauses: &[Clause], leaf: Leaf, content: Content) {
        let name = field_name(&part.name, &leaf);
        for piece in pieces::of(part, &leaf, clauses) {
            let is_cut = piece.values.size < padding::value_size(&leaf);
            let content = match content {
                Content::Numbers | Content::Pointers if is_cut => Content::Bytes,
                _ => content,
            };
            let field = self.field(Field {
                check: self.check(name.clone(), &leaf, content, piece.tolerance),
                content,
                is_in_union: leaf.is_in_union,
            });
            let is_stated_padding = content == Content::Padding && part.padding == Padding::Ignored;
            self.add_runs(field, piece, is_stated_padding);
        }
        let part_index = self.layout.parts.len() - 1;
        self.layout.leaves.push((part_index, leaf));
    }

    fn check(&self, name: String, leaf: &Leaf, content: Content, tolerance: Tolerance) -> Check {
        let mut check = Check::of_bytes(name);
        match (&leaf.kind, content) {
            (&LeafKind::Number(element), Content::Numbers) => {
                // The fourth lane of a 3-vector has a leaf of its own.
                let packed = element.packed || element.lanes == 3;
                let element = Element { packed, ..element };
                check.element = Some(element);
                check.data_type = Some(DataType::of_element(element));
                check.has_packed_channels = self.has_packed_channels;
                check.tolerance = check.reaching(limits_for(element.scalar, tolerance));
            }
            (_, Content::Pointers) => check.element = Some(address(leaf.size)),
            _ => {}
        }
        check
    }

    /// Returns the index of a field, which is added unless it is there.
    fn field(&mut self, field: Field) -> usize {
        let fields = &mut self.layout.fields;
        let namesakes = self.fields_by_name.entry(field.check.name.clone());
        let namesakes = namesakes.or_default();
        if let Some(&known) = namesakes.iter().find(|&&index| fields[index] == field) {
            return known;
        }
        namesakes.push(fields.len());
        fields.push(field);
        fields.len() - 1
    }

    fn add_runs(&mut self, field: usize, piece: Piece, is_stated_padding: bool) {
        let leaf = self.layout.leaves.len();
        let runs = in_rows(self.view, piece.values)
            .into_iter()
            .map(|values| Run {
                field,
                values: values.simplified(),
                is_ignored: piece.is_ignored || is_stated_padding,
                leaf,
            });
        self.layout.runs.extend(runs);
    }
}

/// Turns positions into offsets in the allocation. They differ in an image whose rows lie apart.
fn in_rows(view: &View, values: Lattice) -> Vec<Lattice> {
    if view.rows == 1 {
        return vec![values];
    }
    let mut rows = Vec::new();
    let pixels = values.repeats[0];
    let mut first = 0;
    while first < pixels.count {
        let packed_offset = values.offset - view.offset + first * pixels.stride;
        let rest_of_row = view.row_bytes - packed_offset % view.row_bytes;
        let end = pixels
            .count
            .min(first + rest_of_row.div_ceil(pixels.stride));
        rows.push(Lattice {
            offset: view.offset_of(packed_offset),
            ..values.slice(0, first..end)
        });
        first = end;
    }
    rows
}

/// Returns a leaf for each lane of a vector if a clause is about one, and otherwise the leaf.
fn lanes_or_whole(leaf: Leaf, clauses: &[Clause]) -> Vec<Leaf> {
    let is_about_lane =
        |it: &Clause| it.path.len() > leaf.path.len() && pieces::agree(&it.path, &leaf.path);
    let vector = match leaf.kind {
        LeafKind::Number(vector) if clauses.iter().any(is_about_lane) => vector,
        _ => return vec![leaf],
    };
    let scalar = Element { lanes: 1, ..vector };
    let lane_leaf = |lane: u8| {
        let mut path = leaf.path.clone();
        path.push(Step::Member(lane_name(lane, vector.lanes)));
        Leaf {
            path,
            offset: leaf.offset + u64::from(lane) * scalar.size() as u64,
            size: scalar.size() as u64,
            kind: LeafKind::Number(scalar),
            is_in_union: leaf.is_in_union,
        }
    };
    (0..vector.lanes).map(lane_leaf).collect()
}

/// Returns the limits that are for a scalar, so that a rule with others does not split its field.
fn limits_for(scalar: Scalar, tolerance: Tolerance) -> Tolerance {
    Tolerance {
        outliers: tolerance.outliers,
        ..tolerance.for_values_of(scalar)
    }
}

fn one_unknown_byte() -> Leaf {
    let mut leaves = DataType::of_element(Element::BYTE).leaves();
    Leaf {
        kind: LeafKind::Opaque,
        ..leaves.remove(0)
    }
}

/// Returns the integer that has the size of a pointer.
fn address(size: u64) -> Element {
    let is_wide = size == Scalar::Ulong.size() as u64;
    Element {
        scalar: if is_wide { Scalar::Ulong } else { Scalar::Uint },
        ..Element::BYTE
    }
}
