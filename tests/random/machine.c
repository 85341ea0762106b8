/* How the interpreter sets up a stage, and follows its control flow. */
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "state.h"

enum { MAX_CELLS = 1 << 23, MAX_STEPS = 1 << 20, ALL_LANES = (1 << LANES) - 1 };

Machine m;
static Cell cells[MAX_CELLS], varyings[LANES][LOCATIONS][4];
static jmp_buf trapped;
static char message[200];

void trap(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof(message), format, arguments); /* NOLINT(clang-analyzer-valist.Uninitialized) */
    va_end(arguments);
    longjmp(trapped, 1);
}

/* ---- Control flow ---- */

static uint32_t allocate(uint32_t count) {
    if (count > MAX_CELLS - m.cell_count) trap("the module is too large for the interpreter");
    memset(m.cells + m.cell_count, 0, sizeof(Cell) * count);
    return (m.cell_count += count) - count;
}

static uint32_t successor(const uint32_t *in, uint32_t lane) {
    if (opcode(in) == SpvOpBranch) return in[1];
    const uint64_t selector = defined_bits(in[1], lane, "condition");
    if (opcode(in) == SpvOpBranchConditional) return in[selector ? 2 : 3];
    const uint32_t width = m.slots[in[1]].width, words = width > 32 ? 2 : 1;
    for (uint32_t i = 3; i < length(in); i += words + 1) {
        const uint64_t literal = words == 2 ? (uint64_t)in[i + 1] << 32 | in[i] : in[i] & UINT32_MAX >> (32 - width);
        if (literal == selector) return in[i + words];
    }
    return in[2];
}

/* Phis read all their inputs before any is written. Returns the first instruction after them. */
static const uint32_t *run_phis(const uint32_t *first, Lanes lanes) {
    const uint32_t *in = first, mark = m.cell_count;
    for (uint32_t writing = 0; writing < 2; writing++) {
        uint32_t at = mark;
        for (in = first; opcode(in) == SpvOpPhi || opcode(in) == SpvOpLine || opcode(in) == SpvOpNoLine;
             in += length(in)) {
            EACH_LANE(lane, opcode(in) == SpvOpPhi ? lanes : 0) {
                uint32_t i = 3;
                while (i < length(in) && in[i + 1] != m.came_from[lane]) i += 2;
                if (i == length(in)) trap("the phi %%%u lacks an input", in[2]);
                if (writing) memcpy(value(in[2], lane), m.cells + at, sizeof(Cell) * m.slots[in[2]].size);
                if (!writing) copy_value(m.cells + allocate(m.slots[in[2]].size), in[i], lane);
                at += m.slots[in[2]].size;
            }
        }
    }
    m.cell_count = mark;
    return in;
}

static void run_blocks(uint32_t label, Lanes lanes, uint32_t result);

static void run_function(uint32_t function, const uint32_t *arguments, Lanes lanes, uint32_t result) {
    const uint32_t *in = definition(function);
    for (; opcode(in) != SpvOpLabel; in += length(in)) {
        if (opcode(in) != SpvOpFunctionParameter) continue;
        EACH_LANE(lane, lanes) copy_value(value(in[2], lane), *arguments, lane);
        arguments++;
    }
    run_blocks(in[1], lanes, result);
}

/* Runs a block up to its merge instruction or terminator, and returns that. */
static const uint32_t *run_block(uint32_t label, Lanes lanes) {
    for (const uint32_t *in = run_phis(definition(label) + 2, lanes);; in += length(in)) {
        const SpvOp op = opcode(in);
        if (++m.steps > MAX_STEPS) trap("the program does not end");
        if ((op >= SpvOpLoopMerge && op <= SpvOpUnreachable) || op == SpvOpTerminateInvocation) return in;
        const uint32_t head = result_position(op);
        lanes &= m.alive;
        if (op == SpvOpDemoteToHelperInvocation) /* nothing that a helper does is seen here */
            m.alive &= ~lanes;
        else if (op == SpvOpFunctionCall)
            run_function(in[3], in + 4, lanes, in[2]);
        else
            execute(op, head ? in[head] : 0, in + head + 1, length(in) - head - 1, lanes);
    }
}

static void run_terminator(uint32_t label, const uint32_t *in, Lanes lanes, uint32_t result) {
    lanes &= m.alive;
    if (!lanes || opcode(in) == SpvOpReturn) return;
    if (opcode(in) == SpvOpUnreachable) trap("OpUnreachable is reached");
    if (opcode(in) == SpvOpReturnValue) {
        EACH_LANE(lane, lanes) copy_value(value(result, lane), in[1], lane);
    } else if (opcode(in) == SpvOpKill || opcode(in) == SpvOpTerminateInvocation) {
        m.alive &= ~lanes;
    } else {
        uint32_t targets[LANES] = {0};
        EACH_LANE(lane, lanes) targets[lane] = successor(in, lane);
        EACH_LANE(lane, lanes) m.came_from[lane] = label;
        EACH_LANE(lane, lanes) {
            Lanes together = 0;
            EACH_LANE(other, lanes) together |= (Lanes)(targets[other] == targets[lane]) << other;
            lanes &= ~together;
            run_blocks(targets[lane], together, result);
        }
    }
}

