// Points a library's slots for the hooked functions at the hooks, and back. A slot is judged by its value alone, so
// doing either twice is harmless.
#include <dlfcn.h>
#include <string.h>
#include <sys/mman.h>

#include "arch.h"
#include "hooks.h"
#include "modules.h"

#define NAME(name, unused) #name,

uintptr_t onward[FUNCTION_COUNT];
bool calls_malloc[FUNCTION_COUNT];

static const char *const names[] = {FUNCTIONS(NAME, )};
static uintptr_t real[FUNCTION_COUNT];  // as the loader binds them
static bool other_operators;
static pthread_mutex_t protection = PTHREAD_MUTEX_INITIALIZER;

struct slot {
  uintptr_t *place;
  uintptr_t value;
  enum function function;
  bool lazy;  // not bound yet
};

// Walks the relocations outside the PLT, and then those in it.
struct slots {
  const struct library *library;
  const ElfW(Sym) * symbols;
  const char *strings;
  const ElfW(Rela) * next[2];
  size_t left[2];
};

static bool within(struct span span, uintptr_t address) { return address >= span.start && address < span.end; }

static struct span segment_span(const struct library *library, unsigned type) {
  for (const ElfW(Phdr) *segment = library->segments; segment < library->segments + library->segment_count; segment++) {
    if (segment->p_type == type) {
      return (struct span){library->base + segment->p_vaddr, library->base + segment->p_vaddr + segment->p_memsz};
    }
  }
  return (struct span){0};
}

static uintptr_t dynamic(const struct library *library, ElfW(Sxword) tag) {
  const ElfW(Dyn) *entry = (const ElfW(Dyn) *)segment_span(library, PT_DYNAMIC).start;
  while (entry != NULL && entry->d_tag != tag && entry->d_tag != DT_NULL) {
    entry++;
  }
  return entry == NULL || entry->d_tag == DT_NULL ? 0 : entry->d_un.d_val;
}

// The loader adds the base only where the section is writable.
static const void *table(const struct library *library, ElfW(Sxword) tag) {
  uintptr_t address = dynamic(library, tag);
  return (const void *)(within(library->span, address) ? address : address + library->base);
}

static struct slots slots_of(const struct library *library) {
  size_t relative = dynamic(library, DT_RELACOUNT);
  size_t size = sizeof(ElfW(Rela));
  return (struct slots){library,
                        table(library, DT_SYMTAB),
                        table(library, DT_STRTAB),
                        {(const ElfW(Rela) *)table(library, DT_RELA) + relative, table(library, DT_JMPREL)},
                        {dynamic(library, DT_RELASZ) / size - relative, dynamic(library, DT_PLTRELSZ) / size}};
}

static enum function function_named(const char *name) {
  enum function function = 0;
  // Nearly every name in a C++ library starts with _ZN or _ZT.
  if (name[0] == '_' && name[1] != 'e' && (name[1] != 'Z' || (name[2] != 'n' && name[2] != 'd'))) {
    return FUNCTION_COUNT;
  }
  while (function < FUNCTION_COUNT && (name[0] != names[function][0] || strcmp(name, names[function]) != 0)) {
    function++;
  }
  return function;
}

static bool is_hook(enum function function, uintptr_t address) {
  bool found = false;
  for (unsigned owner = 0; owner < MAX_OWNERS && in_tracker(address); owner++) {
    found |= hook_for(function, owner) == address;
  }
  return found;
}

// Whether our hook may take the place of this value.
static bool replaceable(struct slot slot) {
  return slot.value == LOAD(real[slot.function]) || slot.value == LOAD(onward[slot.function]) ||
         is_hook(slot.function, slot.value);
}

// The library's own code reads its slots while we do, as it does while the loader binds them.
__attribute__((no_sanitize("thread"))) static bool next_slot(struct slots *slots, struct slot *slot) {
  while (slots->left[0] + slots->left[1] > 0) {
    size_t part = slots->left[0] == 0;
    const ElfW(Rela) *relocation = slots->next[part]++;
    slots->left[part]--;
    size_t type = ELF64_R_TYPE(relocation->r_info);
    uintptr_t place = slots->library->base + relocation->r_offset;
    if ((type == RELOCATION_CALL || type == RELOCATION_ADDRESS || type == RELOCATION_DATA) &&
        place % sizeof place == 0) {
      const ElfW(Sym) *symbol = &slots->symbols[ELF64_R_SYM(relocation->r_info)];
      slot->function = function_named(slots->strings + symbol->st_name);
      if (slot->function < FUNCTION_COUNT && peek(&slot->value, place, sizeof place)) {
        slot->place = (uintptr_t *)place;
        slot->lazy = type == RELOCATION_CALL && within(slots->library->span, slot->value) &&
                     slot->value != slots->library->base + symbol->st_value;
        // A pointer in data may have been set to anything since.
        if (type != RELOCATION_DATA || replaceable(*slot)) {
          return true;
        }
      }
    }
  }
  return false;
}

