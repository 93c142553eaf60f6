//! The instructions that select a part of something: of memory by an access chain, or of a value.

use super::layout::{Id, Shape};
use super::module::Module;
use super::offset::Offset;
use super::operation::Operation;
use crate::element::Scalar;
use clreplay_source::spirv::{Instruction, Op};

/// The opcodes of `OpUntypedAccessChainKHR`, and of its form that stays in bounds.
const UNTYPED_CHAINS: [u32; 2] = [4419, 4420];
/// The opcodes of `OpUntypedPtrAccessChainKHR`, and of its form that stays in bounds.
const UNTYPED_POINTER_CHAINS: [u32; 2] = [4423, 4424];
/// How many instructions deep the computation of a number of bytes is followed.
const MAX_DEPTH: usize = 4;

/// Returns the operations of an instruction, if it is one that selects a part.
pub(super) fn decode(module: &Module, instruction: &Instruction) -> Option<Vec<Operation>> {
    if let Some(chain) = Chain::of(module, instruction) {
        return Some(chain.operations(module));
    }
    match (instruction.op?, &instruction.operands[..]) {
        (Op::CompositeExtract, &[_, to, from, ref indices @ ..]) => {
            let at = place_in_value(module, from, indices).unwrap_or(Offset::ANY);
            Some(vec![Operation::Extract { to, from, at }])
        }
        (Op::CompositeInsert, &[_, to, from, whole, ref indices @ ..]) => {
            let at = place_in_value(module, to, indices).unwrap_or(Offset::ANY);
            let rest = Operation::Copy {
                to,
                from: whole,
                by: Offset::ZERO,
            };
            Some(vec![rest, Operation::Insert { to, from, at }])
        }
        _ => None,
    }
}

/// Returns the offset of the part of a value that literal indices select.
fn place_in_value(module: &Module, value: Id, indices: &[u32]) -> Option<Offset> {
    let mut at = Offset::ZERO;
    let mut of_type = module.type_of(value);
    for &index in indices {
        let (offset, part) = module.part(of_type?, Some(index.into()))?;
        at = at.plus(offset);
        of_type = part;
    }
    Some(at)
}

/// An instruction that makes a pointer from another, as C's `&base[element].member[index]` does.
struct Chain<'a> {
    result: Id,
    base: Id,
    /// The type that `base` is taken to lead to.
    of_type: Option<Id>,
    element: Option<Id>,
    indices: &'a [Id],
}

