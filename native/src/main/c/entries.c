// An entry point for each owner and function. Which one was called says who asks, at no cost, and is right even after a
// tail call, where the return address is not.
#include "arch.h"
#include "hooks.h"

// The C and C++ runtimes allocate for whoever called them.
static inline unsigned resolve(unsigned owner) {
  if (owner != OWNER_RUNTIME) {
    return owner;
  }
  unsigned asker = self.asker;
  self.asker = 0;
  return asker != 0 ? asker : unwind_owner();
}

// clang-format off
#define EIGHT(X, n) X(n##0) X(n##1) X(n##2) X(n##3) X(n##4) X(n##5) X(n##6) X(n##7)
#define EACH_OWNER(X) /* in octal */                                                                      \
  EIGHT(X, 000) EIGHT(X, 001) EIGHT(X, 002) EIGHT(X, 003) EIGHT(X, 004) EIGHT(X, 005) EIGHT(X, 006) EIGHT(X, 007) \
  EIGHT(X, 010) EIGHT(X, 011) EIGHT(X, 012) EIGHT(X, 013) EIGHT(X, 014) EIGHT(X, 015) EIGHT(X, 016) EIGHT(X, 017)

#define DEFINE_ALLOCATING(name, owner)                                                                    \
  static void *name##_##owner(size_t a, size_t b, size_t c) { return hook_allocating(a, b, c, F_##name, resolve(owner)); }
#define DEFINE_OWNER(owner)                                                                               \
  static void *malloc_##owner(size_t size) { return hook_malloc(size, resolve(owner)); }                  \
  static void *calloc_##owner(size_t count, size_t size) { return hook_calloc(count, size, resolve(owner)); } \
  static void *realloc_##owner(void *block, size_t size) { return hook_realloc(block, size, resolve(owner)); } \
  static void *reallocarray_##owner(void *block, size_t count, size_t size) {                             \
    return hook_reallocarray(block, count, size, resolve(owner));                                         \
  }                                                                                                       \
  static int posix_memalign_##owner(void **block, size_t alignment, size_t size) {                        \
    return hook_posix_memalign(block, alignment, size, resolve(owner));                                   \
  }                                                                                                       \
  static void *mmap_##owner(void *at, size_t size, int protection, int flags, int file, off_t offset) {   \
    return hook_mmap(at, size, protection, flags, file, offset, resolve(owner));                          \
  }                                                                                                       \
  ALLOCATING(DEFINE_ALLOCATING, owner)
#define DEFINE_RELEASING(name, unused)                                                                    \
  static void name##_entry(void *block, size_t b, size_t c) { hook_releasing(block, b, c, F_##name); }

EACH_OWNER(DEFINE_OWNER)
RELEASING(DEFINE_RELEASING, )

typedef void (*entry)(void);
#define ENTRY(name, owner) [F_##name] = (entry)name##_##owner,
#define OWNER_ENTRIES(owner)                                                                              \
  {ENTRY(malloc, owner) ENTRY(calloc, owner) ENTRY(realloc, owner) ENTRY(reallocarray, owner)             \
   ENTRY(posix_memalign, owner) ALLOCATING(ENTRY, owner)                                                  \
   [F_mmap] = (entry)mmap_##owner, [F_mmap64] = (entry)mmap_##owner},

static const entry by_owner[MAX_OWNERS][FUNCTION_COUNT] = {EACH_OWNER(OWNER_ENTRIES)};
static const entry for_all[FUNCTION_COUNT] = {
    RELEASING(ENTRY, entry)
    [F_free] = (entry)hook_free,
    [F_munmap] = (entry)hook_munmap,
    [F_mremap] = (entry)hook_mremap,
    [F_mprotect] = (entry)hook_mprotect,
    [F_posix_spawn] = (entry)hook_posix_spawn,
    [F_abort] = hook_abort,
    [F__exit] = (entry)hook_quick_exit,
    [F_dlsym] = hook_dlsym,
};
// clang-format on

uintptr_t hook_for(enum function function, unsigned owner) {
  return (uintptr_t)(for_all[function] != NULL ? for_all[function] : by_owner[owner][function]);
}
