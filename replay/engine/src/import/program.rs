//! Reads a capture's program: its source if it has one, or else its SPIR-V, or else its binary.

use super::error::Result;
use super::folder::{Folder, SOURCE};
use super::note::Note;
use clreplay_format::launch::{Doubt, Gap, Launch};
use clreplay_format::program::{Blob, Code, Program, Source};
use clreplay_format::{limits, text};
use clreplay_source::spirv::{self, Decoration, Instruction, Op};
use clreplay_source::{paths, tokens};
use clreplay_wire::trace::dump::{edited_options, edited_text};

const OPTIONS: &str = "buildOptions.txt";
const MODULE: &str = "kernel.spv";
const BINARY: &str = "DeviceBinary0.bin";

/// The most bytes that the code may have. The other half of a program's limit is left for headers.
const MAX_CODE_BYTES: u64 = limits::PROGRAM_BYTES / 2;
/// The most bytes that one header may have.
const MAX_HEADER_BYTES: u64 = 16 << 20;

/// The made-up working directory of a source with headers. It stands for the capture's folder.
const WORKING_DIR: &str = "/capture";

/// Returns the capture's program, and gives the launch a gap or a doubt for what that lacks.
pub fn read(folder: &Folder, launch: &mut Launch, notes: &mut Vec<Note>) -> Result<Program> {
    let options = read_options(folder)?;

    let code = if let Some(text) = read_source(folder)? {
        let source = with_headers(folder, text, &options);
        if source.headers.is_empty() && has_include(&source.text) {
            notes.push(Note::NoHeaders);
        }
        Code::Source(source)
    } else if let Some(module) = read_code(folder, MODULE)? {
        if has_specialization_constant(&module) {
            launch.doubts.push(Doubt::ImportedWithoutConstants);
        }
        Code::Il {
            module,
            constants: Vec::new(),
        }
    } else if let Some(binary) = read_code(folder, BINARY)? {
        Code::Binary { binary }
    } else {
        launch.gaps.push(Gap::ImportedWithoutProgram);
        Code::Source(Source::new(Blob::default()))
    };

    let mut program = Program {
        options: (!options.is_empty()).then_some(options),
        variables: false,
        code,
    };
    program.variables = program.declares_variables();
    if program.variables {
        launch.doubts.push(Doubt::ImportedWithoutVariables);
    }
    Ok(program)
}

/// Reads the build options as one line, however an editor has broken them.
fn read_options(folder: &Folder) -> Result<String> {
    let text = folder.text(OPTIONS)?.unwrap_or_default();
    Ok(text::decode(&edited_options(text.as_bytes())).into())
}

/// Reads one form of the program, if the capture has it. A file of one byte does not count: drivers
/// give a lone NUL as the source of a program that was made from SPIR-V or a binary.
fn read_code(folder: &Folder, name: &str) -> Result<Option<Blob>> {
    let bytes = folder.bytes(name, MAX_CODE_BYTES)?;
    Ok(bytes.filter(|bytes| bytes.len() > 1).map(Blob::from))
}

/// Reads the source, unless it is blank.
fn read_source(folder: &Folder) -> Result<Option<Blob>> {
    let Some(bytes) = read_code(folder, SOURCE)? else {
        return Ok(None);
    };
    // The file ends with a NUL. An editor leaves that where it was, and may add text after it.
    let mut source = edited_text(&bytes);
    source.retain(|&byte| byte != 0);
    if source.trim_ascii().is_empty() {
        return Ok(None);
    }
    Ok(Some(source.into()))
}

/// Returns a source with the headers that lie in the capture's folder. The Intercept Layer saves
/// none, but people copy them there.
fn with_headers(folder: &Folder, text: Blob, options: &str) -> Source {
    let mut source = Source::new(text);
    source.working_dir = WORKING_DIR.into();
    source.headers = source.find_headers(options, &mut |path| read_header(folder, path));
    if source.headers.is_empty() {
        source.working_dir.clear();
    }
    source
}

/// Reads a header by its path under [`WORKING_DIR`]. One that cannot be read counts as absent.
fn read_header(folder: &Folder, path: &str) -> Option<Blob> {
    let path = paths::normalize(path);
    let name = path.strip_prefix(WORKING_DIR)?.strip_prefix('/')?;
    let bytes = folder.bytes(name, MAX_HEADER_BYTES).ok()?;
    bytes.map(|bytes| edited_text(&bytes).into())
}

/// Returns whether a source has an `#include` that a compiler may act on.
fn has_include(source: &[u8]) -> bool {
    tokens::live_lines(&tokens::clean(source))
        .filter_map(tokens::directive)
        .any(|(name, _)| name == "include")
}

/// Returns whether a SPIR-V module has a constant that the application could have set.
fn has_specialization_constant(module: &[u8]) -> bool {
    let marks_constant =
        |instruction: &Instruction| match (instruction.op, &instruction.operands[..]) {
            (Some(Op::Decorate), &[_target, decoration, ..]) => {
                decoration == Decoration::SpecId as u32
            }
            _ => false,
        };
    spirv::instructions(module).iter().any(marks_constant)
}
