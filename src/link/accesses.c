// Finds the loads and stores of varyings, and points them elsewhere.
//
//     %v = OpLoad %vec3 %colour          =>   %a = OpLoad %vec2 %narrow
//     (z is now the constant 1)               %v = OpCompositeConstruct %vec3 %a.x %a.y %1
#include "link/link.h"

enum { MAX_SPLIT_VERTICES = 32 };

// ---- Finding ----

static VaryingUse step_into(VaryingUse access, Inst *index) {
    Varying *varying = access.varying;
    Inst *whole = access.type;
    uint32_t member = 0;
    if (whole == varying->vertices) {
        access.vertex = index;
        access.type = varying->type;
    } else if (!constant_index(index, &member) || member >= type_member_count(whole)) {
        varying->indexed = true;
    } else {
        access.type = type_member(whole, member);
        if (whole->op == OpTypeVector)
            access.lane = member;
        else
            for (uint32_t i = 0; i < member; i++) access.leaf += leaves_in(type_member(whole, i));
    }
    return access;
}

static void remember(Module *module, Inst *pointer, VaryingUse access, uint32_t mark) {
    pointer->mark = mark;
    pointer->note.data = arena_copy(module->arena, &access, sizeof(access));
}

static void visit_use(Module *module, Inst *user, uint32_t operand, uint32_t run) {
    const Inst *pointer = ir_ref(user, operand);
    VaryingUse access = *(const VaryingUse *)pointer->note.data;
    Varying *varying = access.varying;
    if (operand == 0 && op_is_access_chain(user->op)) {
        for (uint32_t i = 1; i < user->ref_count; i++) access = step_into(access, ir_ref(user, i));
        remember(module, user, access, pointer->mark);
    } else if (operand == 0 && (user->op == OpLoad || user->op == OpStore) && !user->literal_count) {
        access.inst = user;
        access.run = run;
        VECTOR_PUSH(module->arena, varying->accesses, access);
        varying->read |= user->op == OpLoad;
        varying->indexed |= (user->op == OpLoad ? user : ir_ref(user, 1))->type != access.type;
        if (access.type == varying->vertices)
            varying->indexed |= type_member_count(access.type) - 1 >= MAX_SPLIT_VERTICES;
    } else if (!op_has(user->op, TRAIT_DEBUG)) {
        varying->escapes = true;
    }
}

void side_find_accesses(const Side *side) {
    Module *module = side->stage->module;
    const InstVector code = list_code(module);
    const uint32_t mark = ir_new_mark(module);
    for (uint32_t i = 0; i < side->varyings.count; i++) {
        Varying *varying = side->varyings.items[i];
        Inst *variable = varying->variable;
        varying->accesses.count = 0;
        varying->read = varying->indexed = false;
        varying->escapes = variable->ref_count || variable->flags & FLAG_VOLATILE;
        remember(module, variable,
                 (VaryingUse){.varying = varying, .type = type_pointee(variable->type), .lane = ALL_LANES}, mark);
    }
    for (uint32_t at = 0, run = 0; at < code.count; at++) {
        Inst *inst = code.items[at];
        for (uint32_t i = 0; i < inst->ref_count; i++)
            if (ir_ref(inst, i)->mark == mark) visit_use(module, inst, i, run);
        run += !inst->next || (inst->op != OpStore && !op_has(inst->op, TRAIT_NO_WRITE | TRAIT_DEBUG));
    }
}

// ---- Rewriting ----

static Inst *emit_chain(Module *module, Inst *position, Inst *type, InstVector path) {
    if (path.count == 1) return path.items[0];
    Inst *pointer = type_pointer(module, type_storage_class(path.items[0]->type), type);
    return ir_emit(module, position, OpAccessChain, pointer, (Refs){path.items, path.count}, NO_LITERALS);
}

// Repeats a load or store of an aggregate for each member, and adds those to the varying's accesses.
static void split_access(Module *module, VaryingUse access) {
    Inst *old = access.inst;
    const uint32_t count = type_member_count(access.type);
    Inst **members = ARENA_ARRAY(module->scratch, Inst *, count);
    for (uint32_t i = 0; i < count; i++) {
        Inst *path[] = {ir_ref(old, 0), constant_u32(module, i)};
        VaryingUse part = step_into(access, path[1]);
        Inst *pointer = emit_chain(module, old, part.type, (InstVector){path, 2, 2});
        if (old->op == OpLoad) {
            part.inst = members[i] = ir_emit(module, old, OpLoad, part.type, REFS(pointer), NO_LITERALS);
        } else {
            Inst *value = ir_emit(module, old, OpCompositeExtract, part.type, REFS(ir_ref(old, 1)), LITERALS(i));
            part.inst = ir_emit(module, old, OpStore, NULL, REFS(pointer, value), NO_LITERALS);
        }
        VECTOR_PUSH(module->arena, access.varying->accesses, part);
    }
    if (old->op == OpStore)
        ir_remove(old);
    else
        ir_replace(old, ir_emit(module, old, OpCompositeConstruct, old->type, (Refs){members, count}, NO_LITERALS));
}

