#include "worker.h"

#include <dirent.h>
#include <dlfcn.h>
#include <malloc.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include <new>

namespace {

constexpr std::align_val_t ALIGNED{64};

// Relocated as data, as in libraries that let their allocator be replaced.
void *(*volatile malloc_pointer)(size_t) = malloc;
void (*volatile free_pointer)(void *) = free;

// Runs inside dlopen, before the tracker knows of this library.
__attribute__((constructor)) void at_load() { closedir(opendir("/")); }

void *allocate(int way, size_t size) {
  void *block = nullptr;
  switch (way) {
    case 0:
      return malloc(size);
    case 1:
      return calloc(1, size);
    case 2:
      return realloc(nullptr, size);
    case 3:
      return posix_memalign(&block, 64, size) == 0 ? block : nullptr;
    case 4:
      return aligned_alloc(64, (size + 63) / 64 * 64);
    case 5:
      return memalign(128, size);
    case 6:
      return valloc(size);
    case 7:
      return strdup("a string");
    case NEW:
      return operator new(size);
    case NEW_ARRAY:
      return operator new[](size);
    case NEW_NOTHROW:
      return operator new(size, std::nothrow);
    case NEW_ALIGNED:
      return operator new((size + 63) / 64 * 64, ALIGNED);
    case DIRECTORY:
      block = opendir("/");
      // Not a tail call: that would leave no trace of this library.
      __asm__ volatile("" : "+r"(block));
      return block;
    default:
      return malloc_pointer(size);
  }
}

void release(int way, void *block) {
  switch (way) {
    case NEW:
    case NEW_NOTHROW:
      return operator delete(block);
    case NEW_ARRAY:
      return operator delete[](block);
    case NEW_ALIGNED:
      return operator delete(block, ALIGNED);
    case DIRECTORY:
      closedir(static_cast<DIR *>(block));
      return;
    case THROUGH_POINTER:
      return free_pointer(block);
    default:
      free(block);
  }
}

void *elsewhere(size_t size) {
  void *block = operator new(size);
  __asm__ volatile("" : "+r"(block));
  return block;
}

void *find(const char *name) {
  void *found = dlsym(RTLD_DEFAULT, name);
  __asm__ volatile("" : "+r"(found));
  return found;
}

int throws() {
#ifdef __cpp_exceptions
  try {
    void *volatile block = operator new(SIZE_MAX / 4);
    return block == nullptr;
  } catch (const std::bad_alloc &) {
    return 1;
  }
#else
  return 0;
#endif
}

}  // namespace

extern "C" const struct worker worker_functions = {
    allocate,
    release,
    [](void *block, size_t size) { return realloc(block, size); },
    elsewhere,
    [](void *at, size_t size, int protection, int flags) { return mmap(at, size, protection, flags, -1, 0); },
    [](void *at, size_t size) { return munmap(at, size); },
    [](void *at, size_t old_size, size_t size) { return mremap(at, old_size, size, MREMAP_MAYMOVE); },
    [](void *at, size_t size, int protection) { return mprotect(at, size, protection); },
    [] { return reinterpret_cast<void *>(malloc); },
    find,
    throws,
    [](bool aligned) { malloc_pointer = aligned ? valloc : malloc; },
};
