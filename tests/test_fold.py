"""Checks the folding rules and the constant evaluator against tests/evaluator.py, at each width and signedness.

tests/data/fold has an example of each rule. Each must fold as it says, and must keep its value, as must random near
misses of it. Names in an example are opcodes, GLSL functions, and those of `scope` below.
"""

import itertools
import math
import random

import pytest

from evaluator import DEVICES, DIGITS_AND_TOP, ON_FLOATS, ON_SIGNED, ON_UNSIGNED, REAL, Device, evaluate, flatten
from expressions import (
    BOOL,
    CORE,
    F32,
    FLOATS,
    GLSL,
    INTEGERS,
    U32,
    Node,
    Type,
    array,
    constant,
    fitted,
    from_bits,
    matrix,
    read_module,
    structure,
    to_bits,
    vector,
    write_module,
)
from support import DATA, optimise, validate

NEAR_MISSES, TRIALS = 5, 6
NO_CONTRACTION = 42
TOLERANCES = {16: 2e-2, 32: 1e-5, 64: 1e-13}

# ---- Values ----


def edge_values(type: Type) -> list:
    width = type.width
    if type.kind != "Float":
        half = 1 << width - 1
        return sorted({v % (1 << width) for v in (0, 1, 2, 3, -1, -2, width - 1, width, half - 1, half, half + 1)})
    digits, top = DIGITS_AND_TOP[width]
    extremes = [from_bits(type, bits) for bits in (1, 1 << digits - 1, to_bits(type, math.inf) - 1)]
    sizes = [0.0, 0.5, 1.0, 1 + 2.0 ** (1 - digits), 2.5, 3.0, 2.0 ** (digits - 1), 2.0**top, math.inf, *extremes]
    return [math.nan, *sizes, *(-size for size in sizes)]


def random_value(rng: random.Random, type: Type, tame: bool):
    """Tame floats are those on which Vulkan's liberties change little: finite, and with few digits."""
    if type.members:
        return tuple(random_value(rng, member, tame) for member in type.members)
    if type.kind == "Float" and tame:
        return rng.choice((0.0, 1.0, -1.0, 2.0, 0.5, -4.0, rng.randint(-12, 12) / 4))
    if rng.random() < 0.6:
        return rng.choice(edge_values(type))
    return from_bits(type, rng.getrandbits(type.width if type.kind == "Float" else rng.randint(1, type.width)))


def random_constant(rng: random.Random, type: Type, tame: bool) -> Node:
    if rng.random() < 0.05:
        return Node("ConstantNull", type)
    is_splat = type.kind == "Vector" and rng.random() < 0.6
    return constant(type, random_value(rng, type.scalar if is_splat else type, tame))


# ---- Comparing ----


def agrees(before, after, tolerance: float) -> bool:
    if before is None or after is None:
        return before is None
    if tolerance and isinstance(before, float):
        return math.isclose(before, after, rel_tol=tolerance, abs_tol=tolerance)
    return repr(before) == repr(after)  # tells zeros apart, and makes NaNs equal


def fold(roots: list[Node], *flags: str) -> list[Node]:
    module = write_module(roots)
    validate(module, "spv1.5")
    return read_module(optimise(module, "-O", *flags, target_env="spv1.5"), roots)


def check_values(rng: random.Random, before: Node, after: Node, devices: tuple[Device, ...], trials: int) -> int:
    """Returns how many of the values that it compared were defined."""
    old, new, defined = before.walk(), after.walk(), 0
    tame = devices == (REAL,)
    widths = [node.type.width for node in old if node.type.scalar.kind == "Float" and node.type.width]
    tolerance = TOLERANCES[min(widths)] if tame and widths else 0
    for device in itertools.islice(itertools.cycle(devices), trials):
        arguments = {node.value: random_value(rng, node.type, tame) for node in old if node.op == "Parameter"}
        expected, found = flatten(evaluate(old, arguments, device)), flatten(evaluate(new, arguments, device))
        same = all(agrees(a, b, tolerance) for a, b in zip(expected, found, strict=True))
        assert same, f"{before} became {after}: {arguments} gives {found}, not {expected}, on {device}"
        defined += sum(value is not None for value in expected)
    return defined


# ---- The rules ----

