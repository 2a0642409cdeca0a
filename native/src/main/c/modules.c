// Finds libraries as they come and go, gives each an owner, and has its slots patched.
//
// The loader's locks are never taken with one of ours held: a library's constructor may be inside a hook.
#include "modules.h"

#include <dlfcn.h>
#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "hooks.h"

enum {
  MAX_LOADED = 2048,
  RANDOM_DIGITS = 7,
  UUID = 36,
  MAX_CALLERS = 128,
  SLOTS_WATCHED = 4,
  SCANNING_STACK = 32 << 10
};

static struct loaded loaded[MAX_LOADED];  // under `tables`
static unsigned loaded_count;
static unsigned modules_used;
static unsigned owners_used;
static uint64_t loads_seen, unloads_seen;

static bool lock(void) { return lock_outside_hooks(&tables); }
static void unlock(bool was_busy) { unlock_outside_hooks(&tables, was_busy); }

unsigned modules_owners(void) { return ACQUIRE(owners_used); }

// The length of the UUID or long number that the text starts with, or 0.
static size_t random_length(const char *text) {
  size_t digits = strspn(text, "0123456789");
  bool uuid = strspn(text, "0123456789abcdef-") >= UUID && text[8] == '-' && text[13] == '-' && text[23] == '-';
  return uuid ? UUID : digits >= RANDOM_DIGITS ? digits : 0;
}

// A library that is unpacked from a jar gets a random part in its name, and is the same owner every time.
static unsigned owner_for(const char *path) {
  char name[sizeof state->owners[0].name];
  size_t length = 0;
  for (const char *at = file_name(path); *at != '\0' && length < sizeof name - 1;) {
    size_t separator = strchr("-_.", *at) != NULL;
    size_t random = random_length(at + separator);
    if (random > 0) {
      at += separator + random;
    } else {
      name[length++] = *at++;
    }
  }
  name[length] = '\0';
  for (unsigned owner = FIRST_LIBRARY; owner < owners_used; owner++) {
    if (strncmp(state->owners[owner].name, name, sizeof name) == 0) {
      return owner;
    }
  }
  if (owners_used == MAX_OWNERS) {
    lose(LOST_OWNERS);
    return OWNER_OTHERS;
  }
  copy_text(state->owners[owners_used].name, sizeof name, name);
  PUBLISH(owners_used, owners_used + 1);
  return owners_used - 1;
}

static void find_build_id(const struct library *library, const ElfW(Phdr) * segment, struct module *module) {
  uintptr_t end = library->base + segment->p_vaddr + segment->p_memsz;
  size_t padding = segment->p_align == 8 ? 7 : 3;
  ElfW(Nhdr) note;
  for (uintptr_t at = end - segment->p_memsz; at + sizeof note <= end && peek(&note, at, sizeof note);) {
    uintptr_t value = (at + sizeof note + note.n_namesz + padding) & ~padding;
    if (note.n_type == NT_GNU_BUILD_ID && note.n_descsz <= sizeof module->build_id &&
        peek(module->build_id, value, note.n_descsz)) {
      module->build_id_size = (uint8_t)note.n_descsz;
    }
    at = (value + note.n_descsz + padding) & ~padding;
  }
}

// The last row stands for all libraries that find no room.
static unsigned module_for(const struct module *module) {
  for (unsigned i = 1; i < modules_used; i++) {
    size_t identity = module->build_id_size > 0 ? offsetof(struct module, path) : sizeof *module;
    if (memcmp(&state->modules[i], module, identity) == 0) {
      return i;
    }
  }
  if (modules_used == MAX_MODULES - 1) {
    lose(LOST_NAMES);
    return modules_used;
  }
  state->modules[modules_used] = *module;
  state_changed(&state->modules[modules_used], sizeof *module);
  return modules_used++;
}

static struct loaded *loaded_at(uintptr_t address) {
  for (struct loaded *entry = loaded; entry < loaded + loaded_count; entry++) {
    if (address >= entry->span.start && address < entry->span.end) {
      return entry;
    }
  }
  return NULL;
}

bool module_at(uintptr_t address, struct loaded *found) {
  bool was_busy = lock();
  const struct loaded *entry = loaded_at(address);
  *found = entry == NULL ? (struct loaded){0} : *entry;
  unlock(was_busy);
  return entry != NULL;
}

bool module_in_row(unsigned row, struct loaded *found) {
  bool any = false;
  bool was_busy = lock();
  for (const struct loaded *entry = loaded; entry < loaded + loaded_count; entry++) {
    if (entry->module == row) {
      *found = *entry;
      any = true;
    }
  }
  unlock(was_busy);
  return any;
}

static void forget_between(struct span span, bool unless_seen) {
  for (unsigned i = loaded_count; i-- > 0;) {
    if (loaded[i].span.start < span.end && loaded[i].span.end > span.start && !(unless_seen && loaded[i].seen)) {
      loaded[i] = loaded[--loaded_count];
    }
  }
}

