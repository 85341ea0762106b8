// Variables, resources and ports: what a pointer stands for, and what a read of it sees.
#include "analysis/flow_state.h"
#include "ir/types.h"

#include <stdlib.h>

enum { LONGEST_PATH = 32 };

static const uint32_t anywhere[] = {ANYWHERE};

// ---- Setting up ----

static uint32_t add_place(Flow *flow, Place place) {
    VECTOR_PUSH(flow->graph->arena, flow->places, place);
    return flow->places.count - 1;
}

// Returns the place of all of it. Without a type, no path into it says anything.
static uint32_t add_memory(Flow *flow, MemoryKind kind, const Inst *type) {
    static const Tracking shared[] = {
        [QUESTION_OUTPUTS] = TRACK_POOLED, [QUESTION_WAVE] = TRACK_SLOT, [QUESTION_QUAD] = TRACK_NOTHING};
    Memory memory = {.type = type, .kind = kind, .shared = kind >= MEMORY_GROUP};
    if (!type) memory.type = kind == MEMORY_RESOURCE && flow->cells ? flow->cells : flow->module->no_type;
    if (memory.shared) memory.tracking = shared[flow->question];
    if (kind == MEMORY_INPUT) memory.tracking = TRACK_FIXED;
    if (kind == MEMORY_PRIVATE) memory.tracking = TRACK_SLOT;
    if (memory.tracking == TRACK_SLOT) {
        memory.slot = flow->slots.all.count;
        VECTOR_PUSH(flow->graph->arena, flow->slots.all, (Slot){memory.type, NULL});
    }
    VECTOR_PUSH(flow->graph->arena, flow->memories, memory);
    return add_place(flow, (Place){.memory = flow->memories.count - 1, .path = {anywhere, !type}});
}

// An origin, and the memory that it stands for.
typedef struct Claim {
    Inst *inst;
    const Block *scope;
    Storage storage;
    uint32_t order;
} Claim;

typedef VECTOR(Claim) ClaimVector;

static int compare_claims(const void *left, const void *right) {
    const Claim *a = left, *b = right;
    if (a->storage.kind != b->storage.kind) return a->storage.kind < b->storage.kind ? -1 : 1;
    if (a->storage.identity != b->storage.identity) return a->storage.identity < b->storage.identity ? -1 : 1;
    return a->order < b->order ? -1 : 1;
}

static void give_place(Flow *flow, const Claim *claim, uint32_t place) {
    flow->places.items[place].indirect = claim->storage.indirect;
    const Value value = {graph_add(flow->graph, NULL, ROLE_LINK, 1), place};
    *value_of(flow, claim->inst) = value;
}

static void share_place(Flow *flow, const Claim *claim, uint32_t place) {
    give_place(flow, claim, add_place(flow, flow->places.items[place]));
}

// The node of what a variable or a root's parameter starts with. A caller may pass each lane something else.
static uint32_t add_initial(Flow *flow, const Inst *inst) {
    if (inst->op != OpFunctionParameter || flow->question != QUESTION_QUAD)
        return graph_add(flow->graph, NULL, ROLE_LINK, 1);
    return graph_add_effect(flow->graph, inst, ROLE_VALUE, flow->probes.origin, NO_NODE);
}

static void give_own_memory(Flow *flow, const Claim *claim) {
    const Inst *inst = claim->inst;
    const bool is_typed = !claim->storage.indirect && (is_variable(inst) || inst->op == OpFunctionParameter);
    const uint32_t slot = flow->slots.all.count;
    const uint32_t place = add_memory(flow, claim->storage.kind, is_typed ? type_pointee(inst->type) : NULL);
    give_place(flow, claim, place);
    if (claim->storage.kind != MEMORY_PRIVATE) return;
    if (inst->block ? inst->op == OpFunctionParameter : inst->ref_count != 0) { // it starts with a value
        Memory *memory = &VECTOR_LAST(flow->memories);
        memory->contents = tree_spread(&flow->forest, memory->type, add_initial(flow, inst));
    }
    if (!inst->block || !is_variable(inst)) return;
    flow->slots.all.items[slot].scope = claim->scope;
    NodeRange *locals = &flow->locals[inst->block->function->index];
    if (!locals->count) locals->first = slot;
    if (locals->first + locals->count == slot) locals->count++;
}