COMPARISONS = [op for op in (*ON_UNSIGNED, *ON_SIGNED, *ON_FLOATS) if op.endswith(("Equal", "Than"))]
# Opcodes that take and give the same types.
FAMILIES = [
    ["IAdd", "ISub", "IMul", "SDiv", "SRem", "SMod", "BitwiseAnd", "BitwiseOr", "BitwiseXor"],
    ["ShiftLeftLogical", "ShiftRightLogical", "ShiftRightArithmetic"],
    ["UMin", "UMax", "SMin", "SMax"],
    ["UDiv", "UMod"],
    ["SNegate", "Not", "SAbs", "SSign"],
    ["LogicalAnd", "LogicalOr", "LogicalEqual", "LogicalNotEqual"],
    ["Any", "All"],
    ["FAdd", "FSub", "FMul", "FDiv", "FMin", "FMax", "NMin", "NMax", "Step"],
    ["FNegate", "FAbs", "FSign", "Floor", "Ceil", "Trunc", "RoundEven", "Fract"],
    ["FMix", "Fma", "FClamp", "NClamp"],
    [op for op in COMPARISONS if op[0] in "IUS"],
    [op for op in COMPARISONS if op[0] == "F"],
]
ANY_SIGNEDNESS = {*FAMILIES[0], *FAMILIES[1], *FAMILIES[-2], "SNegate", "Not"}


def member_type(type: Type, path) -> Type:
    return member_type(type.members[path[0]], path[1:]) if path else type


def result_type(op: str, operands: list[Node], at, default: Type) -> Type:
    if op in COMPARISONS or op in ("IsNan", "IsInf"):
        return operands[0].type.holding(BOOL)
    if op in ("Any", "All", "Dot", "Length", "Distance", "VectorExtractDynamic"):
        return operands[0].type.scalar
    if op == "CompositeExtract":
        return member_type(operands[0].type, at)
    if op == "VectorShuffle":
        return vector(operands[0].type.scalar, len(at))
    if op == "CompositeConstruct":
        return default
    return operands[op in ("Select", "CompositeInsert", "MatrixTimesVector")].type


def builder(op: str, default: Type):
    """A number takes the type of the other operands, and a boolean their lanes."""

    def build(*operands, to=None, at=()):
        peers = [each.type for each in operands[op == "Select" :] if isinstance(each, Node)]
        peer = peers[0] if peers and op != "MatrixTimesVector" else default

        def as_node(position, value):
            if isinstance(value, Node):
                return value
            if isinstance(flatten(value)[0], bool):
                return constant(peer.holding(BOOL), value)
            if op.endswith("TimesScalar"):
                return constant(default.scalar if position else default, value)
            return constant(peer, value)

        nodes = list(itertools.starmap(as_node, enumerate(operands)))
        return Node(op, to or result_type(op, nodes, at, default), *nodes, literals=at)

    return build


def other_signedness(type: Type) -> Type:
    return type.holding(type.scalar._replace(signed=not type.scalar.signed))


def scope(type: Type) -> dict:
    scalar, record = type.scalar, structure(type.scalar, array(type, 2))
    parameters = dict.fromkeys("xyz", type) | dict.fromkeys("st", scalar) | dict.fromkeys("pq", type.holding(BOOL))
    parameters |= {"c": BOOL, "n": U32, "i": type.holding(INTEGERS[1]), "r": record, "m": matrix(type, type.lanes)}
    parameters |= {"u": type.holding(scalar._replace(signed=False)), "o": other_signedness(type)}
    names = {op: builder(op, type) for op in (*CORE, *GLSL)}
    names |= {name: Node("Parameter", each, value=name) for name, each in parameters.items()}
    if type.kind == "Vector":
        names["identity"] = constant(parameters["m"], ((1, 0, 0), (0, 1, 0), (0, 0, 1)))
    return names | {
        "T": type,
        "matrix": matrix,
        "F32": F32,
        "width": type.width,
        "other": parameters["o"],
        "wide": type.holding(Type(scalar.kind, 64)),
        "another_width": type.holding(Type("Int", 8 if type.width == 16 else 16)),
        "twin": record._replace(identity=1),
        "undef": Node("Undef", type),
        "vec": lambda lanes: vector(scalar, lanes),
        "index": lambda value: constant(U32, value),
        "lane": lambda value, *path: names["CompositeExtract"](value, at=path),
    }