static void add(const struct library *library, uint64_t for_epoch) {
  struct loaded entry = {.span = library->span, .base = library->base, .seen = true};
  struct module module = {0};
  if (library->path[0] != '\0') {
    copy_text(module.path, sizeof module.path, library->path);
  } else {
    (void)!readlink("/proc/self/exe", module.path, sizeof module.path - 1);
  }
  for (const ElfW(Phdr) *segment = library->segments; segment < library->segments + library->segment_count; segment++) {
    if (segment->p_type == PT_GNU_EH_FRAME) {
      entry.unwind_table = library->base + segment->p_vaddr;
    } else if (segment->p_type == PT_NOTE) {
      find_build_id(library, segment, &module);
    }
  }
  const char *path = library->path[0] != '\0' ? library->path : module.path;
  bool runtime = is_runtime(path);
  bool ours = in_tracker(entry.span.start);
  // The loader may be inside its own locks, and what an allocator maps is already counted as blocks. A tool that hooks
  // malloc takes the allocator's address from its own slots.
  bool peer = peer_at(entry.span.start) != NULL;
  bool hooked = !ours && !peer && !named(path, "ld") && !named(path, "libtidemark") &&
                (runtime || !in_allocator(entry.span.start));
#ifdef __SANITIZE_THREAD__
  // TSan calls into libc on a new thread before that thread can run instrumented code.
  hooked = hooked && !named(path, "libc");
#endif
  bool allocates = peer || (hooked && !runtime && slots_allocate(library));

  bool was_busy = lock();
  forget_between(entry.span, false);
  if (LOAD(epoch) == for_epoch && loaded_count < MAX_LOADED) {
    entry.module = ours ? 0 : (uint16_t)module_for(&module);
    entry.owner = runtime ? OWNER_RUNTIME : allocates ? (uint8_t)owner_for(path) : hooked ? OWNER_OTHERS : 0;
    loaded[loaded_count++] = entry;
  } else {
    lose(LOST_LIBRARIES);
    hooked = false;
  }
  unlock(was_busy);
  bool finished = !hooked || slots_patch(library, entry.owner, for_epoch);
  struct watched_slot watched = hooked ? slots_watch(library) : (struct watched_slot){0};
  // Until now, another thread that is about to use the library has to patch it too.
  was_busy = lock();
  struct loaded *added = loaded_at(entry.span.start);
  if (added != NULL) {
    added->patched = finished;
    added->watched = watched;
  }
  unlock(was_busy);
}

struct listing {
  struct library *libraries;
  unsigned count;
  uint64_t loads, unloads;
};

static int list_one(struct dl_phdr_info *info, __attribute__((unused)) size_t size, void *data) {
  struct listing *listing = data;
  listing->loads = info->dlpi_adds;
  listing->unloads = info->dlpi_subs;
  if (listing->libraries == NULL || listing->count == MAX_LOADED) {
    return 1;
  }
  struct library *library = &listing->libraries[listing->count++];
  *library = (struct library){
      .base = info->dlpi_addr, .segments = info->dlpi_phdr, .segment_count = info->dlpi_phnum, .span = span_of(info)};
  // The program comes first. Only musl gives it a name, which dlopen does not take.
  copy_text(library->path, sizeof library->path, listing->count == 1 ? "" : info->dlpi_name);
  return 0;
}

static struct listing list(void) {
  struct listing listing = {.libraries = map_private(MAX_LOADED * sizeof(struct library))};
  dl_iterate_phdr(list_one, &listing);
  return listing;
}

// Waits for a load that another thread has under way, and then keeps the library. It may have been reloaded meanwhile.
static bool hold(struct library *library) {
  library->handle = open_loaded(library->path[0] == '\0' ? NULL : library->path, 0);
  struct link_map *map = NULL;
  if (library->handle != NULL &&
      (dlinfo(library->handle, RTLD_DI_LINKMAP, &map) != 0 || map->l_addr != library->base)) {
    dlclose(library->handle);
    library->handle = NULL;
  }
  return library->handle != NULL;
}

// Marks the libraries that are still there, drops the rest, and strikes from the listing those that need no work.
static void reconcile(struct listing *listing, bool all) {
  bool was_busy = lock();
  for (unsigned i = 0; i < loaded_count; i++) {
    loaded[i].seen = false;
  }
  for (struct library *library = listing->libraries; library < listing->libraries + listing->count; library++) {
    struct loaded *entry = loaded_at(library->span.start);
    if (entry != NULL && entry->base == library->base && entry->span.end == library->span.end) {
      entry->seen = true;
      library->segment_count = all || !entry->patched ? library->segment_count : 0;
    }
  }
  if (all) {
    forget_between((struct span){0, UINTPTR_MAX}, true);
  }
  unlock(was_busy);
}

