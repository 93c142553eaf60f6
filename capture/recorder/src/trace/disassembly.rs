//! Writes the text of a dump's binaries beside them, where a binary's form allows it and a tool for
//! that form is installed.

use super::findings::Note;
use clreplay_format::files::write_atomically;
use clreplay_source::spirv::{self, Op};
use clreplay_wire::trace::dump::{self, MODULE, MODULE_TEXT};
use memchr::memmem;
use std::fs;
use std::io::{self, Write};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};

/// A program that prints the text of the file which is its last argument.
struct Tool {
    program: &'static str,
    arguments: &'static [&'static str],
}

const OBJDUMP_ARGUMENTS: &[&str] = &["-d", "-C", "--no-show-raw-insn"];
const ELF_TOOLS: &[Tool] = &[
    Tool {
        program: "objdump",
        arguments: OBJDUMP_ARGUMENTS,
    },
    Tool {
        program: "llvm-objdump",
        arguments: OBJDUMP_ARGUMENTS,
    },
];
const BITCODE_TOOLS: &[Tool] = &[Tool {
    program: "llvm-dis",
    arguments: &["-o", "-"],
}];
const SPIRV_TOOLS: &[Tool] = &[Tool {
    program: "spirv-dis",
    arguments: &[],
}];

/// How much of a binary is searched for the signs of PTX or SPIR-V.
const HEAD_BYTES: usize = 4096;
const BITCODE_MAGIC: &[u8] = b"BC\xC0\xDE";
/// How a 64-bit, little-endian ELF file begins.
const ELF_MAGIC: &[u8] = b"\x7fELF\x02\x01\x01";
/// Where an ELF file has its `e_machine`.
const ELF_MACHINE_FIELD: Range<usize> = 18..20;
/// The machines whose code the tools can read: x86-64, AArch64, POWER, RISC-V and AMD's GPUs.
const ELF_MACHINES: [u16; 5] = [62, 183, 21, 243, 224];
const SPIRV_HEADER_WORDS: usize = 5;

/// The text of a binary.
#[derive(Debug, PartialEq)]
struct Disassembly {
    /// The extension of the text's file.
    extension: &'static str,
    /// It is empty if no installed tool could read the binary.
    text: Vec<u8>,
}

/// Disassembles the binaries in a build's folder, and the module of its program. Returns a note for
/// each that it had to leave.
pub(super) fn disassemble_build(build: &Path) -> Vec<Note> {
    let mut binaries = device_binaries(build);
    binaries.push(build.with_file_name(MODULE));
    let results = binaries.iter().map(|binary| disassemble_file(binary));
    results.filter_map(Result::err).collect()
}

fn device_binaries(build: &Path) -> Vec<PathBuf> {
    let Ok(entries) = build.read_dir() else {
        return Vec::new();
    };
    entries
        .flatten()
        .filter(|entry| dump::is_device_binary(&entry.file_name().to_string_lossy()))
        .map(|entry| entry.path())
        .collect()
}

fn disassemble_file(binary: &Path) -> Result<(), Note> {
    let Ok(bytes) = fs::read(binary) else {
        return Ok(());
    };
    let Some(Disassembly { extension, text }) = disassemble(&bytes)? else {
        return Ok(());
    };
    let target = binary.with_extension(extension);
    // A person edits a module through its text, so that file has a receipt and is never clobbered.
    let is_editable = target.ends_with(MODULE_TEXT);
    if is_editable && target.exists() && !dump::is_as_dumped(&target) {
        return Err(Note::DisassemblyKept(target));
    }
    if text.is_empty() {
        return Ok(());
    }

    let unwritable = |error: io::Error| Note::DisassemblyUnwritable {
        file: target.clone(),
        cause: error.to_string(),
    };
    write_atomically(&target, &text).map_err(unwritable)?;
    if is_editable {
        let receipt = dump::receipt(&target, &text);
        write_atomically(&dump::receipt_path(&target), receipt.as_bytes()).map_err(unwritable)?;
    }
    Ok(())
}

