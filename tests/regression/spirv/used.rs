//! The types of pointers that are declared as pointers to bytes, as those of C++ are.

use super::Assembly;

/// Code that writes a float to element `%i` behind `%p`.
const WRITES_FLOAT: &str = "
    %floats = OpBitcast %to_float %p
    %element = OpPtrAccessChain %to_float %floats %i
    OpStore %element %half_a_unit";

/// The types of a struct of two pointers to bytes, which is passed by value.
const TWO_POINTERS: &str = "
    %pair = OpTypeStruct %to_uchar %to_uchar
    %type = OpTypePointer Function %pair
    %private_ulong = OpTypePointer Function %ulong
    %sixteen = OpConstant %uint 16";

/// A function that the module imports.
const IMPORTED: &str = "
    %imported = OpFunction %void None %signature
    %anything = OpFunctionParameter %type
    OpFunctionEnd";

/// Returns a module whose kernel does this with a pointer to bytes.
fn with_bytes(code: &str) -> Assembly<'_> {
    Assembly {
        declarations: "%type = OpTypePointer CrossWorkgroup %uchar",
        code,
        ..Assembly::default()
    }
}

/// Returns the type of a pointer to bytes, of which a kernel writes floats and also does this.
fn after_floats_and(more: &str) -> String {
    let code = format!("{WRITES_FLOAT}\n%integers = OpBitcast %to_uint %p\n{more}");
    Assembly {
        functions: IMPORTED,
        ..with_bytes(&code)
    }
    .parameter()
}

#[test]
fn a_pointer_has_the_type_that_all_its_accesses_have() {
    assert_eq!(with_bytes(WRITES_FLOAT).parameter(), "float*");
    assert_eq!(with_bytes("%byte = OpLoad %uchar %p").parameter(), "uchar*");
    assert_eq!(with_bytes("").parameter(), "void*");
}

#[test]
fn a_pointer_has_no_type_if_any_access_may_disagree() {
    for more in [
        "OpStore %integers %i",
        "%count = OpAtomicIIncrement %uint %integers %one %zero",
        "%byte = OpLoad %uchar %p",
        "OpCopyMemorySized %p %elsewhere %eight",
        "%nothing = OpFunctionCall %void %imported %p",
        "OpStore %elsewhere %p",
        "%anywhere = OpPtrAccessChain %to_uchar %p %i
         %unaligned = OpBitcast %to_float %anywhere
         OpStore %unaligned %half_a_unit",
    ] {
        assert_eq!(after_floats_and(more), "void*", "{more}");
    }
}

#[test]
fn an_integer_counts_as_a_float_only_while_nothing_computes_with_it() {
    let exchange = "%bits = OpBitcast %uint %half_a_unit
                    %seen = OpAtomicLoad %uint %integers %one %zero
                    %old = OpAtomicCompareExchange %uint %integers %one %zero %zero %bits %seen";
    assert_eq!(after_floats_and(exchange), "float*");
    let with_sum = format!("{exchange}\n%sum = OpIAdd %uint %old %one");
    assert_eq!(after_floats_and(&with_sum), "void*");
}

#[test]
fn only_in_cpp_does_the_use_as_a_float_overrule_a_declared_integer() {
    let mut module = Assembly {
        declarations: "%type = OpTypePointer CrossWorkgroup %uint",
        code: WRITES_FLOAT,
        ..Assembly::default()
    };
    assert_eq!(module.parameter(), "uint*");
    module.annotations = "OpSource OpenCL_CPP 100000";
    assert_eq!(module.parameter(), "float*");
}

#[test]
fn in_cpp_a_declared_type_is_dropped_if_an_access_contradicts_it() {
    let with_count = &format!(
        "{WRITES_FLOAT}
         %integers = OpBitcast %to_uint %p
         OpStore %integers %i"
    );
    let mut module = Assembly {
        annotations: "OpSource OpenCL_CPP 100000",
        declarations: "%type = OpTypePointer CrossWorkgroup %float",
        code: WRITES_FLOAT,
        ..Assembly::default()
    };
    assert_eq!(module.parameter(), "float*");
    module.code = with_count;
    assert_eq!(module.parameter(), "void*");
}

#[test]
fn accesses_at_a_stride_make_a_struct_whose_other_bytes_stay_unknown() {
    let code = "%four = OpConstant %uint 4
                %offset = OpShiftLeftLogical %uint %i %four
                %first = OpPtrAccessChain %to_uchar %p %offset
                %mass = OpBitcast %to_float %first
                OpStore %mass %half_a_unit
                %third = OpPtrAccessChain %to_uchar %first %eight
                %id = OpBitcast %to_uint %third
                OpStore %id %i";
    assert_eq!(
        with_bytes(code).parameter(),
        "{0: float, 4: 4 bytes, 8: uint, 12: 4 bytes}/16*"
    );
}

