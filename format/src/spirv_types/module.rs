//! A module's declarations: its kernels, functions, types, constants and names.

use super::layout::{Id, Layout, Layouts, Shape};
use super::offset::Offset;
use crate::element::Scalar;
use crate::program::Constant;
use crate::types::AddressSpace;
use clreplay_source::spirv::{
    self, AddressingModel, Decoration, FunctionParameterAttribute, Instruction, Op, SourceLanguage,
    StorageClass, literal,
};
use std::collections::HashMap;
use std::ops::{Range, RangeInclusive};

/// The opcodes from `OpTypeVoid` to `OpTypeForwardPointer`.
const TYPE_OPCODES: RangeInclusive<u32> = Op::TypeVoid as u32..=Op::TypeForwardPointer as u32;
/// The opcode of `OpTypeUntypedPointerKHR`.
const TYPE_UNTYPED_POINTER: u32 = 4417;
/// How a string begins in which a compiler lists a kernel's types as the source spells them.
const SPELLED_TYPES_PREFIX: &str = "kernel_arg_type.";

/// All that is looked up in a module.
#[derive(Default)]
pub(super) struct Module {
    instructions: Vec<Instruction>,
    pub layouts: Layouts,
    /// The function of each kernel, by the kernel's name.
    pub kernels: HashMap<String, Id>,
    /// The types of a kernel's parameters as its source spells them, each followed by a comma.
    pub spelled_types: HashMap<String, String>,
    pub names: HashMap<Id, String>,
    /// The names of members, by their struct and their place in it.
    pub member_names: HashMap<(Id, u32), String>,
    /// The set of extended instructions that holds OpenCL's built-in functions.
    pub built_ins: Option<Id>,
    /// Whether it was compiled from C++.
    pub is_cpp: bool,
    /// Where the instructions of each function lie.
    functions: HashMap<Id, Range<usize>>,
    /// Every type, also those without a layout, with the operation that declares it.
    types: HashMap<Id, Option<Op>>,
    /// Where the instruction lies that gives each value.
    definitions: HashMap<Id, usize>,
    /// The value of each integer constant.
    integers: HashMap<Id, i64>,
    notes: HashMap<Id, Notes>,
    /// The offsets that decorations state, by struct and member.
    stated_offsets: HashMap<(Id, u32), u32>,
}

/// What decorations say of a type or a value.
#[derive(Clone, Copy, Default)]
struct Notes {
    is_packed: bool,
    is_by_value: bool,
    specialization: Option<u32>,
    array_stride: Option<u32>,
}

impl Module {
    pub fn read(bytes: &[u8], constants: &[Constant]) -> Module {
        let constants: HashMap<u32, &[u8]> = constants
            .iter()
            .map(|constant| (constant.id, &constant.bytes[..]))
            .collect();
        let instructions = spirv::instructions(bytes);
        let mut module = Module::default();
        let mut open_function = None;
        for (place, instruction) in instructions.iter().enumerate() {
            match (instruction.op, &instruction.operands[..]) {
                (Some(Op::Function), &[_, id, ..]) => open_function = Some((id, place)),
                (Some(Op::FunctionEnd), _) => {
                    if let Some((id, start)) = open_function.take() {
                        module.functions.insert(id, start + 1..place);
                    }
                }
                _ => {}
            }
            module.read_annotation(instruction);
            module.read_declaration(instruction, place, &constants);
        }
        module.instructions = instructions;
        module
    }

    /// Returns a function's parameters and code.
    pub fn body(&self, function: Id) -> &[Instruction] {
        let range = self.functions.get(&function).cloned();
        &self.instructions[range.unwrap_or_default()]
    }

    /// Returns a function's parameters.
    pub fn parameters(&self, function: Id) -> impl Iterator<Item = Id> {
        let body = self.body(function).iter();
        let before_code = body.take_while(|it| it.op != Some(Op::Label));
        before_code.filter_map(|it| match (it.op, &it.operands[..]) {
            (Some(Op::FunctionParameter), &[_, id]) => Some(id),
            _ => None,
        })
    }

    /// Returns the value that an instruction gives. Only such an instruction starts with a type
    /// that is declared before it.
    pub fn result_of(&self, instruction: &Instruction) -> Option<Id> {
        match instruction.operands[..] {
            [of_type, id, ..] if self.types.contains_key(&of_type) => Some(id),
            _ => None,
        }
    }

    pub fn definition(&self, value: Id) -> Option<&Instruction> {
        Some(&self.instructions[*self.definitions.get(&value)?])
    }

    pub fn type_of(&self, value: Id) -> Option<Id> {
        Some(self.definition(value)?.operands[0])
    }

    /// Returns the layout of a value's type.
    pub fn layout_of(&self, value: Id) -> Option<&Layout> {
        self.layouts.get(self.type_of(value)?)
    }