def examples(name: str, type: Type) -> list[tuple[Node, list[str]]]:
    lines = (DATA / "fold" / f"{name}.txt").read_text().splitlines()
    pairs, names = (line.split("=>") for line in lines if not line.startswith("#")), scope(type)
    return [(eval(before, names), sorted(after.split())) for before, after in pairs]


def near_miss(rng: random.Random, root: Node, tame: bool) -> Node:
    """Changes some constants, parameters, opcodes, operand orders and signednesses."""
    changed, nodes = {}, root.walk()
    chance = 1.5 / len(nodes)
    parameters = {node.value: node for node in nodes if node.op == "Parameter"}
    for node in nodes:
        op, operands, literals = node.op, [changed[each] for each in node.operands], list(node.literals)
        if not operands:
            peers = [each for each in parameters.values() if each.type == node.type]
            choices = [random_constant(rng, node.type, tame), *(peers if op == "Parameter" else [])]
            changed[node] = rng.choice(choices) if rng.random() < chance else node
            continue
        if rng.random() < chance:
            op = rng.choice(next((family for family in FAMILIES if op in family), [op]))
        if rng.random() < chance and len(operands) > 1 and operands[-1].type == operands[-2].type:
            operands[-2:] = operands[:-3:-1]
        if rng.random() < chance and op in ANY_SIGNEDNESS:
            operands[0] = Node("Bitcast", other_signedness(operands[0].type), operands[0])
        if rng.random() < chance and op == "VectorShuffle":
            literals[rng.randrange(len(literals))] = rng.randrange(operands[0].type.lanes + operands[1].type.lanes)
        changed[node] = Node(op, node.type, *operands, literals=literals)
    return changed[root]


def cases(name: str, scalars: list[Type], lanes=(1, 3)) -> list:
    return [pytest.param(name, vector(s, n), id=f"{name}-{vector(s, n)}") for s in scalars for n in lanes]


FLOAT_RULES = cases("floats", FLOATS) + cases("narrow_floats", FLOATS[:2]) + cases("float_vectors", FLOATS, [3])
OTHER_RULES = cases("integers", INTEGERS) + cases("narrow_integers", INTEGERS[:6]) + cases("booleans", [BOOL])
OTHER_RULES += cases("composites", [BOOL, INTEGERS[1], F32], [3])


@pytest.mark.parametrize(("name", "type"), FLOAT_RULES + OTHER_RULES)
def test_rules_apply_and_keep_the_value(name, type):
    rng, rules = random.Random(f"{name}{type}"), examples(name, type)
    roots = [root for root, _ in rules]
    roots += [near_miss(rng, root, tame=True) for root in roots for _ in range(NEAR_MISSES)]
    results = fold(roots)
    for (before, opcodes), after in zip(rules, results, strict=False):
        assert after.opcodes() == opcodes, f"{before} became {after}"
        assert check_values(rng, before, after, (REAL,), 4 * TRIALS) or after.op == "Undef", f"{before} is undefined"
    for before, after in zip(roots[len(rules) :], results[len(rules) :], strict=True):
        check_values(rng, before, after, (REAL,), TRIALS)


@pytest.mark.parametrize(("name", "type"), FLOAT_RULES)
def test_strict_floats_keep_their_bits_on_every_device(name, type):
    rng = random.Random(f"{name}{type}")
    roots = [root for root, _ in examples(name, type)]
    roots += [near_miss(rng, root, tame=False) for root in roots]
    for before, after in zip(roots, fold(roots, "--strict-float"), strict=True):
        check_values(rng, before, after, DEVICES, TRIALS if before.opcodes() != after.opcodes() else 1)


@pytest.mark.parametrize("name", ["floats", "float_vectors"])
def test_no_rule_consumes_an_instruction_with_no_contraction(name):
    marked = []
    for root, _ in examples(name, vector(F32, 3)):
        for node in root.walk():
            if node.op in ("FAdd", "FSub", "FMul", "FDiv", "VectorTimesScalar", "Dot"):
                copies = {}
                for each in root.walk():
                    copies[each] = each if not each.operands else Node(each.op, each.type, literals=each.literals)
                    copies[each].operands = tuple(copies[operand] for operand in each.operands)
                copies[node].decorations = (NO_CONTRACTION,)
                if not any(operand.op == "Select" for operand in node.operands):  # exact results may be folded
                    marked.append((copies[root], node.op))
    assert marked
    for (before, op), after in zip(marked, fold([root for root, _ in marked]), strict=True):
        assert op in after.opcodes(), f"{before} became {after}"


