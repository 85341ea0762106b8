/* Random choices that survive shrinking: each part of a program has its own dice, and an item is chosen by the highest
 * score and not by its position, so a cut in one place leaves the rest of the program as it was. */
#include "generator.h"

uint64_t roll_bits(void) { return mix(g.dice.key, g.dice.rolls++); }

uint32_t roll(uint32_t sides) { return (uint32_t)(roll_bits() % sides); }

Dice enter_part(void) {
    const uint64_t key = roll_bits();
    const Dice outer = g.dice;
    g.dice = (Dice){key, 0};
    return outer;
}

bool is_cut(uint32_t way) {
    const uint32_t part = (uint32_t)g.dice.key + way;
    for (uint32_t i = 0; i < g.plan.cuts.count; i++)
        if (g.plan.cuts.at[i] == part) return true;
    words_add(&g.program.parts, part);
    return false;
}

Item *choose(Items *items, const Type *type, bool writable) {
    const uint64_t salt = roll_bits();
    Item *best = NULL;
    uint64_t best_score = 0;
    for (Item *item = items->at; item < items->at + items->count; item++) {
        if ((type && item->type != type) || (writable && item->read_only)) continue;
        const uint64_t score = mix(salt, item->key);
        if (score < best_score) continue;
        best = item;
        best_score = score;
    }
    return best;
}

void offer(Items *items, Item item) {
    item.key = (uint32_t)roll_bits();
    if (items->count < MAX_ITEMS) items->at[items->count++] = item;
}