__attribute__((no_sanitize("address", "thread"))) static void store(const struct library *library, struct slot slot,
                                                                    uintptr_t value) {
  uintptr_t place = (uintptr_t)slot.place;
  void *page = (void *)(place & -(uintptr_t)PAGE);
  if (writable(place)) {
    SWAP_IF(*slot.place, slot.value, value);
  } else if (within(segment_span(library, PT_GNU_RELRO), place) && mprotect(page, PAGE, PROT_READ | PROT_WRITE) == 0) {
    SWAP_IF(*slot.place, slot.value, value);
    // Those tools make a page writable once, perhaps just now, and count on its staying so.
    if (!peers_loaded()) {
      mprotect(page, PAGE, PROT_READ);
    }
  }
}

static bool frees_or_allocates(enum function function) { return function < F_mmap; }

// Learns where a function is, if it is one whose blocks we can measure: the allocator's own, or built on malloc.
static void find_real(void *scope, enum function function) {
  if (LOAD(real[function]) != 0) {
    return;
  }
  uintptr_t address = (uintptr_t)dlsym(RTLD_DEFAULT, names[function]);
  address = address != 0 ? address : (uintptr_t)dlsym(scope, names[function]);
  bool wrapper = function >= F_strdup && function < F_free_sized && is_runtime(path_at(address));
  if (address != 0 && (wrapper || !frees_or_allocates(function) || in_allocator(address))) {
    // The hook outlives the library that brought the C++ runtime in.
    open_loaded(path_at(address), RTLD_NODELETE);
    STORE(calls_malloc[function], wrapper);
    STORE(onward[function], address);
    PUBLISH(real[function], address);
  }
}

// Some hooks go on to a function of another name, which no library may have a slot for.
void slots_start(void) {
  find_real(RTLD_DEFAULT, F_malloc);
  find_real(RTLD_DEFAULT, F_realloc);
  find_real(RTLD_DEFAULT, F_mmap);
  const char *preloaded = peer_at(LOAD(real[F_malloc]));
  if (preloaded != NULL) {
    peers_note_known(preloaded);
  }
}

static void *look_up_hook(void *handle, const char *name) {
  enum function function = function_named(name);
  uintptr_t found = (uintptr_t)ONWARD(F_dlsym, __typeof__(&dlsym))(handle, name);
  return (void *)(found == ACQUIRE(real[function]) ? hook_for(function, OWNER_BY_NAME) : found);
}

// FFM, JNA and JNR call what dlsym gives them, through no slot, so they get the hook itself. It stays good when
// tracking stops. Anyone else who looks for malloc may be about to wrap it. A tracker that came late gives out no
// hook, since free may have been looked up before it, and every block would then seem to leak.
uintptr_t slots_lookup(const char *name, uintptr_t caller) {
  enum function function = name == NULL ? FUNCTION_COUNT : function_named(name);
  const char *file = function < F_posix_spawn && state->header.from_start ? file_name(path_at(caller)) : "";
  if (named(file, "libjvm") || named(file, "libjnidispatch") || strncmp(file, "jna", 3) == 0 ||
      strstr(file, "jffi") != NULL) {
    find_real(RTLD_DEFAULT, function);
    return ACQUIRE(real[function]) != 0 ? (uintptr_t)look_up_hook : LOAD(onward[F_dlsym]);
  }
  return LOAD(onward[F_dlsym]);
}

bool slots_allocate(const struct library *library) {
  struct slots slots = slots_of(library);
  struct slot slot;
  while (next_slot(&slots, &slot)) {
    if (hook_for(slot.function, FIRST_LIBRARY) != hook_for(slot.function, FIRST_LIBRARY + 1)) {
      return true;
    }
  }
  return false;
}

// What the library and its dependencies define, if that is neither the runtime's nor the process's allocator's.
static bool brings_its_own(const struct library *library, enum function function) {
  uintptr_t local = (uintptr_t)dlsym(library->handle, names[function]);
  return local != 0 && !is_runtime(path_at(local)) && !in_allocator(local);
}

