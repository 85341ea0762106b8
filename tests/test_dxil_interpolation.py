"""`--legalize-interpolation` on DXC's high-level modules."""

import re

import pytest

import bitcode
from support import DATA, hone

FOLDER = DATA / "interpolation"
EVALUATION = r'@"?dx\.hl\.op\.[^@]*?\(i32 (?:15|16|17|19), (?:<(\d+) x \w+>|\w+) ([%\w.]+)'

# What each evaluation reads, in order: a parameter's number and a lane, with [] for an array's element.
# `dxc -O3` evaluates the same, except that it rejects copy-precise.
LEGAL = {
    "array-constant-index": ["2.0 2.1", "1.0 1.1"],
    "array-input-dynamic-index": ["1[].0 1[].1"],
    "branch-copy-before": ["1.0 1.1", "1.0 1.1", "1.0 1.1"],
    "branch-overwritten-elsewhere": ["1.0 1.1"],
    "copy-chain": ["1.0 1.1 1.2 1.3"],
    "copy-debug-info": ["1.2 1.0"],
    "copy-precise": ["1.0 1.1"],
    "copy-scalar": ["1"],
    "direct": ["1.0 1.1", "1.0 1.1", "1.0 1.1"],
    "function-out-and-return": ["1.0 1.2"],
    "function-parameter": ["1.0 1.1", "2.0 2.1"],
    "loop-copy-before": ["1.0 1.1 1.2 1.3"],
    "matrix-from-inputs": ["1.0 2.1"],
    "matrix-row": ["1.3 1.4 1.5"],
    "static-global": ["1.0 1.1", "1.0 1.1"],
    "static-struct": ["1.0 1.1 1.2 1.3"],
    "struct-member": ["2.0 2.1 2.2"],
    "swizzle-overwrite": ["1.0 1.1 1.2 2"],
    "swizzle-read": ["1.2 1.0 1.0 1.2"],
    "swizzle-write": ["1.1 2 1.0"],
    "vertex-copy": ["1.0 1.1 1.2", "1.0 1.1 1.2", "1.0 1.1 1.2"],
    "vertex-function": ["1.0 1.1", "1.0 1.1"],
}


def legalise(module: bytes) -> bytes:
    return hone("opt", "--legalize-interpolation", "-", "-o", "-", stdin=module, text=False).stdout


def refusal(module: bytes) -> str:
    return hone("opt", "--legalize-interpolation", "-", "-o", "-", stdin=module, status=2).stderr


def evaluated(text: str) -> list[str]:
    """Follows each lane of each operand as DXC's lowering does, and fails at anything else."""
    definitions = dict(re.findall(r"^  (%\S+) = (.*)", text, re.MULTILINE))
    parameters = re.findall(r"%[\w.]+(?=[,)])", re.search(r"^define .*@main\((.*)", text, re.MULTILINE)[1])

    def source(value: str, lane: int | None) -> str:
        suffix = "" if lane is None else f".{lane}"
        if value in parameters:
            return f"{parameters.index(value)}{suffix}"
        line = definitions[value]
        if found := re.match(r"extractelement <.*> (\S+), i\d+ (\d+)", line):
            return source(found[1], int(found[2]))
        if found := re.match(r"insertelement <.*?> ([^,]+), \w+ (\S+), i\d+ (\d+)", line):
            return source(found[2], None) if int(found[3]) == lane else source(found[1], lane)
        if found := re.match(r"shufflevector <(\d+) x \w+> (\S+), <.*?> (\S+), <.*?> <(.*)>", line):
            second, lane = divmod(int(found[4].split(", ")[lane].split()[1]), int(found[1]))
            return source(found[2 + second], lane)
        if found := re.match(r"call .*MatToVec.*, \S+ (%\w+)\)", line):
            return source(found[1], lane)
        pointer = re.match(r"load .*\* (%[\w.]+)", line)[1]
        base, indices = re.match(r"getelementptr .*\* (%[\w.]+), i32 0, (.*)", definitions[pointer]).groups()
        row, *column = (index.split()[1] for index in indices.split(", ") if index.startswith("i32"))
        return f"{parameters.index(base)}[{row if row.isdigit() else ''}]" + "".join(f".{c}" for c in column) + suffix

    return [
        " ".join(source(value, lane) for lane in (range(int(lanes)) if lanes else [None]))
        for lanes, value in re.findall(EVALUATION, text)
    ]


