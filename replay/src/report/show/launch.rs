//! The lines about one launch: its work sizes, program, arguments, gaps and doubts.

use super::{argument, memory};
use crate::report::names::label;
use crate::ui;
use clreplay_engine::internal::compare::Change;
use clreplay_format::kernel_name::readable;
use clreplay_format::launch::Launch;
use clreplay_format::names::PROGRAMS;
use clreplay_format::program::{Code, Program};
use clreplay_format::signature::Signature;

/// How many of the allocations that only pointers lead to are named.
const SHOWN_ALLOCATIONS: usize = 8;

/// Describes a launch of this program, with a parameter and a change for each of its arguments.
pub fn launch(
    launch: &Launch,
    program: &Program,
    signature: &Signature,
    changes: &[Change],
) -> String {
    let title = console::style(ui::escape(title(launch))).bold();
    let folder = format!("{PROGRAMS}/{}", launch.program);
    let mut lines = vec![
        title.to_string(),
        ui::escape(format!("  {folder}: {}", recipe(program))),
    ];
    if !launch.arguments.is_empty() {
        lines.push(argument_table(launch, signature, changes));
    }
    if let Some(allocations) = reached_through_pointers(launch) {
        lines.push(format!("  reached through pointers: {allocations}"));
    }
    if let Some(objects) = memory::objects(launch) {
        lines.push(format!("  objects: {objects}"));
    }
    for gap in &launch.gaps {
        lines.push(format!("  gap: {}", ui::escape(gap)));
    }
    for doubt in &launch.doubts {
        lines.push(format!("  doubt: {}", ui::escape(doubt)));
    }
    let could_have_run = launch.gaps.is_empty() && !launch.is_build();
    if could_have_run && !launch.finished {
        lines.push("  no outputs were recorded: the kernel was not seen to end".into());
    }
    lines.join("\n")
}

fn title(launch: &Launch) -> String {
    if launch.is_build() {
        return format!("{}, which failed", launch.id());
    }
    let label = label(launch.process, launch.number);
    format!("{label}  {}  {}", readable(&launch.kernel), launch.work)
}

/// Words what a program is made from, and its options.
fn recipe(program: &Program) -> String {
    let code = match &program.code {
        Code::Source(source) => match source.all_headers().count() {
            0 => "source".into(),
            headers => format!("source and {}", ui::count(headers, "header")),
        },
        Code::Il { constants, .. } => {
            let constants = ui::count(constants.len(), "specialization constant");
            format!("SPIR-V with {constants}")
        }
        Code::Binary { .. } => "a binary, tied to the driver that it was captured on".into(),
        Code::BuiltIn { kernels } => format!("the built-in kernels {kernels}"),
        Code::Linked { inputs } => {
            let inputs = ui::join(inputs.iter().map(recipe), "; ");
            format!("linked from [{inputs}]")
        }
    };
    match program.options_text().trim() {
        "" => code,
        options => format!("{code}, options `{options}`"),
    }
}

/// Returns a row for each argument: its index, name, type and value.
fn argument_table(launch: &Launch, signature: &Signature, changes: &[Change]) -> String {
    let mut rows = Vec::new();
    for (index, parameter) in signature.iter().enumerate() {
        let value = &launch.arguments[index].value;
        rows.push(vec![
            format!("  {index}"),
            ui::escape(&parameter.name),
            ui::escape(&parameter.type_name),
            ui::escape(argument::describe(launch, value, parameter, changes[index])),
        ]);
    }
    ui::table(&rows)
}

/// Lists the allocations that no argument leads to, if there are any.
fn reached_through_pointers(launch: &Launch) -> Option<String> {
    let mut descriptions = Vec::new();
    for (index, allocation) in launch.allocations.iter().enumerate() {
        if argument::count_leading_to(launch, index) == 0 {
            descriptions.push(format!("memory{index} ({})", ui::size(allocation.size)));
        }
    }
    if descriptions.is_empty() {
        return None;
    }
    Some(ui::join_truncated(descriptions, SHOWN_ALLOCATIONS))
}