// Call this on all new libraries before patching any: one with operators of its own gives them to its dependencies too.
void slots_survey(const struct library *library) {
  if (!LOAD(other_operators) && (brings_its_own(library, F__Znwm) || brings_its_own(library, F__ZdlPv))) {
    STORE(other_operators, true);
  }
}

// Whether a slot that is bound to something else than the function has to be left as it is. Another allocator exports
// the function under its name, and a tool's hook has some other name.
static bool is_foreign(struct slot slot) {
  const char *peer = peer_at(slot.value);
  if (peer != NULL && slot.function != F_dlsym) {
    STORE(onward[slot.function], slot.value);
    peers_note_known(peer);
    return false;
  }
  void *handle = open_loaded(path_at(slot.value), 0);
  if (slot.function <= F_free && (handle == NULL || (uintptr_t)dlsym(handle, names[slot.function]) != slot.value)) {
    peers_note_unknown(slot.value);
  }
  if (handle != NULL) {
    dlclose(handle);
  }
  return true;
}

// The lowest function that the library has bound to something else than the process uses, or FUNCTION_COUNT.
static enum function first_foreign(const struct library *library) {
  enum function first = FUNCTION_COUNT;
  struct slots slots = slots_of(library);
  struct slot slot;
  while (next_slot(&slots, &slot)) {
    find_real(library->handle, slot.function);
    uintptr_t target = ACQUIRE(real[slot.function]);
    if (!slot.lazy && target != 0 && slot.value != target && !in_tracker(slot.value) && is_foreign(slot) &&
        slot.function < first) {
      first = slot.function;
    }
  }
  return first;
}

// Whether the loader is sure to bind a slot to the real function. It searches scopes that cannot be seen from here.
static bool would_bind_to_real(const struct library *library, enum function function) {
  void *global = dlsym(RTLD_DEFAULT, names[function]);
  return (uintptr_t)(global != NULL ? global : dlsym(library->handle, names[function])) == LOAD(real[function]) &&
         !brings_its_own(library, function) && !(LOAD(calls_malloc[function]) && LOAD(other_operators));
}

// Returns false if a slot had to be left for the loader to bind.
bool slots_patch(const struct library *library, unsigned owner, uint64_t for_epoch) {
  // Mixing two allocators, or our hooks with an unknown tool's, would crash the library.
  enum function foreign = first_foreign(library);
  if (foreign <= F_free) {
    lose(LOST_LIBRARIES);
    return true;
  }
  bool finished = true;
  struct slots slots = slots_of(library);
  struct slot slot;
  while (next_slot(&slots, &slot)) {
    uintptr_t target = ACQUIRE(real[slot.function]);
    // Inside the runtime, a wrapper adds nothing to the hook on malloc.
    if (target == 0 || (owner == OWNER_RUNTIME && LOAD(calls_malloc[slot.function]))) {
      continue;
    }
    // This function has an older version that behaves otherwise, and only the JDK is known not to mind.
    if (slot.function == F_posix_spawn && !named(library->path, "libjava")) {
      continue;
    }
    // Only of the JVM is it known what its statuses mean.
    if (slot.function == F__exit && !named(library->path, "libjvm")) {
      continue;
    }
    bool doubtful = slot.function >= F__Znwm && frees_or_allocates(slot.function) && frees_or_allocates(foreign);
    if (slot.value == hook_for(slot.function, owner)) {
      continue;
    }
    if (replaceable(slot) || (slot.lazy && !doubtful && would_bind_to_real(library, slot.function))) {
      pthread_mutex_lock(&protection);
      if (LOAD(epoch) == for_epoch) {
        store(library, slot, hook_for(slot.function, owner));
      }
      pthread_mutex_unlock(&protection);
    } else if (slot.lazy) {
      finished = false;
    }
  }
  return finished;
}

struct watched_slot slots_watch(const struct library *library) {
  struct slots slots = slots_of(library);
  struct slot slot;
  while (next_slot(&slots, &slot)) {
    if (slot.function <= F_free && !slot.lazy) {
      return (struct watched_slot){(uintptr_t)slot.place, slot.value};
    }
  }
  return (struct watched_slot){0};
}

// A slot that was unbound comes back bound, to the allocator that its blocks are from.
void slots_restore(const struct library *library) {
  pthread_mutex_lock(&protection);
  struct slots slots = slots_of(library);
  struct slot slot;
  while (next_slot(&slots, &slot)) {
    if (in_tracker(slot.value)) {
      store(library, slot, LOAD(onward[slot.function]));
    }
  }
  pthread_mutex_unlock(&protection);
}
