// Every change to a function's edges goes through these. Each clears Function.cfg_valid, and leaves the analysis fields
// of existing blocks as they were, so a pass can make many edits on one analysis.
#ifndef HONE_IR_EDIT_CFG_H
#define HONE_IR_EDIT_CFG_H

#include "ir/ir.h"

// Ends `block` with an OpBranch to `target`, and returns that.
Inst *cfg_append_branch(Module *module, Block *block, Block *target);

// Turns the terminator of `block` into another, which the phis of its successors still know as theirs.
Inst *cfg_set_terminator(Module *module, Block *block, uint32_t op, Refs refs, Literals literals);

// Makes `header` head a selection, or with a `continue_target` a loop.
void cfg_set_merge(Module *module, Block *header, Block *merge, Block *continue_target);

// Ends `header` with a switch that has only a default, so that `body` can break to `merge`.
void cfg_append_scope(Module *module, Block *header, Block *body, Block *merge);

// Makes each edge from `block` to `from` go to `to`. Phis are the caller's.
void cfg_retarget(Block *block, const Block *from, Block *to);

// Moves `first` and what follows it, with a selection merge, to a new block, which is returned. The old block has no
// terminator afterwards. Takes time for each instruction moved.
Block *cfg_split(Module *module, Inst *first);

// Puts a new block on the forward edges into the merge block of `header`, with the phis for those edges, and makes it
// the merge block. It ends with a branch to the old one. Needs the analysis of those two blocks.
Block *cfg_split_merge(Module *module, Block *header);

// Leaves a loop header with only its phis and a branch to a new block, which gets the rest.
void cfg_split_loop_header(Module *module, Block *header);

// Makes a block that holds only OpUnreachable.
Block *cfg_create_stub(Module *module, Function *function);

// Appends `next` to `block`, which branches to it and is its only predecessor.
void cfg_join(Block *block, Block *next);

// Updates the analysis, empties the unreachable blocks that remain in the order, and drops the phi inputs of edges that
// are gone.
void cfg_prune(Module *module, Function *function);

#endif