// One with an identity waits in `named` until its like are known.
static void add_origin(Flow *flow, ClaimVector *named, Origin origin, Storage storage) {
    if (storage.kind == MEMORY_NONE) return;
    if (flow->stray_kinds >> storage.kind & 1) storage.identity = ALIASED_MEMORY;
    const Claim claim = {origin.inst, origin.scope, storage, named->count};
    if (storage.identity == ALIASED_MEMORY)
        share_place(flow, &claim, flow->aliased[storage.kind]);
    else if (storage.identity)
        VECTOR_PUSH(flow->graph->arena, *named, claim);
    else
        give_own_memory(flow, &claim);
}

static void place_named(Flow *flow, ClaimVector named) {
    if (named.count) qsort(named.items, named.count, sizeof(Claim), compare_claims);
    for (uint32_t first = 0, end = 0; first < named.count; first = end) {
        const Storage storage = named.items[first].storage;
        while (end < named.count && named.items[end].storage.kind == storage.kind &&
               named.items[end].storage.identity == storage.identity)
            end++;
        if (end - first == 1) {
            give_own_memory(flow, &named.items[first]);
            continue;
        }
        const uint32_t place = add_memory(flow, storage.kind, NULL);
        for (uint32_t i = first; i < end; i++) share_place(flow, &named.items[i], place);
    }
}

static void place_origins(Flow *flow) {
    const Survey *survey = flow->survey;
    const Interface *interface = survey->interface;
    ClaimVector named = {0};
    for (const Port *port = interface->ports.items; port && port < interface->ports.items + interface->ports.count;
         port++)
        if (port->variable && port->shared)
            add_origin(flow, &named, (Origin){.inst = port->variable}, (Storage){.kind = MEMORY_GROUP});
    for (uint32_t i = 0; i < flow->module->globals.count; i++) {
        Inst *global = flow->module->globals.items[i];
        if (is_variable(global) && global->mark != flow->mark)
            add_origin(flow, &named, (Origin){.inst = global}, survey->queries->storage(flow->module, global));
    }
    for (uint32_t i = 0; i < survey->origins.count; i++)
        add_origin(flow, &named, survey->origins.items[i],
                   survey->queries->storage(flow->module, survey->origins.items[i].inst));
    const InstVector params = interface->roots[0]->params;
    for (uint32_t i = 0; i < params.count; i++) {
        Inst *param = params.items[i];
        const uint32_t unknown = add_initial(flow, param);
        value_of(flow, param)->tree = tree_spread(&flow->forest, param->type, unknown);
        if (type_pointee(param->type))
            add_origin(flow, &named, (Origin){.inst = param}, (Storage){.kind = MEMORY_PRIVATE});
    }
    place_named(flow, named);
}

// The part of a port's variable that holds one of its scalars.
static Part port_part(const Flow *flow, const Port *port, uint32_t scalar) {
    const Place *place = &flow->places.items[flow->values.items[port->variable->note.number].place];
    return (Part){place->path.count ? place->path : port->paths[scalar], flow->module->no_type, NO_NODE};
}

static void bind_port(Flow *flow, const Port *port) {
    const Interface *interface = flow->survey->interface;
    for (uint32_t i = 0; flow->question == QUESTION_QUAD && port->kind == PORT_INPUT && i < port->count; i++)
        if (interface->varies.items[port->first + i])
            graph_link(flow->graph, survey_port(flow->survey, port) + i, flow->probes.origin);
    if (!port->variable) return;
    Place *place = &flow->places.items[value_of(flow, port->variable)->place];
    Memory *memory = &flow->memories.items[place->memory];
    place->port = port;
    for (uint32_t i = 0; port->kind != PORT_OUTPUT && i < port->count; i++) {
        const Tree source = survey_port(flow->survey, port) + i;
        memory->contents =
            tree_write(&flow->forest, memory->type, memory->contents, port_part(flow, port, i), source, false);
    }
}

