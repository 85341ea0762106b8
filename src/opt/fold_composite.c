// Extracts, and the building of structs, arrays and matrices.
//
//     %a = OpCompositeInsert %S %x %s 0
//     %b = OpCompositeInsert %S %y %a 1
//     %r = OpCompositeExtract %float %b 0      =>   %x
#include "opt/fold_rules.h"

enum { MAX_REBUILT_MEMBERS = 16, MAX_JOINED_PATH = 16, MAX_EXTRACT_STEPS = 64 };

// ---- What a chain of inserts has written ----

// A trie over index paths. Each insert copies only the nodes on its own path, so it costs as little as a lookup,
// however long or branched the chain is. An index is spelt in base 4, lowest digit first, and then END_OF_INDEX.
enum { END_OF_INDEX = 4 };

typedef struct Written Written;
struct Written {
    const Written *next[END_OF_INDEX + 1];
    Inst *whole;  // the value of this member, before the writes below it; NULL if it is still part of one above
    Inst *latest; // the last insert at or below this member
};

typedef struct Chain {
    Written root;
    uint32_t replaced; // how many members of the root have been written whole
} Chain;

static const Chain *chain_of(const Folder *folder, const Inst *inst) {
    return inst->op == OpCompositeInsert && folder->insert_mark && inst->mark == folder->insert_mark ? inst->note.data
                                                                                                     : NULL;
}

static const Written *find_member(const Written *node, uint32_t index) {
    for (; node && index; index /= END_OF_INDEX) node = node->next[index % END_OF_INDEX];
    return node ? node->next[END_OF_INDEX] : NULL;
}

static Written *copy_next(Arena *arena, Written *node, uint32_t digit) {
    Written *copy = ARENA_ARRAY(arena, Written, 1);
    *copy = node->next[digit] ? *node->next[digit] : (Written){0};
    node->next[digit] = copy;
    return copy;
}

static const Chain *extend_chain(Folder *folder, Inst *insert) {
    Arena *arena = folder->module->scratch;
    const Chain *before = chain_of(folder, insert->refs[1]);
    Chain *chain = ARENA_ARRAY(arena, Chain, 1);
    *chain = before ? *before : (Chain){.root.whole = insert->refs[1]};
    Written *node = &chain->root;
    for (uint32_t i = 0; i < insert->literal_count; i++) {
        for (uint32_t index = ir_literal(insert, i); index; index /= END_OF_INDEX)
            node = copy_next(arena, node, index % END_OF_INDEX);
        node = copy_next(arena, node, END_OF_INDEX);
        node->latest = insert;
    }
    chain->replaced += insert->literal_count == 1 && !node->whole;
    *node = (Written){.whole = insert->refs[0], .latest = insert};
    if (!folder->insert_mark) folder->insert_mark = ir_new_mark(folder->module);
    folder->insert_count++;
    insert->mark = folder->insert_mark;
    insert->note.data = chain;
    return chain;
}

static bool is_partly_written(const Written *node) {
    for (uint32_t i = 0; i <= END_OF_INDEX; i++)
        if (node->next[i]) return true;
    return false;
}

// ---- Extracts ----

// The member of `value` at `path`.
typedef struct Place {
    Inst *value;
    Literals path;
} Place;

static Place descend(Inst *member, Literals path, uint32_t levels) {
    return (Place){member, {path.items + levels, path.count - levels}};
}

static Place look_up(const Chain *chain, Literals path) {
    const Written *node = &chain->root;
    Place place = {ir_resolve(node->whole), path};
    for (uint32_t i = 0; i < path.count; i++) {
        node = find_member(node, path.items[i]);
        if (!node) return place;
        if (node->whole) place = descend(ir_resolve(node->whole), path, i + 1);
    }
    return is_partly_written(node) ? (Place){ir_resolve(node->latest), path} : place;
}

// The same member one step nearer to where it was computed, or the same place.
static Place step_to_source(const Folder *folder, Place place) {
    Inst *value = place.value, *member = NULL;
    const uint32_t index = place.path.items[0];
    if (value->op == OpCompositeConstruct || value->op == OpSpecConstantComposite) {
        if (index < value->ref_count && value->ref_count == type_member_count(value->type))
            member = ir_ref(value, index);
    } else if (value->op == OpUndef || is_constant(value)) {
        member = constant_member(folder->module, value, index);
    } else if (chain_of(folder, value)) {
        return look_up(chain_of(folder, value), place.path);
    }
    return member ? descend(member, place.path, 1) : place;
}

