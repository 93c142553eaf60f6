//! A *probe*: a kernel that is appended to a source, in which the compiler itself compares the
//! names of types with each of OpenCL's own types, and which writes the answers to a buffer.

use crate::worker::device::{Argument, Device, Kernel, Memory};
use crate::worker::device_info::DeviceInfo;
use clreplay_format::element::{Element, Scalar};
use clreplay_format::launch::Work;
use clreplay_format::memory::Access;
use clreplay_format::program::{Code, Program};
use clreplay_format::text;
use std::collections::{BTreeMap, BTreeSet};

/// How the name of a probe's kernel starts. The index of its part follows.
const KERNEL_PREFIX: &str = "clreplay_types_";

/// A name that may be a typedef, in one part of a program.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Alias {
    /// An index into the program's parts.
    pub part: usize,
    pub name: String,
}

/// The element that each alias stands for, or `None` if it stands for another type.
pub(super) type Meanings = BTreeMap<Alias, Option<Element>>;

/// A probe for some aliases, with a kernel in each part that has any.
pub(super) struct Probe<'a> {
    names_by_part: BTreeMap<usize, Vec<&'a str>>,
    candidates: Vec<Element>,
    info: &'a DeviceInfo,
}

impl<'a> Probe<'a> {
    pub(super) fn new(aliases: &'a BTreeSet<Alias>, info: &'a DeviceInfo) -> Probe<'a> {
        let mut names_by_part = BTreeMap::<usize, Vec<&str>>::new();
        for alias in aliases {
            let names = names_by_part.entry(alias.part).or_default();
            names.push(&alias.name);
        }
        Probe {
            names_by_part,
            candidates: elements_of(info),
            info,
        }
    }

    /// Returns the program with the probe's kernels appended.
    pub(super) fn added_to(&self, program: &Program) -> Program {
        let mut program = program.clone();
        let mut parts = program.parts_mut();
        for (&part, names) in &self.names_by_part {
            if let Code::Source(source) = &mut parts[part].code {
                let probe = probe_source(&kernel_name(part), names, &self.candidates, self.info);
                source.text = [&source.text, probe.as_bytes()].concat().into();
            }
        }
        program
    }

    /// Runs the probe in a build of [`Probe::added_to`]. A kernel that fails to run tells nothing.
    pub(super) fn run<D: Device>(&self, device: &D, built: &D::Program) -> Meanings {
        let mut meanings = Meanings::new();
        for (&part, names) in &self.names_by_part {
            let codes = run_kernel(device, built, &kernel_name(part), names.len());
            for (&name, code) in names.iter().zip(codes.unwrap_or_default()) {
                let name = name.into();
                meanings.insert(Alias { part, name }, self.element_of(code));
            }
        }
        meanings
    }

    fn element_of(&self, code: u8) -> Option<Element> {
        let index = usize::from(code).checked_sub(1)?;
        self.candidates.get(index).copied()
    }
}

/// Returns whether the kernel of this name belongs to a probe.
pub(super) fn is_probe(kernel: &str) -> bool {
    kernel.starts_with(KERNEL_PREFIX)
}

fn kernel_name(part: usize) -> String {
    format!("{KERNEL_PREFIX}{part}")
}

/// Runs one kernel of a probe, and returns the `count` bytes that it writes.
fn run_kernel<D: Device>(
    device: &D,
    built: &D::Program,
    name: &str,
    count: usize,
) -> Option<Vec<u8>> {
    let mut kernel = device.create_kernel(built, name).ok()?;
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

/// Returns one kernel of a probe. For each name it writes a byte: the position, from 1, of the
/// candidate that the name stands for, or else 0.
fn probe_source(kernel: &str, names: &[&str], candidates: &[Element], info: &DeviceInfo) -> String {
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
    probe += &format!("__kernel void {kernel}(__global unsigned char *clreplay_out) {{\n");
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
