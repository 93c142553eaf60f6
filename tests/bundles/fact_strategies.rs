//! Generators of the facts that format 2 adds to a launch, for the property tests.

use clreplay_format::commands::{Change, Command, Extent, Stride};
use clreplay_format::element::Element;
use clreplay_format::launch::{Capabilities, Coded};
use clreplay_format::memory::{CHUNK, ChunkId, Contents, Identity, View};
use clreplay_format::types::{AddressSpace, Field, Form, Type};
use proptest::collection::vec;
use proptest::option;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use serde_json::json;

/// Returns a list of chunks for `size` bytes, of which every third is zeros. None of them is
/// stored.
pub fn contents(size: u64, seed: u64) -> Contents {
    let name = |index: u64| {
        let number = seed.wrapping_add(index);
        (!number.is_multiple_of(3)).then(|| ChunkId::sha256(&number.to_le_bytes()))
    };
    (0..size.div_ceil(CHUNK as u64)).map(name).collect()
}

prop_compose! {
    pub fn identity()(
        (object, flags, host_address) in any::<(u64, u64, Option<u64>)>(),
        offset in 0..1u64 << 40,
        bytes_after in option::of(1..1u64 << 40),
        alignment_bits in option::of(0..=30u32),
    ) -> Identity {
        let object_size = bytes_after.map(|bytes| offset + bytes);
        let alignment = alignment_bits.map(|bits| 1 << bits);
        Identity { object, object_size, offset, flags, alignment, host_address }
    }
}

pub fn view() -> impl Strategy<Value = View> {
    any::<[u64; 4]>().prop_map(|[object, root, offset, flags]| View {
        object,
        root,
        offset,
        flags,
    })
}

prop_compose! {
    pub fn capabilities()(
        language in any::<String>(),
        names in vec("[a-z_]{1,30}", 0..5),
        sub_group_sizes in vec(any::<u64>(), 0..3),
    ) -> Capabilities {
        let mut capabilities = Capabilities::default();
        capabilities.language = language;
        capabilities.features = names.iter().map(|name| format!("__{name}")).collect();
        capabilities.extensions = names;
        capabilities.sub_group_sizes = sub_group_sizes;
        capabilities
    }
}

prop_compose! {
    /// A gap or a doubt, most likely with a code that no release knows.
    pub fn coded()(
        code in "[a-z_]{1,20}",
        argument in option::of(0..9usize),
        text in any::<String>(),
    ) -> Coded {
        serde_json::from_value(json!({"code": code, "argument": argument, "text": text})).unwrap()
    }
}

prop_compose! {
    /// A run, a rectangle or a box, whose runs are whole words.
    fn extent()(
        object in any::<u64>(),
        offset in 0..1u64 << 30,
        words in 1..1u64 << 18,
        counts_and_spaces in vec((1..6u64, 0..99u64), 0..3),
    ) -> Extent {
        let size = 4 * words;
        let mut strides = Vec::new();
        let mut span = size;
        for (count, space) in counts_and_spaces {
            let pitch = span + space;
            strides.push(Stride { count, pitch });
            span = pitch * count;
        }
        Extent { object, offset, size, strides }
    }
}

fn change_of(target: Extent) -> impl Strategy<Value = Change> {
    let bytes = target.bytes();
    let data = || option::of(any::<u64>().prop_map(move |seed| contents(bytes, seed)));
    let source = any::<u64>().prop_map(move |object| Extent {
        object,
        ..target.clone()
    });
    prop_oneof![
        Just(Change::Create),
        Just(Change::Read),
        data().prop_map(|data| Change::Write { data }),
        data().prop_map(|data| Change::Map { data }),
        data().prop_map(|data| Change::Unexplained { data }),
        vec(any::<u8>(), 4).prop_map(|pattern| Change::Fill { pattern }),
        source.prop_map(|source| Change::Copy { source }),
    ]
}

prop_compose! {
    pub fn command()(target in extent())(
        change in change_of(target.clone()),
        target in Just(target),
        (call, is_unordered) in any::<(Option<String>, bool)>(),
    ) -> Command {
        Command { call, target, change, is_unordered }
    }
}

/// How to make a type from those that come before it.
#[derive(Clone, Debug)]
enum Recipe {
    Number(Element),
    Array(Index, u64),
    /// Each field's type, with the padding after it.
    Struct(Vec<(Index, u64)>),
    Union(Vec<Index>),
    PointerToItself,
}

impl Recipe {
    fn any() -> impl Strategy<Value = Recipe> {
        let elements = Vec::from_iter(Element::all().filter(|element| !element.packed));
        let part = any::<Index>;
        prop_oneof![
            select(elements).prop_map(Recipe::Number),
            (part(), 0..4u64).prop_map(|(element, length)| Recipe::Array(element, length)),
            vec((part(), 0..8u64), 0..4).prop_map(Recipe::Struct),
            vec(part(), 1..4).prop_map(Recipe::Union),
            Just(Recipe::PointerToItself),
        ]
    }

    /// Returns the size and the form of the type that follows `earlier`.
    fn lay_out(self, earlier: &[Type]) -> (u64, Form) {
        let field = |part: Index, offset| Field {
            name: Some(format!("at_{offset}")),
            offset,
            of_type: part.index(earlier.len()),
        };
        match self {
            Recipe::Number(element) => {
                let Element { scalar, lanes, .. } = element;
                (element.size() as u64, Form::Number { scalar, lanes })
            }
            Recipe::Array(part, length) => {
                let element = part.index(earlier.len());
                (
                    earlier[element].size * length,
                    Form::Array { element, length },
                )
            }
            Recipe::Struct(parts) => {
                let mut fields = Vec::new();
                let mut size = 0;
                for (part, padding) in parts {
                    fields.push(field(part, size));
                    size += part.get(earlier).size + padding;
                }
                (size, Form::Struct { fields })
            }
            Recipe::Union(parts) => {
                let size = parts.iter().map(|part| part.get(earlier).size).max();
                let fields = parts.into_iter().map(|part| field(part, 0)).collect();
                (size.unwrap(), Form::Union { fields })
            }
            Recipe::PointerToItself => {
                let space = AddressSpace::Global;
                let target = Some(earlier.len());
                (8, Form::Pointer { space, target })
            }
        }
    }
}

prop_compose! {
    /// A table of types that lie within each other. The first is opaque.
    pub fn type_table()(
        recipes in vec((Recipe::any(), any::<Option<String>>()), 0..10),
    ) -> Vec<Type> {
        let mut table = vec![Type { name: None, size: 3, alignment: 1, form: Form::Opaque {} }];
        for (recipe, name) in recipes {
            let (size, form) = recipe.lay_out(&table);
            table.push(Type { name, size, alignment: 1, form });
        }
        table
    }
}
