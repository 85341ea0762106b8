"""Typed SPIR-V expressions: builds them, puts each in an exported function, and reads them back from a module."""

import json
import struct
from typing import NamedTuple

from support import DEPS

GRAMMARS = DEPS / "headers/include/spirv/unified1"


def read_opcodes(name: str) -> dict[str, int]:
    instructions = json.loads((GRAMMARS / f"{name}.grammar.json").read_text())["instructions"]
    return {each["opname"].removeprefix("Op"): each["opcode"] for each in instructions}


CORE, GLSL = read_opcodes("spirv.core"), read_opcodes("extinst.glsl.std.450")
CORE_NAMES, GLSL_NAMES = ({number: name for name, number in table.items()} for table in (CORE, GLSL))
FLOAT_FORMATS = {16: "<e", 32: "<f", 64: "<d"}
REFS_BEFORE_LITERALS = {"CompositeExtract": 1, "CompositeInsert": 2, "VectorShuffle": 2}


class Type(NamedTuple):
    kind: str  # Bool, Int, Float, Vector, Matrix, Array or Struct
    width: int = 0  # of a scalar, or of a vector's or matrix's scalars
    signed: bool = False
    members: tuple["Type", ...] = ()
    identity: int = 0  # tells apart structs that look alike

    @property
    def scalar(self) -> "Type":
        return self.members[0].scalar if self.members else self

    @property
    def lanes(self) -> int:
        return len(self.members) or 1

    def holding(self, scalar: "Type") -> "Type":
        """The scalar or vector with as many lanes as this one."""
        return vector(scalar, self.lanes)

    def __str__(self) -> str:
        if self.members:
            return f"{self.kind}{self.lanes}<{self.members[0]}>"
        return f"{'i' if self.signed else 'u' if self.kind == 'Int' else self.kind[0].lower()}{self.width}"


def vector(scalar: Type, lanes: int) -> Type:
    return scalar if lanes == 1 else Type("Vector", scalar.width, members=(scalar,) * lanes)


def matrix(column: Type, columns: int) -> Type:
    return Type("Matrix", column.width, members=(column,) * columns)


def array(element: Type, length: int) -> Type:
    return Type("Array", members=(element,) * length)


def structure(*members: Type, identity: int = 0) -> Type:
    return Type("Struct", members=members, identity=identity)


BOOL = Type("Bool", 1)
INTEGERS = [Type("Int", width, signed) for width in (8, 16, 32, 64) for signed in (False, True)]
FLOATS = [Type("Float", width) for width in (16, 32, 64)]
U32, F32 = Type("Int", 32), Type("Float", 32)


class Node:
    """An instruction. `op` is an opcode's or GLSL function's name; "Constant" and "Parameter" use `value`."""

    def __init__(self, op: str, type: Type, *operands: "Node", literals=(), value=None, decorations=()):
        self.op, self.type, self.operands, self.literals, self.value = op, type, operands, tuple(literals), value
        self.decorations = decorations

    def __repr__(self) -> str:
        if self.value is not None:
            return self.value if self.op == "Parameter" else f"{self.value!r}:{self.type.scalar}"
        return f"{self.op}({', '.join(map(repr, (*self.operands, *self.literals)))})"

    def walk(self) -> list["Node"]:
        """Each node of the expression once, operands first."""
        seen = {}

        def visit(node):
            if node not in seen:
                for operand in node.operands:
                    visit(operand)
                seen[node] = None

        visit(self)
        return list(seen)

    def opcodes(self) -> list[str]:
        return sorted(node.op for node in self.walk() if node.op not in ("Constant", "Parameter", "Undef"))


def to_bits(type: Type, value) -> int:
    if type.kind != "Float":
        return int(value) % (1 << type.width)
    return int.from_bytes(struct.pack(FLOAT_FORMATS[type.width], value), "little")


