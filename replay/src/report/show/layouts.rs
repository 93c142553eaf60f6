//! The layouts of the structs that some launches use, which tell the names of their fields.

use crate::report::names::label;
use crate::ui;
use clreplay_engine::internal::places::{MemoryMap, Part};
use clreplay_engine::internal::values::ValueType;
use clreplay_format::launch::Launch;
use clreplay_format::types::{DataType, Kind, Leaf, LeafKind, Step};
use std::collections::HashSet;

/// How many fields of a struct are shown, unless the user asks for all.
const SHOWN_FIELDS: usize = 24;

/// The distinct structs and unions that have been met, in order.
#[derive(Default)]
pub struct Layouts {
    layouts: Vec<Layout>,
    /// The size and the rows of each, under its name. Programs may differ on what a name means.
    known: HashSet<(String, u64, Vec<Vec<String>>)>,
}

struct Layout {
    title: String,
    /// A row for each field.
    rows: Vec<Vec<String>>,
}

impl Layouts {
    /// Adds the types of a launch's memory and by-value arguments.
    pub fn add(&mut self, launch: &Launch, map: &MemoryMap) {
        let in_memory = map.areas().iter().flat_map(|area| &area.parts);
        let mut previous = None;
        for part in in_memory.chain(map.values()) {
            // A list has many parts of one type.
            if let Some(data_type) = &part.data_type
                && previous.replace(data_type) != Some(data_type)
                && has_fields(data_type)
            {
                self.add_type(launch, part, data_type);
            }
        }
    }

    fn add_type(&mut self, launch: &Launch, part: &Part, data_type: &DataType) {
        let rows: Vec<Vec<String>> = data_type.leaves().iter().map(row).collect();
        let key = (data_type.to_string(), data_type.size(), rows.clone());
        if rows.is_empty() || !self.known.insert(key) {
            return;
        }
        let size = ui::count(data_type.size(), "byte");
        let label = label(launch.process, launch.number);
        let title = format!("{data_type}  {size}, as in {} of {label}", part.name);
        self.layouts.push(Layout { title, rows });
    }

    /// Returns a table for each type. Long ones are cut short unless `shows_all`.
    pub fn tables(&self, shows_all: bool) -> impl Iterator<Item = String> {
        let most = if shows_all { usize::MAX } else { SHOWN_FIELDS };
        self.layouts.iter().map(move |Layout { title, rows }| {
            let titles = ["  offset", "size", "field", "type"].map(String::from);
            let mut shown = vec![titles.to_vec()];
            shown.extend(rows.iter().take(most).cloned());
            let title = console::style(ui::escape(title)).bold();
            let mut text = format!("{title}\n{}", ui::table(&shown));
            if rows.len() > most {
                text += &format!("\n  and {} more, which --all shows", rows.len() - most);
            }
            text
        })
    }
}

fn has_fields(data_type: &DataType) -> bool {
    match data_type.kind() {
        Kind::Struct(_) | Kind::Union(_) => true,
        Kind::Array { element, .. } => has_fields(&element),
        Kind::Number(_) | Kind::Pointer { .. } | Kind::Opaque => false,
    }
}

/// Returns the row of a field. In an array, its offset and size are those of the first element's.
fn row(leaf: &Leaf) -> Vec<String> {
    let step_name = |step: &Step| match step {
        Step::Member(name) => format!(".{name}"),
        Step::Each(repeat) if repeat.count == 1 => "[0]".into(),
        Step::Each(repeat) => format!("[0-{}]", repeat.count - 1),
    };
    let name: String = leaf.path.iter().map(step_name).collect();
    let type_name = match &leaf.kind {
        LeafKind::Pointer(Some(target)) => format!("{target}*"),
        LeafKind::Pointer(None) => "void*".into(),
        LeafKind::Number(_) | LeafKind::Opaque => ValueType::from(&leaf.kind).to_string(),
    };
    vec![
        format!("  {}", leaf.offset),
        leaf.size.to_string(),
        ui::escape(name.trim_start_matches('.')),
        ui::escape(type_name),
    ]
}
