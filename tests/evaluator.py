"""What an expression computes, written from the SPIR-V and GLSL.std.450 specifications. It shares nothing with hone.

An undefined value is None, and so is whatever is computed from one.
"""

import math
import operator
from fractions import Fraction
from typing import NamedTuple

from expressions import FLOATS, Node, Type, fitted, from_bits, to_bits


class Device(NamedTuple):
    """How floats are rounded. Without `rounds` every width is computed as a double."""

    rounds: bool = True
    toward_zero: bool = False
    flushes: bool = False


DIGITS_AND_TOP = {16: (11, 15), 32: (24, 127), 64: (53, 1023)}  # significant bits, and the largest exponent
DEVICES = (Device(), Device(toward_zero=True), Device(flushes=True))
REAL = Device(rounds=False)


def flushed(value: float, width: int, device: Device) -> float:
    return math.copysign(0, value) if device.flushes and abs(value) < 2.0 ** (1 - DIGITS_AND_TOP[width][1]) else value


def rounded(value: float | Fraction, width: int, device: Device) -> float:
    if not device.rounds or value == 0 or (isinstance(value, float) and not math.isfinite(value)):
        return float(value)
    digits, top = DIGITS_AND_TOP[width]
    size = abs(Fraction(value))
    exponent = size.numerator.bit_length() - size.denominator.bit_length()
    exponent -= size < Fraction(2) ** exponent
    step = Fraction(2) ** (max(exponent, 1 - top) - digits + 1)
    size = (math.floor if device.toward_zero else round)(size / step) * step
    if size >= 2 ** (top + 1):
        size = 2 ** (top + 1) - 2 ** (top + 1 - digits) if device.toward_zero else math.inf
    return flushed(float(size) if value > 0 else -float(size), width, device)


# ---- One lane ----


def signed(bits: int, width: int) -> int:
    return bits - (1 << width) if bits >> (width - 1) else bits


def quotient(width: int, a: int, b: int) -> int | None:
    return None if b == 0 or (a, b) == (-(1 << width - 1), -1) else math.trunc(Fraction(a, b))


def field(width: int, bits: int, offset: int, count: int) -> int | None:
    return bits // 2**offset % 2**count if offset + count <= width else None


def signed_field(width: int, bits: int, offset: int, count: int) -> int | None:
    value = field(width, bits, offset, count)
    return signed(value, count) if value else value


def insert_field(width: int, base: int, bits: int, offset: int, count: int) -> int | None:
    old = field(width, base, offset, count)
    return None if old is None else base + (bits % 2**count - old) * 2**offset


def clamp(x, low, high):
    return min(max(x, low), high) if low <= high else None


def any_width(table: dict) -> dict:
    return {name: lambda _, *values, function=function: function(*values) for name, function in table.items()}


ORDERINGS = {"LessThan": operator.lt, "GreaterThan": operator.gt}
ORDERINGS |= {"LessThanEqual": operator.le, "GreaterThanEqual": operator.ge}
EQUALITIES = {"Equal": operator.eq, "NotEqual": operator.ne}
EITHER_SIGN = {**ORDERINGS, "Min": min, "Max": max, "Clamp": clamp, "Convert": int}

