// Other tools that hook malloc.
//
// A tool that is known here calls the allocator itself, and never what a slot held before. Our hooks can therefore go
// on top of its hooks, and both count everything. Any other tool keeps the slots that it has taken.
#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

#include "modules.h"

// They are known by what they export, since they are often unpacked under another name.
static const struct {
  const char *symbol, *name;
} known[] = {{"asprof_execute", "async-profiler"}, {"heaptrack_stop", "heaptrack"}};

static bool any_loaded;

// The name of the known tool that has this address, or NULL. A hook may lead into it for ever, so it is kept loaded.
const char *peer_at(uintptr_t address) {
  const char *path = path_at(address);
  void *handle = path[0] == '\0' ? NULL : open_loaded(path, 0);
  const char *name = NULL;
  for (size_t i = 0; handle != NULL && i < COUNT(known); i++) {
    uintptr_t symbol = (uintptr_t)dlsym(handle, known[i].symbol);
    name = symbol != 0 && same_module(symbol, address) ? known[i].name : name;
  }
  if (name != NULL) {
    STORE(any_loaded, true);
    open_loaded(path, RTLD_NODELETE);
  }
  if (handle != NULL) {
    dlclose(handle);
  }
  return name;
}

bool peers_loaded(void) { return LOAD(any_loaded); }

// With `tables` held. Returns whether the name is new.
static bool add_name(char *list, size_t size, const char *name) {
  bool is_new = strstr(list, name) == NULL;
  size_t length = strlen(list);
  if (is_new) {
    snprintf(list + length, size - length, "%s%s", length == 0 ? "" : ", ", name);
  }
  return is_new;
}

void peers_note_known(const char *name) {
  bool was_busy = lock_outside_hooks(&tables);
  add_name(state->header.tools_beside, sizeof state->header.tools_beside, name);
  unlock_outside_hooks(&tables, was_busy);
}

// It may have saved our hook from a slot of its own, and then every library's calls reach us as if they were its calls.
// Its owner is renamed, so that it is not taken for the culprit.
void peers_note_unknown(uintptr_t hook) {
  char name[64];
  copy_text(name, sizeof name, path_at(hook)[0] == '\0' ? "an unknown tool" : file_name(path_at(hook)));
  struct loaded library;
  module_at(hook, &library);
  bool was_busy = lock_outside_hooks(&tables);
  if (add_name(state->header.tools_instead, sizeof state->header.tools_instead, name) &&
      library.owner >= FIRST_LIBRARY) {
    snprintf(state->owners[library.owner].name, sizeof state->owners[0].name, "callers of the hooks of %s", name);
  }
  unlock_outside_hooks(&tables, was_busy);
}
