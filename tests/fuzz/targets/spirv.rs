//! The reader of SPIR-V's types.

use clreplay_format::spirv_types::of_spirv;
use clreplay_format::types::DataType;
use clreplay_source::spirv::{Op, instructions, literal};
use std::sync::Arc;

const MODULE: &[u8] = include_bytes!(
    "../../../fixtures/format-1/spirv_with_specialization/programs/f60782cdf5c7822d/module.spv"
);

pub fn seeds() -> Vec<Vec<u8>> {
    vec![MODULE.into()]
}

/// Works out the types of all the kernels of a module, and walks through each.
pub fn run(module: &[u8]) {
    let mut kernels = Vec::new();
    for instruction in instructions(module) {
        if let (Some(Op::EntryPoint), [_, _, name @ ..]) =
            (instruction.op, &instruction.operands[..])
        {
            kernels.push(literal(name));
        }
    }
    let types = Arc::new(of_spirv(module, &[], kernels.iter().map(String::as_str)));
    for index in 0..types.table.len() {
        let data_type = DataType::new(types.clone(), index);
        for leaf in data_type.leaves() {
            assert!(leaf.offset + leaf.size <= data_type.size());
        }
    }
}
