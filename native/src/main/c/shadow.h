// A byte for each smallest block of address space: 0, or the owner of the block that starts there. It needs no header,
// so the program's own memory is untouched and blocks from before the hooks are simply unknown.
#pragma once

#include "tracker.h"

#pragma GCC visibility push(hidden)

enum { SAMPLED = MAX_OWNERS, LEAF_BITS = 30, LEAVES = 1 << (48 - LEAF_BITS) };

// Each is less the index of its first byte, which saves a step. Allocators stay below 2^48, and may put a tag above.
extern uintptr_t shadow_leaves[LEAVES];

static inline uintptr_t untagged(const void *block) { return (uintptr_t)block & ADDRESS_BITS; }

// 0 if no block was tracked near there yet.
static inline uintptr_t shadow_leaf(const void *block) { return ACQUIRE(shadow_leaves[untagged(block) >> LEAF_BITS]); }

// Blocks are at least 2^granule bytes apart.
static inline uint8_t *shadow_in(uintptr_t leaf, const void *block, unsigned granule) {
  return (uint8_t *)(leaf + (untagged(block) >> granule));
}

static inline uint8_t *shadow_find(const void *block, unsigned granule) {
  uintptr_t leaf = shadow_leaf(block);
  return leaf == 0 ? NULL : shadow_in(leaf, block, granule);
}

uint8_t *shadow_make(const void *block, unsigned granule);
void shadow_reset(void);

#pragma GCC visibility pop
