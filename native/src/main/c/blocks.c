// The hooks of the malloc family. The usual path reads and writes one shadow byte and the thread's own counters.
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "hooks.h"
#include "modules.h"
#include "shadow.h"
#include "trace.h"

enum { GLIBC_GRANULE = 5, OTHER_GRANULE = 3, GLIBC_FLAGS = 7, GLIBC_MMAPPED = 2, QUICK_SIZE = 128 << 10 };

#define INLINE static inline __attribute__((always_inline))
#define RARE static __attribute__((noinline))

static bool glibc;
static size_t (*usable_size)(void *);

INLINE void free_onward(void *block) { ONWARD(F_free, void (*)(void *))(block); }

// glibc keeps the size in the word before the block, which saves a call.
static inline size_t glibc_size(const void *block) {
  size_t word = ((const size_t *)block)[-1];  // NOLINT(clang-analyzer-core.uninitialized.Assign): malloc wrote it
  return (word & ~(size_t)GLIBC_FLAGS) - (word & GLIBC_MMAPPED ? 16 : 8);
}

INLINE size_t usable(void *block, bool of_glibc) { return of_glibc ? glibc_size(block) : usable_size(block); }
INLINE unsigned granule(bool of_glibc) { return of_glibc ? GLIBC_GRANULE : OTHER_GRANULE; }

static void count_block(unsigned owner, int64_t bytes, int64_t blocks) {
  count(owner, bytes, blocks);
  self.glibc_row = glibc ? self.row : NULL;
}

static void release(void *block, size_t size, unsigned mark) {
  if (mark & SAMPLED) {
    unsample_block(block, size);
  }
  count_block(mark % SAMPLED, -(int64_t)size, -1);
}

RARE void *remember_slowly(void *block, unsigned owner) {
  uint64_t began = LOAD(epoch);
  if (block == NULL || !tracking()) {
    return block;
  }
  int saved = errno;
  uint8_t *mark = shadow_make(block, granule(glibc));
  if (mark == NULL) {
    lose(LOST_BLOCKS);
  } else {
    size_t size = usable(block, glibc);
    if (LOAD(*mark) != 0) {
      // Freed past the hooks. An allocator mostly reuses an address for the same size.
      release(block, size, LOAD(*mark));
      lose(LOST_FREES);
    }
    // The sample comes first, so that it is part of the peak that this block may make.
    bool sampled = sample_block(block, size, owner);
    // A sample can outlast a stop and the next start, and then this mark is another address's.
    if (LOAD(epoch) == began) {
      STORE(*mark, (uint8_t)(owner | (sampled ? SAMPLED : 0)));
      count_block(owner, (int64_t)size, 1);
    }
  }
  errno = saved;
  return block;
}

// Returns the block's owner, or 0.
RARE unsigned forget_slowly(void *block) {
  if (block == NULL || !tracking()) {
    return 0;
  }
  int saved = errno;
  size_t size = usable(block, glibc);
  uint8_t *mark = shadow_find(block, granule(glibc));
  unsigned was = mark == NULL ? 0 : LOAD(*mark);
  if (was != 0) {
    STORE(*mark, 0);
    release(block, size, was);
  } else {
    // Without this, a cache that replaces old blocks with new ones would seem to grow.
    ADD(state->owners[unwind_owner()].earlier_freed, (int64_t)size);
  }
  errno = saved;
  return was % SAMPLED;
}

// On the quick paths each instruction shows in the benchmark. They take a block only if it is small and not a mapping
// of its own, and only on a thread that has a row.
struct quick {
  int64_t *row;
  uint8_t *mark;
  int64_t change;  // of the row: the size, and one block
};