/// Returns the text of a binary, or `None` if its form is not known.
fn disassemble(binary: &[u8]) -> Result<Option<Disassembly>, Note> {
    let head = &binary[..binary.len().min(HEAD_BYTES)];
    let objects = elf_objects(binary);
    let (extension, text) = if is_ptx(head) {
        let end = memchr::memchr(0, binary).unwrap_or(binary.len());
        ("ptx", binary[..end].to_vec())
    } else if !objects.is_empty() {
        let texts = objects.iter().map(|object| run_first(ELF_TOOLS, object));
        ("asm", texts.collect::<Result<Vec<_>, _>>()?.concat())
    } else if binary.starts_with(BITCODE_MAGIC) {
        ("ll", run_first(BITCODE_TOOLS, binary)?)
    } else if let Some(start) = memmem::find(head, &spirv::MAGIC_NUMBER.to_le_bytes()) {
        // Mesa puts a header before the module, and other things after it.
        let module = up_to_last_function(&binary[start..]);
        ("spvasm", run_first(SPIRV_TOOLS, module)?)
    } else {
        return Ok(None);
    };
    Ok(Some(Disassembly { extension, text }))
}

/// Returns whether a binary that begins so is PTX, which NVIDIA's driver gives as text.
fn is_ptx(head: &[u8]) -> bool {
    let has = |directive: &[u8]| memmem::find(head, directive).is_some();
    head.is_ascii() && has(b".version") && has(b".target")
}

/// Finds the ELF files of machine code in a driver's container. The container's form is not known,
/// so each is taken to run to its end.
fn elf_objects(binary: &[u8]) -> Vec<&[u8]> {
    let is_machine_code = |object: &&[u8]| {
        let field = object.get(ELF_MACHINE_FIELD);
        let is_named = |machine: &u16| field == Some(&machine.to_le_bytes());
        ELF_MACHINES.iter().any(is_named)
    };
    memmem::find_iter(binary, ELF_MAGIC)
        .map(|start| &binary[start..])
        .filter(is_machine_code)
        .collect()
}

/// Cuts off whatever follows the last function of a SPIR-V module.
fn up_to_last_function(module: &[u8]) -> &[u8] {
    let mut end = module.len();
    let mut words = SPIRV_HEADER_WORDS;
    for instruction in spirv::instructions(module) {
        words += 1 + instruction.operands.len();
        if instruction.op == Some(Op::FunctionEnd) && instruction.operands.is_empty() {
            end = words * size_of::<u32>();
        }
    }
    &module[..end]
}

/// Returns the output of the first tool that can read the binary, or nothing if none can. It is an
/// error only if none is installed.
fn run_first(tools: &[Tool], binary: &[u8]) -> Result<Vec<u8>, Note> {
    let mut is_any_installed = false;
    for tool in tools {
        match tool.run(binary) {
            Ok(output) if output.status.success() => return Ok(output.stdout),
            Ok(_) => is_any_installed = true,
            Err(_) => {}
        }
    }
    if is_any_installed {
        Ok(Vec::new())
    } else {
        Err(Note::DisassemblerMissing(tools[0].program))
    }
}

impl Tool {
    fn run(&self, binary: &[u8]) -> io::Result<Output> {
        let mut file = tempfile::NamedTempFile::new()?;
        file.write_all(binary)?;
        Command::new(self.program)
            .args(self.arguments)
            .arg(file.path())
            .stdin(Stdio::null())
            .output()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn nvidias_binary_is_ptx_up_to_its_terminator() {
        let ptx = "//\n// Generated by NVIDIA NVVM Compiler\n//\n.version 8.0\n.target sm_90\n";
        let expected = Disassembly {
            extension: "ptx",
            text: ptx.into(),
        };
        let binary = format!("{ptx}\0");
        assert_eq!(disassemble(binary.as_bytes()), Ok(Some(expected)));
    }

    #[test]
    fn what_follows_a_modules_last_function_is_cut_off() {
        let header = [0x0723_0203, 0x1_0000, 0, 1, 0];
        let (function_end, no_op) = (0x1_0038, 0x1_0000);
        let words = header.into_iter().chain([function_end, no_op, u32::MAX]);
        let binary: Vec<u8> = words.flat_map(u32::to_le_bytes).collect();
        assert_eq!(up_to_last_function(&binary), &binary[..24]);
    }
}