static Lanes release(uint32_t label) {
    const Lanes lanes = m.slots[label].waiting;
    m.slots[label].waiting = 0;
    m.slots[label].held = false;
    return lanes;
}

/* Lanes wait at the merge and continue blocks of the constructs that they are in, and at the header of their loop. */
static void run_blocks(uint32_t label, Lanes lanes, uint32_t result) {
    while (lanes && !m.slots[label].held) {
        const uint32_t *in = run_block(label, lanes);
        if (opcode(in) != SpvOpSelectionMerge && opcode(in) != SpvOpLoopMerge) {
            run_terminator(label, in, lanes, result);
            return;
        }
        m.slots[in[1]].held = true;
        if (opcode(in) == SpvOpSelectionMerge) run_terminator(label, in + length(in), lanes, result);
        while (opcode(in) == SpvOpLoopMerge && lanes) {
            m.slots[label].held = m.slots[in[2]].held = true;
            run_terminator(label, in + length(in), lanes, result);
            if (in[2] != label) run_blocks(in[2], release(in[2]), result);
            lanes = release(label);
            if (lanes) run_block(label, lanes);
        }
        lanes = release(label = in[1]);
    }
    m.slots[label].waiting |= lanes;
}

/* ---- Setting up ---- */

static void declare_type(const uint32_t *in) {
    Slot *slot = &m.slots[in[1]];
    const bool is_number = opcode(in) == SpvOpTypeInt || opcode(in) == SpvOpTypeFloat;
    const uint32_t count = part_count(in[1]);
    *slot = (Slot){.size = !count, .width = is_number ? in[2] : count ? m.slots[part_of(in[1], 0)].width : 1};
    for (uint32_t i = 0; i < count; i++) slot->size += m.slots[part_of(in[1], i)].size;
}

static void declare_variable(const uint32_t *in) {
    const uint32_t binding = decoration_or(&m.module, in[2], NONE, SpvDecorationBinding, NONE);
    const bool is_handle = in[3] == SpvStorageClassUniformConstant;
    const bool is_shared = is_handle || in[3] == SpvStorageClassWorkgroup;
    const uint32_t size = m.slots[pointee_type(&m.module, in[2])].size;
    const uint32_t first = binding < BINDINGS ? binding * BUFFER_WORDS : allocate(size * LANES);
    EACH_LANE(lane, ALL_LANES) * value(in[2], lane) =
        (Cell){first + (is_shared || binding < BINDINGS ? 0 : lane * size), true};
    if (is_handle) m.cells[first] = (Cell){binding, true};
    if (length(in) > 4) execute(SpvOpVariable, in[2], in + 3, 2, ALL_LANES);
}

static void declare_constant(const uint32_t *in, const uint32_t *spec) {
    const uint32_t spec_id = decoration_or(&m.module, in[2], NONE, SpvDecorationSpecId, NONE);
    const Slot slot = m.slots[in[2]];
    uint64_t bits = opcode(in) == SpvOpConstantTrue || opcode(in) == SpvOpSpecConstantTrue;
    if (opcode(in) == SpvOpConstant || opcode(in) == SpvOpSpecConstant)
        bits = slot.width > 32 ? (uint64_t)in[4] << 32 | in[3] : in[3] & UINT32_MAX >> (32 - slot.width);
    for (uint32_t i = 0; i < slot.size; i++)
        value(in[2], 0)[i] = (Cell){spec_id < SPEC_CONSTANTS ? spec[spec_id] : bits, true};
    if (opcode(in) == SpvOpConstantComposite || opcode(in) == SpvOpSpecConstantComposite)
        execute(opcode(in), in[2], in + 3, length(in) - 3, 1);
    if (opcode(in) == SpvOpSpecConstantOp) execute((SpvOp)in[3], in[2], in + 4, length(in) - 4, 1);
}

static void declare_all(const uint32_t *spec) {
    EACH_INSTRUCTION(in, &m.module) {
        const SpvOp op = opcode(in);
        if (op >= SpvOpTypeVoid && op <= SpvOpTypeFunction) declare_type(in);
        if (result_position(op) != 2) continue;
        const bool is_constant = op >= SpvOpConstantTrue && op <= SpvOpSpecConstantOp;
        const Slot type = m.slots[in[1]];
        m.slots[in[2]] = (Slot){type.size, type.width, allocate(type.size * (is_constant ? 1 : LANES)),
                                .stride = is_constant ? 0 : type.size};
        if (is_constant) declare_constant(in, spec);
        if (op == SpvOpVariable) declare_variable(in);
    }
}

