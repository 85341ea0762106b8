"""OpenCL kernels, whose control flow has no structure and whose floats are exact."""

from support import assemble, body_opcodes, disassemble, optimise


def kernel(body: str, functions: str = "", decorations: str = "") -> bytes:
    module = assemble(
        f"""OpCapability Addresses
        OpCapability Kernel
        %std = OpExtInstImport "OpenCL.std"
        OpMemoryModel Physical32 OpenCL
        OpEntryPoint Kernel %main "main"
        {decorations}
        %void = OpTypeVoid
        %bool = OpTypeBool
        %int = OpTypeInt 32 0
        %float = OpTypeFloat 32
        %zero = OpConstant %int 0
        %one = OpConstant %int 1
        %two = OpConstant %int 2
        %nought = OpConstant %float 0
        %pair = OpTypeArray %int %two
        %global = OpTypePointer CrossWorkgroup %int
        %local = OpTypePointer Function %int
        %local_pair = OpTypePointer Function %pair
        %takes_two = OpTypeFunction %void %global %global
        %takes_local = OpTypeFunction %int %local
        {functions}
        %main = OpFunction %void None %takes_two
        %p = OpFunctionParameter %global
        %q = OpFunctionParameter %global
        %entry = OpLabel
        {body}
        OpReturn
        OpFunctionEnd""",
        target_env="opencl1.2",
    )
    return optimise(module, "-O", target_env="opencl1.2")


def test_an_irreducible_callee_is_inlined_and_promoted():
    callee = """%count = OpFunction %int None %takes_local
        %n = OpFunctionParameter %local
        %start = OpLabel
        %first = OpLoad %int %n
        %is_one = OpIEqual %bool %first %one
        OpBranchConditional %is_one %left %right
        %left = OpLabel
        %a = OpLoad %int %n
        %doubled = OpIMul %int %a %a
        OpStore %n %doubled
        %is_zero = OpIEqual %bool %doubled %zero
        OpBranchConditional %is_zero %early %right
        %right = OpLabel
        %c = OpLoad %int %n
        %less = OpISub %int %c %one
        OpStore %n %less
        %more = OpUGreaterThan %bool %less %two
        OpBranchConditional %more %left %late
        %early = OpLabel
        OpReturnValue %a
        %late = OpLabel
        OpReturnValue %less
        OpFunctionEnd"""
    body = """%array = OpVariable %local_pair Function
        %cell = OpInBoundsPtrAccessChain %local %array %zero %one
        OpLifetimeStart %array 0
        %x = OpLoad %int %p
        OpStore %cell %x
        %result = OpFunctionCall %int %count %cell
        OpStore %q %result"""
    opcodes = body_opcodes(kernel(body, callee))
    assert [opcodes.count(each) for each in ("OpFunction", "OpVariable", "OpLoad", "OpPhi")] == [1, 0, 1, 3]


def test_an_argument_passed_by_value_is_a_copy():
    callee = """%spoil = OpFunction %int None %takes_local
        %copy = OpFunctionParameter %local
        %start = OpLabel
        OpStore %copy %two
        OpReturnValue %zero
        OpFunctionEnd"""
    body = """%v = OpVariable %local Function
        OpStore %v %one
        %ignored = OpFunctionCall %int %spoil %v
        %after = OpLoad %int %v
        OpStore %p %after"""
    assert " %uint_1\n" in disassemble(kernel(body, callee, "OpDecorate %copy FuncParamAttr ByVal")).split("OpStore")[1]


def test_arguments_may_overlap():
    body = """%x = OpLoad %int %p
        OpStore %q %one
        %y = OpLoad %int %p
        %z = OpLoad %int %p
        %partial = OpIAdd %int %x %y
        %sum = OpIAdd %int %partial %z
        OpStore %p %sum"""
    assert body_opcodes(kernel(body)).count("OpLoad") == 2


def test_library_functions_are_shared_and_removed_but_floats_stay_exact():
    body = """%x = OpLoad %int %p
        %f = OpBitcast %float %x
        %dead = OpExtInst %float %std sin %f
        %root = OpExtInst %float %std sqrt %f
        %same = OpExtInst %float %std sqrt %f
        %product = OpFMul %float %root %nought
        %sum = OpFAdd %float %product %same
        %bits = OpBitcast %int %sum
        OpStore %p %bits"""
    opcodes = body_opcodes(kernel(body))
    assert [opcodes.count(each) for each in ("OpExtInst", "OpFMul", "OpFAdd")] == [1, 1, 1]


def test_a_diamond_becomes_a_select():
    body = """%x = OpLoad %int %p
        %big = OpUGreaterThan %bool %x %two
        OpBranchConditional %big %then %join
        %then = OpLabel
        %less = OpISub %int %x %one
        OpBranch %join
        %join = OpLabel
        %result = OpPhi %int %x %entry %less %then
        OpStore %p %result"""
    opcodes = body_opcodes(kernel(body))
    assert (opcodes.count("OpLabel"), opcodes.count("OpSelect")) == (1, 1)
