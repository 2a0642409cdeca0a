// A library that allocates on the tests' behalf, so that its slots are the ones that get patched.
#pragma once

#include <stdbool.h>
#include <stddef.h>

enum { NEW = 8, NEW_ARRAY, NEW_NOTHROW, NEW_ALIGNED, THROUGH_POINTER, DIRECTORY };

// The last way goes through libc, which is not hooked under TSan, nor if it is musl.
#if defined(__SANITIZE_THREAD__) || defined(MUSL)
enum { WAYS = 13 };
#else
enum { WAYS = 14 };
#endif

struct worker {
  void *(*allocate)(int way, size_t size);  // each way is another function of the malloc family
  void (*release)(int way, void *block);
  void *(*resize)(void *block, size_t size);
  void *(*elsewhere)(size_t size);  // new, from another call site
  void *(*map)(void *at, size_t size, int protection, int flags);
  int (*unmap)(void *at, size_t size);
  void *(*remap)(void *at, size_t old_size, size_t size);
  int (*protect)(void *at, size_t size, int protection);
  void *(*malloc_address)(void);
  void *(*find)(const char *name);
  int (*throws)(void);
  void (*point_at_valloc)(bool valloc_or_malloc);  // what THROUGH_POINTER calls
};