INLINE bool find_quickly(void *block, bool of_glibc, struct quick *found) {
  found->row = of_glibc ? self.glibc_row : self.row;
  if (UNLIKELY(block == NULL || found->row == NULL)) {
    return false;
  }
  size_t word = of_glibc ? ((const size_t *)block)[-1] : usable_size(block);
  uintptr_t leaf = shadow_leaf(block);
  if (UNLIKELY(word & (-(size_t)QUICK_SIZE | (of_glibc ? GLIBC_MMAPPED : 0))) || UNLIKELY(leaf == 0)) {
    return false;
  }
  found->mark = shadow_in(leaf, block, granule(of_glibc));
  found->change = (int64_t)(of_glibc ? (word & ~(size_t)GLIBC_FLAGS) - 8 : word) + ONE_BLOCK;
  return true;
}

INLINE bool remember_quickly(void *block, size_t owner, bool of_glibc) {
  struct quick found;
  if (UNLIKELY(!find_quickly(block, of_glibc, &found))) {
    return false;
  }
  int32_t countdown = self.countdown - (int32_t)found.change;
  int64_t pending = LOAD(found.row[owner]) + found.change;
  if (UNLIKELY(countdown < 0) || UNLIKELY(LOAD(*found.mark) != 0) || UNLIKELY((int32_t)pending >= PENDING_BYTES)) {
    return false;
  }
  self.countdown = countdown;
  STORE(*found.mark, (uint8_t)owner);
  STORE(found.row[owner], pending);
  return true;
}

INLINE bool forget_quickly(void *block, bool of_glibc) {
  struct quick found;
  if (UNLIKELY(!find_quickly(block, of_glibc, &found))) {
    return false;
  }
  // Guessing the last owner lets the processor go on while the mark comes from memory.
  size_t owner = self.last_owner;
  uint8_t mark = LOAD(*found.mark);
  uint8_t guess = (uint8_t)owner;
  __asm__("" : "+r"(owner));
  if (UNLIKELY(mark != guess)) {
    if (mark == 0 || (mark & SAMPLED)) {
      return false;
    }
    self.last_owner = mark;
    owner = mark;
  }
  int64_t pending = LOAD(found.row[owner]) - found.change;
  if (UNLIKELY((int32_t)pending <= -PENDING_BYTES)) {
    return false;
  }
  STORE(*found.mark, 0);
  STORE(found.row[owner], pending);
  return true;
}

// Other allocators take a call for the size. Kept apart, so that glibc's path saves no registers for it.
RARE void *remember_other(void *block, unsigned owner) {
  return !glibc && remember_quickly(block, owner, false) ? block : remember_slowly(block, owner);
}

RARE unsigned forget_other(void *block) {
  return !glibc && forget_quickly(block, false) ? self.last_owner : forget_slowly(block);
}

INLINE void *remember(void *block, unsigned owner) {
  return UNLIKELY(!remember_quickly(block, owner, true)) ? remember_other(block, owner) : block;
}

// Always before the block is released: after that, another thread may have its address.
INLINE unsigned forget(void *block) {
  return UNLIKELY(!forget_quickly(block, true)) ? forget_other(block) : self.last_owner;
}

RARE void free_other(void *block) {
  forget_other(block);
  free_onward(block);
}

// A block is recorded once it is ours, and its release before that happens, so the times of all threads keep that
// order.
static void *traced(enum record kind, void *block, size_t size, unsigned owner, size_t alignment) {
  if (block != NULL) {
    record_block(kind, block, size, usable(block, glibc), owner, alignment);
  }
  return block;
}

RARE void *malloc_traced(size_t size, unsigned owner) {
  return traced(R_MALLOC, remember(ONWARD(F_malloc, void *(*)(size_t))(size), owner), size, owner, 1);
}

RARE void free_traced(void *block) {
  if (block != NULL) {
    __builtin_prefetch((size_t *)block - 1);
    record_address(R_FREE, block);
    forget(block);
  }
  free_onward(block);
}

void *hook_malloc(size_t size, unsigned owner) {
  return UNLIKELY(tracing()) ? malloc_traced(size, owner) : remember(ONWARD(F_malloc, void *(*)(size_t))(size), owner);
}

