"""LLVM bitcode and DXBC containers for the tests, written apart from hone's reader so that each checks the other."""

import hashlib
import itertools
import math
import struct
from dataclasses import dataclass

from support import Module, read, run

MAGIC = b"BC\xc0\xde"
CHAR6 = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._"
LITERAL, FIXED, VBR, ARRAY, CHARACTER, BLOB = range(6)
MODULE, CONSTANTS, FUNCTION, SYMBOLS, METADATA, TYPES = 8, 11, 12, 14, 15, 17


@dataclass
class Block:
    id: int
    items: list  # of blocks, and of records: lists of a code and its operands

    def blocks(self, wanted: int) -> list["Block"]:
        return [item for item in self.items if isinstance(item, Block) and item.id == wanted]

    def records(self, code: int) -> list[list]:
        return [item for item in self.items if isinstance(item, list) and item[0] == code]


class BitReader:
    def __init__(self, data: bytes):
        self.data, self.position, self.shared = data, 0, {}

    def fixed(self, width: int) -> int:
        byte, bit = divmod(self.position, 8)
        self.position += width
        return int.from_bytes(self.data[byte : byte + 8], "little") >> bit & ((1 << width) - 1)

    def vbr(self, width: int) -> int:
        value = 0
        for shift in itertools.count(0, width - 1):
            more, chunk = divmod(self.fixed(width), 1 << (width - 1))
            value |= chunk << shift
            if not more:
                break
        return value

    def align(self):
        self.position += -self.position % 32

    def field_definition(self) -> tuple[int, int]:
        if self.fixed(1):
            return LITERAL, self.vbr(8)
        kind = self.fixed(3)
        return kind, self.vbr(5) if kind in (FIXED, VBR) else 0

    def field(self, kind: int, value: int):
        if kind == BLOB:
            size = self.vbr(6)
            self.align()
            blob = bytes(self.fixed(8) for _ in range(size))
            self.align()
            return blob
        if kind == CHARACTER:
            return ord(CHAR6[self.fixed(6)])
        return value if kind == LITERAL else (self.fixed if kind == FIXED else self.vbr)(value)

    def record(self, fields: list) -> list:
        if len(fields) < 2 or fields[-2][0] != ARRAY:
            return [self.field(*each) for each in fields]
        return self.record(fields[:-2]) + [self.field(*fields[-1]) for _ in range(self.vbr(6))]

    def block(self) -> Block:
        block, width = Block(self.vbr(8), []), self.vbr(4)
        self.align()
        self.fixed(32)
        own = list(self.shared.get(block.id, []))
        while entry := self.fixed(width):
            if entry == 1:
                block.items.append(self.block())
            elif entry == 2:
                target = self.shared.setdefault(block.items[-1][1], []) if block.id == 0 else own
                target.append([self.field_definition() for _ in range(self.vbr(5))])
            elif entry == 3:
                block.items.append([self.vbr(6)] + [self.vbr(6) for _ in range(self.vbr(6))])
            else:
                block.items.append(self.record(own[entry - 4]))
        self.align()
        return block


def parse(bitcode: bytes) -> Block:
    """The file as a block that holds its outermost blocks."""
    reader, top = BitReader(bitcode[4:]), Block(-1, [])
    while reader.fixed(2) == 1:
        top.items.append(reader.block())
    return top