def shader(body: str, declarations: str = "") -> bytes:
    """A pixel shader. In `body`, `eval TYPE VALUE` is EvaluateAttributeCentroid, and V2 is the type of %a and %b."""
    body = re.sub(r"eval (\S+) (\S+)", r"call \1 @dx.hl.op.rn.\1(i32 16, \1 \2)", body)
    source = f"""
        declare V2 @dx.hl.op.rn.V2(i32, V2)
        declare float @dx.hl.op.rn.float(i32, float)
        {declarations}
        define void @main(V2* %out, V2 %a, V2 %b, [2 x V2]* %rows, i32 %k, i1 %c) {{
        entry:
            {body}
            ret void
        }}
        !dx.shaderModel = !{{!0}}
        !dx.fnprops = !{{!1}}
        !dx.options = !{{!2}}
        !0 = !{{!"ps", i32 6, i32 6}}
        !1 = !{{void (V2*, V2, V2, [2 x V2]*, i32, i1)* @main, i32 0, i1 false}}
        !2 = !{{i32 0}}
        """
    return bitcode.assemble(re.sub(r"(?<!\.)V2", "<2 x float>", source))


def legalised(body: str, declarations: str = "") -> str:
    text = bitcode.disassemble(legalise(shader(body, declarations)))
    bitcode.run("llvm-as-14", stdin=text.encode(), text=False)  # which verifies it
    return text


@pytest.mark.parametrize("name", LEGAL)
def test_each_operand_comes_straight_from_its_input(name):
    output = legalise((FOLDER / f"{name}.before.bc").read_bytes())
    assert evaluated(bitcode.disassemble(output)) == LEGAL[name]
    assert legalise(output) == output


@pytest.mark.parametrize(
    ("name", "line", "cause"),
    [
        ("bad-arithmetic", 5, "computed on line 4"),
        ("bad-array-choice", 4, "between 'FOG' and 'HEIGHT'"),
        ("bad-branch-choice", 6, "between 'TEXCOORD0' and 'TEXCOORD1'"),
        ("bad-constant-buffer", 8, "read from 'Settings'"),
    ],
)
def test_an_operand_that_is_no_input_is_an_error_on_its_line(name, line, cause):
    message = refusal((FOLDER / f"{name}.before.bc").read_bytes())
    assert re.match(rf"{name}\.hlsl:{line}:\d+: error: .*{cause}", message)


def test_variables_that_no_evaluation_uses_stay():
    text = bitcode.disassemble(legalise((FOLDER / "vertex-copy.before.bc").read_bytes()))
    assert re.findall(r"%([a-z]\w*) = alloca", text) == ["a", "b", "c"]


def test_a_module_with_nothing_to_do_is_unchanged():
    module = (DATA / "viewid" / "ps-early-return.dxil").read_bytes()
    assert legalise(module) == module


def test_a_promoted_variable_stays_visible_to_the_debugger():
    text = bitcode.disassemble(legalise((FOLDER / "copy-debug-info.before.bc").read_bytes()))
    names = dict(re.findall(r'^(!\d+) = !DILocalVariable\(name: "(\w+)"', text, re.MULTILINE))
    values = {
        names[node]: value for value, node in re.findall(r"dbg.value\(metadata <.*> (\S+), metadata (!\d+)", text)
    }
    assert values["normal"] == values["n"] == "%1"
    assert f"{values['side']} = shufflevector" in text


@pytest.mark.parametrize(("layout", "offsets"), [("", [32, 96]), (", !dx.dbg.varlayout !4", [8 + 64, 8 + 512 + 64])])
def test_each_element_of_a_promoted_array_is_described_as_a_piece(layout, offsets):
    body = f"""%array = alloca [2 x [2 x float]]
        call void @llvm.dbg.declare(metadata [2 x [2 x float]]* %array, metadata !3, metadata !3){layout}
        %x = extractelement V2 %a, i32 0
        %p = getelementptr [2 x [2 x float]], [2 x [2 x float]]* %array, i32 0, i32 0, i32 1
        %q = getelementptr [2 x [2 x float]], [2 x [2 x float]]* %array, i32 0, i32 1, i32 1
        store float %x, float* %p
        store float %x, float* %q
        %v = load float, float* %q
        eval float %v"""
    declarations = """declare void @llvm.dbg.declare(metadata, metadata, metadata)
        !used = !{!3, !4}
        !3 = !{}
        !4 = !{i32 8, i32 512, i32 2, i32 64, i32 2}"""
    text = hone("dump", "-", stdin=legalise(shader(body, declarations))).stdout
    assert re.findall(r"debug record 29: 0 157 (\d+) 32", text) == [str(offset) for offset in offsets]
    assert text.count("= DebugValue") == 2


