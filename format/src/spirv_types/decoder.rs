//! Turns a kernel's instructions into operations on pointers. A pointer that goes into an
//! instruction which is not understood here escapes.

use super::float_bits;
use super::fuel::{Fuel, OutOfFuel};
use super::indexing;
use super::layout::{Content, Id, Shape};
use super::module::{Module, float_of};
use super::offset::Offset;
use super::operation::Operation;
use crate::element::Scalar;
use clreplay_source::spirv::{CLOp, Instruction, Op};
use std::collections::HashSet;

/// The opcode of `OpUntypedVariableKHR`.
const UNTYPED_VARIABLE: u32 = 4418;
/// The opcode of `OpUntypedPrefetchKHR`.
const UNTYPED_PREFETCH: u32 = 4426;

/// Returns the operations of a kernel, and of all that it calls.
pub(super) fn operations_of(
    module: &Module,
    kernel: Id,
    fuel: &mut Fuel,
) -> Result<Vec<Operation>, OutOfFuel> {
    let functions = reachable(module, kernel, fuel)?;
    let code: Vec<&Instruction> = functions.iter().flat_map(|&it| module.body(it)).collect();
    let mut decoder = Decoder {
        module,
        float_bits: float_bits::find(module, &code),
        operations: Vec::new(),
    };
    for function in functions {
        for instruction in module.body(function) {
            let before = decoder.operations.len();
            decoder.decode(function, instruction);
            fuel.spend(decoder.operations.len() - before)?;
        }
    }
    Ok(decoder.operations)
}

/// Returns a function and all that it calls, directly or not.
fn reachable(module: &Module, first: Id, fuel: &mut Fuel) -> Result<Vec<Id>, OutOfFuel> {
    let mut found = Vec::new();
    let mut seen = HashSet::from([first]);
    let mut to_visit = vec![first];
    while let Some(function) = to_visit.pop() {
        found.push(function);
        for Instruction { op, operands, .. } in module.body(function) {
            fuel.spend(operands.len() + 1)?;
            if let (Some(Op::FunctionCall), &[_, _, callee, ..]) = (op, &operands[..])
                && seen.insert(callee)
            {
                to_visit.push(callee);
            }
        }
    }
    Ok(found)
}

struct Decoder<'a> {
    module: &'a Module,
    /// The integers that are the bits of floats.
    float_bits: HashSet<Id>,
    operations: Vec<Operation>,
}