#[test]
fn a_struct_that_memory_is_indexed_as_is_its_type_if_the_accesses_suit_it() {
    let parameter = |access: &str| {
        let code = format!(
            "%bodies = OpBitcast %to_body %p
             %mass = OpPtrAccessChain %to_float %bodies %i %one
             {access}"
        );
        let module = Assembly {
            annotations: "OpName %body \"struct.Body\"",
            declarations: "%type = OpTypePointer CrossWorkgroup %uchar
                           %body = OpTypeStruct %uint %float
                           %to_body = OpTypePointer CrossWorkgroup %body",
            ..with_bytes(&code)
        };
        module.parameter()
    };
    assert_eq!(
        parameter("OpStore %mass %half_a_unit"),
        "Body{0: uint, 4: float}/8*"
    );
    let as_integer = "%integer = OpBitcast %to_uint %mass
                      OpStore %integer %i";
    assert_eq!(parameter(as_integer), "{0: 4 bytes, 4: uint}/8*");
}

#[test]
fn an_index_into_a_members_array_stays_within_that() {
    let parameter = |code| {
        let module = Assembly {
            declarations: "%type = OpTypePointer CrossWorkgroup %uchar
                           %position = OpTypeArray %float %eight
                           %body = OpTypeStruct %position %uint
                           %to_body = OpTypePointer CrossWorkgroup %body",
            ..with_bytes(code)
        };
        module.parameter()
    };
    let within_array = "%bodies = OpBitcast %to_body %p
                        %place = OpPtrAccessChain %to_float %bodies %i %zero %i
                        OpStore %place %half_a_unit";
    assert_eq!(parameter(within_array), "{0: float[8], 32: uint}/36*");
    let from_its_start = "%bodies = OpBitcast %to_body %p
                          %first = OpPtrAccessChain %to_float %bodies %i %zero %zero
                          %place = OpPtrAccessChain %to_float %first %i
                          OpStore %place %half_a_unit";
    assert_eq!(parameter(from_its_start), "void*");
}

#[test]
fn a_count_of_bytes_is_followed_through_shifts() {
    let parameter = |right_shift: u32| {
        let code = format!(
            "%bits = OpConstant %uint {right_shift}
             %high = OpShiftLeftLogical %uint %i %eight
             %offset = OpShiftRightArithmetic %uint %high %bits
             %place = OpPtrAccessChain %to_uchar %p %offset
             %element = OpBitcast %to_float %place
             OpStore %element %half_a_unit"
        );
        with_bytes(&code).parameter()
    };
    assert_eq!(parameter(6), "float*");
    assert_eq!(parameter(7), "void*");
    assert_eq!(parameter(9), "void*");
}

#[test]
fn a_pointer_in_a_struct_is_followed_through_a_copy_a_call_and_an_integer() {
    let code = "%copy = OpVariable %type Function
                OpCopyMemorySized %copy %p %sixteen
                %address = OpFunctionCall %ulong %second_of %copy
                %floats = OpConvertUToPtr %to_float %address
                OpStore %floats %half_a_unit";
    let functions = &format!(
        "%second_of = OpFunction %ulong None %signature
         %this = OpFunctionParameter %type
         %entry = OpLabel
         %words = OpBitcast %private_ulong %this
         %second = OpPtrAccessChain %private_ulong %words %one
         %word = OpLoad %ulong %second
         OpReturnValue %word
         OpFunctionEnd
         {IMPORTED}"
    );
    let mut module = Assembly {
        annotations: "OpDecorate %p FuncParamAttr ByVal",
        declarations: TWO_POINTERS,
        code,
        functions,
        ..Assembly::default()
    };
    assert_eq!(module.parameter(), "{0: void*, 8: float*}/16");

    let with_escape = format!("{code}\n%nothing = OpFunctionCall %void %imported %copy");
    module.code = &with_escape;
    assert_eq!(module.parameter(), "{0: void*, 8: void*}/16");
}

#[test]
fn a_pointer_in_memory_is_followed_too() {
    let code = "%to_pointer = OpTypePointer CrossWorkgroup %to_float
                %rows = OpBitcast %to_pointer %p
                %place = OpPtrAccessChain %to_pointer %rows %i
                %row = OpLoad %to_float %place
                OpStore %row %half_a_unit";
    assert_eq!(with_bytes(code).parameter(), "float**");
}

#[test]
fn an_untyped_pointer_is_followed_like_one_to_bytes() {
    // The assembler may not know `OpTypeUntypedPointerKHR` and `OpUntypedPtrAccessChainKHR`, so
    // they are written as their lengths and opcodes.
    let module = Assembly {
        declarations: "%nothing = OpTypeVoid
                       !0x00031141 %type !5",
        code: "!0x00061147 %type %element %float %p %i
               OpStore %element %half_a_unit",
        ..Assembly::default()
    };
    assert_eq!(module.parameter(), "float*");
}

#[test]
fn a_pointer_that_takes_too_long_to_follow_has_no_type() {
    // Each copy stands before the one that it copies, so a round takes the pointer one step on.
    const COPIES: usize = 5000;
    let mut code = format!("{WRITES_FLOAT}\n");
    for step in (1..COPIES).rev() {
        code += &format!("%copy{step} = OpCopyObject %type %copy{}\n", step - 1);
    }
    code += "%copy0 = OpCopyObject %type %p";
    assert_eq!(with_bytes(&code).parameter(), "void*");
}
