//! Gives an imported launch its arguments, and the memory that they lead to.

use super::dumps::Dumps;
use super::error::{Damage, Result};
use super::folder::{self, Folder};
use super::memory::Memory;
use super::note::Note;
use super::svm::SvmEvidence;
use super::values::{self, ValueOrGap};
use clreplay_format::bundle::Writer;
use clreplay_format::launch::{Argument, ArgumentGap, Gap, Launch, Value};
use clreplay_format::limits;

/// The file with each argument's type on a line. It is empty if the build kept no such information.
const TYPES: &str = "ArgumentDataTypes.txt";

/// Fills in the launch's arguments and allocations, and stores the memory in the bundle.
pub fn read(
    folder: &Folder,
    writer: &Writer,
    launch: &mut Launch,
    notes: &mut Vec<Note>,
) -> Result<()> {
    let types_text = folder.text(TYPES)?.unwrap_or_default();
    let mut types: Vec<&str> = folder::lines(&types_text).collect();
    let dumps = Dumps::list(folder)?;
    let count = count_arguments(folder, &dumps, &types)?;
    // With a line missing, there is no telling which type is whose.
    if types.len() != count {
        types.clear();
    }

    // The reference is whole, or there is none.
    match dumps.first_without_reference() {
        Some(dump) => notes.push(Note::NoReference {
            launch: launch.number,
            missing_dump: dump.name.clone(),
        }),
        None => launch.finished = !dumps.before.is_empty(),
    }

    let mut memory = Memory::new(folder, &dumps);
    for index in 0..count {
        let type_name = types.get(index).copied();
        let value = match dumps.before.get(&index) {
            Some(dump) => Ok(memory.add_argument(index, dump)?),
            None if dumps.after.contains_key(&index) => Err(ArgumentGap::NotSaved),
            None => values::without_memory(folder, index, type_name.unwrap_or_default())?,
        };
        push_argument(launch, value, type_name);
    }

    let mut evidence = SvmEvidence::new(memory.objects(), &launch.arguments);
    memory.store(writer, launch, |chunk| evidence.scan(chunk))?;
    evidence.apply(launch);
    memory.check_unused_dumps(writer, launch)
}

/// Returns how many arguments the kernel has. No file says so, and any may be lost, so this is the
/// most that the types, the dumps or the other files' names imply.
fn count_arguments(folder: &Folder, dumps: &Dumps, types: &[&str]) -> Result<usize> {
    let names = folder.names_in("")?;
    let described = names
        .iter()
        .filter_map(|name| values::argument_of_file(name));
    let dumped = dumps.before.keys().chain(dumps.after.keys()).copied();
    let last_index = described.chain(dumped).max();
    let count = last_index
        .map_or(0, |last| last.saturating_add(1))
        .max(types.len());
    if count > limits::ARGUMENTS {
        return Err(folder.damaged("", Damage::TooManyArguments));
    }
    Ok(count)
}

/// Adds the launch's next argument, with a gap if its value is unknown.
fn push_argument(launch: &mut Launch, value: ValueOrGap, type_name: Option<&str>) {
    let value = match value {
        Ok(value) => value,
        Err(cause) => {
            let index = launch.arguments.len();
            launch.gaps.push(Gap::Argument { index, cause });
            Value::Missing
        }
    };
    launch.arguments.push(Argument {
        name: None,
        type_name: type_name.map(String::from),
        value,
        view: None,
    });
}