def encode(module: Block) -> bytes:
    """Writes a module with no abbreviations."""

    def fixed(value: int, width: int) -> str:
        return f"{value:0{width}b}"[::-1]

    def vbr(value: int, width: int) -> str:
        rest, chunk = divmod(value, 1 << (width - 1))
        return fixed(chunk, width - 1) + ("1" + vbr(rest, width) if rest else "0")

    def append(bits: str, item) -> str:
        if isinstance(item, list):
            return bits + fixed(3, 2) + "".join(vbr(number, 6) for number in [item[0], len(item) - 1, *item[1:]])
        body = ""
        for inner in item.items:
            body = append(body, inner)
        body += "00" + "0" * (-(len(body) + 2) % 32)
        bits += fixed(1, 2) + vbr(item.id, 8) + vbr(2, 4)
        return bits + "0" * (-len(bits) % 32) + fixed(len(body) // 32, 32) + body

    bits = append("", module)
    return MAGIC + int(bits[::-1], 2).to_bytes(len(bits) // 8, "little")


def old_metadata(record: list) -> list[list]:
    if record[0] != 35:
        return [record]
    _, count, offset, blob = record  # all the strings: their lengths, and from `offset` on their bytes
    lengths = BitReader(blob)
    ends = list(itertools.accumulate((lengths.vbr(6) for _ in range(count)), initial=offset))
    return [[1, *blob[start:end]] for start, end in itertools.pairwise(ends)]


def old_instruction(record):
    if isinstance(record, Block) and record.id == METADATA:
        return Block(METADATA, [each for inner in record.items for each in old_metadata(inner)])
    if isinstance(record, list) and record[0] in (46, 59):  # cmpxchg and atomicrmw have gained an alignment
        return [46 if record[0] == 46 else 38, *record[1:-1]]
    return record


def assemble(source: str) -> bytes:
    """Makes LLVM 3.7 bitcode from text without debug information, by undoing what has changed up to LLVM 14."""
    flags = ["-disable-verify", "-bitcode-mdindex-threshold=9999"]
    top = parse(run("llvm-as-14", *flags, stdin=source.encode(), text=False).stdout)
    strings = top.blocks(23)[0].items[0][1]
    items, names = [[1, 1]], []
    for item in top.blocks(MODULE)[0].items:
        if isinstance(item, list):
            if item[0] in (7, 8):  # a variable or function, which now starts with its name's place among the strings
                names.append([1, len(names), *strings[item[1] : item[1] + item[2]]])
                items.append([item[0], *item[3:13]])
            elif item[0] == 2:  # the target triple
                items.append(item)
        elif item.id in (METADATA, 22):
            items.append(Block(METADATA, [each for record in item.items for each in old_metadata(record)]))
        elif item.id == FUNCTION:
            items.append(Block(FUNCTION, [old_instruction(record) for record in item.items]))
        elif item.id in (9, 10, CONSTANTS, TYPES):
            items.append(item)
    first_body = next(i for i, item in enumerate(items) if isinstance(item, Block) and item.id == FUNCTION)
    items.insert(first_body, Block(SYMBOLS, names))
    return encode(Block(MODULE, items))


def parts(container: Module) -> dict[str, bytes]:
    """The parts of a container, having checked that they fill it."""
    data = read(container)
    size, count = struct.unpack_from("<II", data, 24)
    found, end = {}, 32 + 4 * count
    for offset in struct.unpack_from(f"<{count}I", data, 32):
        assert offset == end
        end = offset + 8 + struct.unpack_from("<I", data, offset + 4)[0]
        found[data[offset : offset + 4].decode()] = data[offset + 8 : end]
    assert end == size == len(data)
    return found


def join_parts(contents: dict[str, bytes], digest: bytes = bytes(16)) -> bytes:
    chunks = [name.encode() + struct.pack("<I", len(part)) + part for name, part in contents.items()]
    *offsets, size = itertools.accumulate(map(len, chunks), initial=32 + 4 * len(chunks))
    return b"DXBC" + digest + struct.pack(f"<{3 + len(chunks)}I", 1, size, len(chunks), *offsets) + b"".join(chunks)


def bitcode_of(module: Module, part: str = "DXIL") -> bytes:
    if read(module).startswith(MAGIC):
        return read(module)
    program = parts(module)[part]
    words, _, _, offset, size = struct.unpack_from("<5I", program, 4)
    assert 4 * words == len(program)
    return program[8 + offset : 8 + offset + size]


def with_bitcode(contents: dict[str, bytes], code: bytes, part: str = "DXIL") -> dict[str, bytes]:
    header = struct.pack("<I4s4sII", 6 + len(code) // 4, b"DXIL", contents[part][12:16], 16, len(code))
    return contents | {part: contents[part][:4] + header + code}


def disassemble(module: Module, part: str = "DXIL") -> str:
    """LLVM 14's text, which has no debug locations unless the module has full debug information."""
    return run("llvm-dis-14", stdin=bitcode_of(module, part)).stdout


def container_digest(container: bytes) -> bytes:
    """MD5's rounds over all that follows the digest, with the format's own last block."""
    data = container[20:]
    whole, bits = len(data) // 64 * 64, struct.pack("<I", 8 * len(data))
    rest, end = data[whole:] + b"\x80", struct.pack("<I", 2 * len(data) | 1)
    tail = bits + rest.ljust(56, b"\0") if len(rest) <= 56 else rest.ljust(64, b"\0") + bits + bytes(56)
    state = [0x67452301, 0xEFCDAB89, 0x98BADCFE, 0x10325476]
    for words in struct.iter_unpack("<16I", data[:whole] + tail + end):
        a, b, c, d = state
        for i in range(64):
            mix, word, turns = (
                (b & c | ~b & d, i, (7, 12, 17, 22)),
                (d & b | ~d & c, 5 * i + 1, (5, 9, 14, 20)),
                (b ^ c ^ d, 3 * i + 5, (4, 11, 16, 23)),
                (c ^ (b | ~d), 7 * i, (6, 10, 15, 21)),
            )[i // 16]
            turned = (a + mix + int(abs(math.sin(i + 1)) * 2**32) + words[word % 16]) % 2**32 << turns[i % 4]
            a, b, c, d = d, (b + turned + (turned >> 32)) % 2**32, b, c
        state = [(old + new) % 2**32 for old, new in zip(state, (a, b, c, d), strict=True)]
    return struct.pack("<4I", *state)


def check_container(container: bytes) -> None:
    """Fails the test unless the container's digest and its shader hash are right."""
    assert container[4:20] == container_digest(container)
    shader_hash = parts(container)["HASH"]
    assert shader_hash[4:] == hashlib.md5(bitcode_of(container, "ILDB" if shader_hash[0] else "DXIL")).digest()