# ---- Chains that move members about ----


def random_path(rng: random.Random, type: Type) -> list[int]:
    index = rng.randrange(type.lanes)
    goes_on = type.members[index].members and rng.random() < 0.6
    return [index, *(random_path(rng, type.members[index]) if goes_on else [])]


def random_chain(rng: random.Random, types: list[Type], length: int) -> Node:
    """Each step works on earlier results, mostly on recent ones."""
    pool = [Node("Parameter", type, value=f"{i}{name}") for i, type in enumerate(types) for name in "ab"]

    def pick(type: Type) -> Node:
        if rng.random() < 0.15:
            return rng.choice([Node("Undef", type), random_constant(rng, type, tame=True)])
        matches = [node for node in pool if node.type == type]
        return matches[-1] if rng.random() < 0.5 else rng.choice(matches)

    for _ in range(length):
        type, step = rng.choice([each for each in types if each.members]), rng.random()
        path = random_path(rng, type)
        if step < 0.3:
            node = Node("CompositeExtract", member_type(type, path), pick(type), literals=path)
        elif step < 0.65:
            node = Node("CompositeInsert", type, pick(member_type(type, path)), pick(type), literals=path)
        elif step < 0.8 or type.kind != "Vector":
            node = Node("CompositeConstruct", type, *map(pick, type.members))
        else:
            a, b = (pick(rng.choice([each for each in types if each.kind == "Vector"])) for _ in range(2))
            lanes = [rng.choice([*range(a.type.lanes + b.type.lanes), 0xFFFFFFFF]) for _ in type.members]
            node = Node("VectorShuffle", type, a, b, literals=lanes)
        pool.append(node)
    return Node("CompositeConstruct", structure(*(node.type for node in pool[-2:])), *pool[-2:])


@pytest.mark.parametrize("shape", ["vectors", "nested", "wide"])
def test_chains_of_inserts_extracts_and_shuffles(shape):
    rng, pair = random.Random(shape), vector(U32, 2)
    types = {
        "vectors": [U32, pair, vector(U32, 3), vector(U32, 4)],
        "nested": [U32, pair, array(pair, 2), structure(U32, array(pair, 2)), array(structure(U32, array(pair, 2)), 2)],
        "wide": [U32, array(U32, 18)],
    }[shape]
    roots = [
        random_chain(rng, types, rng.randint(2, 150 if shape == "wide" else 24))
        for _ in range(60 if shape == "wide" else 300)
    ]
    results = fold(roots)
    assert sum(check_values(rng, before, after, (REAL,), 2) for before, after in zip(roots, results, strict=True))
    assert sum(len(root.opcodes()) for root in results) < sum(len(root.opcodes()) for root in roots)


def test_a_wide_array_that_is_written_whole_is_one_construct():
    type = array(U32, 40)
    root, indices = Node("Undef", type), list(range(40))
    random.Random(0).shuffle(indices)
    for index in indices:
        root = Node("CompositeInsert", type, Node("Parameter", U32, value=f"x{index}"), root, literals=[index])
    (after,) = fold([root])
    assert [operand.value for operand in after.operands] == [f"x{index}" for index in range(40)]


# ---- The constant evaluator ----


def check_constants(roots: list[Node], ulps: int = 0) -> None:
    """An expression whose result is a number must become that constant. It may stay if an operand is not finite."""
    for before, after in zip(roots, fold(roots), strict=True):
        expected = flatten(evaluate(before.walk(), {}, Device()))
        inputs = [lane for operand in before.operands for lane in flatten(operand.value)]
        if None in expected or any(map(math.isnan, expected)):
            continue
        if after.op != "Constant" and not all(map(math.isfinite, expected + inputs)):
            continue
        assert after.op == "Constant", f"{before} became {after}"
        for wanted, found in zip(expected, flatten(after.value), strict=True):
            distance = abs(to_bits(before.type.scalar, wanted) - to_bits(before.type.scalar, found))
            assert distance <= ulps or wanted == found == 0, f"{before} became {after}, not {expected}"


