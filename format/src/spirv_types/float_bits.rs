//! Finds the integers that are only the bits of floats.
//!
//! Atomic exchanges and sub-group block reads take integers, so a float goes through them cast. An
//! integer counts as a float if it is cast to or from one of its own size, and if no instruction
//! computes it or computes with it. Nothing but a float can then be meant by those bits.

use super::layout::Id;
use super::module::Module;
use clreplay_source::spirv::{Instruction, Op};
use std::collections::{HashMap, HashSet};

/// Returns the integers in some code that are the bits of floats.
pub(super) fn find(module: &Module, code: &[&Instruction]) -> HashSet<Id> {
    let mut copies: HashMap<Id, Vec<Id>> = HashMap::new();
    let mut cast = Vec::new();
    let mut computed = Vec::new();
    for instruction in code {
        if let Some(integer) = integer_of_cast(module, instruction) {
            cast.push(integer);
        } else if let Some((result, sources)) = copy(instruction) {
            for source in sources {
                if can_link(module, source) && can_link(module, result) {
                    copies.entry(result).or_default().push(source);
                    copies.entry(source).or_default().push(result);
                }
            }
        } else if !only_moves_or_compares(instruction) {
            computed.extend(&instruction.operands);
        }
    }
    &with_copies(cast, &copies) - &with_copies(computed, &copies)
}

/// Returns the integer of an instruction that casts between an integer and a float of one size.
fn integer_of_cast(module: &Module, instruction: &Instruction) -> Option<Id> {
    let (Some(Op::Bitcast), &[_, to, from]) = (instruction.op, &instruction.operands[..]) else {
        return None;
    };
    let scalar_of = |value| Some(module.layout_of(value)?.element()?.scalar);
    let (to_scalar, from_scalar) = (scalar_of(to)?, scalar_of(from)?);
    let integer = if to_scalar.is_float() { from } else { to };
    (to_scalar.size() == from_scalar.size() && to_scalar.is_float() != from_scalar.is_float())
        .then_some(integer)
}

/// Returns the result of an instruction that passes values on unchanged, and those values.
fn copy(instruction: &Instruction) -> Option<(Id, Vec<Id>)> {
    let [_, result, ref rest @ ..] = instruction.operands[..] else {
        return None;
    };
    let sources = match (instruction.op?, rest) {
        (Op::Phi, pairs) => pairs.iter().copied().step_by(2).collect(),
        (Op::CompositeConstruct, parts) => parts.to_vec(),
        (Op::CopyObject | Op::CompositeExtract, &[source, ..])
        | (Op::AtomicExchange, &[.., source]) => vec![source],
        (Op::CompositeInsert | Op::VectorShuffle, &[first, second, ..])
        | (
            Op::Select | Op::AtomicCompareExchange | Op::AtomicCompareExchangeWeak,
            &[.., first, second],
        ) => vec![first, second],
        _ => return None,
    };
    Some((result, sources))
}

/// Returns whether a value has one meaning for all its uses. A constant is shared by them, and the
/// flag of an exchange only travels beside its value.
fn can_link(module: &Module, value: Id) -> bool {
    let op = module.definition(value).and_then(|it| it.op);
    let is_constant = matches!(
        op,
        Some(Op::Constant | Op::ConstantNull | Op::ConstantComposite | Op::Undef)
    );
    !is_constant && !module.is_bool(value)
}

fn only_moves_or_compares(instruction: &Instruction) -> bool {
    const OPS: [Op; 8] = [
        Op::Load,
        Op::Store,
        Op::AtomicLoad,
        Op::AtomicStore,
        Op::SubgroupBlockReadINTEL,
        Op::SubgroupBlockWriteINTEL,
        Op::IEqual,
        Op::INotEqual,
    ];
    instruction.op.is_some_and(|op| OPS.contains(&op))
}

/// Returns some values, with all that are copied to or from them.
fn with_copies(mut to_visit: Vec<Id>, copies: &HashMap<Id, Vec<Id>>) -> HashSet<Id> {
    let mut found = HashSet::new();
    while let Some(value) = to_visit.pop() {
        if found.insert(value) {
            to_visit.extend(copies.get(&value).into_iter().flatten());
        }
    }
    found
}