    pub fn is_bool(&self, value: Id) -> bool {
        let declaration = self.type_of(value).and_then(|it| self.types.get(&it));
        declaration == Some(&Some(Op::TypeBool))
    }

    /// Returns the value of an integer constant, as a signed number.
    pub fn integer(&self, value: Id) -> Option<i64> {
        self.integers.get(&value).copied()
    }

    /// Returns whether a parameter that is declared as a pointer is in truth what it points to.
    pub fn is_by_value(&self, parameter: Id) -> bool {
        self.notes_on(parameter).is_by_value
    }

    /// Returns the offset and the type of the part that an index selects within a type. The parts
    /// of a vector have no type here.
    pub fn part(&self, whole: Id, index: Option<i64>) -> Option<(Offset, Option<Id>)> {
        let indices = index.map_or(Offset::ANY, Offset::exactly);
        let layout = self.layouts.get(whole)?;
        match layout.shape {
            Shape::Struct { ref members, .. } => {
                let &(offset, member) = members.get(usize::try_from(index?).ok()?)?;
                Some((Offset::within_type(offset), Some(member)))
            }
            Shape::Array { element, length } => {
                Some((indices.times((layout.size / length) as i64), Some(element)))
            }
            Shape::Number(vector) => Some((indices.times(vector.scalar.size() as i64), None)),
            Shape::Pointer { .. } => None,
        }
    }

    fn notes_on(&self, id: Id) -> Notes {
        self.notes.get(&id).copied().unwrap_or_default()
    }

    /// Reads an instruction that describes the module or something in it. Those come first.
    fn read_annotation(&mut self, instruction: &Instruction) {
        let Some(op) = instruction.op else {
            return;
        };
        match (op, &instruction.operands[..]) {
            (Op::MemoryModel, &[addressing, _]) if self.types.is_empty() => {
                self.layouts.pointer_size = match AddressingModel::from_u32(addressing) {
                    Some(AddressingModel::Physical32) => Some(4),
                    Some(AddressingModel::Physical64) => Some(8),
                    _ => None,
                };
            }
            (Op::Source, &[language, ..]) => {
                self.is_cpp = language == SourceLanguage::OpenCL_CPP as u32;
            }
            (Op::ExtInstImport, [id, name @ ..]) if literal(name) == "OpenCL.std" => {
                self.built_ins = Some(*id);
            }
            (Op::EntryPoint, [_, id, name @ ..]) => {
                self.kernels.insert(literal(name), *id);
            }
            (Op::String, [_, text @ ..]) => {
                let text = literal(text);
                let listed = text.strip_prefix(SPELLED_TYPES_PREFIX);
                if let Some((kernel, types)) = listed.and_then(|it| it.split_once('.')) {
                    self.spelled_types.insert(kernel.into(), types.into());
                }
            }
            (Op::Name, [id, name @ ..]) => {
                self.names.insert(*id, literal(name));
            }
            (Op::MemberName, [id, member, name @ ..]) => {
                self.member_names.insert((*id, *member), literal(name));
            }
            (Op::Decorate, [id, decoration, details @ ..]) => {
                self.decorate(*id, *decoration, details.first().copied());
            }
            (Op::MemberDecorate, &[id, member, decoration, offset])
                if decoration == Decoration::Offset as u32 =>
            {
                self.stated_offsets.insert((id, member), offset);
            }
            (Op::GroupDecorate, [group, targets @ ..]) => {
                let shared = self.notes_on(*group);
                for &target in targets {
                    let notes = self.notes.entry(target).or_default();
                    notes.is_packed |= shared.is_packed;
                    notes.is_by_value |= shared.is_by_value;
                }
            }
            _ => {}
        }
    }

    fn decorate(&mut self, id: Id, decoration: u32, detail: Option<u32>) {
        let notes = self.notes.entry(id).or_default();
        match Decoration::from_u32(decoration) {
            Some(Decoration::CPacked) => notes.is_packed = true,
            Some(Decoration::SpecId) => notes.specialization = detail,
            Some(Decoration::ArrayStride) => notes.array_stride = detail,
            Some(Decoration::FuncParamAttr) => {
                notes.is_by_value |= detail == Some(FunctionParameterAttribute::ByVal as u32);
            }
            _ => {}
        }
    }

    /// Reads an instruction that declares a type or gives a value.
    fn read_declaration(
        &mut self,
        instruction: &Instruction,
        place: usize,
        constants: &HashMap<u32, &[u8]>,
    ) {
        let opcode = instruction.opcode;
        if TYPE_OPCODES.contains(&opcode) || opcode == TYPE_UNTYPED_POINTER {
            if let [id, ref details @ ..] = instruction.operands[..] {
                self.types.insert(id, instruction.op);
                if let Some(layout) = self.lay_out(instruction.op, id, details) {
                    self.layouts.add(id, layout);
                }
            }
        } else if let Some(id) = self.result_of(instruction) {
            self.definitions.insert(id, place);
            if let Some(integer) = self.evaluate(instruction, constants) {
                self.integers.insert(id, integer);
            }
        }
    }

