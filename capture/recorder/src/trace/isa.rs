//! Turns the binaries of a dump into text, where their form allows it and the tool is installed.

use clreplay_format::files::write_atomically;
use clreplay_wire::trace::dump::{DEVICE_BINARY, MODULE, MODULE_TEXT, receipt, receipt_path};
use memchr::memmem;
use std::io::{self, Write};
use std::path::Path;
use std::process::{Command, Stdio};

const SPIRV: &[u8] = &0x0723_0203u32.to_le_bytes();
const SPIRV_TOOLS: &[&[&str]] = &[&["spirv-dis"]];
const ELF_TOOLS: &[&[&str]] = &[
    &["objdump", "-d", "-C", "--no-show-raw-insn"],
    &["llvm-objdump", "-d", "-C", "--no-show-raw-insn"],
];
const BITCODE_TOOLS: &[&[&str]] = &[&["llvm-dis", "-o", "-"]];

/// What the first of the tools that can read the bytes makes of them. It is an error if none is installed.
fn disassemble(tools: &[&[&str]], bytes: &[u8]) -> Result<Vec<u8>, String> {
    let run = |tool: &[&str]| -> io::Result<_> {
        let mut file = tempfile::NamedTempFile::new()?;
        file.write_all(bytes)?;
        Command::new(tool[0])
            .args(&tool[1..])
            .arg(file.path())
            .stdin(Stdio::null())
            .output()
    };
    let mut outputs = tools.iter().filter_map(|tool| run(tool).ok()).peekable();
    outputs.peek().ok_or_else(|| {
        format!(
            "install {} to have the dumped code disassembled",
            tools[0][0]
        )
    })?;
    Ok(outputs
        .find(|output| output.status.success())
        .map(|output| output.stdout)
        .unwrap_or_default())
}

/// The 64-bit ELF files for a real machine that lie in a driver's container. Each runs to the container's end.
fn objects(binary: &[u8]) -> impl Iterator<Item = &[u8]> {
    // x86-64, AArch64, POWER, RISC-V and AMD's GPUs.
    let is_machine = |bytes: &[u8]| {
        [[62, 0], [183, 0], [21, 0], [243, 0], [224, 0]]
            .iter()
            .any(|it| it == bytes)
    };
    let objects = memmem::find_iter(binary, b"\x7fELF\x02\x01\x01").map(|at| &binary[at..]);
    objects.filter(move |object| object.get(18..20).is_some_and(is_machine))
}

/// The ending of the text's file, and the text.
fn text_of(binary: &[u8]) -> Result<(&'static str, Vec<u8>), String> {
    let head = &binary[..binary.len().min(4096)];
    if head.is_ascii()
        && [".version", ".target"]
            .iter()
            .all(|word| memmem::find(head, word.as_bytes()).is_some())
    {
        return Ok((
            "ptx",
            binary
                .iter()
                .copied()
                .take_while(|&byte| byte != 0)
                .collect(),
        ));
    }
    if objects(binary).next().is_some() {
        let texts: Result<Vec<_>, _> = objects(binary)
            .map(|object| disassemble(ELF_TOOLS, object))
            .collect();
        return Ok(("asm", texts?.concat()));
    }
    if binary.starts_with(b"BC\xC0\xDE") {
        return Ok(("ll", disassemble(BITCODE_TOOLS, binary)?));
    }
    // Mesa puts a header before the module, and other things after it.
    let Some(at) = memmem::find(head, SPIRV) else {
        return Ok(("", Vec::new()));
    };
    Ok((
        "spvasm",
        disassemble(SPIRV_TOOLS, whole_instructions(&binary[at..]))?,
    ))
}

/// A module up to the end of its last function.
fn whole_instructions(module: &[u8]) -> &[u8] {
    const FUNCTION_END: u32 = 0x1_0038;
    let (words, mut at, mut end) = (module.as_chunks::<4>().0, 5, module.len());
    while let Some(word) = words
        .get(at)
        .map(|word| u32::from_le_bytes(*word))
        .filter(|word| word >> 16 > 0)
    {
        at += word as usize >> 16;
        if word == FUNCTION_END {
            end = 4 * at;
        }
    }
    &module[..end]
}

/// Writes the text of a build's binaries, and of its program's module, beside them. Returns what kept it from that.
pub fn explain(build: &Path) -> Vec<String> {
    let files = build
        .read_dir()
        .into_iter()
        .flatten()
        .flatten()
        .map(|entry| entry.path());
    let is_binary = |name: &str| name.starts_with(DEVICE_BINARY) && name.ends_with(".bin");
    let binaries = files.filter(|file| {
        file.file_name()
            .is_some_and(|name| is_binary(&name.to_string_lossy()))
    });
    let explain_one = |file: std::path::PathBuf| {
        let Ok(bytes) = std::fs::read(&file) else {
            return Ok(());
        };
        let (ending, text) = text_of(&bytes)?;
        let target = file.with_extension(ending);
        let may_be_edited = target.ends_with(MODULE_TEXT);
        if may_be_edited && target.exists() && !super::dumps::is_as_dumped(&target) {
            return Err(format!("kept {}, which has been edited", target.display()));
        } else if text.is_empty() {
            return Ok(());
        }
        let written = write_atomically(&target, &text).and_then(|()| match may_be_edited {
            true => write_atomically(&receipt_path(&target), receipt(&target, &text).as_bytes()),
            false => Ok(()),
        });
        written.map_err(|error| format!("cannot write {}: {error}", target.display()))
    };
    binaries
        .chain([build.with_file_name(MODULE)])
        .filter_map(|file| explain_one(file).err())
        .collect()
}

#[cfg(test)]
mod tests {
    #[test]
    fn nvidias_binary_is_ptx_up_to_its_terminator() {
        let ptx = "//\n// Generated by NVIDIA NVVM Compiler\n//\n.version 8.0\n.target sm_90\n";
        assert_eq!(
            super::text_of(format!("{ptx}\0").as_bytes()),
            Ok(("ptx", ptx.into()))
        );
    }
}