# Each takes the first operand's width, then the operands.
ON_UNSIGNED = {
    **any_width({"U" + name: function for name, function in EITHER_SIGN.items()}),
    **any_width({kind + name: function for name, function in EQUALITIES.items() for kind in ("I", "Logical")}),
    **any_width({"IAdd": operator.add, "ISub": operator.sub, "IMul": operator.mul, "SNegate": operator.neg}),
    **any_width({"BitwiseAnd": operator.and_, "BitwiseOr": operator.or_, "BitwiseXor": operator.xor}),
    **any_width({"LogicalAnd": min, "LogicalOr": max, "LogicalNot": operator.not_, "Not": operator.invert}),
    "UDiv": lambda _, a, b: a // b if b else None,
    "UMod": lambda _, a, b: a % b if b else None,
    "ShiftLeftLogical": lambda width, a, b: a * 2**b if b < width else None,
    "ShiftRightLogical": lambda width, a, b: a // 2**b if b < width else None,
    "ShiftRightArithmetic": lambda width, a, b: signed(a, width) // 2**b if b < width else None,
    "BitFieldUExtract": field,
    "BitFieldSExtract": signed_field,
    "BitFieldInsert": insert_field,
    "BitReverse": lambda width, a: int(f"{a:0{width}b}"[::-1], 2),
    "BitCount": lambda _, a: a.bit_count(),
    "FindILsb": lambda _, a: f"{a:b}"[::-1].find("1"),
    "FindUMsb": lambda _, a: a.bit_length() - 1,
    "ConvertUToF": lambda _, a: Fraction(a),
}
ON_SIGNED = {
    **any_width({"S" + name: function for name, function in EITHER_SIGN.items()}),
    "SDiv": quotient,
    "SRem": lambda width, a, b: None if quotient(width, a, b) is None else a - b * quotient(width, a, b),
    "SMod": lambda width, a, b: None if quotient(width, a, b) is None else a % b,
    "SAbs": lambda _, a: abs(a),
    "SSign": lambda _, a: clamp(a, -1, 1),
    "FindSMsb": lambda _, a: max(a, ~a).bit_length() - 1,
    "ConvertSToF": lambda _, a: Fraction(a),
}


def unrounded(function):
    """Python's floats give the signs of zeros, the infinities and NaN; fractions give the rest without rounding."""

    def apply(*values):
        if not all(math.isfinite(value) for value in values):
            return function(*values)
        return function(*map(Fraction, values)) or function(*values)

    return apply


def whole(function):
    return lambda a: math.copysign(function(a), a) if math.isfinite(a) else a


def comparison(function, if_unordered: bool):
    return lambda a, b: if_unordered if math.isnan(a) or math.isnan(b) else function(a, b)


def of_numbers(function):
    """Undefined for a NaN."""
    return lambda *values: None if any(map(math.isnan, values)) else function(*values)


def ignoring_nan(function):
    return lambda a, b: b if math.isnan(a) else a if math.isnan(b) else function(a, b)


def smooth_step(low, high, x):
    t = clamp((x - low) / (high - low), 0, 1)
    return t * t * (3 - 2 * t) if low < high else None


ON_FLOATS = {
    **{"FOrd" + name: comparison(function, False) for name, function in (ORDERINGS | EQUALITIES).items()},
    **{"FUnord" + name: comparison(function, True) for name, function in (ORDERINGS | EQUALITIES).items()},
    **{name: getattr(math, name.lower()) for name in ("Sin", "Cos", "Tan", "Asin", "Acos", "Atan", "Exp", "Exp2")},
    **{name: getattr(math, name.lower()) for name in ("Sinh", "Cosh", "Tanh", "Asinh", "Acosh", "Atanh", "Sqrt")},
    **{name: getattr(math, name.lower()) for name in ("Log", "Log2", "Radians", "Degrees")},
    **{"FAdd": unrounded(operator.add), "FSub": unrounded(operator.sub), "FDiv": unrounded(operator.truediv)},
    **dict.fromkeys(("FMul", "VectorTimesScalar", "MatrixTimesScalar"), unrounded(operator.mul)),
    **{"Floor": whole(math.floor), "Ceil": whole(math.ceil), "Trunc": whole(math.trunc), "RoundEven": whole(round)},
    **{"FMin": of_numbers(min), "FMax": of_numbers(max), "NMin": ignoring_nan(min), "NMax": ignoring_nan(max)},
    **{"FNegate": operator.neg, "FAbs": abs, "FConvert": float, "IsNan": math.isnan, "IsInf": math.isinf},
    "FClamp": of_numbers(clamp),
    "NClamp": lambda x, low, high: clamp(low if math.isnan(x) else x, low, high),
    "FMod": lambda a, b: a - b * math.floor(a / b),
    "FRem": lambda a, b: a - b * math.trunc(a / b),
    "Round": lambda a: None if a % 1 == 0.5 else whole(round)(a),
    "Fract": lambda a: a - math.floor(a),
    "FSign": of_numbers(lambda a: math.copysign(1, a) if a else 0.0),
    "InverseSqrt": lambda a: 1 / math.sqrt(a),
    "Atan2": lambda y, x: math.atan2(y, x) if x or y else None,
    "Pow": lambda a, b: None if a < 0 or (a == 0 and b <= 0) else math.pow(a, b),
    "FMix": lambda a, b, t: a * (1 - t) + b * t,
    "Fma": lambda a, b, c: a * b + c,
    "Step": lambda edge, x: 0.0 if x < edge else 1.0,
    "SmoothStep": smooth_step,
    "QuantizeToF16": lambda a: rounded(flushed(a, 16, Device(flushes=True)), 16, Device()),
    "ConvertFToU": math.trunc,
    "ConvertFToS": math.trunc,
}


