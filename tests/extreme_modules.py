"""Valid modules that are extreme in one way. Each function takes a size and returns assembly text."""


def each(count: int, line, first: int = 0) -> str:
    return "\n".join(line(i) for i in range(first, count))


def module(body: str, result: str = "%x", *, declarations: str = "", functions: str = "", variables: str = "") -> str:
    """A fragment shader in which `body` makes `result` from the integer %x, the boolean %c and the vector %v."""
    return f"""
OpCapability Shader
OpMemoryModel Logical GLSL450
OpEntryPoint Fragment %main "main" %in %out
OpExecutionMode %main OriginUpperLeft
OpDecorate %in Location 0
OpDecorate %in Flat
OpDecorate %out Location 0
%void = OpTypeVoid
%bool = OpTypeBool
%int = OpTypeInt 32 1
%vec = OpTypeVector %int 2
%action = OpTypeFunction %void
%mapping = OpTypeFunction %int %int
%input = OpTypePointer Input %vec
%output = OpTypePointer Output %int
%local = OpTypePointer Function %int
%zero = OpConstant %int 0
%one = OpConstant %int 1
%two = OpConstant %int 2
%in = OpVariable %input Input
%out = OpVariable %output Output
{declarations}
{functions}
%main = OpFunction %void None %action
%entry = OpLabel
%sum = OpVariable %local Function
{variables}
%v = OpLoad %vec %in
%x = OpCompositeExtract %int %v 0
%c = OpSLessThan %bool %x %one
OpStore %sum %x
{body}
%total = OpLoad %int %sum
%answer = OpIAdd %int %total {result}
OpStore %out %answer
OpReturn
OpFunctionEnd"""


def bump(name: str) -> str:
    return f"%old{name} = OpLoad %int %sum\n%new{name} = OpIMul %int %old{name} %x\nOpStore %sum %new{name}"


def chain(size: int, kind: str, first: str, step: str) -> str:
    """%a0 to %aSIZE, where `step` makes each from the one before, which it calls @."""
    steps = each(size + 1, lambda i: f"%a{i} = " + step.replace("@", f"%a{i - 1}"), 1)
    return f"%a0 = OpCopyObject {kind} {first}\n{steps}"


def vector_chain(size: int, step: str) -> str:
    return module(chain(size, "%vec", "%v", step) + f"\n%r = OpCompositeExtract %int %a{size} 1", "%r")


def sums(size):
    return module(chain(size, "%int", "%x", "OpIAdd %int @ %x"), f"%a{size}")


def squares(size):
    return module(chain(size, "%int", "%x", "OpIMul %int @ @"), f"%a{size}")


def selects(size):
    return module(chain(size, "%int", "%x", "OpSelect %int %c @ %one"), f"%a{size}")


def inserts(size):
    return vector_chain(size, "OpCompositeInsert %vec %x @ 0")


def shuffles(size):
    return vector_chain(size, "OpVectorShuffle %vec @ @ 1 2")


def pointer_copies(size):
    loads = each(size, lambda i: f"%b{i} = OpLoad %int %a{i}\nOpStore %a{i + 1} %b{i}")
    return module(chain(size, "%output", "%out", "OpCopyObject %output @") + f"\nOpStore %a0 %x\n{loads}")


def local_pointer_copies(size):
    return module(chain(size, "%local", "%sum", "OpAccessChain %local @") + f"\n%r = OpLoad %int %a{size}", "%r")


def spec_operations(size):
    steps = each(size + 1, lambda i: f"%s{i} = OpSpecConstantOp %int IAdd %s{i - 1} %s{i - 1}", 1)
    return module("", f"%s{size}", declarations=f"%s0 = OpSpecConstant %int 1\n{steps}")


def pointer_types(size):
    steps = each(size + 1, lambda i: f"%t{i} = OpTypePointer Private %t{i - 1}", 1)
    return module("", declarations=f"%t0 = OpTypePointer Private %int\n{steps}\n%u = OpUndef %t{size}")


