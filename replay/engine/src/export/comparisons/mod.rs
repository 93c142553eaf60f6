//! The plan's regions, as calls of the exported program's `compare`.
//!
//! A call takes one field of all the structs in a region, so the program's size follows that of the
//! types and the rules, and not that of the memory.

use super::data::DataWriter;
use super::error::ExportError;
use super::field::{Limits, ScriptField, ScriptSpan};
use super::field_list;
use crate::compare::{Allowance, MemoryState};
use crate::plan::{self, Content, Layout, Region, Span};
use crate::ranges;
use crate::rules::{Check, Checks};
use clreplay_format::bundle;
use clreplay_format::launch::Launch;
use serde::Serialize;
use std::ops::Range;

/// The most spans of one region that stand in the program's text. Only an irregular region has
/// more, such as a pool of nodes that each have a pointer to them.
const MAX_SPANS_IN_TEXT: usize = 100;

/// Some fields of one allocation.
#[derive(Debug)]
pub(super) struct Comparison {
    allocation: usize,
    fields: Vec<ScriptField>,
}

/// A comparison, as the templates see it.
#[derive(Serialize)]
pub(super) struct ScriptComparison {
    /// The variable of the allocation.
    memory: String,
    /// The fields, unless they are in a list.
    fields: Vec<ScriptField>,
    /// The path of that list, in the export's folder.
    list: Option<String>,
}

/// Returns what the exported program compares with `reference`. `variables` has the name of each
/// allocation.
pub(super) fn of(
    launch: &Launch,
    checks: &Checks,
    reference: MemoryState,
    variables: &[String],
) -> Result<Vec<Comparison>, bundle::Error> {
    let mut comparisons = Vec::new();
    let mut plain_bytes = vec![Vec::new(); launch.allocations.len()];
    for region in plan::regions(launch, checks, reference.chunks) {
        let allocation = region.view.allocation;
        let layout = region.layout();
        if is_compared_as_bytes(&region, layout.as_ref()) {
            plain_bytes[allocation].extend(region.view.ranges());
            continue;
        }
        let mut fields = match &layout {
            Some(layout) => fields_of_layout(launch, &region, layout, reference)?,
            None => vec![field_of_plain(launch, &region, reference)?],
        };
        fields.retain(|field| !field.spans.is_empty());
        comparisons.push(Comparison { allocation, fields });
    }

    for (allocation, bytes) in plain_bytes.into_iter().enumerate() {
        if !bytes.is_empty() {
            let fields = vec![field_of_bytes(&variables[allocation], bytes)];
            comparisons.push(Comparison { allocation, fields });
        }
    }
    Ok(comparisons)
}

/// Returns whether a region is joined with the bytes around it.
///
/// That loses the names of its values, so it is for a region that has none, or would take many
/// spans. Comparing its bytes must give the same verdict.
fn is_compared_as_bytes(Region { view, check, .. }: &Region, layout: Option<&Layout>) -> bool {
    match layout {
        Some(layout) => layout.runs.len() > MAX_SPANS_IN_TEXT && layout.is_bitwise(),
        None => check.is_bitwise() && (view.argument.is_none() || view.rows > 1),
    }
}

fn field_of_plain(
    launch: &Launch,
    region: &Region,
    reference: MemoryState,
) -> Result<ScriptField, bundle::Error> {
    let check = &region.check;
    let allowance = Allowance::of(launch, region, reference)?;
    let mut field = ScriptField::new(format!("{}[]", check.name), check, allowance.into());
    let span_of = |span| ScriptSpan::of_elements(span, check.element_size());
    field.spans.extend(region.spans().into_iter().map(span_of));
    Ok(field)
}

fn fields_of_layout(
    launch: &Launch,
    region: &Region,
    layout: &Layout,
    reference: MemoryState,
) -> Result<Vec<ScriptField>, bundle::Error> {
    let allowances = Allowance::of_fields(launch, region, layout, reference)?;
    let mut fields: Vec<Option<ScriptField>> = layout.fields.iter().map(|_| None).collect();
    for run in layout.runs.iter().filter(|run| !run.is_ignored) {
        let (part, leaf) = layout.leaf_of(run);
        let field = fields[run.field].get_or_insert_with(|| {
            let field = &layout.fields[run.field];
            let place = format!("{}[]{}", part.name, leaf.label());
            let label = match field.content {
                Content::Padding => format!("padding of {place}"),
                _ => place,
            };
            ScriptField::new(label, &field.check, allowances[run.field].into())
        });
        field.spans.push(ScriptSpan::of_run(run, part, leaf));
    }
    Ok(fields.into_iter().flatten().collect())
}

/// Returns a field for some bytes of the allocation with this variable, which must all match.
fn field_of_bytes(variable: &str, bytes: Vec<Range<u64>>) -> ScriptField {
    let label = format!("bytes of {variable}[]");
    let mut field = ScriptField::new(label, &Check::default(), Limits::default());
    for bytes in ranges::merge(bytes) {
        let span = Span {
            offset: bytes.start,
            elements: bytes,
        };
        field.spans.push(ScriptSpan::of_elements(span, 1));
    }
    field
}

impl Comparison {
    /// Describes it for the templates. If it is too long for them, it is written as the list `name`.
    pub fn into_script(
        self,
        name: &str,
        variables: &[String],
        data: &DataWriter,
    ) -> Result<ScriptComparison, ExportError> {
        let mut script = ScriptComparison {
            memory: variables[self.allocation].clone(),
            fields: Vec::new(),
            list: None,
        };
        let spans: usize = self.fields.iter().map(|field| field.spans.len()).sum();
        if spans <= MAX_SPANS_IN_TEXT {
            script.fields = self.fields;
        } else {
            script.list = Some(data.add_list(name, &field_list::text(&self.fields))?);
        }
        Ok(script)
    }
}

#[cfg(test)]
mod tests;