def evaluate_lane(node: Node, values: tuple, device: Device):
    if node.op == "Select":
        return None if values[0] is None else values[1] if values[0] else values[2]
    if None in values:
        return None
    width, type = node.operands[0].type.width, node.type.scalar
    if node.op in ON_UNSIGNED:
        result = ON_UNSIGNED[node.op](width, *values)
    elif node.op in ON_SIGNED:
        result = ON_SIGNED[node.op](width, *(signed(value, width) for value in values))
    else:
        try:
            result = ON_FLOATS[node.op](*(flushed(value, width, device) for value in values))
        except (ArithmeticError, ValueError):
            return None
    if result is None:
        return None
    if node.op.startswith("ConvertFTo"):
        lowest = -(1 << type.width - 1) if node.op == "ConvertFToS" else 0
        if not lowest <= result < lowest + (1 << type.width):
            return None
    return rounded(result, type.width, device) if type.kind == "Float" else int(result) % (1 << type.width)


def by_lanes(node: Node, type: Type, values: tuple, device: Device):
    if not type.members:
        return evaluate_lane(node, values, device)
    return tuple(
        by_lanes(node, member, tuple(each[i] if isinstance(each, tuple) else each for each in values), device)
        for i, member in enumerate(type.members)
    )


# ---- Whole values ----


def flatten(value) -> list:
    return [leaf for member in value for leaf in flatten(member)] if isinstance(value, tuple) else [value]


def map_leaves(function, value):
    return tuple(map_leaves(function, member) for member in value) if isinstance(value, tuple) else function(value)


def undefined(type: Type):
    return tuple(map(undefined, type.members)) or None


def extract(value, *path):
    return extract(value[path[0]], *path[1:]) if path else value


def insert(member, value, *path):
    return (*value[: path[0]], insert(member, value[path[0]], *path[1:]), *value[path[0] + 1 :]) if path else member


def join_fields(fields, width: int) -> int:
    return sum(each % (1 << width) << i * width for i, each in enumerate(fields))


def bitcast(value, source: Type, type: Type):
    if source.scalar.kind == "Float" and any(map(math.isnan, flatten(value))):
        return undefined(type)  # Python does not keep a NaN's bits
    bits = join_fields((to_bits(source.scalar, lane) for lane in flatten(value)), source.width)
    lanes = tuple(from_bits(type.scalar, bits >> i * type.width) for i in range(type.lanes))
    return lanes if type.members else lanes[0]


def pack(format: str, value: tuple) -> int:
    width = 32 // len(value)
    if format == "Half":
        return join_fields((to_bits(FLOATS[0], rounded(lane, 16, Device())) for lane in value), 16)
    low, scale = (-1, 2 ** (width - 1) - 1) if format == "Snorm" else (0, 2**width - 1)
    return join_fields((round(clamp(lane, low, 1) * scale) for lane in value), width)


