/* What the parts of the generator share. */
#ifndef RANDOM_GENERATOR_H
#define RANDOM_GENERATOR_H

#include "builder.h"
#include "program.h"

typedef enum Kind { BOOL, INT, FLOAT, VECTOR, MATRIX, ARRAY, STRUCT } Kind;

typedef struct Type {
    Kind kind;
    uint32_t id, width, count, leaves; /* `width` is that of a scalar or of a vector's components */
    bool is_signed;
    struct Type *parts[4]; /* only a struct has more than one */
    uint32_t laid_out;     /* the id of its twin with offsets and strides, once there is one */
} Type;

/* Something that later code may use: a value, a pointer, or a variable that lives in phis. */
typedef struct Item {
    Type *type;
    uint32_t id, key;
    SpvStorageClass storage;
    bool read_only, whole, laid_out; /* `whole` is a variable or a parameter, and so may be an argument */
} Item;

enum { MAX_ITEMS = 1024, MAX_REGISTERS = 10, MAX_PARAMETERS = 3, MAX_FUNCTIONS = 5, MAX_TYPES = 256 };

enum { MAX_LISTED = 4 }; /* parts of a value that are written out one by one */

typedef struct Items {
    Item at[MAX_ITEMS];
    uint32_t count;
} Items;

/* A block that is not yet written. Each edge is the predecessor and then its value of each register. */
typedef struct Target {
    uint32_t id, register_count;
    Words edges;
} Target;

typedef struct Function {
    uint32_t id, key, cost, parameter_count;
    Type *result; /* or NULL */
    Item parameters[MAX_PARAMETERS];
    bool takes_image, tangled, has_barrier;
} Function;

/* What holds at the point where code is being written. */
typedef struct Position {
    Target *selection_exit, *switch_exit, *loop_exit, *loop_continue; /* NULL where that jump is not allowed */
    uint32_t depth, repeats;
    const struct Counter *counter; /* of the innermost loop, or NULL */
    bool may_return, may_tangle, uniform;
    bool one_block;
} Position;

typedef struct Dice {
    uint64_t key, rolls;
} Dice;

typedef struct Generator {
    Plan plan;
    Program program;
    Dice dice;
    Builder builder;
    SpvExecutionModel model;
    uint32_t minor, glsl, file, nothing;
    Type *types[MAX_TYPES], *palette[16], *word, *boolean;
    uint32_t type_count, palette_count;
    uint32_t inputs, results, shared, lane_variable, images[2], sampler, image_type, sampler_type;
    Item buffers[3]; /* arrays with an element for each lane */
    uint32_t buffer_count;
    Function functions[MAX_FUNCTIONS], *function;
    uint32_t function_count;

    Words locals;
    uint32_t block; /* 0 where code would be unreachable */
    uint32_t lane, image;
    Items values, places, registers;
    Position here;
} Generator;

extern Generator g;

/* ---- choices.c ---- */

uint32_t roll(uint32_t sides);
uint64_t roll_bits(void);
static inline bool one_in(uint32_t sides) { return roll(sides) == 0; }
static inline bool with(uint32_t features) { return (g.program.features & features) == features; }
#define ONE_OF(...) ((const uint32_t[]){__VA_ARGS__}[roll(COUNT(((const uint32_t[]){__VA_ARGS__})))])

/* Gives a part of the program dice of its own, so that cutting it changes nothing else. Returns the dice to restore. */
Dice enter_part(void);

/* Offers the shrinker a way to simplify the current part, and says whether it took it. */
bool is_cut(uint32_t way);

/* Chooses among the items that have `type` (NULL for any) and are writable if they must be; NULL if there is none. */
Item *choose(Items *items, const Type *type, bool writable);
void offer(Items *items, Item item);

/* ---- types.c ---- */

Type *scalar_type(Kind kind, uint32_t width, bool is_signed);
Type *composite_type(Kind kind, Type *part, uint32_t count);
Type *struct_type(Type *const *members, uint32_t count);
Type *shaped_like(const Type *shape, Type *scalar);
Type *interface_type(uint32_t depth, bool floats); /* made of 32-bit numbers */
Type *any_type(void);
Type *any_scalar(Kind kind);
void choose_palette(void);
uint32_t laid_out(Type *type);
uint32_t pointer_type(SpvStorageClass storage, uint32_t pointee);
uint32_t splat(Type *type, uint64_t bits);
uint32_t float_splat(Type *type, double value);
uint32_t any_constant(Type *type);

static inline Type *part_type(const Type *type, uint32_t index) {
    return type->parts[type->kind == STRUCT ? index : 0];
}
static inline Type *scalar_of(Type *type) { return type->kind == VECTOR ? type->parts[0] : type; }
static inline uint32_t number(uint32_t value) { return splat(g.word, value); }

#define OP(op, type, ...) COMPUTE(&g.builder, SpvOp##op, (type)->id, __VA_ARGS__)
#define OP_AS(op, type, ...) COMPUTE(&g.builder, (SpvOp)(op), (type)->id, __VA_ARGS__)
#define GLSL(op, type, ...) OP(ExtInst, type, g.glsl, op, __VA_ARGS__)
#define DO(op, ...) EMIT(&g.builder.code, SpvOp##op, __VA_ARGS__)
#define DECORATE(...) EMIT(&g.builder.decorations, SpvOpDecorate, __VA_ARGS__)

/* ---- memory.c ---- */

Item local_variable(Type *type, uint32_t initialiser);
Item element_of(Item place, uint32_t index);
bool choose_place(Item *place, const Type *type, bool writable, uint32_t depth); /* a place or a part of one */
uint32_t load(Item place);
void store(Item place, uint32_t value);
uint32_t input_word(void);
uint32_t result_pointer(void); /* to one of this lane's own words */
uint32_t through_alias(uint32_t type, uint32_t value);
uint32_t image_texel(uint32_t depth);
void observe(Type *type, uint32_t value);

/* ---- expressions.c, arithmetic.c ---- */

uint32_t expression(Type *type, uint32_t depth);
uint32_t index_below(uint32_t count, uint32_t depth);
uint32_t from_word(Type *type, uint32_t word);
uint32_t to_word(Type *type, uint32_t scalar);
uint32_t arithmetic(Type *type, uint32_t depth); /* a scalar or vector */
uint32_t call(Function *callee, uint32_t depth);
Function *choose_callee(const Type *result);

/* ---- control.c, statements.c ---- */

typedef struct Scope {
    uint32_t values, places, registers;
    Position here;
} Scope;

Scope open_scope(void);
void close_scope(Scope scope);
Target *new_target(void);
void add_edge(Target *target);
void jump(Target *target);
void branch(uint32_t condition, Target *yes, Target *no);
void begin_block(Target *target);
void begin_selection(uint32_t condition, Target *yes, Target *no, Target *merge);
void if_statement(void);
void switch_statement(void);
void loop_statement(void);
void leave(void);
uint32_t any_condition(void);
void statements(uint32_t count);
void observe_scope(Scope scope);
void return_statement(void);

#endif
