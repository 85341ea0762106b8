#include "legal/origins.h"

#include "analysis/cfg.h"

struct Visit {
    Place place; // first, so that an origin leads back to its visit
    Visit *next; // in its bucket
    const Origins *answer;
    Visit *last_read; // of a part of a variable: the latest load of it that was traced
    uint32_t hash;
    uint32_t seen_in, listed_in; // the last trace that did so
};

static void measure_stores(Local *local) {
    local->least_store_depth = MAX_PLACE_DEPTH;
    for (uint32_t i = 0; i < local->stores.count; i++) {
        Place target;
        if (!place_of_pointer(ir_ref(local->stores.items[i], 0), &target)) continue;
        if (target.depth < local->least_store_depth) local->least_store_depth = target.depth;
        for (uint32_t k = 0; k < target.depth; k++) local->known_store_levels |= (uint16_t)(target.path[k].known << k);
    }
}

Tracer tracer_create(Module *module, Function *function, bool privates) {
    enum { FIRST_BUCKET_COUNT = 32 };
    const Locals locals = locals_collect(module, function, (Promotion){privates, NULL});
    for (uint32_t i = 0; i < locals.loaded.count; i++) measure_stores(locals.loaded.items[i]);
    return (Tracer){.module = module,
                    .locals = locals,
                    .buckets = ARENA_ZEROED(module->scratch, Visit *, FIRST_BUCKET_COUNT),
                    .bucket_count = FIRST_BUCKET_COUNT};
}

static void link_visit(Tracer *tracer, Visit *visit) {
    Visit **bucket = &tracer->buckets[visit->hash % tracer->bucket_count];
    visit->next = *bucket;
    *bucket = visit;
}

static void add_buckets(Tracer *tracer) {
    Visit **old = tracer->buckets;
    const uint32_t old_count = tracer->bucket_count;
    tracer->bucket_count = 4 * old_count + 1;
    tracer->buckets = ARENA_ZEROED(tracer->module->scratch, Visit *, tracer->bucket_count);
    for (uint32_t i = 0; i < old_count; i++)
        for (Visit *visit = old[i], *next = NULL; visit; visit = next) {
            next = visit->next;
            link_visit(tracer, visit);
        }
}

static Visit *find_visit(Tracer *tracer, const Place *place) {
    uint32_t hash = place->root->id;
    for (uint32_t i = 0; i < place->depth; i++) hash = hash * 0x9E3779B1U + index_hash(place->path[i]);
    for (Visit *visit = tracer->buckets[hash % tracer->bucket_count]; visit; visit = visit->next)
        if (visit->hash == hash && place_equal(&visit->place, place)) return visit;

    if (tracer->visit_count++ == tracer->bucket_count) add_buckets(tracer);
    Visit *visit = ARENA_ARRAY(tracer->module->scratch, Visit, 1);
    *visit = (Visit){.place = *place, .hash = hash};
    link_visit(tracer, visit);
    return visit;
}

static void follow(Tracer *tracer, const Place *place) {
    Visit *visit = find_visit(tracer, place);
    if (visit->seen_in == tracer->trace_count) return;
    visit->seen_in = tracer->trace_count;
    VECTOR_PUSH(tracer->module->scratch, tracer->pending, visit);
}

// Follows `value`, which is what the first `used` indices of `place` select.
static void follow_value(Tracer *tracer, const Place *place, uint32_t used, Inst *value) {
    Place rest = *place;
    rest.root = value;
    place_drop(&rest, used);
    follow(tracer, &rest);
}

static void follow_lane(Tracer *tracer, Inst *value, uint32_t lane) {
    follow(tracer, &(Place){.root = value, .depth = value->type->op == OpTypeVector, .path = {index_known(lane)}});
}

static bool may_select(Index index, uint32_t number) { return !index.known || index.number == number; }

// Follows `value`, which was written to `target`, if `place` may lie in that. Returns true if it surely does.
static bool follow_write(Tracer *tracer, const Place *place, const Place *target, Inst *value) {
    if (target->depth > place->depth) return false;
    bool surely = true;
    for (uint32_t i = 0; i < target->depth; i++) {
        if (target->path[i].known && !may_select(place->path[i], target->path[i].number)) return false;
        surely = surely && target->path[i].known && place->path[i].known;
    }
    follow_value(tracer, place, target->depth, value);
    return surely;
}