def unpack(format: str, bits: int, lanes: int) -> tuple:
    width = 32 // lanes
    fields = [field(32, bits, i * width, width) for i in range(lanes)]
    if format == "Half":
        return tuple(from_bits(FLOATS[0], each) for each in fields)
    if format == "Unorm":
        return tuple(rounded(each / (2**width - 1), 32, Device()) for each in fields)
    return tuple(rounded(max(signed(each, width) / (2 ** (width - 1) - 1), -1), 32, Device()) for each in fields)


def dot(a, b):
    return sum(map(operator.mul, flatten(a), flatten(b)))


def transpose(columns):
    return tuple(zip(*columns, strict=True))


def vector_times_matrix(row, columns):
    return tuple(dot(row, column) for column in columns)


GEOMETRY = {
    "Dot": dot,
    "VectorTimesMatrix": vector_times_matrix,
    "MatrixTimesVector": lambda m, v: vector_times_matrix(v, transpose(m)),
    "MatrixTimesMatrix": lambda a, b: tuple(vector_times_matrix(column, transpose(a)) for column in b),
    "OuterProduct": lambda a, b: tuple(tuple(x * y for x in a) for y in b),
    "Length": lambda a: math.hypot(*flatten(a)),
    "Distance": lambda a, b: math.dist(flatten(a), flatten(b)),
    "Normalize": lambda a: map_leaves(lambda lane: lane / math.hypot(*flatten(a)), a),
    "Cross": lambda a, b: (a[1] * b[2] - b[1] * a[2], a[2] * b[0] - b[2] * a[0], a[0] * b[1] - b[0] * a[1]),
    "Reflect": lambda i, n: tuple(x - 2 * dot(n, i) * y for x, y in zip(i, n, strict=True)),
}


def evaluate_numbers(node: Node, values: tuple, device: Device):
    """The operations whose every result lane needs all of their operands."""
    op, first = node.op, values[0]
    if op in ("Any", "All"):
        return (max if op == "Any" else min)(first)
    if op == "Bitcast" or op.endswith("Double2x32"):
        return bitcast(first, node.operands[0].type, node.type)
    if op.startswith("Pack"):
        return None if any(map(math.isnan, first)) else pack(op[4:].rstrip("x12468"), first)
    if op.startswith("Unpack"):
        return unpack(op[6:].rstrip("x12468"), first, node.type.lanes)
    try:
        return map_leaves(lambda lane: rounded(lane, node.type.width, device), GEOMETRY[op](*values))
    except ArithmeticError:
        return undefined(node.type)


def evaluate_node(node: Node, values: tuple, device: Device):
    match node.op:
        case "Constant":
            return node.value
        case "ConstantNull":
            return fitted(node.type, 0)
        case "Undef":
            return undefined(node.type)
        case "CopyObject" | "CopyLogical":
            return values[0]
        case "Transpose":
            return transpose(values[0])
        case "CompositeConstruct":
            return tuple(flatten(values)) if node.type.kind == "Vector" else values
        case "CompositeExtract":
            return extract(*values, *node.literals)
        case "CompositeInsert":
            return insert(*values, *node.literals)
        case "VectorShuffle":
            return tuple(dict(enumerate(flatten(values))).get(index) for index in node.literals)
        case "VectorExtractDynamic":
            return dict(enumerate(values[0])).get(values[1])
        case "VectorInsertDynamic":
            in_range = values[2] in range(node.type.lanes)
            return insert(values[1], values[0], values[2]) if in_range else undefined(node.type)
        case op if op in ON_UNSIGNED or op in ON_SIGNED or op in ON_FLOATS or op == "Select":
            return by_lanes(node, node.type, values, device)
    return undefined(node.type) if None in flatten(values) else evaluate_numbers(node, values, device)


def evaluate(nodes: list[Node], arguments: dict, device: Device):
    """The value of the last of `nodes`, which come from Node.walk. `arguments` is indexed by Node.value."""
    values = {}
    for node in nodes:
        if node.op == "Parameter":
            values[node] = arguments[node.value]
        else:
            values[node] = evaluate_node(node, tuple(values[each] for each in node.operands), device)
    return values[nodes[-1]]
