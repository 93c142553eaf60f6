//! The types that a module declares, and where their parts lie.

use super::{Assembly, parameter_types};
use clreplay_format::program::Constant;
use clreplay_format::types::Kind;

/// The declaration that makes the parameter a pointer to `%s`.
const POINTER_TO_S: &str = "%type = OpTypePointer CrossWorkgroup %s";

/// Returns the type of a parameter that points to the `%s` of these declarations.
fn pointer_to_s(annotations: &str, declarations: &str) -> String {
    let declarations = &format!("{declarations}\n{POINTER_TO_S}");
    Assembly {
        annotations,
        declarations,
        ..Assembly::default()
    }
    .parameter()
}

#[test]
fn members_are_aligned_unless_the_struct_is_packed() {
    let declarations = "%float3 = OpTypeVector %float 3
                        %s = OpTypeStruct %uchar %float3 %uint";
    assert_eq!(
        pointer_to_s("", declarations),
        "{0: uchar, 16: float3, 32: uint}/48*"
    );
    let in_group = "OpDecorate %group CPacked
                    %group = OpDecorationGroup
                    OpGroupDecorate %group %s";
    for packed in ["OpDecorate %s CPacked", in_group] {
        assert_eq!(
            pointer_to_s(packed, declarations),
            "{0: uchar, 1: float3, 17: uint}/21*"
        );
    }
}

#[test]
fn a_struct_and_its_members_have_the_names_of_the_source() {
    let module = Assembly {
        annotations: "OpName %type \"class.sycl::_V1::__generated_range.32\"
                      OpMemberName %type 1 \"mass\"",
        declarations: "%type = OpTypeStruct %uint %float",
        ..Assembly::default()
    };
    let data_type = parameter_types(&module.assemble(), &[]).remove(0).unwrap();
    assert_eq!(data_type.name(), Some("sycl::range"));
    let Kind::Struct(members) = data_type.kind() else {
        panic!("{data_type} is no struct");
    };
    assert_eq!([&members[0].name, &members[1].name], ["field0", "mass"]);
}

#[test]
fn a_struct_that_may_be_a_union_is_bytes() {
    let with_tail = "%tail = OpTypeArray %uchar %eight
                     %s = OpTypeStruct %float %tail";
    assert_eq!(
        pointer_to_s("OpName %s \"union.U\"", with_tail),
        "12 bytes*"
    );
    assert_eq!(pointer_to_s("", with_tail), "12 bytes*");
    assert_eq!(pointer_to_s("", "%s = OpTypeStruct %float"), "4 bytes*");
    assert_eq!(
        pointer_to_s("OpName %s \"struct.S\"", with_tail),
        "S{0: float, 4: uchar[8]}/12*"
    );
}

#[test]
fn a_layout_that_is_in_doubt_gives_no_type() {
    let pair = "%s = OpTypeStruct %uint %float";
    assert_eq!(
        pointer_to_s("OpMemberDecorate %s 1 Offset 4", pair),
        "{0: uint, 4: float}/8*"
    );
    assert_eq!(
        pointer_to_s("OpMemberDecorate %s 1 Offset 16", pair),
        "void*"
    );
    assert_eq!(pointer_to_s("", "%s = OpTypeStruct %bool %float"), "void*");
    let header = "%data = OpTypeArray %uint %one
                  %s = OpTypeStruct %float %data";
    assert_eq!(pointer_to_s("", header), "void*");
}

#[test]
fn an_array_has_the_length_that_the_application_set() {
    let module = Assembly {
        annotations: "OpDecorate %length SpecId 7",
        declarations: "%length = OpSpecConstant %uint 2
                       %array = OpTypeArray %float %length
                       %type = OpTypeStruct %array %uint",
        ..Assembly::default()
    };
    assert_eq!(module.parameter(), "{0: float[2], 8: uint}/12");
    let bytes = 5_u32.to_le_bytes().into();
    let specialized = module.specialized_parameter(&[Constant { id: 7, bytes }]);
    assert_eq!(specialized, "{0: float[5], 20: uint}/24");
}

#[test]
fn a_struct_may_point_to_its_own_kind_with_addresses_of_either_size() {
    let mut module = Assembly {
        annotations: "OpName %node \"struct.Node\"",
        declarations: "OpTypeForwardPointer %type CrossWorkgroup
                       %node = OpTypeStruct %float %type
                       %type = OpTypePointer CrossWorkgroup %node",
        ..Assembly::default()
    };
    assert_eq!(module.parameter(), "Node{0: float, 8: Node*}/16*");
    module.has_short_addresses = true;
    assert_eq!(module.parameter(), "Node{0: float, 4: Node*}/8*");
}

#[test]
fn an_integer_is_signed_if_the_compiler_says_so() {
    let spelled = |types: &str| format!("%spelled = OpString \"kernel_arg_type.k.{types}\"");
    let integers = "%s = OpTypeVector %uint 4";
    assert_eq!(pointer_to_s(&spelled("int4*,int,"), integers), "int4*");
    assert_eq!(pointer_to_s(&spelled("float4*,int,"), integers), "uint4*");
}

#[test]
fn a_sampler_has_no_type() {
    let declarations = "%type = OpTypeSampler";
    assert_eq!(
        Assembly {
            declarations,
            ..Assembly::default()
        }
        .parameter(),
        "unknown"
    );
}

#[test]
fn a_struct_that_doubles_or_nests_without_end_has_no_type() {
    for members in ["%PART %PART", "%PART %uint"] {
        let mut declarations = String::from("%s0 = OpTypeStruct %uint %uint\n");
        for level in 1..200 {
            let members = members.replace("PART", &format!("s{}", level - 1));
            declarations += &format!("%s{level} = OpTypeStruct {members}\n");
        }
        declarations += "%s = OpTypeStruct %s199 %uint";
        assert_eq!(pointer_to_s("", &declarations), "void*");
    }
}
