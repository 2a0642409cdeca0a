// Where a library lies, as the loader lists it.
#include <sys/mman.h>

#include "modules.h"

struct span span_of(const struct dl_phdr_info *library) {
  struct span span = {.start = UINTPTR_MAX};
  for (const ElfW(Phdr) *segment = library->dlpi_phdr; segment < library->dlpi_phdr + library->dlpi_phnum; segment++) {
    uintptr_t start = library->dlpi_addr + segment->p_vaddr;
    if (segment->p_type == PT_LOAD) {
      span.start = start < span.start ? start : span.start;
      span.end = start + segment->p_memsz;
    }
  }
  return span;
}

// The readable segment that has more than `size` bytes of the file from the address on, or NULL.
const ElfW(Phdr) * segment_at(const struct dl_phdr_info *library, uintptr_t address, size_t size) {
  for (const ElfW(Phdr) *segment = library->dlpi_phdr; segment < library->dlpi_phdr + library->dlpi_phnum; segment++) {
    uintptr_t start = library->dlpi_addr + segment->p_vaddr;
    if (segment->p_type == PT_LOAD && (segment->p_flags & PF_R) && address >= start &&
        address < start + segment->p_filesz - size) {
      return segment;
    }
  }
  return NULL;
}

__attribute__((no_sanitize("address", "thread"))) static int copy_own_pages(struct dl_phdr_info *library,
                                                                            __attribute__((unused)) size_t size,
                                                                            __attribute__((unused)) void *nothing) {
  if (!in_tracker(span_of(library).start)) {
    return 0;
  }
  for (const ElfW(Phdr) *segment = library->dlpi_phdr; segment < library->dlpi_phdr + library->dlpi_phnum; segment++) {
    uintptr_t start = (library->dlpi_addr + segment->p_vaddr) & -(uintptr_t)PAGE;
    uintptr_t end = library->dlpi_addr + segment->p_vaddr + segment->p_filesz;
    int protection = PROT_READ | (segment->p_flags & PF_X ? PROT_EXEC : 0);
    if (segment->p_type == PT_LOAD && !(segment->p_flags & PF_W) &&
        mprotect((void *)start, end - start, protection | PROT_WRITE) == 0) {
      for (volatile char *page = (char *)start; (uintptr_t)page < end; page += PAGE) {
        *page = *page;
      }
      mprotect((void *)start, end - start, protection);
    }
  }
  return 1;
}

// Writing to our code and constants makes them private copies, which the kernel cannot evict. Otherwise a hook could
// wait for the disk with a lock held, and at the limit our threads would put off the kill by reading them back in.
// Unlike mlock, this needs no allowance.
void segments_keep_resident(void) { dl_iterate_phdr(copy_own_pages, NULL); }
