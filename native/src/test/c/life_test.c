// Forks, libraries that come and go, and stops, each while other threads are inside the hooks.
#include <dlfcn.h>
#include <malloc.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "check.h"
#include "modules.h"

static bool finished;
static pthread_t churners[2];

static void *churn(__attribute__((unused)) void *nothing) {
  for (unsigned i = 0; !LOAD(finished); i++) {
    worker->release((int)(i % WAYS), worker->allocate((int)(i % WAYS), 1 + i * 7919 % 150000));
    if (i % 16 == 0) {
      worker->unmap(worker->map(NULL, MIB, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS), MIB);
    }
  }
  return NULL;
}

static void start_churning(void) {
  STORE(finished, false);
  for (size_t i = 0; i < COUNT(churners); i++) {
    CHECK_EQUAL(pthread_create(&churners[i], NULL, churn, NULL), 0);
  }
}

static void stop_churning(void) {
  STORE(finished, true);
  for (size_t i = 0; i < COUNT(churners); i++) {
    pthread_join(churners[i], NULL);
  }
}

void survives_fork(void) {
  for (int i = 0; i < 10; i++) {
    // Only the tracker's lock is held: a sanitizer's own would hang the child.
    pthread_mutex_lock(&tables);
    pid_t child = fork();
    if (child == 0) {
      alarm(20);
      _exit(worker->allocate(0, 5 * MIB) == NULL ||
            worker->map(NULL, MIB, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS) == MAP_FAILED);
    }
    pthread_mutex_unlock(&tables);
    int status;
    CHECK_EQUAL(waitpid(child, &status, 0), child);
    CHECK_EQUAL(status, 0);
  }
  CHECK_EQUAL(LOAD(the_worker()->peak), 0);
  CHECK_EQUAL(LOAD(state->header.status), RUNNING);
}

void survives_loading_and_unloading(void) {
  start_churning();
  size_t bytes = 0;
  void *blocks[100];
  for (size_t i = 0; i < COUNT(blocks); i++) {
    void *handle;
    const struct worker *plugin =
        load_worker(i % 3 == 0 ? "./libplugin-1234567.so" : "./libplugin-7654321.so", &handle);
    bytes += malloc_usable_size(blocks[i] = plugin->allocate(i % 2 == 0 ? 0 : 7, 200000));
    dlclose(handle);
  }
  stop_churning();
  CHECK_EQUAL(live_bytes(owner_named("libplugin.so")), bytes);
  for (size_t i = 0; i < COUNT(blocks); i++) {
    worker->release(0, blocks[i]);
  }
  CHECK_EQUAL(live_bytes(owner_named("libplugin.so")), 0);
}

static uint64_t key_of(const void *address) {
  struct loaded library;
  CHECK(module_at((uintptr_t)address, &library));
  return (uint64_t)library.module << 48 | ((uintptr_t)address - library.base);
}

static void *reload(__attribute__((unused)) void *nothing) {
  for (int i = 0; i < 1000; i++) {
    void *handle = dlopen("./libplugin-1234567.so", RTLD_LAZY);
    sched_yield();
    dlclose(handle);
  }
  STORE(finished, true);
  return NULL;
}

void names_a_frame_while_its_library_is_unloaded(void) {
  void *handle;
  uint64_t key = key_of(load_worker("./libplugin-1234567.so", &handle));
  char name[64];
  module_symbol(key, name, sizeof name);
  CHECK_EQUAL(strcmp(name, "worker_functions"), 0);
  module_symbol(key, name, 7);
  CHECK_EQUAL(strcmp(name, "worker"), 0);
  dlclose(handle);

  pthread_t reloader;
  STORE(finished, false);
  CHECK_EQUAL(pthread_create(&reloader, NULL, reload, NULL), 0);
  while (!LOAD(finished)) {
    module_symbol(key, name, sizeof name);
    CHECK(name[0] == '\0' || strcmp(name, "worker_functions") == 0);
  }
  pthread_join(reloader, NULL);
}

void stops_and_starts_under_load(void) {
  void *real_malloc = dlsym(RTLD_DEFAULT, "malloc");
  void *(*hook)(size_t) = (void *(*)(size_t))worker->malloc_address();
  start_churning();
  for (int i = 0; i < 20; i++) {
    CHECK(worker->malloc_address() != real_malloc);
    tracker_stop();
    CHECK(worker->malloc_address() == real_malloc);
    // A library may have kept the hook's address.
    free(hook(100000));
    start();
  }
  stop_churning();
  int64_t before = live_bytes(the_worker());
  void *block = worker->allocate(0, 1000);
  CHECK_EQUAL(live_bytes(the_worker()) - before, malloc_usable_size(block));
  worker->release(0, block);
}

void gives_no_site_to_a_thread_that_comes_after_a_stop(void) {
  static const struct stack stack = {.depth = 1, .keys = {0x1234}};
  pthread_mutex_lock(&tables);
  CHECK(site_for(&stack, TOTAL, MALLOCED) != NULL);
  pthread_mutex_unlock(&tables);
  tracker_stop();
  CHECK(site_for(&stack, TOTAL, MALLOCED) == NULL);
  CHECK_EQUAL(state->header.frames, 0);
}

void keeps_the_scope_of_dlsym_and_exceptions(void) {
  // Only the worker's own scope has this.
  CHECK(dlsym(RTLD_DEFAULT, "worker_functions") == NULL);
#ifndef MUSL
  // musl searches only the global scope.
  CHECK(worker->find("worker_functions") == worker);
#endif
  // Other allocators end the process instead.
  if (getenv("NEW_THROWS") != NULL) {
    CHECK(worker->throws());
    void *block = worker->allocate(0, 1000);
    CHECK_EQUAL(live_bytes(the_worker()), malloc_usable_size(block));
    worker->release(0, block);
  }
}

void keeps_a_pointer_that_the_library_changed(void) {
  worker->point_at_valloc(true);
  modules_scan(ALL);
  for (int stopped = 0; stopped < 2; stopped++) {
    void *blocks[] = {worker->allocate(THROUGH_POINTER, 100), worker->allocate(THROUGH_POINTER, 100)};
    CHECK_EQUAL(((uintptr_t)blocks[0] | (uintptr_t)blocks[1]) % PAGE, 0);
    worker->release(0, blocks[0]);
    worker->release(0, blocks[1]);
    tracker_stop();
  }
  worker->point_at_valloc(false);
}

void keeps_the_order_of_constructors_and_the_binding_of_operators(void) {
  void *outer = dlopen("./libouter.so", RTLD_LAZY);
  CHECK(outer != NULL);
  modules_scan(ALL);
  CHECK(((bool (*)(void))dlsym(outer, "constructed_in_order"))());
  // An allocator's operators are global, and come first.
  bool global = dlsym(RTLD_DEFAULT, "_Znwm") != NULL;
  CHECK_EQUAL(((bool (*)(void))dlsym(outer, "dependency_uses_our_new"))(), !global);
}