impl Decoder<'_> {
    fn decode(&mut self, function: Id, instruction: &Instruction) {
        if let Some(operations) = indexing::decode(self.module, instruction) {
            self.operations.extend(operations);
        } else if !self.decode_copy(function, instruction)
            && !self.decode_access(instruction)
            && !self.decode_built_in(instruction)
            && !is_harmless(instruction)
        {
            self.decode_unknown(instruction);
        }
    }

    /// Decodes an instruction that passes values on, and returns whether it is one.
    fn decode_copy(&mut self, function: Id, instruction: &Instruction) -> bool {
        match (instruction.op, &instruction.operands[..]) {
            (Some(Op::Variable), &[_, id, ..]) => self.operations.push(Operation::Declare(id)),
            (None, &[_, id, ..]) if instruction.opcode == UNTYPED_VARIABLE => {
                self.operations.push(Operation::Declare(id));
            }
            (Some(op), &[_, to, from, ..]) if is_cast(op) => self.copy(to, from),
            (Some(Op::Select), &[_, to, _, first, second]) => {
                self.copy(to, first);
                self.copy(to, second);
            }
            (Some(Op::Phi), [_, to, pairs @ ..]) => {
                for &from in pairs.iter().step_by(2) {
                    self.copy(*to, from);
                }
            }
            // A function's id stands for what it returns.
            (Some(Op::ReturnValue), &[from]) => self.copy(function, from),
            (Some(Op::FunctionCall), [_, to, callee, arguments @ ..]) if self.has_code(*callee) => {
                self.copy(*to, *callee);
                for (parameter, &argument) in self.module.parameters(*callee).zip(arguments) {
                    self.copy(parameter, argument);
                }
            }
            _ => return false,
        }
        true
    }

    /// Decodes an instruction that reads or writes memory, and returns whether it is one.
    fn decode_access(&mut self, instruction: &Instruction) -> bool {
        let Some(op) = instruction.op else {
            return false;
        };
        match (op, &instruction.operands[..]) {
            (Op::Load | Op::AtomicLoad, &[_, to, pointer, ..]) => self.load(to, pointer),
            (Op::Store, &[pointer, from, ..]) | (Op::AtomicStore, &[pointer, _, _, from]) => {
                self.store(from, pointer);
            }
            (Op::AtomicExchange, &[_, to, pointer, _, _, from])
            | (
                Op::AtomicCompareExchange | Op::AtomicCompareExchangeWeak,
                &[_, to, pointer, _, _, _, from, _],
            ) => {
                self.load(to, pointer);
                self.operations.push(Operation::Store { from, pointer });
            }
            (_, &[_, to, pointer, ..]) if is_atomic_arithmetic(op) => self.load(to, pointer),
            (Op::SubgroupBlockReadINTEL, &[_, value, pointer])
            | (Op::SubgroupBlockWriteINTEL, &[pointer, value]) => {
                self.access_array(pointer, self.scalar_of(value));
            }
            (Op::CopyMemorySized, &[to, from, size, ..]) => {
                let size = self.module.integer(size);
                self.copy_memory(to, from, size.and_then(|it| it.try_into().ok()));
            }
            (Op::CopyMemory, &[to, from, ..]) => {
                let layouts = &self.module.layouts;
                let copied = self.module.type_of(to).and_then(|it| layouts.target_of(it));
                let size = copied.and_then(|it| Some(layouts.get(it)?.size));
                self.copy_memory(to, from, size);
            }
            _ => return false,
        }
        true
    }

    /// Decodes a call of a built-in function that is understood, and returns whether it is one.
    fn decode_built_in(&mut self, instruction: &Instruction) -> bool {
        let (Some(Op::ExtInst), &[_, result, set, number, ref arguments @ ..]) =
            (instruction.op, &instruction.operands[..])
        else {
            return false;
        };
        // The other sets are information for debuggers.
        if Some(set) != self.module.built_ins {
            return true;
        }
        match (CLOp::from_u32(number), arguments) {
            (Some(CLOp::vloadn), &[_, pointer, ..]) => {
                self.access_array(pointer, self.scalar_of(result));
            }
            (Some(CLOp::vstoren), &[value, _, pointer]) => {
                self.access_array(pointer, self.scalar_of(value));
            }
            (
                Some(CLOp::vload_half | CLOp::vload_halfn | CLOp::vloada_halfn),
                &[_, pointer, ..],
            )
            | (
                Some(
                    CLOp::vstore_half
                    | CLOp::vstore_half_r
                    | CLOp::vstore_halfn
                    | CLOp::vstore_halfn_r
                    | CLOp::vstorea_halfn
                    | CLOp::vstorea_halfn_r,
                ),
                &[_, _, pointer, ..],
            ) => self.access_array(pointer, Some(Scalar::Half)),
            // Each has a second result, which it writes through its last argument.
            (Some(CLOp::fract | CLOp::modf | CLOp::sincos), &[.., pointer]) => {
                self.access(pointer, result)
            }
            (Some(CLOp::frexp | CLOp::lgamma_r | CLOp::remquo), &[.., pointer]) => {
                self.access_array(pointer, Some(Scalar::Uint));
            }
            (Some(CLOp::printf | CLOp::prefetch), _) => {}
            _ => self.use_unknown(Some(result), arguments),
        }
        true
    }

    fn decode_unknown(&mut self, instruction: &Instruction) {
        let result = self.module.result_of(instruction);
        let used = &instruction.operands[if result.is_some() { 2 } else { 0 }..];
        self.use_unknown(result, used);
    }

    /// Lets the pointers among some operands escape. An address that is an integer is followed into
    /// the result, since every size or index could be one. A literal may be taken for a value here,
    /// which can only cost a type.
    fn use_unknown(&mut self, result: Option<Id>, operands: &[Id]) {
        for &from in operands {
            if self.module.layout_of(from).is_some_and(|it| it.has_pointer) {
                self.operations.push(Operation::Escape(from));
            }
            if let Some(to) = result {
                self.operations.push(Operation::Derive { to, from });
            }
        }
    }

    fn has_code(&self, function: Id) -> bool {
        let last = self.module.body(function).last();
        last.is_some_and(|it| it.op != Some(Op::FunctionParameter))
    }

    fn copy(&mut self, to: Id, from: Id) {
        let by = Offset::ZERO;
        self.operations.push(Operation::Copy { to, from, by });
    }

    fn load(&mut self, to: Id, pointer: Id) {
        self.operations.push(Operation::Load { to, pointer });
        self.access(pointer, to);
    }

    fn store(&mut self, from: Id, pointer: Id) {
        self.operations.push(Operation::Store { from, pointer });
        self.access(pointer, from);
    }

    fn copy_memory(&mut self, to: Id, from: Id, size: Option<u64>) {
        let size = size.unwrap_or(u64::MAX);
        let copy = Operation::CopyMemory { to, from, size };
        self.operations.push(copy);
        for pointer in [to, from] {
            self.access_at(pointer, Offset::ZERO, Content::Bytes(size));
        }
    }

    /// Notes that the memory behind a pointer is taken for what a value is.
    fn access(&mut self, pointer: Id, value: Id) {
        let Some((of_type, layout)) = self.module.type_of(value).zip(self.module.layout_of(value))
        else {
            self.access_at(pointer, Offset::ZERO, Content::Bytes(u64::MAX));
            return;
        };
        if matches!(layout.shape, Shape::Struct { .. }) {
            let at = Offset::ZERO;
            self.operations.push(Operation::View {
                pointer,
                at,
                of_type,
            });
        }
        let number = self.scalar_of(value).map(Content::Number);
        for (offset, content) in self.module.layouts.pieces(of_type) {
            self.access_at(
                pointer,
                Offset::within_type(offset),
                number.unwrap_or(content),
            );
        }
    }

    /// Notes that the memory behind a pointer is taken for an array of a scalar.
    fn access_array(&mut self, pointer: Id, scalar: Option<Scalar>) {
        let content = scalar.map_or(Content::Bytes(u64::MAX), Content::Number);
        let at = Offset::multiple_of(scalar.map_or(1, Scalar::size) as u64);
        self.access_at(pointer, at, content);
    }

    fn access_at(&mut self, pointer: Id, at: Offset, content: Content) {
        self.operations.push(Operation::Access {
            pointer,
            at,
            content,
        });
    }

    /// Returns the scalar that a number's lanes are meant as.
    fn scalar_of(&self, value: Id) -> Option<Scalar> {
        let scalar = self.module.layout_of(value)?.element()?.scalar;
        if self.float_bits.contains(&value) {
            float_of(scalar.size() as u32 * u8::BITS)
        } else {
            Some(scalar)
        }
    }
}