def applications(rng: random.Random, op: str, type: Type, arity: int, count: int, to=None, tame=False) -> list[Node]:
    build = builder(op, type)
    return [build(*(constant(type, random_value(rng, type, tame)) for _ in range(arity)), to=to) for _ in range(count)]


def on_edges(op: str, type: Type, arity: int, to=None) -> list[Node]:
    operands = itertools.product(edge_values(type), repeat=arity)
    return [builder(op, type)(*each, to=to) for each in operands]


@pytest.mark.parametrize("type", INTEGERS, ids=str)
def test_integer_constants(type):
    rng, roots = random.Random(str(type)), []
    binary = [*FAMILIES[0], *FAMILIES[1], *FAMILIES[2], *FAMILIES[-2], *([] if type.signed else FAMILIES[3])]
    for op in binary:
        roots += rng.sample(on_edges(op, type, 2), 30) + applications(rng, op, vector(type, 4), 2, 6)
    roots += [root for op in FAMILIES[0][3:6] for root in on_edges(op, type, 2)]
    conversions = [("SConvert", to) for to in INTEGERS if to.width != type.width]
    conversions += [("UConvert", to) for _, to in conversions if not to.signed]
    conversions += itertools.product(("ConvertSToF", "ConvertUToF"), FLOATS)
    unary = [*FAMILIES[4], "BitReverse", "BitCount", "FindILsb", *(["FindUMsb", "FindSMsb"] * (type.width == 32))]
    for op, to in conversions + [(op, type) for op in unary]:
        roots += on_edges(op, type, 1, to) + applications(rng, op, vector(type, 4), 1, 4, vector(to, 4))
    for op in ("UClamp", "SClamp"):
        roots += applications(rng, op, type, 3, 30)
    for offset, count in itertools.product((0, 1, 5, type.width - 1, type.width), repeat=2):
        a, b = (constant(type, rng.getrandbits(64)) for _ in range(2))
        place = (constant(U32, offset), constant(U32, count))
        roots += [Node(op, type, a, *place) for op in ("BitFieldUExtract", "BitFieldSExtract")]
        roots.append(Node("BitFieldInsert", type, a, b, *place))
    for to in INTEGERS:
        if 2 <= to.width // type.width <= 4:
            narrow = vector(type, to.width // type.width)
            roots += applications(rng, "Bitcast", narrow, 1, 4, to) + applications(rng, "Bitcast", to, 1, 4, narrow)
    check_constants(roots)


def test_boolean_constants():
    roots = [root for op in FAMILIES[5] for root in on_edges(op, BOOL, 2)] + on_edges("LogicalNot", BOOL, 1)
    for op in ("Any", "All"):
        roots += [Node(op, BOOL, constant(vector(BOOL, 3), each)) for each in itertools.product((0, 1), repeat=3)]
    check_constants(roots)


def basic_float_constants(rng: random.Random, type: Type) -> list[Node]:
    roots = []
    for op in FAMILIES[7] + FAMILIES[-1]:
        roots += applications(rng, op, type, 2, 80 if op in FAMILIES[7][:4] else 15)
        roots += applications(rng, op, vector(type, 2), 2, 5, tame=True)
    conversions = [("FConvert", to) for to in FLOATS if to != type]
    conversions += [("ConvertFToS" if to.signed else "ConvertFToU", to) for to in INTEGERS]
    unary = [*FAMILIES[8], "Round", "Sqrt", *(["QuantizeToF16"] * (type == F32))]
    for op, to in conversions + [(op, type) for op in unary] + [("IsNan", BOOL), ("IsInf", BOOL)]:
        roots += on_edges(op, type, 1, to) + applications(rng, op, type, 1, 8, to)
    for op, source in itertools.product(("ConvertSToF", "ConvertUToF"), INTEGERS[::2]):
        roots += applications(rng, op, source, 1, 8, type)
    return roots


@pytest.mark.parametrize("type", FLOATS, ids=str)
def test_basic_float_constants_are_correctly_rounded(type):
    check_constants(basic_float_constants(random.Random(str(type)), type))


@pytest.mark.parametrize("type", FLOATS, ids=str)
def test_strict_constants_are_those_of_every_device(type):
    rng = random.Random(str(type))
    roots = basic_float_constants(rng, type)
    folded = [pair for pair in zip(roots, fold(roots, "--strict-float"), strict=True) if pair[1].op == "Constant"]
    assert len(folded) > len(roots) / 5
    for before, after in folded:
        check_values(rng, before, after, DEVICES, len(DEVICES))


@pytest.mark.parametrize("type", FLOATS[:2], ids=str)
def test_transcendental_constants_are_within_one_unit(type):
    rng, roots = random.Random(str(type)), []

    def argument():
        return rng.choice(
            (0, 1, -1, rng.uniform(-1, 1), rng.uniform(-80, 80), rng.uniform(-1, 1) * 2 ** rng.randint(-20, 15))
        )

    unary = "Sin Cos Tan Asin Acos Atan Sinh Cosh Tanh Asinh Acosh Atanh Exp Exp2 Log Log2 InverseSqrt Radians Degrees"
    for op in unary.split():
        roots += [builder(op, type)(argument()) for _ in range(50)]
    roots += [builder("Pow", type)(abs(argument()), rng.uniform(-8, 8)) for _ in range(100)]
    points = [(fitted(type, argument()), argument()) for _ in range(100)]
    roots += [builder("Atan2", type)(y, x) for y, x in points if y or x > 0]  # devices differ along the cut
    check_constants(roots, ulps=1)


@pytest.mark.parametrize("type", FLOATS, ids=str)
def test_geometric_constants(type):
    rng, roots, three = random.Random(str(type)), [], vector(type, 3)
    arities = {"Dot": 2, "Length": 1, "Distance": 2, "Normalize": 1, "Cross": 2, "Reflect": 2, "FMod": 2, "FRem": 2}
    for op, arity in (arities | dict.fromkeys((*FAMILIES[9], "SmoothStep"), 3)).items():
        roots += applications(rng, op, three if op in arities else type, arity, 20, tame=True)

    def tame(*types):
        return (constant(each, random_value(rng, each, tame=True)) for each in types)

    for a, b, c in itertools.product((2, 3, 4), repeat=3):
        left, right = matrix(vector(type, a), b), matrix(vector(type, b), c)
        roots += [
            Node("MatrixTimesMatrix", matrix(vector(type, a), c), *tame(left, right)),
            Node("MatrixTimesVector", vector(type, a), *tame(left, vector(type, b))),
            Node("VectorTimesMatrix", vector(type, b), *tame(vector(type, a), left)),
            Node("OuterProduct", left, *tame(vector(type, a), vector(type, b))),
            Node("Transpose", matrix(vector(type, b), a), *tame(left)),
            Node("MatrixTimesScalar", left, *tame(left, type)),
        ]
    check_constants(roots, ulps=2)


def test_packed_constants():
    rng, roots = random.Random(0), []
    for format in ("Snorm4x8", "Unorm4x8", "Snorm2x16", "Unorm2x16", "Half2x16"):
        floats = vector(F32, 4 if "4x" in format else 2)
        for tame in (False, True):
            roots += applications(rng, "Pack" + format, floats, 1, 20, U32, tame)
        roots += applications(rng, "Unpack" + format, U32, 1, 30, floats)
    roots += applications(rng, "UnpackDouble2x32", FLOATS[2], 1, 10, vector(U32, 2))
    check_constants(roots + applications(rng, "PackDouble2x32", vector(U32, 2), 1, 10, FLOATS[2]))


def test_specialisation_constants_that_move_members():
    rng, pair, roots = random.Random(0), vector(U32, 2), []
    record = structure(U32, array(pair, 2))

    def known(*types):
        return (constant(each, random_value(rng, each, tame=True)) for each in types)

    for _ in range(30):
        path, lanes = random_path(rng, record), [rng.randrange(5) for _ in range(4)]
        roots += [
            Node("CompositeExtract", member_type(record, path), *known(record), literals=path),
            Node("CompositeInsert", record, *known(member_type(record, path), record), literals=path),
            Node("VectorShuffle", vector(U32, 4), *known(pair, vector(U32, 3)), literals=lanes),
            Node("Select", pair, *known(vector(BOOL, 2), pair, pair)),
        ]
    module = optimise(write_module(roots, specialised=True), "--fold-spec-const-op-composite", target_env="spv1.5")
    assert [root.value for root in read_module(module, roots)] == [evaluate(root.walk(), {}, REAL) for root in roots]