// The module does not get it.
static const Inst *cells_type(const Flow *flow) {
    Inst *type = arena_alloc(flow->graph->arena, sizeof(Inst) + sizeof(Inst *));
    *type = (Inst){.op = OpTypeRuntimeArray, .type = flow->module->no_type, .ref_count = 1, .extent = {1, 1}};
    type->refs[0] = flow->module->no_type;
    return type;
}

void memory_start(Flow *flow) {
    const Interface *interface = flow->survey->interface;
    const size_t expected = (size_t)flow->survey->origins.count + interface->outputs.count + 64;
    VECTOR_RESERVE(flow->graph->arena, flow->memories, expected);
    VECTOR_RESERVE(flow->graph->arena, flow->slots.all, expected);
    flow->locals = ARENA_ZEROED(flow->graph->arena, NodeRange, flow->module->functions.count);
    add_memory(flow, MEMORY_PRIVATE, NULL); // takes up NO_PLACE
    for (MemoryKind kind = MEMORY_CONSTANT; kind <= MEMORY_RESOURCE; kind++)
        flow->aliased[kind] = add_memory(flow, kind, NULL);
    flow->cells = cells_type(flow); // only now, since aliased resources need not agree on where a cell is
    flow->output_places = flow->places.count;
    for (uint32_t i = 0; i < interface->ports.count; i++) {
        const Port *port = &interface->ports.items[i];
        for (uint32_t k = 0; port->kind == PORT_OUTPUT && !port->variable && k < port->count; k++)
            add_memory(flow, port->shared ? MEMORY_GROUP : MEMORY_PRIVATE, flow->module->no_type);
    }
    place_origins(flow);
    slots_start(&flow->slots);
    for (const Memory *each = flow->memories.items; each <= &VECTOR_LAST(flow->memories); each++)
        if (each->contents) flow->state = slot_write(&flow->slots, flow->state, each->slot, each->contents);
    for (uint32_t i = 0; i < interface->ports.count; i++) bind_port(flow, &interface->ports.items[i]);
}

// ---- Places ----

uint32_t place_step(Flow *flow, const Inst *inst, uint32_t base) {
    if (base == NO_PLACE) return NO_PLACE;
    Place place = flow->places.items[base];
    const uint32_t length = place.path.count + inst->ref_count - 1U;
    if (!op_is_access_chain(inst->op) || length > LONGEST_PATH) {
        place.path = (Literals){anywhere, 1};
        return add_place(flow, place);
    }
    uint32_t *path = ARENA_ARRAY(flow->graph->arena, uint32_t, length);
    for (uint32_t i = 0; i < length; i++) {
        if (i < place.path.count)
            path[i] = place.path.items[i];
        else if (!constant_index(ir_ref(inst, i - place.path.count + 1), &path[i]) || path[i] == ANYWHERE)
            path[i] = SOME_MEMBER;
    }
    place.path = (Literals){path, length};
    return add_place(flow, place);
}

// Notes the scalars of a port that the path reaches through an index that is not constant, and not a vertex's.
static void note_dynamic(Flow *flow, const Place *place) {
    for (uint32_t scalar = 0; scalar < place->port->count; scalar++) {
        const Literals own = place->port->paths[scalar];
        bool reached = true, dynamic = false;
        for (uint32_t i = 0; reached && i < place->path.count && i < own.count; i++) {
            if (own.items[i] == SOME_MEMBER) continue;
            dynamic |= place->path.items[i] == SOME_MEMBER;
            reached = place->path.items[i] == SOME_MEMBER || place->path.items[i] == own.items[i];
        }
        if (reached && dynamic) survey_note_dynamic(flow->survey, place->port, scalar);
    }
}