    /// Returns the layout of a type that is being declared.
    ///
    /// Decorations that place members or elements are for shaders, and an OpenCL driver may or may
    /// not heed them. So a type has no layout if they contradict OpenCL's rules.
    fn lay_out(&self, op: Option<Op>, id: Id, details: &[u32]) -> Option<Layout> {
        let layouts = &self.layouts;
        match (op, details) {
            (Some(Op::TypeInt), &[bits, _]) => Layouts::number(integer_of(bits)?, 1),
            // A further operand would name another encoding, such as bfloat16.
            (Some(Op::TypeFloat), &[bits]) => Layouts::number(float_of(bits)?, 1),
            (Some(Op::TypeVector), &[scalar, lanes]) => {
                Layouts::number(layouts.get(scalar)?.element()?.scalar, lanes)
            }
            (Some(Op::TypePointer), &[class, target]) => {
                layouts.pointer(space_of(class), Some(target))
            }
            (Some(Op::TypeForwardPointer) | None, &[class]) => {
                layouts.pointer(space_of(class), None)
            }
            (Some(Op::TypeArray), &[element, length]) => {
                let stride = layouts.get(element)?.size;
                let stated = self.notes_on(id).array_stride;
                let agrees = stated.is_none_or(|stated| u64::from(stated) == stride);
                let length = self.integer(length)?.try_into().ok()?;
                layouts.array(element, length).filter(|_| agrees)
            }
            (Some(Op::TypeStruct), members) => {
                let name = self.names.get(&id).map(String::as_str);
                let layout = layouts.structure(members, self.notes_on(id).is_packed, name)?;
                self.has_stated_offsets(id, &layout).then_some(layout)
            }
            _ => None,
        }
    }

    fn has_stated_offsets(&self, id: Id, layout: &Layout) -> bool {
        let Shape::Struct { members, .. } = &layout.shape else {
            return true;
        };
        (0..).zip(members).all(|(member, &(offset, _))| {
            let stated = self.stated_offsets.get(&(id, member));
            stated.is_none_or(|&stated| u64::from(stated) == offset)
        })
    }

    /// Returns the value of an integer constant that is being declared.
    fn evaluate(&self, instruction: &Instruction, constants: &HashMap<u32, &[u8]>) -> Option<i64> {
        let [of_type, id, ref words @ ..] = instruction.operands[..] else {
            return None;
        };
        let element = self.layouts.get(of_type)?.element()?;
        let scalar = element.scalar;
        if scalar.is_float() || element.lanes > 1 {
            return None;
        }
        let specialization = self.notes_on(id).specialization;
        let set = specialization.and_then(|it| constants.get(&it));
        let bits = match (instruction.op?, set, words) {
            (Op::ConstantNull, ..) => 0,
            (Op::SpecConstant, Some(bytes), _) => scalar.bits(bytes.get(..scalar.size())?),
            (Op::Constant | Op::SpecConstant, _, &[low]) => low.into(),
            (Op::Constant | Op::SpecConstant, _, &[low, high]) => {
                u64::from(high) << u32::BITS | u64::from(low)
            }
            _ => return None,
        };
        let unused_bits = u64::BITS as usize - scalar.size() * u8::BITS as usize;
        Some((bits << unused_bits).cast_signed() >> unused_bits)
    }
}

/// Returns the integer of this width. SPIR-V's have no sign, and count as unsigned.
fn integer_of(bits: u32) -> Option<Scalar> {
    match bits {
        8 => Some(Scalar::Uchar),
        16 => Some(Scalar::Ushort),
        32 => Some(Scalar::Uint),
        64 => Some(Scalar::Ulong),
        _ => None,
    }
}

/// Returns the float of this width.
pub(super) fn float_of(bits: u32) -> Option<Scalar> {
    match bits {
        16 => Some(Scalar::Half),
        32 => Some(Scalar::Float),
        64 => Some(Scalar::Double),
        _ => None,
    }
}

fn space_of(storage_class: u32) -> AddressSpace {
    match StorageClass::from_u32(storage_class) {
        Some(StorageClass::UniformConstant) => AddressSpace::Constant,
        Some(StorageClass::Workgroup) => AddressSpace::Local,
        Some(StorageClass::Function) => AddressSpace::Private,
        Some(StorageClass::Generic) => AddressSpace::Generic,
        _ => AddressSpace::Global,
    }
}
