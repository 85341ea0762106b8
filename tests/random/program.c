/* The declarations and functions of a random program. */
#include "generator.h"

Generator g;

enum { MAX_VARYINGS = 4 };

static void bind(uint32_t variable, uint32_t binding) {
    DECORATE(variable, SpvDecorationDescriptorSet, 0);
    DECORATE(variable, SpvDecorationBinding, binding);
}

static Item global(SpvStorageClass storage, Type *type, uint32_t initialiser) {
    const uint32_t id = global_variable(&g.builder, storage, type->id, initialiser);
    return (Item){type, id, .storage = storage, .read_only = storage == SpvStorageClassInput, .whole = true};
}

static void declare_buffer(SpvStorageClass storage, bool read_only) {
    Type *members[] = {interface_type(2, false), g.word};
    Type *lanes = composite_type(ARRAY, struct_type(members, 2), LANES), *block = struct_type(&lanes, 1);
    const uint32_t variable = global_variable(&g.builder, storage, laid_out(block), 0);
    if (with(WITH_AGGREGATES)) g.palette[g.palette_count++] = members[0];
    DECORATE(laid_out(block), SpvDecorationBlock);
    if (read_only && storage == SpvStorageClassStorageBuffer) DECORATE(variable, SpvDecorationNonWritable);
    bind(variable, 2 + g.buffer_count);
    g.buffers[g.buffer_count++] = (Item){block, variable, .storage = storage, .read_only = read_only, .laid_out = true};
}

static void declare_images(void) {
    g.image_type = TYPE(&g.builder, SpvOpTypeImage, g.word->id, SpvDim2D, 0, 0, 0, 1, SpvImageFormatUnknown);
    g.sampler_type = intern(&g.builder, SpvOpTypeSampler, 0, (Words){0});
    for (uint32_t i = 0; i < 2; i++)
        bind(g.images[i] = global_variable(&g.builder, SpvStorageClassUniformConstant, g.image_type, 0), 5 + i);
    bind(g.sampler = global_variable(&g.builder, SpvStorageClassUniformConstant, g.sampler_type, 0), 7);
}

static uint32_t spec_constant(SpvOp op, Type *type, Words operands) {
    const uint32_t id = define(&g.builder, &g.builder.globals, op, type->id, operands);
    offer(&g.values, (Item){.type = type, .id = id});
    return id;
}

static void declare_spec_constants(void) {
    const uint32_t flag =
        spec_constant(one_in(2) ? SpvOpSpecConstantTrue : SpvOpSpecConstantFalse, g.boolean, (Words){0});
    const uint32_t a = spec_constant(SpvOpSpecConstant, g.word, LIST(roll(3)));
    const uint32_t b = spec_constant(SpvOpSpecConstant, g.word, LIST(roll(3)));
    DECORATE(flag, SpvDecorationSpecId, 0);
    DECORATE(a, SpvDecorationSpecId, 1);
    DECORATE(b, SpvDecorationSpecId, 2);
    const uint32_t c = spec_constant(SpvOpSpecConstantOp, g.word, LIST(ONE_OF(SpvOpIAdd, SpvOpISub, SpvOpIMul), a, b));
    spec_constant(SpvOpSpecConstantOp, g.boolean, LIST(SpvOpIEqual + roll(10), c, b));
    const uint32_t d = spec_constant(SpvOpSpecConstantOp, g.word, LIST(SpvOpSelect, flag, c, number(5)));
    const uint32_t pair = spec_constant(SpvOpSpecConstantComposite, composite_type(VECTOR, g.word, 2), LIST(d, a));
    spec_constant(SpvOpSpecConstantOp, g.word, LIST(SpvOpCompositeExtract, pair, roll(2)));
}

static uint32_t locations(const Type *type) {
    uint32_t count = type->kind < MATRIX;
    for (uint32_t i = 0; type->kind >= MATRIX && i < type->count; i++) count += locations(part_type(type, i));
    return count;
}