def test_lifetime_markers_go_with_their_variable_alone():
    def marked(name):
        return f"""%{name} = alloca V2
            %{name}8 = bitcast V2* %{name} to i8*
            call void @llvm.lifetime.end.p0i8(i64 8, i8* %{name}8)
            """

    text = legalised(
        marked("copy") + marked("other") + "store V2 %a, V2* %copy\n%v = load V2, V2* %copy\neval V2 %v",
        "declare void @llvm.lifetime.end.p0i8(i64, i8*)",
    )
    assert evaluated(text) == ["1.0 1.1"]
    assert "%copy" not in text
    assert "%other8 = bitcast <2 x float>* %other" in text
    assert text.count("call void @llvm.lifetime") == 1


def test_a_lane_is_followed_past_a_phi_with_repeated_edges():
    text = legalised("""
        %v = alloca V2
        store V2 %a, V2* %v
        switch i32 %k, label %change [i32 0, label %join  i32 1, label %join]
        change: %x = getelementptr V2, V2* %v, i32 0, i32 0
        store float 1.0, float* %x
        br label %join
        never: store V2 %b, V2* %v
        br label %join
        join: %whole = load V2, V2* %v
        %y = extractelement V2 %whole, i32 1
        eval float %y""")
    assert evaluated(text) == ["1.1"]
    assert "alloca" not in text


def test_a_lane_that_is_never_set_takes_another_input():
    assert evaluated(legalised("%v = shufflevector V2 %b, V2 undef, <2 x i32> <i32 undef, i32 0>\neval V2 %v")) == [
        "2.0 2.0"
    ]


def test_a_promoted_vector_is_never_indexed_at_run_time():
    text = legalised("""
        %v = alloca V2
        store V2 %a, V2* %v
        %whole = load V2, V2* %v
        eval V2 %whole
        %lane = getelementptr V2, V2* %v, i32 0, i32 %k
        %old = load float, float* %lane
        store float 2.0, float* %lane
        %new = load V2, V2* %v
        store V2 %new, V2* %out""")
    assert evaluated(text) == ["1.0 1.1"]
    assert not re.search("element .* %k", text)
    assert re.findall(r"icmp eq i32 %k, (\d)", text) == ["1", "0", "1"]
    assert len(re.findall(r"select i1 %\d+, float 2.0", text)) == 2


def test_a_static_array_leaves_no_aggregate_values():
    def element(index):
        return f"float* getelementptr ([900 x float], [900 x float]* @table, i32 0, i32 {index})"

    text = legalised(
        f"""%x = extractelement V2 %b, i32 1
        store float %x, {element(5)}
        %five = load float, {element(5)}
        eval float %five
        %six = load float, {element(6)}
        %sum = fadd float %six, %five""",
        "@table = internal global [900 x float] zeroinitializer",
    )
    assert evaluated(text) == ["2.1"]
    assert "%sum = fadd float 0.000000e+00, %x" in text
    assert "value " not in text


def test_an_operand_is_followed_through_what_the_front_end_writes():
    text = legalised(
        """%copy = alloca [2 x V2]
        %pair = alloca [2 x V2]
        %exact = alloca V2, !dx.precise !2
        %to = bitcast [2 x V2]* %copy to i8*
        %from = bitcast [2 x V2]* %rows to i8*
        call void @llvm.memcpy.p0i8.p0i8.i64(i8* %to, i8* %from, i64 16, i32 1, i1 false)
        %row = getelementptr inbounds [2 x V2], [2 x V2]* %copy, i32 0, i32 1
        %first = getelementptr inbounds [2 x V2], [2 x V2]* %pair, i32 0, i32 0
        %next = getelementptr inbounds V2, V2* %first, i32 1
        %second = getelementptr inbounds [2 x V2], [2 x V2]* %pair, i32 0, i32 1
        store V2 %a, V2* %first
        store V2 %b, V2* %next
        store V2 %a, V2* %exact
        %u = load V2, V2* %row
        %v = load V2, V2* %second
        %w = load V2, V2* %exact
        eval V2 %u
        eval V2 %v
        eval V2 %w""",
        "declare void @llvm.memcpy.p0i8.p0i8.i64(i8*, i8*, i64, i32, i1)",
    )
    assert evaluated(text) == ["3[1].0 3[1].1", "2.0 2.1", "1.0 1.1"]
    assert "%exact = alloca" in text
    assert not re.search(r"(load|store) \[", text)


