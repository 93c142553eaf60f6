//! Asks a device's compiler for a kernel's parameters, and for what their typedefs stand for.
//!
//! A driver reports a type as the source spells it, such as `real*`. To learn that `real` is
//! `float`, a *probe* is appended to the source: a kernel in which the compiler itself compares
//! `real` with each of OpenCL's own types, and which writes the answer to a buffer.

use super::device::{Argument, Device, Kernel, Memory};
use super::device_info::DeviceInfo;
use clreplay_format::element::{Element, Scalar};
use clreplay_format::launch::Work;
use clreplay_format::memory::Access;
use clreplay_format::program::{Code, Program};
use clreplay_format::signature::{Parameter, Signature, mentions};
use clreplay_format::text;
use clreplay_source::tokens;
use std::path::Path;

/// The name of the probe's kernel.
const PROBE_KERNEL: &str = "clreplay_types";

/// Returns the parameters of `kernel`, or `None` if the program does not build or the driver does
/// not tell. Headers are laid out under `folder`.
pub(super) fn ask_compiler(
    device: &impl Device,
    program: &Program,
    kernel: &str,
    folder: &Path,
) -> Option<Signature> {
    let built = device.build(&with_argument_info(program), folder).ok()?;
    let mut signature = device.create_kernel(&built, kernel).ok()?.signature()?;

    let prober = Prober {
        device,
        program,
        kernel,
        folder,
    };
    let mut aliased: Vec<_> = signature.iter_mut().filter(|it| is_aliased(it)).collect();
    if prober.resolve(&mut aliased).is_err() {
        // A probe for a name that stands for an image or a sampler does not compile. That must not
        // cost the buffers their types.
        aliased.retain(|parameter| parameter.type_name.ends_with('*'));
        let _ = prober.resolve(&mut aliased);
    }
    Some(signature)
}

/// Returns the program with the option that makes a compiler keep the parameters' names and types.
fn with_argument_info(program: &Program) -> Program {
    let mut program = program.clone();
    for part in program.parts_mut() {
        if matches!(part.code, Code::Source(_)) {
            part.options
                .get_or_insert_default()
                .push_str(" -cl-kernel-arg-info");
        }
    }
    program
}

/// Returns the name of the parameter's type, or of the type that it points to.
fn base_type(parameter: &Parameter) -> &str {
    let name = &parameter.type_name;
    name.strip_suffix('*').unwrap_or(name)
}

/// Returns whether the parameter's type is a single unknown name, which may be a typedef.
fn is_aliased(parameter: &Parameter) -> bool {
    let name = base_type(parameter);
    let is_one_token = tokens::tokens(name).eq([name]);
    parameter.element.is_none() && !parameter.is_opaque() && is_one_token && name != "void"
}

/// The error of a probe that could not be built or run.
struct Unanswered;

/// What is needed to probe the types of one kernel.
struct Prober<'a, D> {
    device: &'a D,
    program: &'a Program,
    kernel: &'a str,
    folder: &'a Path,
}

impl<D: Device> Prober<'_, D> {
    /// Gives each parameter the element that its type's name stands for, if there is one.
    fn resolve(&self, parameters: &mut [&mut Parameter]) -> Result<(), Unanswered> {
        if parameters.is_empty() {
            return Ok(());
        }
        let names: Vec<_> = parameters.iter().map(|it| base_type(it)).collect();
        // Only the part that defines the kernel knows what the names mean there.
        let parts = self.program.parts();
        let answers: Vec<_> = (0..parts.len())
            .filter(|&part| parts.len() == 1 || mentions(parts[part], self.kernel))
            .filter_map(|part| self.probe(part, &names))
            .collect();
        let elements = answers.first().ok_or(Unanswered)?;
        // If several parts may define the kernel and they disagree, nothing is guessed.
        if answers.iter().all(|answer| answer == elements) {
            for (parameter, element) in parameters.iter_mut().zip(elements) {
                parameter.element = *element;
            }
        }
        Ok(())
    }

    /// Returns what each name stands for in the part of the program with this index.
    fn probe(&self, part: usize, names: &[&str]) -> Option<Vec<Option<Element>>> {
        let info = self.device.info();
        let candidates = elements_of(info);
        let mut program = self.program.clone();
        let Code::Source(source) = &mut program.parts_mut().swap_remove(part).code else {
            return None;
        };
        let probe = probe_source(names, &candidates, info);
        source.text = [&source.text, probe.as_bytes()].concat().into();

        let codes = self.run_probe(&program, names.len())?;
        let element_of = |code: u8| candidates.get(usize::from(code).checked_sub(1)?).copied();
        Some(codes.into_iter().map(element_of).collect())
    }

    /// Builds and runs the probe, and returns the `count` bytes that it writes.
    fn run_probe(&self, program: &Program, count: usize) -> Option<Vec<u8>> {
        let device = self.device;
        let built = device.build(program, self.folder).ok()?;
        let mut kernel = device.create_kernel(&built, PROBE_KERNEL).ok()?;
        let output = device.create_buffer(count as u64, Access::ReadWrite).ok()?;
        kernel.set_argument(0, Argument::Object(&output)).ok()?;
        let one_item = Work {
            global: vec![1],
            ..Work::default()
        };
        kernel.launch(&one_item).ok()?;
        let mut codes = vec![0; count];
        output.read(0, &mut codes).ok()?;
        Some(codes)
    }
}

/// Returns the scalars and vectors that the device's compiler has.
fn elements_of(info: &DeviceInfo) -> Vec<Element> {
    let is_available = |element: &Element| match element.scalar {
        Scalar::Double => info.has("cl_khr_fp64"),
        // Every device has pointers to a scalar `half`.
        Scalar::Half => info.has("cl_khr_fp16") || element.lanes == 1,
        _ => true,
    };
    Element::all().filter(is_available).collect()
}

/// Returns the probe. For each name it writes a byte: the position, from 1, of the candidate that
/// the name stands for, or else 0.
fn probe_source(names: &[&str], candidates: &[Element], info: &DeviceInfo) -> String {
    // The source before it may end in the middle of a line, or in a backslash.
    let mut probe = String::from("\n\n");
    for extension in ["cl_khr_fp64", "cl_khr_fp16"] {
        if info.has(extension) {
            probe += &format!("#pragma OPENCL EXTENSION {extension} : enable\n");
        }
    }
    // Some programs redefine `float` or `half` as macros.
    for element in candidates {
        probe += &format!("#undef {element}\n");
    }
    probe += &format!("__kernel void {PROBE_KERNEL}(__global unsigned char *clreplay_out) {{\n");
    for (index, name) in names.iter().enumerate() {
        let numbered = (1..).zip(candidates);
        let terms =
            numbered.map(|(code, element)| format!("{code} * {}", is_same_type(name, element)));
        probe += &format!("clreplay_out[{index}] = {};\n", text::join(terms, " | "));
    }
    probe + "}\n"
}

/// Returns an expression of OpenCL C that is 1 if `name` stands for `element`, and otherwise 0.
fn is_same_type(name: &str, element: &Element) -> String {
    // A typedef may hold qualifiers, and an address space too.
    let in_space = |space: &str| {
        format!(
            "__builtin_types_compatible_p(const volatile {name} *, const volatile {space} {element} *)"
        )
    };
    format!("({} | {})", in_space(""), in_space("__global"))
}
