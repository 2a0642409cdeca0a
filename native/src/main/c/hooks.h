// The functions that are hooked.
#pragma once

#include <spawn.h>
#include <sys/types.h>

#include "tracker.h"

#pragma GCC visibility push(hidden)

// Each takes at most three integer arguments and returns a new block. Some are the allocator's own, and some are the C
// or C++ runtime's, which calls malloc in turn.
#define ALLOCATING(X, argument)                   \
  X(memalign, argument)                           \
  X(aligned_alloc, argument)                      \
  X(valloc, argument)                             \
  X(pvalloc, argument)                            \
  X(strdup, argument)                             \
  X(strndup, argument)                            \
  X(_Znwm, argument)                              \
  X(_Znam, argument)                              \
  X(_ZnwmRKSt9nothrow_t, argument)                \
  X(_ZnamRKSt9nothrow_t, argument)                \
  X(_ZnwmSt11align_val_t, argument)               \
  X(_ZnamSt11align_val_t, argument)               \
  X(_ZnwmSt11align_val_tRKSt9nothrow_t, argument) \
  X(_ZnamSt11align_val_tRKSt9nothrow_t, argument)

// Each frees its first argument. The runtime's own call free, so only an allocator's are hooked.
#define RELEASING(X, argument)                     \
  X(free_sized, argument)                          \
  X(free_aligned_sized, argument)                  \
  X(_ZdlPv, argument)                              \
  X(_ZdaPv, argument)                              \
  X(_ZdlPvm, argument)                             \
  X(_ZdaPvm, argument)                             \
  X(_ZdlPvRKSt9nothrow_t, argument)                \
  X(_ZdaPvRKSt9nothrow_t, argument)                \
  X(_ZdlPvSt11align_val_t, argument)               \
  X(_ZdaPvSt11align_val_t, argument)               \
  X(_ZdlPvmSt11align_val_t, argument)              \
  X(_ZdaPvmSt11align_val_t, argument)              \
  X(_ZdlPvSt11align_val_tRKSt9nothrow_t, argument) \
  X(_ZdaPvSt11align_val_tRKSt9nothrow_t, argument)

#define FUNCTIONS(X, argument) \
  X(malloc, argument)          \
  X(calloc, argument)          \
  X(realloc, argument)         \
  X(free, argument)            \
  X(posix_memalign, argument)  \
  X(reallocarray, argument)    \
  ALLOCATING(X, argument)      \
  RELEASING(X, argument)       \
  X(mmap, argument)            \
  X(mmap64, argument)          \
  X(munmap, argument)          \
  X(mremap, argument)          \
  X(mprotect, argument)        \
  X(posix_spawn, argument)     \
  X(abort, argument)           \
  X(_exit, argument)           \
  X(dlsym, argument)

#define ENUMERATE(name, unused) F_##name,
enum function { FUNCTIONS(ENUMERATE, ) FUNCTION_COUNT };

// Where each hook goes on to: the function itself, or a known tool's hook for it. It is set before the first slot
// points at our hook. A hook never calls through a slot of ours, since another tool may have pointed that back at us.
extern uintptr_t onward[FUNCTION_COUNT];
extern bool calls_malloc[FUNCTION_COUNT];
#define ONWARD(function, type) ((type)LOAD(onward[function]))

// entries.c: the address to put in a slot of this owner.
uintptr_t hook_for(enum function function, unsigned owner);

// blocks.c
bool blocks_start(void);
void *hook_malloc(size_t size, unsigned owner);
void *hook_calloc(size_t count, size_t size, unsigned owner);
void *hook_realloc(void *block, size_t size, unsigned owner);
void *hook_reallocarray(void *block, size_t count, size_t size, unsigned owner);
int hook_posix_memalign(void **block, size_t alignment, size_t size, unsigned owner);
void *hook_allocating(size_t a, size_t b, size_t c, enum function function, unsigned owner);
void hook_free(void *block);
void hook_releasing(void *block, size_t b, size_t c, enum function function);

// mappings.c
void *hook_mmap(void *at, size_t size, int protection, int flags, int file, off_t offset, unsigned owner);
int hook_munmap(void *at, size_t size);
void *hook_mremap(void *at, size_t old_size, size_t size, int flags, void *to);
int hook_mprotect(void *at, size_t size, int protection);

// children.c
int hook_posix_spawn(pid_t *pid, const char *path, const posix_spawn_file_actions_t *actions,
                     const posix_spawnattr_t *attributes, char *const arguments[], char *const environment[]);

// ending.c
void hook_abort(void);
void hook_quick_exit(int status);

// slots.c: what the dlsym hook jumps to.
uintptr_t slots_lookup(const char *name, uintptr_t caller);

#pragma GCC visibility pop
