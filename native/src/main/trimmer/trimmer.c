// An agent that asks a preloaded allocator to give its free pages back to the kernel, and does nothing else. The JVM's
// own command for that reaches only glibc.
#include <dlfcn.h>
#include <errno.h>
#include <stdbool.h>
#include <stddef.h>

// Returns 0, or an error if no allocator has such a call.
__attribute__((visibility("default"))) int Agent_OnAttach(__attribute__((unused)) void *vm,
                                                          __attribute__((unused)) const char *options,
                                                          __attribute__((unused)) void *reserved) {
  int (*jemalloc)(const char *, void *, size_t *, void *, size_t) = dlsym(RTLD_DEFAULT, "mallctl");
  void (*tcmalloc)(void) = dlsym(RTLD_DEFAULT, "MallocExtension_ReleaseFreeMemory");
  void (*mimalloc)(bool) = dlsym(RTLD_DEFAULT, "mi_collect");
  if (jemalloc != NULL) {
    // This number stands for all arenas.
    return jemalloc("arena.4096.purge", NULL, NULL, NULL, 0);
  }
  if (tcmalloc != NULL) {
    tcmalloc();
  } else if (mimalloc != NULL) {
    mimalloc(true);
  }
  return tcmalloc != NULL || mimalloc != NULL ? 0 : ENOSYS;
}