void *hook_calloc(size_t count, size_t size, unsigned owner) {
  void *block = remember(ONWARD(F_calloc, void *(*)(size_t, size_t))(count, size), owner);
  return UNLIKELY(tracing()) ? traced(R_CALLOC, block, count * size, owner, 1) : block;
}

void hook_free(void *block) {
  if (UNLIKELY(tracing())) {
    free_traced(block);
  } else if (UNLIKELY(!forget_quickly(block, true))) {
    free_other(block);
  } else {
    free_onward(block);
  }
}

void *hook_realloc(void *block, size_t size, unsigned owner) {
  if (UNLIKELY(tracing()) && block != NULL) {
    record_address(R_REALLOC_FROM, block);
  }
  unsigned old_owner = forget(block);
  void *moved = ONWARD(F_realloc, void *(*)(void *, size_t))(block, size);
  bool failed = moved == NULL && size != 0;
  if (failed && old_owner != 0) {
    remember_slowly(block, old_owner);
  }
  if (UNLIKELY(tracing())) {
    if (block == NULL) {
      traced(R_MALLOC, moved, size, owner, 1);
    } else if (failed) {
      record_address(R_REALLOC_FAILED, block);
    } else {
      record_block(R_REALLOC_TO, moved, size, moved == NULL ? 0 : usable(moved, glibc), owner, 1);
    }
  }
  return remember(moved, owner);
}

void *hook_reallocarray(void *block, size_t count, size_t size, unsigned owner) {
  size_t total;
  if (__builtin_mul_overflow(count, size, &total)) {
    errno = ENOMEM;
    return NULL;
  }
  return hook_realloc(block, total, owner);
}

int hook_posix_memalign(void **block, size_t alignment, size_t size, unsigned owner) {
  int error = ONWARD(F_posix_memalign, int (*)(void **, size_t, size_t))(block, alignment, size);
  if (error == 0) {
    remember(*block, owner);
    if (UNLIKELY(tracing())) {
      traced(R_ALIGNED, *block, size, owner, alignment);
    }
  }
  return error;
}

RARE void trace_allocating(void *block, size_t a, size_t b, enum function function, unsigned owner) {
  if (function == F_memalign || function == F_aligned_alloc) {
    traced(R_ALIGNED, block, b, owner, a == 0 ? 1 : a);
  } else if (function == F_valloc || function == F_pvalloc) {
    traced(R_ALIGNED, block, a, owner, PAGE);
  } else if (function >= F__ZnwmSt11align_val_t) {
    traced(R_ALIGNED, block, a, owner, b == 0 ? 1 : b);
  } else {
    traced(R_MALLOC, block, function == F_strdup || function == F_strndup ? strlen(block) + 1 : a, owner, 1);
  }
}

// If the function calls malloc, that hook takes the asker and counts the block. A C++ exception may pass through here.
void *hook_allocating(size_t a, size_t b, size_t c, enum function function, unsigned owner) {
  self.asker = (uint8_t)owner;
  void *block = ONWARD(function, void *(*)(size_t, size_t, size_t))(a, b, c);
  self.asker = 0;
  if (LOAD(calls_malloc[function])) {
    return block;
  }
  if (UNLIKELY(tracing()) && block != NULL) {
    trace_allocating(block, a, b, function, owner);
  }
  return remember(block, owner);
}

void hook_releasing(void *block, size_t b, size_t c, enum function function) {
  if (UNLIKELY(tracing()) && block != NULL) {
    record_address(R_FREE, block);
  }
  forget(block);
  ONWARD(function, void (*)(void *, size_t, size_t))(block, b, c);
}

bool blocks_start(void) {
  if (usable_size == NULL && (usable_size = (size_t(*)(void *))allocator_find()) != NULL && allocator_is_glibc()) {
    // MALLOC_CHECK_ and mcheck lay blocks out differently.
    void *volatile block = malloc(100);
    glibc = block != NULL && glibc_size(block) == usable_size(block);
    free(block);
  }
  return usable_size != NULL;
}