static Inst *extract_at(Inst *inst, Place place) {
    if (!place.path.count) return place.value->type == inst->type ? place.value : NULL;
    if (place.value == inst->refs[0]) return NULL;
    inst->refs[0] = place.value;
    memmove(ir_literals(inst), place.path.items, place.path.count * sizeof(uint32_t));
    inst->literal_count = (uint16_t)place.path.count;
    return inst;
}

static Inst *extract_lane(Folder *folder, Inst *inst, Place place) {
    if (place.path.count != 1 || place.path.items[0] >= type_lanes(place.value->type)) return NULL;
    const Lane lane = trace_lane(folder->module, place.value, place.path.items[0]);
    if (lane.scalar) return extract_at(inst, (Place){lane.scalar, NO_LITERALS});
    if (!lane.vector) return constant_undef(folder->module, inst->type);
    return extract_at(inst, (Place){lane.vector, LITERALS(lane.index)});
}

// extract(extract(s, p), q) = extract(s, p q)
static Inst *join_extracts(Folder *folder, Inst *inst, Place place) {
    const Literals outer = literals_from(place.value, 0);
    uint32_t path[MAX_JOINED_PATH];
    if (outer.count + place.path.count > MAX_JOINED_PATH) return extract_at(inst, place);
    memcpy(path, outer.items, outer.count * sizeof(uint32_t));
    memcpy(path + outer.count, place.path.items, place.path.count * sizeof(uint32_t));
    const Literals joined = {path, outer.count + place.path.count};
    return fold_make(folder, OpCompositeExtract, inst->type, REFS(ir_ref(place.value, 0)), joined);
}

// extract(insert(x, s, p lane), p) = insert(x, extract(s, p), lane), which frees the aggregate of one reader.
static Inst *extract_written_vector(Folder *folder, Inst *inst, Place place) {
    const Inst *insert = place.value;
    Inst *vector = fold_make(folder, OpCompositeExtract, inst->type, REFS(ir_ref(insert, 1)), place.path);
    const Literals lane = literals_from(insert, place.path.count);
    return fold_make(folder, OpCompositeInsert, inst->type, REFS(ir_ref(insert, 0), vector), lane);
}

Inst *fold_extract(Folder *folder, Inst *inst) {
    Place place = {inst->refs[0], literals_from(inst, 0)};
    for (uint32_t steps = 0; place.path.count && steps < MAX_EXTRACT_STEPS; steps++) {
        const Inst *value = place.value;
        if (value->type->op == OpTypeVector && value->op != OpSpecConstantComposite)
            return extract_lane(folder, inst, place);
        if (value->op == OpCompositeExtract) return join_extracts(folder, inst, place);
        // Members that are not aggregates have the same type on both sides of a logical copy.
        const bool skips_copy = value->op == OpCopyLogical && !type_is_aggregate(inst->type);
        const Place next = skips_copy ? (Place){ir_ref(value, 0), place.path} : step_to_source(folder, place);
        if (next.value == value) {
            if (chain_of(folder, value) && inst->type->op == OpTypeVector &&
                value->literal_count == place.path.count + 1)
                return extract_written_vector(folder, inst, place);
            break;
        }
        place = next;
    }
    return extract_at(inst, place);
}

// ---- Inserts and constructs ----

bool extracts_from(const Inst *inst, const Inst *source, Literals prefix, uint32_t more) {
    return inst->op == OpCompositeExtract && ir_ref(inst, 0) == source && inst->literal_count == prefix.count + more &&
           !memcmp(ir_literals(inst), prefix.items, prefix.count * sizeof(uint32_t));
}

// The chain as one construct, if every member is a value of its own.
static Inst *construct_chain(Folder *folder, Inst *inst, const Chain *chain, uint32_t count) {
    Inst **members = ARENA_ARRAY(folder->module->scratch, Inst *, count);
    for (uint32_t i = 0; i < count; i++) {
        Place place = look_up(chain, LITERALS(i));
        if (place.path.count) place = step_to_source(folder, (Place){place.value, LITERALS(i)});
        if (place.path.count) return NULL;
        members[i] = place.value;
    }
    return fold_make(folder, OpCompositeConstruct, inst->type, (Refs){members, count}, NO_LITERALS);
}