def from_bits(type: Type, bits: int):
    """Integers and booleans are kept as their bits, floats as Python's, and composites as tuples."""
    bits %= 1 << type.width
    if type.kind != "Float":
        return bits
    return struct.unpack(FLOAT_FORMATS[type.width], bits.to_bytes(type.width // 8, "little"))[0]


def fitted(type: Type, value):
    """The value of `type` for a number, which fills every member, or for a tuple."""
    if not type.members:
        return from_bits(type, to_bits(type, value))
    values = value if isinstance(value, tuple) else (value,) * type.lanes
    return tuple(fitted(member, each) for member, each in zip(type.members, values, strict=False))


def constant(type: Type, value) -> Node:
    return Node("Constant", type, value=fitted(type, value))


def encode(op: str, *words: int) -> list[int]:
    return [(len(words) + 1) << 16 | CORE[op], *words]


def encode_string(text: str) -> tuple[int, ...]:
    return struct.unpack(f"<{len(text) // 4 + 1}I", text.encode().ljust(len(text) // 4 * 4 + 4, b"\0"))


class Writer:
    GLSL_SET, LINKAGE_ATTRIBUTES = 1, 41
    CAPABILITIES = (1, 5, 9, 10, 11, 22, 39)  # Shader, Linkage, and every width

    def __init__(self):
        self.annotations, self.globals, self.code, self.known, self.last_id = [], [], [], {}, self.GLSL_SET

    def new_id(self) -> int:
        self.last_id += 1
        return self.last_id

    def declare(self, op: str, type: tuple[int, ...], *words: int, identity: int = 0) -> int:
        key = (op, type, words, identity)
        if key not in self.known:
            self.known[key] = self.new_id()
            self.globals += encode(op, *type, self.known[key], *words)
        return self.known[key]

    def type(self, type: Type) -> int:
        if type not in self.known:
            words = [self.type(member) for member in type.members]
            match type.kind:
                case "Int":
                    words = [type.width, int(type.signed)]
                case "Float":
                    words = [type.width]
                case "Vector" | "Matrix":
                    words = [words[0], type.lanes]
                case "Array":
                    words = [words[0], self.constant(U32, type.lanes)]
            self.known[type] = self.declare("Type" + type.kind, (), *words, identity=type.identity)
        return self.known[type]

    def constant(self, type: Type, value) -> int:
        if type.members:
            return self.declare("ConstantComposite", (self.type(type),), *map(self.constant, type.members, value))
        if type == BOOL:
            return self.declare("ConstantTrue" if value else "ConstantFalse", (self.type(type),))
        bits = to_bits(type, value)
        if type.signed and bits >> (type.width - 1):
            bits -= 1 << type.width
        words = (bits >> shift & 0xFFFFFFFF for shift in range(0, type.width, 32))
        return self.declare("Constant", (self.type(type),), *words)

    def function(self, name: str, root: Node, specialised: bool) -> None:
        nodes, function, result = root.walk(), self.new_id(), self.type(root.type)
        ids = {node: self.new_id() for node in sorted((n for n in nodes if n.op == "Parameter"), key=lambda n: n.value)}
        self.annotations += encode("Decorate", function, self.LINKAGE_ATTRIBUTES, *encode_string(name), 0)
        signature = self.declare("TypeFunction", (), result, *(self.type(node.type) for node in ids))
        self.code += encode("Function", result, function, 0, signature)
        for node, id in ids.items():
            self.code += encode("FunctionParameter", self.type(node.type), id)
        self.code += encode("Label", self.new_id())
        for node in nodes:
            if node.op == "Constant":
                ids[node] = self.constant(node.type, node.value)
            elif node.op in ("Undef", "ConstantNull"):
                ids[node] = self.declare(node.op, (self.type(node.type),))
            elif node.op != "Parameter":
                ids[node] = self.new_id()
                op, *words = (node.op,) if node.op in CORE else ("ExtInst", self.GLSL_SET, GLSL[node.op])
                words += [*(ids[operand] for operand in node.operands), *node.literals]
                head = (self.type(node.type), ids[node])
                if specialised:
                    self.globals += encode("SpecConstantOp", *head, CORE[op], *words)
                else:
                    self.code += encode(op, *head, *words)
                for decoration in node.decorations:
                    self.annotations += encode("Decorate", ids[node], decoration)
        self.code += encode("ReturnValue", ids[root]) + encode("FunctionEnd")


def write_module(roots: list[Node], specialised: bool = False) -> bytes:
    """With `specialised`, each operation is a specialisation constant, so its operands must be constants."""
    writer = Writer()
    for number, root in enumerate(roots):
        writer.function(str(number), root, specialised)
    words = [0x07230203, 0x10500, 0, writer.last_id + 1, 0]
    for capability in Writer.CAPABILITIES:
        words += encode("Capability", capability)
    words += encode("ExtInstImport", Writer.GLSL_SET, *encode_string("GLSL.std.450")) + encode("MemoryModel", 0, 1)
    words += writer.annotations + writer.globals + writer.code
    return struct.pack(f"<{len(words)}I", *words)


def read_type(kind: str, words: list[int], made: dict) -> Type | None:
    match kind:
        case "Bool":
            return BOOL
        case "Int" | "Float":
            return Type(kind, words[0], words[1:] == [1])
        case "Vector" | "Matrix":
            return (vector if kind == "Vector" else matrix)(made[words[0]], words[1])
        case "Array":
            return array(made[words[0]], made[words[1]].value)
        case "Struct":
            return structure(*(made[word] for word in words))
    return None


def read_value(op: str, type: Type, words: list[int], made: dict) -> Node:
    match op:
        case "Constant":
            return Node(op, type, value=from_bits(type, sum(word << 32 * i for i, word in enumerate(words))))
        case "ConstantTrue" | "ConstantFalse" | "ConstantNull":
            return constant(type, op == "ConstantTrue")
        case "ConstantComposite":
            return Node("Constant", type, value=tuple(made[word].value for word in words))
        case "ExtInst":
            op, words = GLSL_NAMES[words[1]], words[2:]
    refs = REFS_BEFORE_LITERALS.get(op, len(words))
    return Node(op, type, *(made[word] for word in words[:refs]), literals=words[refs:])


def read_module(module: bytes, originals: list[Node]) -> list[Node]:
    """What each function of write_module(originals) returns now."""
    stream, position = struct.unpack(f"<{len(module) // 4}I", module), 5
    made, numbers, results, number, parameters = {}, {}, {}, None, None
    while position < len(stream):
        op, words = (
            CORE_NAMES[stream[position] & 0xFFFF],
            list(stream[position + 1 : position + (stream[position] >> 16)]),
        )
        position += len(words) + 1
        if op == "Decorate" and words[1] == Writer.LINKAGE_ATTRIBUTES:
            numbers[words[0]] = int(struct.pack(f"<{len(words) - 3}I", *words[2:-1]).rstrip(b"\0"))
        elif op.startswith("Type"):
            made[words[0]] = read_type(op.removeprefix("Type"), words[1:], made)
        elif op == "Function":
            number = numbers[words[1]]
            parameters = iter(sorted(node.value for node in originals[number].walk() if node.op == "Parameter"))
        elif op == "FunctionParameter":
            made[words[1]] = Node("Parameter", made[words[0]], value=next(parameters))
        elif op == "ReturnValue":
            results[number] = made[words[0]]
        elif words and isinstance(made.get(words[0]), Type):
            made[words[1]] = read_value(op, made[words[0]], words[2:], made)
    return [results[number] for number in range(len(originals))]