static uint32_t find_place(Flow *flow, Inst *pointer) {
    const uint32_t known = value_of(flow, pointer)->place;
    if (known == NO_PLACE) {
        const Storage storage = flow->survey->queries->stray_storage(pointer);
        if (!storage.identity) flow->stray_kinds |= 1U << storage.kind;
        return flow->aliased[storage.kind];
    }
    const Place *place = &flow->places.items[known];
    for (uint32_t i = 0; place->port && i < place->path.count; i++) {
        if (place->path.items[i] != SOME_MEMBER) continue;
        note_dynamic(flow, place);
        break;
    }
    return known;
}

Value memory_target(Flow *flow, Inst *pointer) {
    const uint32_t place = find_place(flow, pointer);
    return (Value){whole_of(flow, pointer), place};
}

// ---- Reading and writing ----

static bool is_exact(Literals path) {
    for (uint32_t i = 0; i < path.count; i++)
        if (path.items[i] >= ANYWHERE) return false;
    return true;
}

static Tree contents_of(Flow *flow, Memory *memory) {
    if (memory->tracking == TRACK_SLOT) return slot_read(&flow->slots, flow->state, memory->slot);
    if (memory->tracking == TRACK_POOLED && !memory->contents)
        memory->contents = tree_fresh(&flow->forest, memory->type, NULL, ROLE_LINK, NO_NODE);
    return memory->contents;
}

// `always` says that the address counts even where the path is known.
static Tree read_part(Flow *flow, const Inst *inst, Memory *memory, Part part, bool always) {
    if (memory->tracking == TRACK_NOTHING)
        return tree_spread(&flow->forest, part.type,
                           graph_add_effect(flow->graph, inst, ROLE_READ, part.address, NO_NODE));
    const Tree seen = tree_read(&flow->forest, memory->type, contents_of(flow, memory), part);
    if (!always && !memory->shared) return seen;
    const Tree copy = tree_fresh(&flow->forest, part.type, inst, ROLE_READ, part.address);
    tree_pour(&flow->forest, part.type, copy, seen);
    return copy;
}

static void write_part(Flow *flow, const Inst *inst, Memory *memory, Part part, Tree value, bool maybe) {
    if (memory->shared) part.address = graph_add_effect(flow->graph, NULL, ROLE_LINK, part.address, flow->control);
    maybe |= memory->shared;
    if (maybe || !is_exact(part.path)) {
        const Tree written = tree_fresh(&flow->forest, part.type, inst, ROLE_WRITE, part.address);
        tree_pour(&flow->forest, part.type, written, value);
        value = written;
        part.address = NO_NODE;
    }
    const Tree old = contents_of(flow, memory);
    if (memory->tracking != TRACK_NOTHING) flow->filled_kinds |= 1U << memory->kind;
    if (memory->tracking == TRACK_POOLED) {
        tree_pour(&flow->forest, memory->type, old,
                  tree_write(&flow->forest, memory->type, NO_NODE, part, value, false));
    } else if (memory->tracking == TRACK_SLOT) {
        const Tree changed = tree_write(&flow->forest, memory->type, old, part, value, maybe);
        flow->state = slot_write(&flow->slots, flow->state, memory->slot, changed);
    }
}

Value memory_read(Flow *flow, const Inst *inst, Value target, const Inst *type, uint32_t cause) {
    const Place place = flow->places.items[target.place];
    uint32_t address = target.tree;
    if (cause) address = graph_add_effect(flow->graph, NULL, ROLE_LINK, address, cause);
    if (place.indirect && inst && inst->op == OpLoad) {
        const uint32_t handle = graph_add_effect(flow->graph, inst, ROLE_READ, address, NO_NODE);
        return (Value){tree_spread(&flow->forest, type, handle), target.place};
    }
    const Part part = {place.path, type, address};
    return (Value){read_part(flow, inst, &flow->memories.items[place.memory], part, cause || !is_exact(place.path)),
                   NO_PLACE};
}