def calls(size, fan=1):
    def function(i):
        steps = each(fan, lambda k: f"%r{i}_{k + 1} = OpFunctionCall %int %f{i + 1} %r{i}_{k}")
        last = each(fan, lambda k: f"%r{i}_{k + 1} = OpIMul %int %r{i}_{k} %r{i}_{k}")
        return f"""%f{i} = OpFunction %int None %mapping
%r{i}_0 = OpFunctionParameter %int
%l{i} = OpLabel
{steps if i < size else last}
OpReturnValue %r{i}_{fan}
OpFunctionEnd"""

    return module("%r = OpFunctionCall %int %f0 %x", "%r", functions=each(size + 1, function))


def doubling_calls(size):
    return calls(size, fan=2)


def blocks(size):
    return module(each(size, lambda i: f"OpBranch %b{i}\n%b{i} = OpLabel\n{bump(i)}"))


def open_selection(i):
    return f"OpSelectionMerge %m{i} None\nOpBranchConditional %c %b{i} %m{i}\n%b{i} = OpLabel\n{bump(i)}"


def close_selection(i):
    return f"OpBranch %m{i}\n%m{i} = OpLabel"


def selections(size):
    return module(each(size, lambda i: f"{open_selection(i)}\n{close_selection(i)}"))


def nested_selections(size):
    return module(each(size, open_selection) + "\n" + each(size, lambda i: close_selection(size - 1 - i)))


def open_loop(i, limit="%x", control="None"):
    return f"""OpBranch %p{i}
%p{i} = OpLabel
OpBranch %h{i}
%h{i} = OpLabel
%i{i} = OpPhi %int %zero %p{i} %n{i} %k{i}
%go{i} = OpSLessThan %bool %i{i} {limit}
OpLoopMerge %m{i} %k{i} {control}
OpBranchConditional %go{i} %b{i} %m{i}
%b{i} = OpLabel
{bump(i)}"""


def close_loop(i):
    return f"OpBranch %k{i}\n%k{i} = OpLabel\n%n{i} = OpIAdd %int %i{i} %one\nOpBranch %h{i}\n%m{i} = OpLabel"


def loops(size):
    return module(each(size, lambda i: f"{open_loop(i, '%two', 'Unroll')}\n{close_loop(i)}"))


def endless_unrolling(size):
    """Loops that ask to be unrolled, and count from 0 to -1."""
    body = each(size, lambda i: f"{open_loop(i, '%last', 'Unroll')}\n{close_loop(i)}").replace("OpSLess", "OpULess")
    return module(body, declarations="%last = OpConstant %int -1")


def nested_loops(size, limit="%x", control="None"):
    opened = each(size, lambda i: open_loop(i, limit, control))
    return module(opened + "\n" + each(size, lambda i: close_loop(size - 1 - i)))


def nested_unrolling(size):
    return nested_loops(size, "%two", "Unroll")


def nested_types(size, members=1):
    """A variable of that type is copied whole under a condition, and its innermost member is used."""
    types = each(size + 1, lambda i: f"%t{i} = OpTypeStruct" + f" %t{i - 1}" * members, 2)
    declarations = f"%t1 = OpTypeStruct %int\n{types}\n%whole = OpTypePointer Function %t{size}"
    body = f"""%leaf = OpAccessChain %local %first{" %zero" * size}
OpStore %leaf %x
{open_selection(0)}
%copy = OpLoad %t{size} %first
OpStore %second %copy
{close_selection(0)}
%last = OpLoad %t{size} %second
%r = OpCompositeExtract %int %last{" 0" * size}"""
    variables = "%first = OpVariable %whole Function\n%second = OpVariable %whole Function %null"
    return module(body, "%r", declarations=f"{declarations}\n%null = OpConstantNull %t{size}", variables=variables)


def doubling_types(size):
    return nested_types(size, members=2)
