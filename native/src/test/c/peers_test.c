// A tool that the tracker does not know. The known ones are tested for real, in a JVM.
#include <dlfcn.h>
#include <malloc.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "check.h"
#include "modules.h"

static uintptr_t *watched_slot(void) {
  struct loaded library;
  CHECK(module_at((uintptr_t)worker, &library));
  return (uintptr_t *)library.watched.place;
}

static bool has_met(const char *name) {
  pthread_mutex_lock(&tables);
  bool met = strcmp(state->header.tools_instead, name) == 0;
  pthread_mutex_unlock(&tables);
  return met;
}

void names_a_tool_that_takes_a_slot_and_never_blames_it(void) {
  void *tool = dlopen("./libtool.so", RTLD_NOW);
  modules_scan(ALL);
  void *(*tool_malloc)(size_t) = (void *(*)(size_t))dlsym(tool, "tool_malloc");
  struct owner *of_tool = owner_named("libtool.so");
  uintptr_t *slot;
  while ((slot = watched_slot()) == NULL) {
    usleep(1000);
  }
  CHECK_EQUAL(mprotect((void *)((uintptr_t)slot & -(uintptr_t)PAGE), PAGE, PROT_READ | PROT_WRITE), 0);
  // The worker is not called meanwhile, so it does not matter which function's slot this is.
  uintptr_t ours = __atomic_exchange_n(slot, (uintptr_t)tool_malloc, __ATOMIC_ACQ_REL);
  while (!has_met("libtool.so")) {
    usleep(1000);
  }
  CHECK(LOAD(*slot) == (uintptr_t)tool_malloc);
  CHECK(owner_named("callers of the hooks of libtool.so") == of_tool);

  // It puts back what it found, after the tracker has stopped, and the next start takes the slot as its own.
  tracker_stop();
  STORE(*slot, ours);
  start();
  void *block = worker->allocate(0, 1000);
  CHECK_EQUAL(live_bytes(the_worker()), malloc_usable_size(block));
  worker->release(0, block);
  CHECK_EQUAL(live_bytes(the_worker()), 0);
}
