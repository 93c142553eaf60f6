//! A *probe*: a kernel that is appended to a source, and that writes the compiler's answers to some
//! [`Questions`] to a buffer.

use super::layout::{Answers, Meaning};
use super::questions::{ELEMENT_MACRO, Questions};
use super::reading::Reading;
use super::report;
use crate::worker::device::Device;
use crate::worker::device_info::DeviceInfo;
use clreplay_format::element::{Element, Scalar};
use clreplay_format::program::{Code, Program};
use clreplay_format::text;
use clreplay_format::types::Builder;

/// How the name of a probe's kernel starts. The index of its part follows.
const KERNEL_PREFIX: &str = "clreplay_types_";
/// The bytes of one answer.
const ANSWER_BYTES: usize = size_of::<u64>();

/// A probe for some names of types in one part of a program.
pub(super) struct Probe<'a> {
    part: usize,
    reading: &'a Reading<'a>,
    questions: Questions,
    /// The scalars and vectors that a type may be, by their spellings.
    candidates: Vec<(String, Element)>,
    info: &'a DeviceInfo,
}

impl<'a> Probe<'a> {
    pub fn new(
        part: usize,
        reading: &'a Reading,
        names: &[&str],
        info: &'a DeviceInfo,
    ) -> Probe<'a> {
        Probe {
            part,
            reading,
            questions: Questions::about(names, &reading.shapes),
            candidates: elements_of(info),
            info,
        }
    }

    /// Appends its kernel to its part of the program.
    pub fn add_to(&self, program: &mut Program) {
        if let Code::Source(source) = &mut program.parts_mut()[self.part].code {
            source.text = [&source.text, self.source().as_bytes()].concat().into();
        }
    }

    /// Runs its kernel, adds the types to the table, and returns what each name stands for.
    pub fn run<D: Device>(
        &self,
        device: &D,
        built: &D::Program,
        table: &mut Builder,
    ) -> Vec<(String, Meaning)> {
        let size = self.questions.expressions.len() * ANSWER_BYTES;
        let Some(report) = report::of_kernel(device, built, &self.kernel_name(), size) else {
            return Vec::new();
        };
        let values = report.as_chunks().0.iter().copied().map(u64::from_le_bytes);
        let answers = Answers {
            questions: &self.questions,
            reading: self.reading,
            values: values.collect(),
            candidates: self
                .candidates
                .iter()
                .map(|(_, element)| *element)
                .collect(),
        };
        answers.add_to(table)
    }

    fn kernel_name(&self) -> String {
        format!("{KERNEL_PREFIX}{}", self.part)
    }

    fn source(&self) -> String {
        // The source before it may end in the middle of a line, or in a backslash.
        let mut probe = String::from("\n\n");
        for extension in ["cl_khr_fp64", "cl_khr_fp16"] {
            if self.info.has(extension) {
                probe += &format!("#pragma OPENCL EXTENSION {extension} : enable\n");
            }
        }
        // Some programs redefine `float` or `half` as macros.
        for element in Element::all() {
            probe += &format!("#undef {element}\n");
        }
        // A macro that the compiler defines, as PoCL does for `step`, has renamed the member too.
        for word in self
            .questions
            .words
            .intersection(&self.reading.defined_macros)
        {
            probe += &format!("#undef {word}\n");
        }
        probe += &self.element_macro();

        let kernel = self.kernel_name();
        probe += &format!("__kernel void {kernel}(__global unsigned long *clreplay_out) {{\n");
        for (index, expression) in self.questions.expressions.iter().enumerate() {
            probe += &format!("clreplay_out[{index}] = {expression};\n");
        }
        probe + "}\n"
    }

    /// Returns the definition of a macro that gives the position, from 1, of the candidate that is
    /// the type of its argument, or else 0.
    fn element_macro(&self) -> String {
        let terms = (1..).zip(&self.candidates).map(|(code, (name, _))| {
            format!("__builtin_types_compatible_p(__typeof__(clreplay_x), {name}) ? {code}")
        });
        let choice = text::join(terms, " : ");
        format!("#define {ELEMENT_MACRO}(clreplay_x) ({choice} : 0)\n")
    }
}

/// Returns whether the kernel of this name belongs to a probe.
pub(super) fn is_probe(kernel: &str) -> bool {
    kernel.starts_with(KERNEL_PREFIX)
}

/// Returns the scalars and vectors that the device's compiler has.
fn elements_of(info: &DeviceInfo) -> Vec<(String, Element)> {
    let is_available = |element: &Element| match element.scalar {
        Scalar::Double => info.has("cl_khr_fp64"),
        // Every device has pointers to a scalar `half`.
        Scalar::Half => info.has("cl_khr_fp16") || element.lanes == 1,
        _ => true,
    };
    let elements = Element::all().filter(is_available);
    let mut candidates: Vec<_> = elements.map(|it| (it.to_string(), it)).collect();
    // To a compiler that is another type than `char`.
    let signed_char = "signed char";
    candidates.extend(signed_char.parse().map(|it| (signed_char.into(), it)));
    candidates
}
