#include "shadow.h"

#include <sys/mman.h>

enum { MAX_LEAVES = MAX_OWN_RANGES - 8 };

uintptr_t shadow_leaves[LEAVES] __attribute__((aligned(PAGE)));

// Leaves are never unmapped. After a stop they are blank, and are handed out again.
static uint8_t *made[MAX_LEAVES];
static unsigned taken;
static size_t leaf_size;

// Takes no lock, since a block must be counted even when its thread is inside the tracker already.
uint8_t *shadow_make(const void *block, unsigned granule) {
  uint8_t *mark = shadow_find(block, granule);
  unsigned index = mark != NULL || LOAD(taken) >= MAX_LEAVES ? MAX_LEAVES : ADD(taken, 1) - 1;
  if (index >= MAX_LEAVES) {
    return mark;
  }
  size_t size = 1UL << (LEAF_BITS - granule);
  uint8_t *leaf = LOAD(made[index]) != NULL ? LOAD(made[index]) : map_private(size);
  if (leaf != NULL) {
    madvise(leaf, size, MADV_DONTDUMP);
    STORE(leaf_size, size);
    PUBLISH(made[index], leaf);
    state_own(leaf, size);
    uintptr_t none = 0;
    size_t place = untagged(block) >> LEAF_BITS;
    SWAP_IF(shadow_leaves[place], none, (uintptr_t)leaf - place * size);
  }
  return shadow_find(block, granule);
}

// With no leaf, the hooks leave their quick path and notice that tracking is off.
void shadow_reset(void) {
  drop_pages(shadow_leaves, sizeof shadow_leaves);
  for (unsigned i = 0; i < MAX_LEAVES; i++) {
    if (ACQUIRE(made[i]) != NULL) {
      drop_pages(LOAD(made[i]), LOAD(leaf_size));
    }
  }
  STORE(taken, 0);
}