/* Declares the inputs and outputs. Returns how many outputs it put in `outputs`. */
static uint32_t declare_interface(Item *outputs) {
    const bool vertex = g.model == SpvExecutionModelVertex, fragment = g.model == SpvExecutionModelFragment;
    Type *colour = composite_type(VECTOR, scalar_type(FLOAT, 32, false), 4);
    g.lane_variable = global(SpvStorageClassInput, fragment ? colour : g.word, 0).id;
    DECORATE(g.lane_variable, SpvDecorationBuiltIn,
             fragment ? SpvBuiltInFragCoord
             : vertex ? SpvBuiltInVertexIndex
                      : SpvBuiltInLocalInvocationIndex);
    if (!vertex && !fragment) return 0;
    uint32_t count = 1;
    outputs[0] = global(SpvStorageClassOutput, colour, 0);
    DECORATE(outputs[0].id, vertex ? SpvDecorationBuiltIn : SpvDecorationLocation, vertex ? SpvBuiltInPosition : 0);
    const Dice outer = g.dice;
    Type *type = colour;
    for (uint32_t i = 0, location = 0; i < MAX_VARYINGS; i++) {
        g.dice = (Dice){mix(g.plan.seed, 100 + i), 0}; /* both stages must agree */
        if (is_cut(0)) continue;
        if (one_in(2)) type = interface_type(one_in(2), true);
        const Item varying = global(vertex ? SpvStorageClassOutput : SpvStorageClassInput, type, 0);
        DECORATE(varying.id, SpvDecorationLocation, location);
        if (fragment && (scalar_of(varying.type)->kind != FLOAT || one_in(2))) DECORATE(varying.id, SpvDecorationFlat);
        location += locations(varying.type);
        if (vertex) outputs[count++] = varying;
        if (fragment && !one_in(4)) offer(&g.places, varying);
    }
    g.dice = outer;
    return count;
}

static uint32_t current_lane(void) {
    if (g.model != SpvExecutionModelFragment) return OP(Load, g.word, g.lane_variable);
    Type *real = scalar_type(FLOAT, 32, false);
    const uint32_t position = OP(Load, composite_type(VECTOR, real, 4), g.lane_variable);
    return OP(ConvertFToU, g.word, OP(CompositeExtract, real, position, 0));
}

static void offer_lane_of(Item buffer) {
    const uint32_t base = through_alias(pointer_type(buffer.storage, laid_out(buffer.type)), buffer.id),
                   zero = number(0);
    buffer.type = buffer.type->parts[0]->parts[0];
    buffer.id =
        COMPUTE(&g.builder, SpvOpAccessChain, pointer_type(buffer.storage, laid_out(buffer.type)), base, zero, g.lane);
    offer(&g.places, buffer);
}

/* Writes OpFunction and the parameters. */
static void begin_function(Function *function, bool is_main, Words *code) {
    *function = (Function){.key = (uint32_t)roll_bits()};
    function->result = is_main || one_in(4) ? NULL : any_type();
    function->parameter_count = is_main ? 0 : roll(MAX_PARAMETERS + 1);
    function->takes_image = !is_main && with(WITH_IMAGES) && one_in(2);
    Words signature = LIST(function->result ? function->result->id : g.nothing);
    for (uint32_t i = 0; i < function->parameter_count; i++) {
        Item *parameter = &function->parameters[i];
        *parameter = (Item){.type = any_type(), .storage = SpvStorageClassFunction};
        parameter->whole = one_in(2);
        words_add(&signature,
                  parameter->whole ? pointer_type(parameter->storage, parameter->type->id) : parameter->type->id);
    }
    if (function->takes_image) words_add(&signature, pointer_type(SpvStorageClassUniformConstant, g.image_type));
    const bool stays = !is_main && !with(WITH_ALIASES) && one_in(8);
    const uint32_t type = intern(&g.builder, SpvOpTypeFunction, 0, signature);
    function->id = define(&g.builder, code, SpvOpFunction, signature.at[0],
                          LIST(stays ? SpvFunctionControlDontInlineMask : 0, type));
    g.image = g.images[0];
    for (uint32_t i = 0; i + 1 < signature.count; i++) {
        const uint32_t id = define(&g.builder, code, SpvOpFunctionParameter, signature.at[i + 1], (Words){0});
        if (i == function->parameter_count) {
            g.image = id;
            continue;
        }
        function->parameters[i].id = id;
        offer(function->parameters[i].whole ? &g.places : &g.values, function->parameters[i]);
    }
}