static bool libraries_changed(void) {
  struct listing listing = {0};
  dl_iterate_phdr(list_one, &listing);
  return listing.loads != LOAD(loads_seen) || listing.unloads != LOAD(unloads_seen);
}

// A tool that comes or goes rewrites the slots of every library, so a few are enough to look at.
static bool slots_rewritten(void) {
  static unsigned next;
  struct watched_slot some[SLOTS_WATCHED] = {0};
  bool was_busy = lock();
  for (unsigned i = 0, found = 0; i < loaded_count && found < SLOTS_WATCHED; i++) {
    some[found] = loaded[next++ % loaded_count].watched;
    found += some[found].place != 0;
  }
  unlock(was_busy);
  bool rewritten = false;
  for (unsigned i = 0; i < SLOTS_WATCHED; i++) {
    rewritten |= some[i].place != 0 && !holds(some[i].place, (uint32_t)some[i].value);
  }
  return rewritten;
}

// Hooks the libraries that have come since the last scan, and those in its scope. Returns whether any came or went,
// or had its slots rewritten.
bool modules_scan(enum scope scope) {
  uint64_t now = ACQUIRE(epoch);
  bool rewritten = slots_rewritten();
  bool changed = rewritten || libraries_changed();
  struct listing listing;
  if (!(now & 1) || (!changed && scope == IF_CHANGED) || (listing = list()).libraries == NULL) {
    return false;
  }
  // Another tool's wrapper of dlopen may call dlsym.
  self.scanning = true;
  // After an unload, a library that looks known may be a fresh copy at the same address.
  reconcile(&listing, scope == ALL || rewritten || listing.unloads != LOAD(unloads_seen));
  struct library *end = listing.libraries + listing.count;
  for (struct library *library = listing.libraries; library < end; library++) {
    if (library->segment_count > 0 && hold(library)) {
      slots_survey(library);
    }
  }
  // Dependencies come last, and have to see frees before their users are seen to allocate.
  for (struct library *library = end; library-- > listing.libraries;) {
    if (library->handle != NULL) {
      add(library, now);
      dlclose(library->handle);
    }
  }
  munmap(listing.libraries, MAX_LOADED * sizeof(struct library));
  if (changed) {
    unwind_reset();
  }
  STORE(loads_seen, listing.loads);
  STORE(unloads_seen, listing.unloads);
  self.scanning = false;
  return changed;
}

// Whether a constructor or destructor may be calling: the loader is on the stack, or a library that is still unknown.
static __attribute__((noinline)) bool loader_is_calling(void) {
  uintptr_t addresses[MAX_CALLERS];
  if (!enter()) {
    return true;
  }
  unsigned count = unwind_addresses(addresses, MAX_CALLERS);
  leave();
  bool calling = false;
  for (unsigned i = 0; i < count; i++) {
    calling |= in_loader(addresses[i]);
  }
  struct loaded known;
  return calling || (!module_at(addresses[count - 1], &known) && path_at(addresses[count - 1])[0] != '\0');
}

// Whoever loads a library calls dlsym before any of its functions. Wrapping dlopen would change its search path.
__attribute__((used, visibility("hidden"))) uintptr_t before_dlsym(uintptr_t caller, const char *name) {
  int saved = errno;
  bool may_look = !self.busy && !self.scanning && tracking() && has_room(SCANNING_STACK);
  // Taking a handle from inside a load would run the remaining constructors out of turn. The helper waits instead.
  if (may_look && libraries_changed() && !loader_is_calling()) {
    modules_scan(IF_CHANGED);
  }
  uintptr_t function = may_look ? slots_lookup(name, caller) : LOAD(onward[F_dlsym]);
  errno = saved;
  return function;
}

void modules_start(void) {
  copy_text(state->header.allocator, sizeof state->header.allocator, file_name(allocator_path()));
  copy_text(state->owners[OWNER_RUNTIME].name, sizeof state->owners[0].name, "libc and libstdc++");
  copy_text(state->owners[OWNER_OTHERS].name, sizeof state->owners[0].name, "other libraries");
  copy_text(state->owners[OWNER_BY_NAME].name, sizeof state->owners[0].name, "malloc called by name");
  state_own((void *)tracker_span().start, tracker_span().end - tracker_span().start);
  slots_start();
  bool was_busy = lock();
  loaded_count = 0;
  modules_used = 1;
  PUBLISH(owners_used, FIRST_LIBRARY);
  unlock(was_busy);
  STORE(loads_seen, 0);
}

void modules_stop(void) {
  struct listing listing = list();
  for (unsigned i = 0; i < listing.count; i++) {
    struct library *library = &listing.libraries[i];
    if (!in_tracker(library->span.start) && hold(library)) {
      slots_restore(library);
      dlclose(library->handle);
    }
  }
  if (listing.libraries != NULL) {
    munmap(listing.libraries, MAX_LOADED * sizeof(struct library));
  }
}
