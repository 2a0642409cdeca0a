// The exported symbol of a native frame, whose library another thread may be unloading.
#include <dlfcn.h>

#include "modules.h"

struct search {
  struct loaded library;
  const char *symbol;
  char *name;
  size_t size;
};

// dlclose unmaps under the lock that is held for this call. dladdr takes an outer one, and so cannot be called here.
static int copy_name(struct dl_phdr_info *library, __attribute__((unused)) size_t size, void *data) {
  const struct search *search = data;
  uintptr_t symbol = (uintptr_t)search->symbol;
  const ElfW(Phdr) *segment = segment_at(library, symbol, 0);
  // Another library may have taken the place.
  if (segment != NULL && library->dlpi_addr == search->library.base &&
      span_of(library).end == search->library.span.end) {
    size_t left = library->dlpi_addr + segment->p_vaddr + segment->p_filesz - symbol;
    copy_text(search->name, left < search->size ? left : search->size, search->symbol);
  }
  return segment != NULL;
}

void module_symbol(uint64_t key, char *name, size_t size) {
  struct search search = {.name = name, .size = size};
  Dl_info info;
  name[0] = '\0';
  if (key >> 48 < MAX_MODULES - 1 && module_in_row((unsigned)(key >> 48), &search.library) &&
      dladdr((void *)(search.library.base + (key & ADDRESS_BITS)), &info) != 0 && info.dli_sname != NULL &&
      (uintptr_t)info.dli_fbase / PAGE == search.library.span.start / PAGE) {
    search.symbol = info.dli_sname;
    dl_iterate_phdr(copy_name, &search);
  }
}