/* `unset` are the globals that the entry point must set before anything reads them. */
static Words write_function(bool is_main, const Item *unset, uint32_t unset_count) {
    const Scope outside = open_scope();
    Words code = {0};
    g.function = &g.functions[g.function_count++];
    g.builder.code = g.locals = (Words){0};
    begin_function(g.function, is_main, &code);
    g.block = define(&g.builder, &code, SpvOpLabel, 0, (Words){0});
    g.here = (Position){.repeats = 1, .may_return = true, .may_tangle = with(WITH_SUBGROUPS), .uniform = g.shared != 0};
    g.lane = current_lane();
    for (uint32_t i = 0; i < g.buffer_count; i++)
        if (one_in(2)) offer_lane_of(g.buffers[i]);
    const Scope inside = open_scope();
    for (uint32_t i = 0; i < unset_count && is_main; i++) {
        const uint32_t offered = g.places.count;
        g.places.count = 0; /* some are not set yet */
        const Item *twin = i && unset[i - 1].type == unset[i].type && one_in(2) ? &unset[i - 1] : NULL;
        store(unset[i], twin ? load(*twin) : one_in(5) ? any_constant(unset[i].type) : expression(unset[i].type, 0));
        g.places.count = offered;
    }
    statements(is_main ? 3 + roll(8) : 1 + roll(5));
    observe_scope(is_main ? (Scope){0} : inside);
    if (g.block) return_statement();
    words_append(&code, g.locals.at, g.locals.count);
    words_append(&code, g.builder.code.at, g.builder.code.count);
    emit_list(&code, SpvOpFunctionEnd, (Words){0});
    close_scope(outside);
    return code;
}

/* Reverses the declarations as far as their dependencies allow. A literal that looks like an id only costs freedom. */
static Words reorder(Words globals) {
    uint32_t *levels = NEW(uint32_t, id_bound(&g.builder)), deepest = 0;
    Words starts = {0}, result = {0};
    for (uint32_t at = 0; at < globals.count; at += length(globals.at + at)) {
        const uint32_t *in = globals.at + at;
        uint32_t level = 0;
        for (uint32_t i = 1; i < length(in); i++)
            if (in[i] < id_bound(&g.builder)) level = MAX(level, levels[in[i]]);
        levels[in[result_position(opcode(in))]] = level + 1;
        deepest = MAX(deepest, level + 1);
        words_add(&starts, at);
    }
    for (uint32_t level = 1; level <= deepest; level++) {
        for (uint32_t i = starts.count; i--;) {
            const uint32_t *in = globals.at + starts.at[i];
            if (levels[in[result_position(opcode(in))]] == level) words_append(&result, in, length(in));
        }
    }
    return result;
}

static void declare_capabilities(void) {
    static const struct {
        uint32_t features, capability;
    } needs[] = {{WITH_NARROW, SpvCapabilityInt8},
                 {WITH_NARROW, SpvCapabilityInt16},
                 {WITH_NARROW, SpvCapabilityFloat16},
                 {WITH_POINTERS, SpvCapabilityVariablePointersStorageBuffer},
                 {WITH_WIDE, SpvCapabilityInt64},
                 {WITH_WIDE, SpvCapabilityFloat64},
                 {WITH_SUBGROUPS, SpvCapabilityGroupNonUniformBallot},
                 {WITH_SUBGROUPS, SpvCapabilityGroupNonUniformArithmetic}};
    for (uint32_t i = 0; i < COUNT(needs); i++)
        if (with(needs[i].features)) EMIT(&g.builder.capabilities, SpvOpCapability, needs[i].capability);
    if (g.model == SpvExecutionModelFragment && g.minor >= 6)
        EMIT(&g.builder.capabilities, SpvOpCapability, SpvCapabilityDemoteToHelperInvocation);
    if (with(WITH_SUBGROUPS))
        emit_text(&g.builder.extensions, SpvOpExtension, (Words){0}, "SPV_KHR_maximal_reconvergence");
    emit_text(&g.builder.imports, SpvOpExtInstImport, LIST(g.glsl = new_id(&g.builder)), "GLSL.std.450");
    if (with(WITH_LINES)) emit_text(&g.builder.strings, SpvOpString, LIST(g.file = new_id(&g.builder)), "random");
}

