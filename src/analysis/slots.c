#include "analysis/slots.h"

#include "analysis/cfg.h"

#define STAMP_KEPT 0U                // it never changes
#define STAMP_OPEN (UINT32_MAX - 1U) // of a loop's header, and its items are not made yet
#define STAMP_SAME UINT32_MAX        // it turned out to be the page items[0]

// The slots that a page covers.
typedef struct Span {
    uint32_t first, shift;
} Span;

static Span item_span(Span span, uint32_t item) {
    return (Span){span.first + (item << span.shift), span.shift - PAGE_BITS};
}

static uint32_t item_count(const Slots *slots, Span span) {
    const uint32_t left = ((slots->all.count - 1 - span.first) >> span.shift) + 1;
    return left < PAGE_ITEMS ? left : PAGE_ITEMS;
}

static uint32_t add_page(Slots *slots, Page page) {
    VECTOR_PUSH(slots->forest->graph->arena, slots->pages, page);
    return slots->pages.count - 1;
}

void slots_start(Slots *slots) {
    add_page(slots, (Page){.stamp = STAMP_KEPT});
    while (slots->all.count > (uint64_t)PAGE_ITEMS << slots->top_shift) slots->top_shift += PAGE_BITS;
    slots->epoch = 1;
}

State slots_open(Slots *slots) { return add_page(slots, (Page){.stamp = STAMP_OPEN}); }

static inline uint32_t resolve(const Slots *slots, uint32_t page) {
    while (slots->pages.items[page].stamp == STAMP_SAME) page = slots->pages.items[page].items[0];
    return page;
}

static NEVER_INLINE uint32_t make_items(Slots *slots, Span span, uint32_t page) {
    page = resolve(slots, page);
    if (slots->pages.items[page].stamp != STAMP_OPEN) return page;
    Page made = {.stamp = STAMP_KEPT};
    for (uint32_t i = 0; i < item_count(slots, span); i++)
        made.items[i] =
            span.shift ? slots_open(slots) : tree_open(slots->forest, slots->all.items[span.first + i].type);
    slots->pages.items[page] = made;
    return page;
}

// Returns the page with its items in place.
static inline uint32_t with_items(Slots *slots, Span span, uint32_t page) {
    return UNLIKELY(slots->pages.items[page].stamp >= STAMP_OPEN) ? make_items(slots, span, page) : page;
}

// Returns the page if it is of this epoch, or else a copy that is.
static inline uint32_t writable(Slots *slots, Span span, uint32_t page) {
    if (slots->pages.items[page].stamp == slots->epoch) return page;
    page = with_items(slots, span, page);
    page = add_page(slots, slots->pages.items[page]);
    slots->pages.items[page].stamp = slots->epoch;
    return page;
}

static inline Span span_around(uint32_t slot, uint32_t shift) {
    return (Span){slot >> shift >> PAGE_BITS << PAGE_BITS << shift, shift};
}

Tree slot_read(Slots *slots, State state, uint32_t slot) {
    for (uint32_t shift = slots->top_shift;; shift -= PAGE_BITS) {
        state = with_items(slots, span_around(slot, shift), state);
        state = slots->pages.items[state].items[(slot >> shift) % PAGE_ITEMS];
        if (!shift) return state;
    }
}

State slot_write(Slots *slots, State state, uint32_t slot, Tree value) {
    uint32_t page = state = writable(slots, span_around(slot, slots->top_shift), state);
    for (uint32_t shift = slots->top_shift; shift; shift -= PAGE_BITS) {
        const uint32_t item = (slot >> shift) % PAGE_ITEMS;
        const uint32_t below =
            writable(slots, span_around(slot, shift - PAGE_BITS), slots->pages.items[page].items[item]);
        page = slots->pages.items[page].items[item] = below;
    }
    slots->pages.items[page].items[slot % PAGE_ITEMS] = value;
    return state;
}

static uint32_t clear_page(Slots *slots, Span span, uint32_t page, uint32_t first, uint32_t last) {
    if (!page) return 0;
    page = writable(slots, span, page);
    for (uint32_t i = first > span.first ? (first - span.first) >> span.shift : 0; i < PAGE_ITEMS; i++) {
        const Span item = item_span(span, i);
        if (item.first > last) break;
        const bool is_inside = item.first >= first && last - item.first >= (1U << span.shift) - 1;
        const uint32_t left = is_inside ? 0 : clear_page(slots, item, slots->pages.items[page].items[i], first, last);
        slots->pages.items[page].items[i] = left;
    }
    return page;
}

State slots_clear(Slots *slots, State state, NodeRange range) {
    if (!range.count) return state;
    return clear_page(slots, (Span){0, slots->top_shift}, state, range.first, range.first + range.count - 1);
}

static bool is_dead(Slot slot, const Block *block) {
    if (!slot.scope || !block || slot.scope->function != block->function) return false;
    return slot.scope == block || !block_dominates(slot.scope, block);
}

// There is room for as many inputs again after `inputs`, for each level below.
static uint32_t join_pages(Slots *slots, const Join *join, Span span, uint32_t *inputs, uint32_t count, uint32_t open) {
    for (uint32_t i = 0; i < count; i++) inputs[i] = resolve(slots, inputs[i]);
    const uint32_t sole = sole_of(inputs, count, open);
    if (sole != SEVERAL && !open) return sole;
    Page joined = {.stamp = STAMP_KEPT};
    if (sole == SEVERAL || slots->pages.items[open].stamp != STAMP_OPEN) {
        for (uint32_t i = 0; i < count; i++) with_items(slots, span, inputs[i]);
        with_items(slots, span, open);
        uint32_t *below = inputs + count;
        for (uint32_t item = 0, items = item_count(slots, span); item < items; item++) {
            uint32_t differences = 0, kept = 0;
            for (uint32_t i = 0; i < count; i++) {
                kept = join_add(join, below, kept, slots->pages.items[inputs[i]].items[item]);
                differences |= below[kept - 1] ^ below[0];
            }
            const uint32_t opened = slots->pages.items[open].items[item];
            if (!differences && !opened)
                joined.items[item] = below[0];
            else if (span.shift)
                joined.items[item] = join_pages(slots, join, item_span(span, item), below, kept, opened);
            else if (!is_dead(slots->all.items[span.first + item], join->block))
                joined.items[item] = tree_join(slots->forest, join, slots->all.items[span.first + item].type,
                                               (Literals){below, kept}, opened);
        }
    }
    if (!open) return add_page(slots, joined);
    if (sole != SEVERAL) slots->pages.items[open] = (Page){{sole}, STAMP_SAME};
    return open;
}

State slots_join(Slots *slots, const Join *join, Literals inputs, State open) {
    if (!inputs.count || (inputs.count == 1 && !open)) return inputs.count ? inputs.items[0] : 0;
    VECTOR_RESERVE(slots->forest->graph->arena, slots->inputs,
                   (size_t)inputs.count * (slots->top_shift / PAGE_BITS + 2));
    memcpy(slots->inputs.items, inputs.items, inputs.count * sizeof(uint32_t));
    return join_pages(slots, join, (Span){0, slots->top_shift}, slots->inputs.items, inputs.count, open);
}