impl<'a> Chain<'a> {
    fn of(module: &Module, instruction: &'a Instruction) -> Option<Chain<'a>> {
        let (is_typed, has_element) = match instruction.op {
            Some(Op::AccessChain | Op::InBoundsAccessChain) => (true, false),
            Some(Op::PtrAccessChain | Op::InBoundsPtrAccessChain) => (true, true),
            _ if UNTYPED_CHAINS.contains(&instruction.opcode) => (false, false),
            _ if UNTYPED_POINTER_CHAINS.contains(&instruction.opcode) => (false, true),
            _ => return None,
        };
        let (result, of_type, base, mut indices) = match instruction.operands[..] {
            [_, result, base, ref indices @ ..] if is_typed => {
                let pointer_type = module.type_of(base);
                let of_type = pointer_type.and_then(|it| module.layouts.target_of(it));
                (result, of_type, base, indices)
            }
            [_, result, of_type, base, ref indices @ ..] => (result, Some(of_type), base, indices),
            _ => return None,
        };
        let element = has_element.then(|| indices.split_off_first()).flatten();
        Some(Chain {
            result,
            base,
            of_type,
            element: element.copied(),
            indices,
        })
    }

    fn operations(&self, module: &Module) -> Vec<Operation> {
        let mut operations = Vec::new();
        let by = self.walk(module, &mut operations).unwrap_or(Offset::ANY);
        operations.push(Operation::Copy {
            to: self.result,
            from: self.base,
            by,
        });
        operations
    }

    /// Returns how far the result lies from the base, and adds a view of each struct on the way.
    fn walk(&self, module: &Module, views: &mut Vec<Operation>) -> Option<Offset> {
        let mut at = Offset::ZERO;
        if let Some(element) = self.element {
            let size = module.layouts.get(self.of_type?)?.size;
            // Where bytes are counted, the computation of the count tells the element's size.
            let depth = if size == 1 { MAX_DEPTH } else { 0 };
            at = value_of(module, element, depth).times(size as i64);
        }

        let mut part = self.of_type;
        let mut indices = self.indices.iter();
        loop {
            if let Some(of_type) = part
                && matches!(module.layouts.get(of_type)?.shape, Shape::Struct { .. })
            {
                let pointer = self.base;
                views.push(Operation::View {
                    pointer,
                    at,
                    of_type,
                });
            }
            let Some(&index) = indices.next() else {
                return Some(at);
            };
            let is_in_struct = !views.is_empty();
            let first = (is_in_struct && has_like_elements(module, part?)).then_some(0);
            let (offset, inner) = module.part(part?, module.integer(index).or(first))?;
            at = at.plus(offset);
            part = inner;
        }
    }
}

/// Returns what is known of an integer, from at most `depth` of the instructions behind it.
fn value_of(module: &Module, integer: Id, depth: usize) -> Offset {
    if let Some(constant) = module.integer(integer) {
        return Offset::exactly(constant);
    }
    let Some(definition) = module.definition(integer).filter(|_| depth > 0) else {
        return Offset::ANY;
    };
    let operand = |id| value_of(module, id, depth - 1);
    match (definition.op, &definition.operands[..]) {
        (Some(Op::SConvert | Op::UConvert), &[_, _, from]) => operand(from),
        (Some(Op::IAdd), &[_, _, left, right]) => operand(left).plus(operand(right)),
        (Some(Op::ISub), &[_, _, left, right]) => operand(left).minus(operand(right)),
        (Some(Op::IMul), &[_, _, left, right]) => {
            let (left, right) = (operand(left), operand(right));
            match (left.exact(), right.exact()) {
                (Some(factor), _) => right.times(factor),
                (_, Some(factor)) => left.times(factor),
                _ => Offset::ANY,
            }
        }
        (Some(Op::ShiftLeftLogical), &[_, _, shifted, bits]) => {
            power_of_two(module, bits).map_or(Offset::ANY, |it| operand(shifted).times(it))
        }
        (Some(Op::ShiftRightArithmetic | Op::ShiftRightLogical), &[_, _, shifted, bits]) => {
            power_of_two(module, bits).map_or(Offset::ANY, |it| operand(shifted).over(it))
        }
        (Some(Op::BitwiseAnd), &[_, _, _, mask]) => {
            let zeros = module.integer(mask).map(i64::trailing_zeros);
            let step = zeros.and_then(|zeros| 2_i64.checked_pow(zeros));
            Offset::ANY.times(step.unwrap_or(1))
        }
        _ => Offset::ANY,
    }
}

/// Returns two to the power of a constant.
fn power_of_two(module: &Module, exponent: Id) -> Option<i64> {
    2_i64.checked_pow(module.integer(exponent)?.try_into().ok()?)
}

/// Returns whether the first element of an array within a struct can stand for all its elements.
/// That keeps an access to any of them apart from the members around the array.
///
/// Elements that may be addresses must be told apart, and bytes or a single element may be indexed
/// past their end.
fn has_like_elements(module: &Module, array: Id) -> bool {
    let layouts = &module.layouts;
    let Some(&Shape::Array { element, length }) = layouts.get(array).map(|it| &it.shape) else {
        return false;
    };
    let may_be_address = layouts.get(element).is_none_or(|it| {
        it.has_pointer || it.element().is_some_and(|it| it.scalar == Scalar::Ulong)
    });
    length > 1 && layouts.describes_memory(element) && !may_be_address
}