// insert(x, construct(..., m, ...), i q) = construct(..., insert(x, m, q), ...), where that insert folds away.
static Inst *insert_into_member(Folder *folder, Inst *inst) {
    const Place member = step_to_source(folder, (Place){inst->refs[1], {ir_literals(inst), 1}});
    if (member.path.count) return NULL;
    const Inst *old = member.value;
    if (old->op != OpCompositeConstruct && old->op != OpUndef && !is_constant(old)) return NULL;
    if (type_member_count(old->type) > MAX_REBUILT_MEMBERS) return NULL;
    Inst *changed =
        fold_make(folder, OpCompositeInsert, old->type, REFS(inst->refs[0], member.value), literals_from(inst, 1));
    if (!changed) return NULL;
    inst->refs[0] = changed;
    inst->literal_count = 1;
    return inst;
}

Inst *fold_insert(Folder *folder, Inst *inst) {
    Inst *object = inst->refs[0], *base = inst->refs[1];
    const Literals path = literals_from(inst, 0);
    if (base->type != inst->type || !path.count) return NULL;
    if (object->op == OpUndef || extracts_from(object, base, path, 0)) return base;
    if (inst->type->op == OpTypeVector) return fold_gather(folder, inst);
    // An insert that this one overwrites is skipped.
    if (base->op == OpCompositeInsert && base->literal_count >= path.count &&
        !memcmp(ir_literals(base), path.items, path.count * sizeof(uint32_t))) {
        inst->refs[1] = ir_ref(base, 1);
        return inst;
    }
    const uint32_t count = type_member_count(inst->type);
    if (count <= MAX_REBUILT_MEMBERS && path.count > 1 && insert_into_member(folder, inst)) return inst;
    const Chain *chain = extend_chain(folder, inst);
    if (!count || count > UINT16_MAX - 3) return NULL;
    if (count > MAX_REBUILT_MEMBERS) {
        // A wide construct is paid for by as many inserts, so that the work stays linear.
        if (chain->replaced != count || folder->insert_count < count) return NULL;
        folder->insert_count -= count;
    }
    return construct_chain(folder, inst, chain, count);
}

Inst *type_at(Inst *type, Literals path) {
    for (uint32_t i = 0; type && i < path.count; i++) type = type_member(type, path.items[i]);
    return type;
}

// construct(s.p.0, s.p.1, ...) = s.p, and with one member from elsewhere, an insert into it.
static Inst *construct_from_source(Folder *folder, Inst *inst) {
    const Inst *sample = inst->refs[inst->refs[0]->op == OpCompositeExtract ? 0 : inst->ref_count - 1];
    if (sample->op != OpCompositeExtract || !sample->literal_count) return NULL;
    Inst *source = ir_ref(sample, 0);
    const Literals prefix = {ir_literals(sample), sample->literal_count - 1U};
    if (type_at(source->type, prefix) != inst->type || type_member_count(inst->type) != inst->ref_count) return NULL;
    uint32_t changed = UINT32_MAX;
    for (uint32_t i = 0; i < inst->ref_count; i++) {
        const Inst *member = inst->refs[i];
        if (member->op == OpUndef) continue;
        if (extracts_from(member, source, prefix, 1) && ir_literal(member, prefix.count) == i) continue;
        // An insert into a construct would turn back into one.
        if (changed != UINT32_MAX || prefix.count || chain_of(folder, source)) return NULL;
        changed = i;
    }
    if (changed != UINT32_MAX)
        return fold_make(folder, OpCompositeInsert, inst->type, REFS(inst->refs[changed], source), LITERALS(changed));
    return prefix.count ? fold_make(folder, OpCompositeExtract, inst->type, REFS(source), prefix) : source;
}

Inst *fold_construct(Folder *folder, Inst *inst) {
    if (!inst->ref_count) return NULL;
    const bool is_vector = inst->type->op == OpTypeVector;
    Inst *result = is_vector ? fold_gather(folder, inst) : fold_evaluate(folder->module, inst, inst->refs);
    return result ? result : construct_from_source(folder, inst);
}

Inst *fold_copy_logical(Folder *folder, Inst *inst) {
    Inst *source = inst->refs[0];
    if (source->op == OpUndef) return constant_undef(folder->module, inst->type);
    if (source->op == OpCopyLogical) {
        Inst *original = ir_ref(source, 0);
        return original->type == inst->type ? original : fold_become(folder, inst, OpCopyLogical, REFS(original));
    }
    if (source->op != OpCompositeConstruct || source->ref_count > MAX_REBUILT_MEMBERS) return NULL;
    Inst *members[MAX_REBUILT_MEMBERS];
    for (uint32_t i = 0; i < source->ref_count; i++) {
        members[i] = ir_ref(source, i);
        if (members[i]->type != type_member(inst->type, i)) return NULL;
    }
    return fold_become(folder, inst, OpCompositeConstruct, (Refs){members, source->ref_count});
}