/// Returns whether an operation gives its first operand another type, and the same bits.
fn is_cast(op: Op) -> bool {
    matches!(
        op,
        Op::Bitcast
            | Op::CopyObject
            | Op::ConvertPtrToU
            | Op::ConvertUToPtr
            | Op::PtrCastToGeneric
            | Op::GenericCastToPtr
            | Op::GenericCastToPtrExplicit
            | Op::PtrCastToCrossWorkgroupINTEL
            | Op::CrossWorkgroupCastToPtrINTEL
    )
}

fn is_atomic_arithmetic(op: Op) -> bool {
    let of_integers = Op::AtomicIIncrement as u32..=Op::AtomicXor as u32;
    of_integers.contains(&(op as u32))
        || matches!(
            op,
            Op::AtomicFAddEXT | Op::AtomicFMinEXT | Op::AtomicFMaxEXT
        )
}

/// Returns whether an instruction neither touches what a pointer leads to, nor passes one on.
fn is_harmless(instruction: &Instruction) -> bool {
    const OPS: [Op; 11] = [
        Op::PtrEqual,
        Op::PtrNotEqual,
        Op::PtrDiff,
        Op::IEqual,
        Op::INotEqual,
        Op::GenericPtrMemSemantics,
        Op::LifetimeStart,
        Op::LifetimeStop,
        Op::Line,
        Op::LoopMerge,
        Op::Switch,
    ];
    instruction.opcode == UNTYPED_PREFETCH || instruction.op.is_some_and(|op| OPS.contains(&op))
}