static Words write_stage(SpvExecutionModel model) {
    g = (Generator){g.plan, g.program, {mix(g.plan.seed, model), 0}, .model = model};
    if (g.plan.shuffled) g.builder.scramble = g.builder.last_id = 0xff;
    g.minor = 3 + (uint32_t)(mix(g.plan.seed, 99) % 4);
    declare_capabilities();
    g.nothing = intern(&g.builder, SpvOpTypeVoid, 0, (Words){0});
    choose_palette();
    g.inputs = word_buffer(&g.builder, 0);
    g.results = word_buffer(&g.builder, 1);
    DECORATE(g.inputs, SpvDecorationNonWritable);
    declare_buffer(SpvStorageClassStorageBuffer, false);
    declare_buffer(one_in(2) ? SpvStorageClassUniform : SpvStorageClassStorageBuffer, true);
    if (with(WITH_SHARING) && !with(WITH_GRAPHICS))
        g.shared = global(SpvStorageClassWorkgroup, composite_type(ARRAY, g.word, LANES), 0).id;
    if (with(WITH_IMAGES)) declare_images();
    if (with(WITH_SPEC_CONSTANTS)) declare_spec_constants();

    Item unset[1 + MAX_VARYINGS + 3];
    uint32_t unset_count = declare_interface(unset);
    for (uint32_t left = with(WITH_PRIVATES) ? 1 + roll(3) : 0; left; left--) {
        Type *type = any_type();
        const uint32_t initialiser = one_in(2) ? any_constant(type) : 0;
        const Item variable = global(SpvStorageClassPrivate, type, initialiser);
        if (initialiser) offer(&g.places, variable);
        if (!initialiser) unset[unset_count++] = variable;
    }
    for (uint32_t i = 0; i < unset_count; i++)
        if (!one_in(3)) offer(&g.places, unset[i]);

    Words functions[MAX_FUNCTIONS];
    for (uint32_t left = 1 + roll(MAX_FUNCTIONS), count = 0; left; left--) {
        const Dice outer = enter_part();
        if (left == 1 || !is_cut(0)) functions[count++] = write_function(left == 1, unset, unset_count);
        g.dice = outer;
    }
    g.builder.code = (Words){0};
    for (uint32_t i = 0; i < g.function_count; i++) {
        const Words function = functions[g.plan.shuffled ? g.function_count - 1 - i : i];
        words_append(&g.builder.code, function.at, function.count);
    }
    if (g.plan.shuffled) g.builder.globals = reorder(g.builder.globals);

    const uint32_t main = g.function->id;
    if (model == SpvExecutionModelGLCompute)
        EMIT(&g.builder.modes, SpvOpExecutionMode, main, SpvExecutionModeLocalSize, LANES, 1, 1);
    if (model == SpvExecutionModelFragment)
        EMIT(&g.builder.modes, SpvOpExecutionMode, main, SpvExecutionModeOriginUpperLeft);
    if (with(WITH_SUBGROUPS)) EMIT(&g.builder.modes, SpvOpExecutionMode, main, SpvExecutionModeMaximallyReconvergesKHR);
    return finish_module(&g.builder, g.minor, model, main);
}

Program generate(Plan plan) {
    const uint32_t rare = WITH_ALIASES | WITH_GRAPHICS | WITH_CONSTANTS | WITH_ANY_FLOATS | WITH_POINTERS;
    uint32_t features = (uint32_t)mix(plan.seed, 97) & ~((uint32_t)mix(plan.seed, 98) & rare) & ~plan.without;
    if (features & WITH_GRAPHICS) features &= ~(uint32_t)WITH_SUBGROUPS;
    g.plan = plan;
    g.program = (Program){.features = features, .stage_count = features & WITH_GRAPHICS ? 2 : 1};
    const Words first = write_stage(with(WITH_GRAPHICS) ? SpvExecutionModelVertex : SpvExecutionModelGLCompute);
    const Words second = with(WITH_GRAPHICS) ? write_stage(SpvExecutionModelFragment) : (Words){0};
    g.program.stages[0] = first;
    g.program.stages[1] = second;
    return g.program;
}