def test_a_static_variable_that_a_callee_changes_is_not_promoted():
    module = shader(
        "store V2 %a, V2* @kept\ncall void @change()\n%v = load V2, V2* @kept\neval V2 %v",
        "@kept = internal global V2 undef\ndefine void @change() { store V2 zeroinitializer, V2* @kept\nret void }",
    )
    assert "passes through a call" in refusal(module)


ARRAY = """
    %array = alloca [2 x V2]
    %first = getelementptr [2 x V2], [2 x V2]* %array, i32 0, i32 0
    %second = getelementptr [2 x V2], [2 x V2]* %array, i32 0, i32 1
    %any = getelementptr [2 x V2], [2 x V2]* %array, i32 0, i32 %k
    """
LOOP = """br label %loop
    loop: %v = load V2, V2* %first
    eval V2 %v
    store V2 %b, V2* {}
    br i1 %c, label %loop, label %end
    end:"""


def test_an_index_is_known_once_its_variable_is_promoted():
    text = legalised("""
        %array = alloca [2 x V2]
        %i = alloca i32
        %second = getelementptr [2 x V2], [2 x V2]* %array, i32 0, i32 1
        %first = getelementptr [2 x V2], [2 x V2]* %array, i32 0, i32 0
        store V2 %a, V2* %first
        store V2 %b, V2* %second
        store i32 0, i32* %i
        %zero = load i32, i32* %i
        %one = add nsw i32 %zero, 1
        %chosen = getelementptr [2 x V2], [2 x V2]* %array, i32 0, i32 %one
        %v = load V2, V2* %chosen
        eval V2 %v""")
    assert evaluated(text) == ["2.0 2.1"]


def test_an_array_that_stays_in_memory_gives_only_the_stores_that_reach():
    start = ARRAY + "store V2 %b, V2* %any\nstore V2 %a, V2* %first\n"
    assert evaluated(legalised(start + "%v = load V2, V2* %first\neval V2 %v\nstore V2 %b, V2* %first")) == ["1.0 1.1"]
    assert evaluated(legalised(start + LOOP.format("%second"))) == ["1.0 1.1"]
    for target in ("%first", "%any"):
        assert "between 'a' and 'b'" in refusal(shader(start + LOOP.format(target))).replace(
            "'b' and 'a'", "'a' and 'b'"
        )


def test_a_copy_of_an_input_array_that_dxc_split_by_lane_may_be_indexed():
    copy = "".join(
        f"""%from{i} = getelementptr [2 x V2], [2 x V2]* %rows, i32 0, i32 {i}
        %row{i} = load V2, V2* %from{i}
        %y{i} = extractelement V2 %row{i}, i32 LANE{i}
        %to{i} = getelementptr [2 x float], [2 x float]* %ys, i32 0, i32 {i}
        store float %y{i}, float* %to{i}
        """
        for i in range(2)
    )
    use = (
        "%any = getelementptr [2 x float], [2 x float]* %ys, i32 0, i32 %k\n%y = load float, float* %any\neval float %y"
    )
    body = "%ys = alloca [2 x float]\n" + copy.replace("LANE0", "1") + use
    assert evaluated(legalised(body.replace("LANE1", "1"))) == ["3[].1"]
    assert "between parts of 'rows'" in refusal(shader(body.replace("LANE1", "0")))


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ("%x = extractelement V2 %a, i32 %k\neval float %x", "chosen at run time"),
        ("%v = select i1 %c, V2 %a, V2 %b\neval V2 %v", "chosen at run time"),
        ("eval V2 zeroinitializer", "a constant"),
        ("eval V2 undef", "never set"),
        ("store V2 %a, V2* %out\n%v = load V2, V2* %out\neval V2 %v", "a parameter that is written to"),
        (
            """%first = getelementptr [2 x V2], [2 x V2]* %rows, i32 0, i32 0
            %second = getelementptr [2 x V2], [2 x V2]* %rows, i32 0, i32 1
            store V2 zeroinitializer, V2* %second
            %v = load V2, V2* %first
            eval V2 %v""",
            "a parameter that is written to",
        ),
    ],
)
def test_an_error_without_lines_names_the_function(body, cause):
    assert re.search(f"in function 'main'.*{cause}", refusal(shader(body)))