/* Moves a value to or from its locations, and returns the first one after them. */
static uint32_t exchange(uint32_t type, Cell *variable, uint32_t lane, uint32_t location, uint32_t component,
                         bool out) {
    if (opcode(definition(type)) <= SpvOpTypeVector) {
        if (location >= LOCATIONS || component + m.slots[type].size > 4) trap("location %u is out of range", location);
        Cell *shared = &varyings[lane][location][component];
        memcpy(out ? shared : variable, out ? variable : shared, sizeof(Cell) * m.slots[type].size);
        return location + 1;
    }
    for (uint32_t i = 0; i < part_count(type); variable += m.slots[part_of(type, i++)].size)
        location = exchange(part_of(type, i), variable, lane, location, component, out);
    return location;
}

static void exchange_interface(SpvStorageClass storage) {
    const bool out = storage == SpvStorageClassOutput, fragment = m.module.entry_point[1] == SpvExecutionModelFragment;
    EACH_INSTRUCTION(in, &m.module) {
        if (opcode(in) != SpvOpVariable || in[3] != storage) continue;
        const uint32_t location = decoration_or(&m.module, in[2], NONE, SpvDecorationLocation, NONE);
        const uint32_t component = decoration_or(&m.module, in[2], NONE, SpvDecorationComponent, 0);
        EACH_LANE(lane, m.alive) {
            Cell *variable = m.cells + value(in[2], lane)->bits;
            if (out && (fragment || location == NONE))
                memcpy(fragment ? m.world->colours[lane] : m.world->positions[lane], variable, sizeof(Cell[4]));
            else if (location == NONE)
                *variable = (Cell){fragment ? float_bits(lane + 0.5, 32) : lane, true};
            else
                exchange(pointee_type(&m.module, in[2]), variable, lane, location, component, out);
        }
    }
}

uint32_t initial_word(uint64_t seed, uint32_t binding, uint32_t index) {
    const uint64_t bits = mix(seed, binding * BUFFER_WORDS + index);
    return (uint32_t)(bits >> 32) & (bits % 3 ? UINT32_MAX : 7);
}

const char *run_program(const Program *program, uint64_t seed, const uint32_t *spec, World *world) {
    memset(world, 0, sizeof(*world));
    memset(varyings, 0, sizeof(varyings));
    for (uint32_t i = 0; i < BINDINGS * BUFFER_WORDS; i++)
        cells[i] = (Cell){initial_word(seed, i / BUFFER_WORDS, i % BUFFER_WORDS), true};
    if (setjmp(trapped)) return message;
    for (uint32_t i = 0; i < program->stage_count; i++) {
        m = (Machine){.cells = cells, .cell_count = BINDINGS * BUFFER_WORDS, .alive = ALL_LANES, .world = world};
        if (!module_index(&m.module, program->stages[i])) trap("it is no module");
        m.slots = NEW(Slot, m.module.bound);
        declare_all(spec);
        exchange_interface(SpvStorageClassInput);
        run_function(m.module.entry_point[2], (uint32_t[1]){0}, ALL_LANES, 0);
        exchange_interface(SpvStorageClassOutput);
    }
    memcpy(world->buffers, cells, sizeof(world->buffers));
    EACH_LANE(lane, ~m.alive) world->killed[lane] = true;
    return NULL;
}

static bool differ(Cell a, Cell b) { return a.defined != b.defined || a.bits != b.bits; }

/* The sign of a zero and the bits of a NaN are free. */
static bool floats_differ(Cell a, Cell b) {
    const double x = float_value(a.bits, 32), y = float_value(b.bits, 32);
    return a.defined != b.defined || x < y || x > y || (x != x) != (y != y);
}

const char *compare_worlds(const World *before, const World *after) {
    if (setjmp(trapped)) return message;
    for (uint32_t binding = 0; binding < BINDINGS; binding++) {
        for (uint32_t i = 0; i < BUFFER_WORDS; i++) {
            const Cell a = before->buffers[binding][i], b = after->buffers[binding][i];
            if (!b.defined) trap("a result is undefined: word %u of binding %u", i, binding);
            if (differ(a, b))
                trap("a result differs: word %u of binding %u is %#x, not %#x", i, binding, (uint32_t)b.bits,
                     (uint32_t)a.bits);
        }
    }
    EACH_LANE(lane, ALL_LANES) {
        if (before->killed[lane] != after->killed[lane]) trap("a kill differs in lane %u", lane);
        if (before->volatile_accesses[lane] != after->volatile_accesses[lane])
            trap("volatile accesses differ in lane %u", lane);
        for (uint32_t i = 0; i < 4; i++)
            if (floats_differ(before->positions[lane][i], after->positions[lane][i]) ||
                floats_differ(before->colours[lane][i], after->colours[lane][i]))
                trap("an output differs in lane %u", lane);
    }
    return NULL;
}
