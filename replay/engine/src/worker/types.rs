//! Asks the compiler for a kernel's parameters, and for what their typedefs stand for.

use super::cl::Session;
use clreplay_format::element::{Element, Scalar};
use clreplay_format::launch::Work;
use clreplay_format::program::{Code, Program};
use clreplay_format::signature::{Parameter, Signature};
use clreplay_source::tokens;
use std::fmt::Write;
use std::path::Path;

const PROBE: &str = "clreplay_types";

pub fn signature(
    session: &Session,
    program: &Program,
    kernel: &str,
    folder: &Path,
) -> Option<Signature> {
    let mut informative = program.clone();
    for part in informative
        .parts_mut()
        .into_iter()
        .filter(|part| matches!(part.code, Code::Source(_)))
    {
        part.options = Some(format!(
            "{} -cl-kernel-arg-info",
            part.options.take().unwrap_or_default()
        ));
    }
    let mut signature = session
        .build(&informative, folder)
        .ok()?
        .kernel(kernel)
        .ok()?
        .signature()?;
    // A name for an image or a sampler cannot be probed, which must not cost the buffers their types.
    if !resolve_aliases(
        session,
        program,
        kernel,
        folder,
        signature.iter_mut().collect(),
    ) {
        let pointers = signature
            .iter_mut()
            .filter(|it| it.type_name.ends_with('*'));
        resolve_aliases(session, program, kernel, folder, pointers.collect());
    }
    Some(signature)
}

/// Gives each parameter whose type is a bare name the element that it stands for. Returns whether the compiler answered.
fn resolve_aliases(
    session: &Session,
    program: &Program,
    kernel: &str,
    folder: &Path,
    mut open: Vec<&mut Parameter>,
) -> bool {
    let name = |it: &Parameter| {
        it.type_name
            .strip_suffix('*')
            .unwrap_or(&it.type_name)
            .to_owned()
    };
    let is_alias = |name: &str| tokens::tokens(name).eq([name]) && name != "void";
    open.retain(|it| it.element.is_none() && !it.is_opaque() && is_alias(&name(it)));
    let names: Vec<_> = open.iter().map(|it| name(it)).collect();
    if names.is_empty() {
        return true;
    }
    // Only the part that defines the kernel knows what the names mean there.
    let parts = program.parts();
    let owners = (0..parts.len())
        .filter(|&at| parts.len() == 1 || clreplay_format::signature::mentions(parts[at], kernel));
    let answers: Vec<_> = owners
        .filter_map(|owner| resolve(session, program, owner, &names, folder))
        .collect();
    let Some(first) = answers.first() else {
        return false;
    };
    if answers.iter().all(|answer| answer == first) {
        open.into_iter()
            .zip(first)
            .for_each(|(parameter, element)| parameter.element = *element);
    }
    true
}

/// Appends a kernel that compares each name with every built-in type, and runs it.
fn resolve(
    session: &Session,
    program: &Program,
    part: usize,
    names: &[String],
    folder: &Path,
) -> Option<Vec<Option<Element>>> {
    let available = |element: &Element| match element.scalar {
        Scalar::Double => session.info.has("cl_khr_fp64"),
        Scalar::Half => session.info.has("cl_khr_fp16") || element.lanes == 1,
        _ => true,
    };
    let elements: Vec<_> = Element::all().filter(available).collect();
    let mut probe = String::from("\n\n");
    for extension in ["cl_khr_fp64", "cl_khr_fp16"]
        .into_iter()
        .filter(|name| session.info.has(name))
    {
        let _ = writeln!(probe, "#pragma OPENCL EXTENSION {extension} : enable");
    }
    // Some programs redefine `float` or `half`.
    probe.extend(elements.iter().map(|element| format!("#undef {element}\n")));
    let _ = writeln!(
        probe,
        "__kernel void {PROBE}(__global unsigned char *clreplay_out) {{"
    );
    for (at, name) in names.iter().enumerate() {
        let test = |(code, element)| {
            // A typedef may hold the address space too.
            let same = |space| {
                format!(
                    "__builtin_types_compatible_p(const volatile {name} *, const volatile {space} {element} *)"
                )
            };
            format!("{code} * ({} | {})", same(""), same("__global"))
        };
        let _ = writeln!(
            probe,
            "clreplay_out[{at}] = {};",
            (1..)
                .zip(&elements)
                .map(test)
                .collect::<Vec<_>>()
                .join(" | ")
        );
    }
    let mut program = program.clone();
    let Code::Source(source) = &mut program.parts_mut().swap_remove(part).code else {
        return None;
    };
    source.text = [&source.text[..], probe.as_bytes(), b"}\n"].concat().into();

    let kernel = session.build(&program, folder).ok()?.kernel(PROBE).ok()?;
    let out = session
        .buffer(
            names.len() as u64,
            clreplay_format::memory::Access::ReadWrite,
        )
        .ok()?;
    kernel.set_memory(0, &out).ok()?;
    session
        .launch(
            &kernel,
            &Work {
                global: vec![1],
                ..Work::default()
            },
        )
        .ok()?;
    let mut codes = vec![0; names.len()];
    out.read(0, &mut codes).ok()?;
    Some(
        codes
            .iter()
            .map(|&code| elements.get(usize::from(code).checked_sub(1)?).copied())
            .collect(),
    )
}
