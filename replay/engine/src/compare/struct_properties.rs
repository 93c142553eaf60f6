//! Checks the comparison of random structs under random rules against a calculation that shares no
//! code with it.
//!
//! The calculation lists every value with its place, and asks each rule in turn about each value.
//! Every byte is 0x40 before it is changed, so a change of the lowest bit is an error of one step,
//! and any other is more.

use super::scene::Scene;
use clreplay_format::sample_types::{array, number, structure, union};
use clreplay_format::types::DataType;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use std::collections::BTreeSet;
use std::ops::Range;

const ELEMENTS: u64 = 3;
const FILLER: u8 = 0x40;
const MEMBER_NAMES: [&str; 3] = ["a", "b", "c"];
/// Each scalar's name and size, and whether it is a float.
const SCALARS: [(&str, u64, bool); 5] = [
    ("char", 1, false),
    ("int", 4, false),
    ("half", 2, true),
    ("float", 4, true),
    ("double", 8, true),
];

#[derive(Clone, Debug)]
enum Shape {
    Scalar((&'static str, u64, bool)),
    Array(Box<Shape>, u64),
    /// Members, each with the bytes of padding after it.
    Struct(Vec<(Shape, u64)>),
    Union(Vec<Shape>),
}

#[derive(Clone, Debug, PartialEq)]
enum Step {
    Member(&'static str),
    Element(u64),
}

struct Value {
    path: Vec<Step>,
    bytes: Range<u64>,
    is_float: bool,
}

impl Shape {
    /// Returns its type and its size, and lists its values for one that starts at `offset`.
    fn lay_out(&self, path: &[Step], offset: u64, values: &mut Vec<Value>) -> (DataType, u64) {
        let into = |step: Step| [path, &[step]].concat();
        match self {
            &Shape::Scalar((name, size, is_float)) => {
                let (path, bytes) = (path.to_vec(), offset..offset + size);
                values.push(Value {
                    path,
                    bytes,
                    is_float,
                });
                (number(name), size)
            }
            Shape::Array(element, length) => {
                let (of_type, size) = element.lay_out(&into(Step::Element(0)), offset, values);
                for index in 1..*length {
                    element.lay_out(&into(Step::Element(index)), offset + index * size, values);
                }
                (array(of_type, *length), size * length)
            }
            Shape::Struct(members) => {
                let mut laid = Vec::new();
                let mut end = 0;
                for (name, (member, padding)) in MEMBER_NAMES.into_iter().zip(members) {
                    let (of_type, size) =
                        member.lay_out(&into(Step::Member(name)), offset + end, values);
                    laid.push((name, end, of_type));
                    end += size + padding;
                }
                (structure("S", end, laid), end)
            }
            Shape::Union(members) => {
                let mut laid = Vec::new();
                let mut largest = 0;
                for (name, member) in MEMBER_NAMES.into_iter().zip(members) {
                    let (of_type, size) = member.lay_out(&into(Step::Member(name)), offset, values);
                    laid.push((name, of_type));
                    largest = largest.max(size);
                }
                (union("U", largest, laid), largest)
            }
        }
    }
}

fn any_struct() -> impl Strategy<Value = Shape> {
    let members = |shape| prop::collection::vec((shape, 0..3u64), 1..=MEMBER_NAMES.len());
    let scalar = select(&SCALARS[..]).prop_map(Shape::Scalar);
    let member = scalar.prop_recursive(3, 12, 3, move |inner| {
        prop_oneof![
            (inner.clone(), 1..4u64).prop_map(|(it, length)| Shape::Array(it.into(), length)),
            members(inner.clone()).prop_map(Shape::Struct),
            prop::collection::vec(inner, 1..3).prop_map(Shape::Union),
        ]
    });
    members(member.boxed()).prop_map(Shape::Struct)
}

/// A rule for a place on the way to some value.
#[derive(Clone, Debug)]
struct PlaceRule {
    value: Index,
    depth: Index,
    /// Whether each index of the value is given, or else all are taken.
    has_indices: [bool; 2],
    effect: &'static str,
}

fn any_rule() -> impl Strategy<Value = PlaceRule> {
    let effects = vec![
        "ulp = 1",
        "ulp = 0",
        "int_abs = 1",
        "ignore = true",
        "ignore = false",
    ];
    (any::<(Index, Index, [bool; 2])>(), select(effects)).prop_map(
        |((value, depth, has_indices), effect)| PlaceRule {
            value,
            depth,
            has_indices,
            effect,
        },
    )
}

impl PlaceRule {
    /// Returns the steps of its place. `None` takes all elements.
    fn steps<'a>(&self, values: &'a [Value]) -> Vec<Option<&'a Step>> {
        let path = &self.value.get(values).path;
        let steps = path[..self.depth.index(path.len() + 1)].iter().enumerate();
        let is_given = |(at, step): (usize, &Step)| {
            matches!(step, Step::Member(_)) || self.has_indices[at % 2]
        };
        steps.map(|it| is_given(it).then_some(it.1)).collect()
    }

    fn text(&self, values: &[Value]) -> String {
        let step_text = |step: Option<&Step>| match step {
            Some(Step::Member(name)) => format!(".{name}"),
            Some(Step::Element(index)) => format!("[{index}]"),
            None => "[]".into(),
        };
        let place: String = self.steps(values).into_iter().map(step_text).collect();
        format!("argument = 'data{place}'; {}", self.effect)
    }

    fn is_about(&self, value: &Value, values: &[Value]) -> bool {
        let mut pairs = self.steps(values).into_iter().zip(&value.path);
        pairs.all(|(wanted, step)| wanted.is_none_or(|wanted| wanted == step))
    }
}

/// Returns the changed bytes that count as differing, and those of them that fail. The `ignored`
/// bytes are those of a last rule.
fn calculate(
    values: &[Value],
    rules: &[PlaceRule],
    ignored: &Range<u64>,
    changed: &BTreeSet<u64>,
) -> [BTreeSet<u64>; 2] {
    let [mut differing, mut failing] = [BTreeSet::new(), BTreeSet::new()];
    for value in values {
        let (mut allows_a_step, mut is_ignored) = (false, false);
        for rule in rules.iter().filter(|rule| rule.is_about(value, values)) {
            match (rule.effect, value.is_float) {
                ("ulp = 1", true) | ("int_abs = 1", false) => allows_a_step = true,
                ("ulp = 0", true) => allows_a_step = false,
                ("ignore = true", _) => is_ignored = true,
                ("ignore = false", _) => is_ignored = false,
                _ => {}
            }
        }
        let wrong = changed.range(value.bytes.clone());
        let wrong: Vec<u64> = wrong
            .copied()
            .filter(|it| !is_ignored && !ignored.contains(it))
            .collect();
        let is_cut = value.bytes.clone().any(|byte| ignored.contains(&byte));
        if is_cut || !allows_a_step || wrong != [value.bytes.start] {
            failing.extend(&wrong);
        }
        differing.extend(wrong);
    }
    [differing, failing]
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 200,
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn structs_are_judged_as_the_definitions_say(
        shape in any_struct(),
        rules in prop::collection::vec(any_rule(), 0..6),
        changed_values in prop::collection::vec(any::<Index>(), 1..8),
        changed_bytes in prop::collection::vec(any::<Index>(), 0..3),
        (ignored_start, ignored_length) in (any::<Index>(), 1..20u64),
    ) {
        let mut values = Vec::new();
        let (element, _) = shape.lay_out(&[], 0, &mut Vec::new());
        let (_, size) = Shape::Array(shape.into(), ELEMENTS).lay_out(&[], 0, &mut values);
        let any_byte = |index: &Index| index.index(size as usize) as u64;
        let mut changed: BTreeSet<u64> = changed_bytes.iter().map(any_byte).collect();
        changed.extend(changed_values.iter().map(|it| it.get(&values).bytes.start));
        let ignored = any_byte(&ignored_start)..any_byte(&ignored_start) + ignored_length;
        let [differing, failing] = calculate(&values, &rules, &ignored, &changed);

        let mut texts: Vec<String> = rules.iter().map(|rule| rule.text(&values)).collect();
        texts.push(format!("argument = 'data'; ignore = '{}-{}'", ignored.start, ignored.end - 1));
        let scene = Scene::new().buffer("data", Some(element), &vec![FILLER; size as usize]);
        let mut scene = changed.iter().fold(scene, |scene, &byte| scene.flip(0, byte as usize));
        let found = scene.differences(&Vec::from_iter(texts.iter().map(String::as_str)));

        let tally = found.first().map(|it| it.tally.clone()).unwrap_or_default();
        prop_assert_eq!(tally.differing, differing.len() as u64);
        prop_assert_eq!(tally.beyond_tolerance, failing.len() as u64);
        let reported = if failing.is_empty() { differing } else { failing };
        prop_assert_eq!(tally.first.first().map(|it| it.index), reported.first().copied());
    }
}