// Points at a leaf, or one lane of it, of the vertex that `access` is about.
static Inst *emit_pointer(Module *module, const VaryingUse *access, const Leaf *leaf, uint32_t lane) {
    const Varying *varying = leaf->varying;
    InstVector path = {0};
    VECTOR_PUSH(module->scratch, path, varying->variable);
    if (access->vertex) VECTOR_PUSH(module->scratch, path, access->vertex);
    uint32_t index = (uint32_t)(leaf - varying->leaves);
    Inst *type = varying->type;
    while (type != leaf->type) {
        const uint32_t member = member_with_leaf(type, &index);
        VECTOR_PUSH(module->scratch, path, constant_u32(module, member));
        type = type_member(type, member);
    }
    if (lane != ALL_LANES && type->op == OpTypeVector) {
        VECTOR_PUSH(module->scratch, path, constant_u32(module, lane));
        type = type_scalar(type);
    }
    return emit_chain(module, access->inst, type, path);
}

// Makes an instruction with the precision of the load or store that it helps to replace.
static Inst *emit(Module *module, const VaryingUse *access, uint32_t op, Inst *type, Refs refs, Literals literals) {
    Inst *inst = ir_emit(module, access->inst, op, type, refs, literals);
    inst->flags = access->inst->flags & (FLAG_RELAXED | FLAG_NON_UNIFORM);
    return inst;
}

static Inst *emit_load(Module *module, const VaryingUse *access, const Leaf *leaf, uint32_t lane) {
    Inst *pointer = emit_pointer(module, access, leaf, lane);
    return emit(module, access, OpLoad, type_pointee(pointer->type), REFS(pointer), NO_LITERALS);
}

static Inst *emit_lane(Module *module, const VaryingUse *access, Inst *value, uint32_t lane) {
    if (value->type->op != OpTypeVector) return value;
    return emit(module, access, OpCompositeExtract, type_scalar(value->type), REFS(value), LITERALS(lane));
}

static Inst *emit_vector(Module *module, const VaryingUse *access, Inst *type, Inst *const *lanes) {
    if (type->op != OpTypeVector) return lanes[0];
    return emit(module, access, OpCompositeConstruct, type, (Refs){lanes, type_lanes(type)}, NO_LITERALS);
}

static void redirect_load(Module *module, const VaryingUse *access, const Home *homes) {
    Inst *lanes[LEAF_LANES] = {0}, *loaded = NULL;
    const Leaf *source = NULL;
    for (uint32_t i = 0; i < type_lanes(access->type); i++) {
        const Home home = homes[i];
        if (!home.leaf) {
            lanes[i] = home.constant ? home.constant : constant_undef(module, type_scalar(access->type));
        } else if (access->lane != ALL_LANES) {
            lanes[i] = emit_load(module, access, home.leaf, home.lane);
        } else {
            if (home.leaf != source) loaded = emit_load(module, access, source = home.leaf, ALL_LANES);
            lanes[i] = emit_lane(module, access, loaded, home.lane);
        }
    }
    ir_replace(access->inst, emit_vector(module, access, access->type, lanes));
}

// The lanes of an output that have a home fill one leaf.
static void redirect_store(Module *module, const VaryingUse *access, const Home *homes) {
    Inst *lanes[LEAF_LANES] = {0};
    const Leaf *target = NULL;
    for (uint32_t i = 0; i < type_lanes(access->type); i++) {
        if (!homes[i].leaf) continue;
        target = homes[i].leaf;
        lanes[homes[i].lane] = emit_lane(module, access, ir_ref(access->inst, 1), i);
    }
    if (target) {
        const bool whole = access->lane == ALL_LANES;
        Inst *value = whole ? emit_vector(module, access, target->type, lanes) : lanes[homes->lane];
        Inst *pointer = emit_pointer(module, access, target, whole ? ALL_LANES : homes->lane);
        ir_emit(module, access->inst, OpStore, NULL, REFS(pointer, value), NO_LITERALS);
    }
    ir_remove(access->inst);
}

void varying_redirect(Module *module, Varying *varying) {
    for (uint32_t i = 0; i < varying->accesses.count; i++) {
        const VaryingUse access = varying->accesses.items[i];
        const Leaf *leaf = &varying->leaves[access.leaf];
        const Home *homes = &leaf->homes[access.lane == ALL_LANES ? 0 : access.lane];
        const ArenaMark scratch = arena_mark(module->scratch);
        if (!access_is_to_leaf(&access))
            split_access(module, access);
        else if (leaf->moved)
            (access.inst->op == OpLoad ? redirect_load : redirect_store)(module, &access, homes);
        arena_release(module->scratch, scratch);
    }
    varying->accesses.count = 0;
    for (uint32_t i = 0; i < varying->leaf_count; i++) varying->leaves[i].moved = false;
}