static bool follow_insert(Tracer *tracer, const Place *place) {
    const Inst *insert = place->root;
    const bool dynamic = insert->op == OpVectorInsertDynamic;
    if (insert->literal_count > place->depth) return false;
    Place target = {.depth = dynamic ? 1 : insert->literal_count};
    for (uint32_t i = 0; i < target.depth; i++)
        target.path[i] = dynamic ? index_of(ir_ref(insert, 2)) : index_known(ir_literal(insert, i));
    if (!follow_write(tracer, place, &target, ir_ref(insert, dynamic)))
        follow_value(tracer, place, 0, ir_ref(insert, !dynamic));
    return true;
}

static void follow_construct(Tracer *tracer, const Place *place) {
    const Inst *construct = place->root;
    const Index index = place->path[0];
    if (construct->type->op == OpTypeVector) {
        for (uint32_t i = 0, lane = 0; i < construct->ref_count; i++)
            for (uint32_t j = 0; j < type_lanes(ir_ref(construct, i)->type); j++)
                if (may_select(index, lane++)) follow_lane(tracer, ir_ref(construct, i), j);
        return;
    }
    for (uint32_t i = index.known ? index.number : 0; i < construct->ref_count && may_select(index, i); i++)
        follow_value(tracer, place, 1, ir_ref(construct, i));
}

static void follow_shuffle(Tracer *tracer, const Place *place) {
    const Inst *shuffle = place->root;
    const uint32_t first_lanes = type_lanes(ir_ref(shuffle, 0)->type);
    for (uint32_t i = 0; i < shuffle->literal_count; i++) {
        const uint32_t lane = ir_literal(shuffle, i);
        if (lane == UINT32_MAX || !may_select(place->path[0], i)) continue;
        const bool second = lane >= first_lanes;
        follow_lane(tracer, ir_ref(shuffle, second), second ? lane - first_lanes : lane);
    }
}

static void note_edge(Origins *origins, const Block *from, const Block *to) {
    if (from->index >= to->index && to->index < origins->first_loop) origins->first_loop = to->index;
}

// Follows the stores of `block` that come before position `end`, last first. Returns true on coming to one that surely
// wrote `place`, or to `read`, another load of it, which sees all that lies further back.
static bool follow_stores(Tracer *tracer, const Place *place, InstVector stores, const Visit *read, const Block *block,
                          uint64_t end) {
    uint32_t count = 0;
    for (uint32_t limit = stores.count; count < limit;) {
        const uint32_t middle = count + (limit - count) / 2;
        const Inst *store = stores.items[middle];
        if (store->block == block ? store->note.number < end : store->block->index < block->index)
            count = middle + 1;
        else
            limit = middle;
    }
    const Inst *load = read ? read->place.root : NULL;
    const bool meets_load = load && load->block == block && load->note.number < end;
    while (count-- && stores.items[count]->block == block) {
        const Inst *store = stores.items[count];
        if (meets_load && store->note.number < load->note.number) break;
        Place target;
        if (place_of_pointer(ir_ref(store, 0), &target) && follow_write(tracer, place, &target, ir_ref(store, 1)))
            return true;
    }
    if (meets_load) follow(tracer, &read->place);
    return meets_load;
}

// Replaces each index that makes no difference to what a load may see by one that stands for any.
static void generalize(const Local *local, Place *place) {
    for (uint32_t i = 0; i < place->depth && i < local->least_store_depth && !local->variable->ref_count; i++)
        if (!place->path[i].known || !(local->known_store_levels >> i & 1))
            place->path[i] = (Index){.value = local->variable};
}

