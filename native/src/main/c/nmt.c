// The type that NMT gives a block of HotSpot's, and the types' names.
#include <link.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#include "modules.h"
#include "trace.h"

// The type is in byte 8, or in byte 12 since the header has had a canary, and the block a footer of 2 bytes.
enum { HEADER = 16, FOOTER = 2, LIVE = 0xe99e, DEAD = 0xd99d };

struct nmt_header {
  uint64_t size;
  uint8_t bytes[6];
  uint16_t canary;
};

unsigned nmt_owner;
static unsigned overhead;
static int pid;

// Of a block that HotSpot has handed out at `payload`, or 0 if it has no header. Where the size is unknown, and
// given as 0, only a header with a canary is recognised.
unsigned nmt_overhead_of(const void *payload, size_t size) {
  struct nmt_header header;
  if (!peek(&header, (uintptr_t)payload - HEADER, HEADER) ||
      (size == 0 ? header.canary != LIVE : header.size != size)) {
    return 0;
  }
  return header.canary == LIVE ? HEADER + FOOTER : HEADER;
}

// Another thread may have freed the block, and its page may be gone, so as a rule the kernel reads it.
__attribute__((no_sanitize("address", "thread"))) uint8_t nmt_type(const void *block, size_t size,
                                                                   const void *known_live) {
  struct nmt_header header;
  struct iovec into = {&header, HEADER}, from = {(void *)block, HEADER};
  if (size < LOAD(overhead)) {
    return NO_TYPE;
  }
  if ((uintptr_t)block / PAGE == (uintptr_t)known_live / PAGE) {
    header = *(const volatile struct nmt_header *)block;
  } else if (syscall(SYS_process_vm_readv, LOAD(pid), &into, 1, &from, 1, 0) != HEADER) {
    return NO_TYPE;
  }
  bool old = LOAD(overhead) == HEADER;
  uint8_t type = header.bytes[old ? 0 : 4];
  bool whole = header.size == size - LOAD(overhead) && (old || header.canary == LIVE || header.canary == DEAD);
  return whole && type < MAX_TYPES ? type : NO_TYPE;
}

// The text that a word of the library points to, or "".
static const char *text_at(const struct dl_phdr_info *library, const uintptr_t *word) {
  bool inside = segment_at(library, (uintptr_t)word, sizeof *word) && segment_at(library, *word, sizeof trace.types[0]);
  return inside ? (const char *)*word : "";
}

// Their numbers change even within a release line. Each name may be followed by the next one's identifier.
static bool copy_names(const struct dl_phdr_info *library, const uintptr_t *first, size_t stride) {
  for (size_t type = 0; type < MAX_TYPES && strcmp(text_at(library, first + stride), "Class") == 0; type++) {
    copy_text(trace.types[type], sizeof trace.types[0], text_at(library, first + type * stride));
    if (strcmp(trace.types[type], "Unknown") == 0) {
      return true;
    }
  }
  memset(trace.types, 0, sizeof trace.types);
  return false;
}

static int find_names(struct dl_phdr_info *library, __attribute__((unused)) size_t size, void *in_jvm) {
  if (segment_at(library, (uintptr_t)in_jvm, 0) == NULL) {
    return 0;
  }
  for (const ElfW(Phdr) *segment = library->dlpi_phdr; segment < library->dlpi_phdr + library->dlpi_phnum; segment++) {
    const uintptr_t *word = (const uintptr_t *)((library->dlpi_addr + segment->p_vaddr + 7) & ~7UL);
    for (size_t i = 0; segment->p_type == PT_LOAD && (segment->p_flags & PF_W) && i < segment->p_filesz / 8; i++) {
      if (strcmp(text_at(library, word + i), "Java Heap") == 0 &&
          (copy_names(library, word + i, 1) || copy_names(library, word + i, 2))) {
        return 1;
      }
    }
  }
  return 1;
}

void nmt_start(unsigned block_overhead, uintptr_t in_jvm) {
  struct loaded jvm;
  module_at(in_jvm, &jvm);
  STORE(pid, getpid());
  STORE(overhead, block_overhead);
  STORE(nmt_owner, block_overhead == 0 ? 0 : jvm.owner);
  trace.nmt_overhead = block_overhead;
  if (block_overhead != 0) {
    dl_iterate_phdr(find_names, (void *)in_jvm);
  }
}
