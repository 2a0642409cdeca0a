// Points a library's slots for the hooked functions at the hooks, and back. A slot is judged by its value alone, so
// doing either twice is harmless.
#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "arch.h"
#include "hooks.h"
#include "modules.h"

#define NAME(name, unused) #name,

uintptr_t real[FUNCTION_COUNT];
bool calls_malloc[FUNCTION_COUNT];

static const char *const names[] = {FUNCTIONS(NAME, )};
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
  if (name[0] == '_' && (name[1] != 'Z' || (name[2] != 'n' && name[2] != 'd'))) {
    return FUNCTION_COUNT;
  }
  while (function < FUNCTION_COUNT && (name[0] != names[function][0] || strcmp(name, names[function]) != 0)) {
    function++;
  }
  return function;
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
        if (type != RELOCATION_DATA || slot->value == LOAD(real[slot->function]) || in_tracker(slot->value)) {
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
    mprotect(page, PAGE, PROT_READ);
  }
}

static bool frees_or_allocates(enum function function) { return function < F_mmap; }

// Learns where a function is, if it is one whose blocks we can measure: the allocator's own, or built on malloc.
static void find_real(const struct library *library, enum function function) {
  if (LOAD(real[function]) != 0) {
    return;
  }
  uintptr_t address = (uintptr_t)dlsym(RTLD_DEFAULT, names[function]);
  address = address != 0 ? address : (uintptr_t)dlsym(library->handle, names[function]);
  bool wrapper = function >= F_strdup && function < F_free_sized && in_runtime(address);
  if (address != 0 && (wrapper || !frees_or_allocates(function) || same_module(address, (uintptr_t)malloc))) {
    // The hook outlives the library that brought the C++ runtime in.
    Dl_info info;
    if (dladdr((void *)address, &info) != 0) {
      dlopen(info.dli_fname, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE);
    }
    STORE(calls_malloc[function], wrapper);
    PUBLISH(real[function], address);
  }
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

// Whether the library is bound to an allocator of its own, or to another tool's hooks. Mixing those would crash it.
static bool foreign(const struct library *library) {
  bool found = false;
  struct slots slots = slots_of(library);
  struct slot slot;
  while (next_slot(&slots, &slot)) {
    find_real(library, slot.function);
    found |=
        slot.function <= F_free && !slot.lazy && slot.value != LOAD(real[slot.function]) && !in_tracker(slot.value);
  }
  return found;
}

// An unbound slot goes where the loader would send it, which for the C++ operators depends on the library's scope.
static bool would_bind_to_real(const struct library *library, enum function function) {
  void *global = dlsym(RTLD_DEFAULT, names[function]);
  return (uintptr_t)(global != NULL ? global : dlsym(library->handle, names[function])) == LOAD(real[function]);
}

void slots_patch(const struct library *library, unsigned owner, uint64_t for_epoch) {
  if (foreign(library)) {
    lose(LOST_LIBRARIES);
    return;
  }
  struct slots slots = slots_of(library);
  struct slot slot;
  while (next_slot(&slots, &slot)) {
    uintptr_t target = ACQUIRE(real[slot.function]);
    uintptr_t hook = hook_for(slot.function, owner);
    bool ours =
        slot.value == target || in_tracker(slot.value) || (slot.lazy && would_bind_to_real(library, slot.function));
    // Inside the runtime, a wrapper adds nothing to the hook on malloc.
    if (target != 0 && ours && slot.value != hook && !(owner == OWNER_RUNTIME && LOAD(calls_malloc[slot.function]))) {
      pthread_mutex_lock(&protection);
      if (LOAD(epoch) == for_epoch) {
        store(library, slot, hook);
      }
      pthread_mutex_unlock(&protection);
    }
  }
}

// A slot that was unbound comes back bound, to the allocator that its blocks are from.
void slots_restore(const struct library *library) {
  pthread_mutex_lock(&protection);
  struct slots slots = slots_of(library);
  struct slot slot;
  while (next_slot(&slots, &slot)) {
    if (in_tracker(slot.value)) {
      store(library, slot, LOAD(real[slot.function]));
    }
  }
  pthread_mutex_unlock(&protection);
}