// Follows the stores that a load, which reads `place`, may see. Returns false if it is not of the function's variables.
static bool follow_variable(Tracer *tracer, Place *place, Visit *read, Origins *origins) {
    const Local *local = place->root->op == OpVariable ? locals_find(&tracer->locals, place->root) : NULL;
    if (!local || local->escapes) return false;
    generalize(local, place);
    Visit *part = find_visit(tracer, place);
    const Visit *earlier = part->last_read == read ? NULL : part->last_read;
    part->last_read = read;

    const Inst *load = read->place.root;
    const uint32_t visit = ir_new_mark(tracer->module);
    BlockVector *open = &tracer->open_blocks;
    if (!follow_stores(tracer, place, local->stores, earlier, load->block, load->note.number))
        VECTOR_PUSH(tracer->module->scratch, *open, load->block);
    while (open->count) {
        const Block *block = VECTOR_POP(*open);
        if (!block->index && place->root->ref_count) follow_value(tracer, place, 0, ir_ref(place->root, 0));
        for (uint32_t i = 0; i < block->pred_count; i++) {
            Block *from = block->preds[i];
            note_edge(origins, from, block);
            if (from->visit == visit) continue;
            from->visit = visit;
            if (!follow_stores(tracer, place, local->stores, earlier, from, UINT64_MAX))
                VECTOR_PUSH(tracer->module->scratch, *open, from);
        }
    }
    return true;
}

// Follows each value that a part may be a copy of. Returns false if it is an origin.
static bool follow_sources(Tracer *tracer, Visit *visit, Origins *origins) {
    const Place *place = &visit->place;
    Inst *inst = place->root;
    if (inst->type->op == OpTypePointer) return false;
    Place source = *place;
    switch (inst->op) {
    case OpUndef: return true;
    case OpCopyObject:
    case OpCopyLogical: source.root = ir_ref(inst, 0); break;
    case OpLoad:
        source.root = ir_ref(inst, 0);
        if (!place_undo_chains(&source)) return false;
        if (follow_variable(tracer, &source, visit, origins)) return true;
        break;
    case OpCompositeExtract:
    case OpVectorExtractDynamic:
        if (!place_undo_extract(&source)) return false;
        break;
    case OpTranspose:
        if (place->depth != 2) return false;
        source = (Place){.root = ir_ref(inst, 0), .depth = 2, .path = {place->path[1], place->path[0]}};
        break;
    case OpCompositeInsert:
    case OpVectorInsertDynamic: return follow_insert(tracer, place);
    case OpCompositeConstruct:
    case OpConstantComposite:
        if (place->depth) follow_construct(tracer, place);
        return place->depth > 0;
    case OpVectorShuffle:
        if (place->depth) follow_shuffle(tracer, place);
        return place->depth > 0;
    case OpSelect:
        follow_value(tracer, place, 0, ir_ref(inst, 2));
        source.root = ir_ref(inst, 1);
        break;
    case OpPhi:
        for (uint32_t i = phi_count(inst); i-- > 0;) {
            const Block *from = phi_block(inst, i);
            if (!from->reachable) continue;
            note_edge(origins, from, inst->block);
            follow_value(tracer, place, 0, phi_value(inst, i));
        }
        return true;
    default: return false;
    }
    follow(tracer, &source);
    return true;
}

static void list_origin(Tracer *tracer, Origins *origins, Visit *visit) {
    if (visit->listed_in == tracer->trace_count) return;
    visit->listed_in = tracer->trace_count;
    VECTOR_PUSH(tracer->module->scratch, origins->places, &visit->place);
}

const Origins *trace_origins(Tracer *tracer, const Place *part) {
    Visit *start = find_visit(tracer, part);
    if (start->answer) return start->answer;
    Origins *origins = ARENA_ARRAY(tracer->module->scratch, Origins, 1);
    *origins = (Origins){.first_loop = NOT_ORDERED};
    tracer->trace_count++;
    follow(tracer, part);
    for (bool is_only_way = true; tracer->pending.count;) {
        Visit *visit = VECTOR_POP(tracer->pending);
        is_only_way = is_only_way && !tracer->pending.count && !origins->places.count;
        // Stopping at earlier answers keeps a chain of phis, each with a user of its own, linear.
        const Origins *known = visit->answer;
        if (known) {
            for (uint32_t i = 0; i < known->places.count; i++)
                list_origin(tracer, origins, (Visit *)known->places.items[i]);
            if (known->first_loop < origins->first_loop) origins->first_loop = known->first_loop;
        } else if (!follow_sources(tracer, visit, origins)) {
            list_origin(tracer, origins, visit);
        }
        // Until the trace forks, each part has the same origins. This trace will not come to it again.
        if (is_only_way && !known) visit->answer = origins;
    }
    return origins;
}
