// Some aggregates may not be loaded whole: arrays and structs of descriptors, buffers that end in a runtime array, and
// per-vertex inputs. Nor should a large one be, when little of it is used.
//
//     %all = load %textures                   %one = load %textures[2]
//     %one = extract %all, 2            =>
#include "legal/legal.h"

#include "analysis/cfg.h"
#include "ir/annotations.h"
#include "legal/resources.h"
#include "opt/memory.h"

enum { MANY_LEAVES = 16 };

static bool holds_descriptors(const Module *module, const Inst *load) {
    if (load->op != OpLoad || !type_is_aggregate(load->type)) return false;
    Place place;
    if (!place_of_pointer(ir_ref(load, 0), &place) || !is_descriptor(module, place.root)) return false;
    return place.depth < descriptor_depth(&place);
}

static bool is_too_wide(const Module *module, const Inst *load) {
    if (load->op != OpLoad || !type_is_aggregate(load->type)) return false;
    const Inst *type = load->type, *pointer = ir_ref(load, 0);
    if (type->op == OpTypeStruct && type->ref_count && ir_ref(type, type->ref_count - 1U)->op == OpTypeRuntimeArray)
        return true;
    return decoration_find(module, pointer, NO_MEMBER, DecorationPerVertexKHR) || holds_descriptors(module, load);
}

static bool is_large(const Inst *load) {
    return load->op == OpLoad && load->type->extent.leaves > MANY_LEAVES && !load->literal_count &&
           !read_is_effect(load);
}

bool may_be_too_wide(const Module *module, const Inst *load) { return is_too_wide(module, load) || is_large(load); }

// Gives each large load the returned mark, and as its note how many of its leaves are used.
static uint32_t count_used_leaves(Module *module, const Function *function) {
    const uint32_t mark = ir_new_mark(module);
    for (uint32_t i = 0; i < function->order.count; i++)
        for (Inst *inst = function->order.items[i]->first; inst; inst = inst->next) {
            if (is_large(inst)) {
                inst->mark = mark;
                inst->note.number = 0;
            }
            for (uint32_t j = 0; j < inst->ref_count && !op_has(inst->op, TRAIT_DEBUG); j++)
                if (ir_ref(inst, j)->mark == mark)
                    ir_ref(inst, j)->note.number +=
                        (inst->op == OpCompositeExtract ? inst : ir_ref(inst, j))->type->extent.leaves;
        }
    return mark;
}

// Loads a part where the whole was loaded, since the memory may change afterwards. NULL if there is no such part.
static Inst *load_part(Module *module, Inst *whole, Literals path) {
    Place place = {.root = ir_ref(whole, 0), .flags = whole->flags & FLAG_NON_UNIFORM};
    for (uint32_t i = path.count; i-- > 0;)
        if (!place_prepend(&place, index_known(path.items[i]))) return NULL;
    if (!place_undo_chains(&place) || !type_pointee(place.root->type) || !place_type(&place)) return NULL;
    return place_emit_load(module, whole, &place);
}

Inst *replace_by_load(Module *module, Inst *extract) {
    Inst *part = load_part(module, ir_ref(extract, 0), literals_from(extract, 0));
    if (!part) return NULL;
    part->flags |= extract->flags & (FLAG_NON_UNIFORM | FLAG_RELAXED);
    ir_replace(extract, part);
    return part;
}

// Recursion is as deep as the type, so at most MAX_TYPE_DEPTH.
static Inst *load_each_member(Module *module, Inst *whole) {
    const uint32_t count = type_member_count(whole->type);
    if (!count || count > UINT16_MAX || !holds_descriptors(module, whole)) return whole;
    ir_count_growth(module, count);
    Inst *construct = ir_allocate(module, OpCompositeConstruct, whole->type, count, 0);
    for (uint32_t i = 0; i < count; i++) {
        Inst *member = load_part(module, whole, LITERALS(i));
        if (!member) return whole;
        construct->refs[i] = load_each_member(module, member);
    }
    construct->location = whole->location;
    ir_insert_before(whole, construct);
    return construct;
}

bool narrow_loads(Module *module, Function *function) {
    const uint32_t mark = ir_new_mark(module); // of loads that are too wide; the note is their value, built by members
    bool any = false, changed = false;
    cfg_update(module, function);
    const uint32_t counted = count_used_leaves(module, function);
    for (uint32_t i = 0; i < function->order.count; i++)
        for (Inst *inst = function->order.items[i]->first; inst; inst = inst->next) {
            if (inst->op == OpCompositeExtract && ir_ref(inst, 0)->mark == mark) {
                Inst *part = replace_by_load(module, inst);
                if (!part) continue;
                if (is_too_wide(module, part)) part->mark = mark;
                part->note.inst = NULL;
                changed = true;
            } else if (is_too_wide(module, inst) ||
                       (inst->mark == counted && 2 * inst->note.number < inst->type->extent.leaves)) {
                inst->mark = mark;
                inst->note.inst = NULL;
                any = true;
            }
        }
    for (uint32_t i = 0; any && i < function->order.count; i++)
        for (Inst *inst = function->order.items[i]->first; inst; inst = inst->next)
            for (uint32_t j = 0; j < inst->ref_count && !op_has(inst->op, TRAIT_DEBUG); j++) {
                Inst *whole = ir_ref(inst, j);
                if (whole->mark != mark) continue;
                if (!whole->note.inst) whole->note.inst = load_each_member(module, whole);
                inst->refs[j] = whole->note.inst;
                changed |= inst->refs[j] != whole;
            }
    return changed;
}