void memory_write(Flow *flow, const Inst *inst, Value target, const Inst *type, Tree value, bool maybe) {
    const Place place = flow->places.items[target.place];
    Memory *memory = &flow->memories.items[place.memory];
    const Part part = {place.path, type, target.tree};
    if (memory->shared && !place.port) {
        const uint32_t effects = survey_effects(flow->survey);
        graph_link(flow->graph, effects, tree_gather(&flow->forest, type, value));
        graph_link(flow->graph, effects, graph_add_effect(flow->graph, inst, ROLE_WRITE, part.address, flow->control));
    }
    write_part(flow, inst, memory, part, value, maybe);
}

static Memory *memory_of(Flow *flow, Inst *handle) {
    const uint32_t place = find_place(flow, handle);
    return &flow->memories.items[flow->places.items[place].memory];
}

uint32_t cell_read(Flow *flow, const Inst *inst, Inst *handle, uint32_t cell, uint32_t address) {
    Memory *memory = memory_of(flow, handle);
    const Part part = {LITERALS(memory->type == flow->cells ? cell : ANYWHERE), flow->module->no_type, address};
    return read_part(flow, inst, memory, part, true);
}

void cell_write(Flow *flow, const Inst *inst, Inst *handle, uint32_t cell, uint32_t address, uint32_t value) {
    Memory *memory = memory_of(flow, handle);
    const Part part = {LITERALS(memory->type == flow->cells ? cell : ANYWHERE), flow->module->no_type, address};
    write_part(flow, inst, memory, part, value, true);
}

// ---- Ports ----

static Memory *output_memory(const Flow *flow, uint32_t output) {
    return &flow->memories.items[flow->places.items[flow->output_places + output].memory];
}

Tree port_access(Flow *flow, const Inst *inst, const Access *access, uint32_t cause) {
    const Port *port = access->port;
    const Reached reached = survey_reach(flow->survey, access);
    for (uint32_t scalar = reached.first; scalar < reached.end; scalar += port->columns) {
        const bool is_copy = flow->survey->interface->passes_through && !access->value; // see survey_start_graph
        if (port->kind != PORT_OUTPUT || is_copy)
            graph_link(flow->graph, cause, survey_port(flow->survey, port) + scalar);
        if (port->kind != PORT_OUTPUT) continue;
        Memory *memory = output_memory(flow, port->first + scalar);
        const bool maybe = port->shared || reached.is_dynamic;
        const Part part = {NO_LITERALS, flow->module->no_type, maybe ? cause : NO_NODE};
        if (access->value)
            write_part(flow, NULL, memory, part, maybe ? NO_NODE : cause, maybe);
        else
            graph_link(flow->graph, cause, contents_of(flow, memory));
    }
    return tree_spread(&flow->forest, inst->type, cause);
}

void outputs_leave(Flow *flow, uint32_t stream, uint32_t cause) {
    const Interface *interface = flow->survey->interface;
    for (uint32_t i = 0; flow->question == QUESTION_OUTPUTS && i < interface->ports.count; i++) {
        const Port *port = &interface->ports.items[i];
        for (uint32_t k = 0; port->kind == PORT_OUTPUT && k < port->count; k++) {
            const uint32_t element = interface->outputs.items[port->first + k].element;
            if (stream != HONE_NONE && interface->elements.items[element].stream != stream) continue;
            Memory *memory =
                port->variable ? &flow->memories.items[flow->places.items[value_of(flow, port->variable)->place].memory]
                               : output_memory(flow, port->first + k);
            Tree held = contents_of(flow, memory);
            if (port->variable) held = tree_read(&flow->forest, memory->type, held, port_part(flow, port, k));
            if (held == NO_NODE) continue; // it is never written
            graph_link(flow->graph, survey_port(flow->survey, port) + k,
                       tree_gather(&flow->forest, flow->module->no_type, held));
            graph_link(flow->graph, survey_port(flow->survey, port) + k, cause);
        }
    }
}
