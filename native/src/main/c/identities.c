// Tells what a library is: the allocator, the C or C++ runtime, the loader, or a tracker.
#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

#include "modules.h"

// Unless they are hidden, the loader binds them to those of any earlier library or program that exports its own.
extern const char __ehdr_start[] __attribute__((visibility("hidden"))), _end[] __attribute__((visibility("hidden")));

static uintptr_t allocate, measure;
static void *(*loader_open)(const char *, int);

__attribute__((constructor)) static void find_loader(void) {
  loader_open = (void *(*)(const char *, int))dlsym(RTLD_DEFAULT, "dlopen");
}

const char *file_name(const char *path) { return strrchr(path, '/') == NULL ? path : strrchr(path, '/') + 1; }

const char *path_at(uintptr_t address) {
  Dl_info info;
  return dladdr((void *)address, &info) != 0 && info.dli_fname != NULL ? info.dli_fname : "";
}

bool named(const char *path, const char *stem) {
  const char *name = file_name(path);
  size_t length = strlen(stem);
  return strncmp(name, stem, length) == 0 && (name[length] == '.' || name[length] == '-');
}

bool is_runtime(const char *path) {
  static const char *const stems[] = {"libc",     "libm",      "libdl",  "librt",    "libpthread",
                                      "libgcc_s", "libstdc++", "libc++", "libc++abi"};
  for (size_t i = 0; i < COUNT(stems); i++) {
    if (named(path, stems[i])) {
      return true;
    }
  }
  return false;
}

bool same_module(uintptr_t a, uintptr_t b) { return path_at(a) == path_at(b); }

// Another tool may hook dlopen in our slots, and would rewrite all others at each call.
void *open_loaded(const char *path, int flags) { return loader_open(path, RTLD_LAZY | RTLD_NOLOAD | flags); }

// Returns malloc_usable_size, or 0 if it may not fit the blocks that malloc gives. The loader is asked, and not our own
// slots, which another tool may have changed.
uintptr_t allocator_find(void) {
  allocate = (uintptr_t)dlsym(RTLD_DEFAULT, "malloc");
  measure = (uintptr_t)dlsym(RTLD_DEFAULT, "malloc_usable_size");
  bool fits = same_module(allocate, (uintptr_t)dlsym(RTLD_DEFAULT, "free")) &&
              (same_module(allocate, measure) || peer_at(allocate) != NULL);
  return fits ? measure : 0;
}

const char *allocator_path(void) { return path_at(measure); }

// A known tool that is preloaded in front of the allocator counts as a part of it.
bool in_allocator(uintptr_t address) { return same_module(address, measure) || same_module(address, allocate); }

#ifdef __GLIBC__
bool allocator_is_glibc(void) { return named(allocator_path(), "libc"); }
bool in_loader(uintptr_t address) { return named(path_at(address), "ld"); }
#else
bool allocator_is_glibc(void) { return false; }
// musl's loader is a part of its libc, and lies in one piece around dlopen.
bool in_loader(uintptr_t address) { return labs((long)(address - (uintptr_t)loader_open)) < (32 << 10); }
#endif
bool in_tracker(uintptr_t address) { return address >= (uintptr_t)__ehdr_start && address < (uintptr_t)_end; }

struct span tracker_span(void) {
  return (struct span){(uintptr_t)__ehdr_start, (uintptr_t)_end};
}

static int find_tracker(struct dl_phdr_info *library, __attribute__((unused)) size_t size, void *path) {
  bool found = library->dlpi_name != NULL && named(library->dlpi_name, "libtidemark");
  *(const char **)path = found ? library->dlpi_name : NULL;
  return found;
}

// A function of another copy of the tracker that was loaded before this one, or 0. Only the first copy ever runs.
uintptr_t in_earlier_tracker(const char *symbol) {
  const char *path = NULL;
  dl_iterate_phdr(find_tracker, (void *)&path);
  void *handle = path == NULL ? NULL : open_loaded(path, 0);
  uintptr_t address = handle == NULL ? 0 : (uintptr_t)dlsym(handle, symbol);
  return in_tracker(address) ? 0 : address;
}
