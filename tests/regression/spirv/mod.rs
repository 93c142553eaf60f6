//! Types from SPIR-V: as a module declares them, as its kernels use them, and as drivers lay them
//! out.

mod compiled;
mod declared;
mod layouts;
mod used;

use crate::harness::Sandbox;
use clreplay_format::program::Constant;
use clreplay_format::spirv_types::of_spirv;
use clreplay_format::types::{DataType, Kind};
use std::sync::Arc;

/// The types and constants that every assembled module has.
const COMMON_DECLARATIONS: &str = "
    %void = OpTypeVoid
    %bool = OpTypeBool
    %uchar = OpTypeInt 8 0
    %uint = OpTypeInt 32 0
    %ulong = OpTypeInt 64 0
    %float = OpTypeFloat 32
    %zero = OpConstant %uint 0
    %one = OpConstant %uint 1
    %eight = OpConstant %uint 8
    %half_a_unit = OpConstant %float 0.5
    %to_uchar = OpTypePointer CrossWorkgroup %uchar
    %to_uint = OpTypePointer CrossWorkgroup %uint
    %to_float = OpTypePointer CrossWorkgroup %float
    %signature = OpTypeFunction %void";

/// The parts of a module in assembly. Its kernel `k` has the parameter `%p` of the type `%type`,
/// and an integer `%i`.
#[derive(Clone, Copy, Default)]
struct Assembly<'a> {
    has_short_addresses: bool,
    annotations: &'a str,
    declarations: &'a str,
    code: &'a str,
    /// The functions that the kernel calls.
    functions: &'a str,
}

impl Assembly<'_> {
    fn assemble(&self) -> Vec<u8> {
        let bits = if self.has_short_addresses { 32 } else { 64 };
        let Assembly {
            annotations,
            declarations,
            code,
            functions,
            ..
        } = self;
        let text = format!(
            "%built_ins = OpExtInstImport \"OpenCL.std\"
             OpMemoryModel Physical{bits} OpenCL
             OpEntryPoint Kernel %k \"k\"
             {annotations}
             {COMMON_DECLARATIONS}
             {declarations}
             %k = OpFunction %void None %signature
             %p = OpFunctionParameter %type
             %i = OpFunctionParameter %uint
             %start = OpLabel
             {code}
             OpReturn
             OpFunctionEnd
             {functions}"
        );
        let sandbox = Sandbox::new();
        sandbox.write("k.spvasm", text);
        sandbox.shell("spirv-as k.spvasm -o k.spv").exits(0);
        sandbox.read("k.spv")
    }

    /// Returns the type of `%p`, in the words of [`describe`].
    fn parameter(&self) -> String {
        self.specialized_parameter(&[])
    }

    fn specialized_parameter(&self, constants: &[Constant]) -> String {
        let types = parameter_types(&self.assemble(), constants);
        types[0].as_ref().map_or("unknown".into(), describe)
    }
}

/// Compiles `k.cl` to `k.spv`, and returns that.
fn compile(sandbox: &Sandbox, options: &str) -> Vec<u8> {
    let commands = format!(
        "clang-15 -c -target spir64 -cl-std=CL1.2 {options} -emit-llvm k.cl -o k.bc
         llvm-spirv-15 --spirv-max-version=1.0 k.bc -o k.spv"
    );
    sandbox.shell(&commands).exits(0);
    sandbox.read("k.spv")
}

/// Returns the type of each parameter of a module's kernel `k`.
fn parameter_types(module: &[u8], constants: &[Constant]) -> Vec<Option<DataType>> {
    let types = Arc::new(of_spirv(module, constants, ["k"]));
    let data_type = |index| DataType::new(types.clone(), index);
    let parameters = types.kernels["k"].iter();
    parameters.map(|it| it.of_type.map(data_type)).collect()
}

/// Words a type with its layout: `Body{0: float, 4: 12 bytes}/16*`. A struct within a pointer
/// within itself is only named.
fn describe(data_type: &DataType) -> String {
    describe_within(data_type, &[])
}

fn describe_within(data_type: &DataType, outer: &[&str]) -> String {
    let name = data_type.name().unwrap_or_default();
    match data_type.kind() {
        Kind::Struct(_) if !name.is_empty() && outer.contains(&name) => name.into(),
        Kind::Struct(members) => {
            let outer = [outer, &[name]].concat();
            let members: Vec<String> = members
                .iter()
                .map(|it| format!("{}: {}", it.offset, describe_within(&it.of_type, &outer)))
                .collect();
            format!("{name}{{{}}}/{}", members.join(", "), data_type.size())
        }
        Kind::Pointer {
            target: Some(target),
            ..
        } => format!("{}*", describe_within(&target, outer)),
        Kind::Opaque => format!("{} bytes", data_type.size()),
        _ => data_type.to_string(),
    }
}
