// The hooks of mmap and its kin, and a table of the anonymous ranges that they have seen. No lock is held across a
// system call: a range is forgotten before it is given up, and remembered after it is obtained.
#include <errno.h>
#include <string.h>
#include <sys/mman.h>

#include "hooks.h"
#include "trace.h"

enum { KEEP_OLD_RANGE = 4 };  // MREMAP_DONTUNMAP, which old headers lack

static size_t used;

static uintptr_t end_of(const void *at, size_t size) { return ((uintptr_t)at + size + PAGE - 1) & -(uintptr_t)PAGE; }

static void account(const struct range *range, int sign) {
  if (!range->writable) {
    return;
  }
  int64_t size = (int64_t)(range->end - range->start);
  if (range->site != 0) {
    // The variance has to add up when a range is split, so it is that of mappings of 1 MiB.
    int64_t scale = 1LL << (range->shift % 32);
    struct estimate part = {.bytes = size * scale, .variance = size * scale * (scale - 1)};
    site_add(&state->sites[(range->site - 1) % MAX_SITES], part, sign);
    if (sign < 0) {
      sampler_wasted(range->bucket, range->shift);
    }
  }
  count_mapped(range->owner, sign * size);
}

// The index of the first range that ends above the address.
static size_t find(uintptr_t address) {
  size_t low = 0;
  for (size_t high = used; low < high;) {
    size_t middle = (low + high) / 2;
    if (state->ranges[middle].end > address) {
      high = middle;
    } else {
      low = middle + 1;
    }
  }
  return low;
}

// Moves the ranges from `from` on to start at `to`.
static void shift(size_t from, size_t to) {
  if (from != to) {
    memmove(&state->ranges[to], &state->ranges[from], (used - from) * sizeof(struct range));
    used = used - from + to;
    STORE(state->header.ranges, used);
  }
}

static bool insert(size_t index, struct range range) {
  if (used == MAX_RANGES) {
    lose(LOST_RANGES);
    return false;
  }
  shift(index, index + 1);
  state->ranges[index] = range;
  return true;
}

// Makes the address a boundary, and returns the index of the first range above it.
static size_t split(uintptr_t address) {
  size_t index = find(address);
  if (index == used || state->ranges[index].start >= address) {
    return index;
  }
  struct range upper = state->ranges[index];
  upper.start = state->ranges[index].end = address;
  if (!insert(index + 1, upper)) {
    account(&upper, -1);
  }
  return index + 1;
}

static void merge_with_previous(size_t index) {
  if (index == 0 || index >= used) {
    return;
  }
  struct range *lower = &state->ranges[index - 1];
  const struct range *upper = &state->ranges[index];
  if (lower->end == upper->start && lower->owner == upper->owner && lower->writable == upper->writable &&
      lower->site == upper->site && lower->shift == upper->shift) {
    lower->end = upper->end;
    shift(index + 1, index);
  }
}

// Removes all that lies between two addresses, and returns the index of the gap.
static size_t carve(uintptr_t start, uintptr_t end) {
  size_t first = split(start);
  size_t last = split(end);
  for (size_t i = first; i < last; i++) {
    account(&state->ranges[i], -1);
  }
  shift(last, first);
  return first;
}

// Why and whether a range that becomes writable is sampled.
struct origin {
  unsigned bucket;
  int shift;
  struct stack stack;
};

static void find_origin(struct origin *origin, bool writable, unsigned owner, size_t size) {
  origin->bucket = writable ? sampler_bucket(owner, size) : 0;
  origin->shift = writable ? sampler_draw(origin->bucket, owner, size) : -1;
  if (origin->shift >= 0) {
    stack_capture(&origin->stack);
  }
}

static void describe(struct range *range, bool writable, const struct origin *origin) {
  struct site *site = origin->shift < 0 ? NULL : site_for(&origin->stack, range->owner, MAPPED);
  range->writable = writable;
  range->site = site == NULL ? 0 : (uint16_t)(site - state->sites + 1);
  range->shift = site == NULL ? 0 : (uint8_t)origin->shift;
  range->bucket = (uint16_t)origin->bucket;
}

// Returns the range that was at its start, with an owner of 0 if there was none.
static struct range forget(const void *at, size_t size) {
  struct range was = {0};
  uintptr_t start = (uintptr_t)at;
  uintptr_t end = end_of(at, size);
  if (start % PAGE == 0 && start < end && end <= FRAME_ADDRESS && enter()) {
    pthread_mutex_lock(&tables);
    size_t index = find(start);
    if (index < used && state->ranges[index].start <= start) {
      was = state->ranges[index];
    }
    carve(start, end);
    pthread_mutex_unlock(&tables);
    leave();
  }
  return was;
}

static void remember(const void *at, size_t size, bool writable, unsigned owner) {
  if (owner == 0) {
    forget(at, size);
  } else if (enter()) {
    int saved = errno;
    struct origin origin;
    find_origin(&origin, writable, owner, size);
    struct range range = {.start = (uintptr_t)at, .end = end_of(at, size), .owner = (uint8_t)owner};
    pthread_mutex_lock(&tables);
    size_t index = carve(range.start, range.end);
    describe(&range, writable, &origin);
    if (insert(index, range)) {
      account(&range, 1);
      merge_with_previous(index + 1);
      merge_with_previous(index);
    }
    pthread_mutex_unlock(&tables);
    errno = saved;
    leave();
  }
}

void *hook_mmap(void *at, size_t size, int protection, int flags, int file, off_t offset, unsigned owner) {
  void *memory = mmap(at, size, protection, flags, file, offset);
  if (memory != MAP_FAILED) {
    remember(memory, size, protection & PROT_WRITE, flags & MAP_ANONYMOUS ? owner : 0);
    if (flags & (MAP_ANONYMOUS | MAP_FIXED)) {
      record_range(flags & MAP_ANONYMOUS ? R_MAP : R_UNMAP, memory, size, owner, protection & PROT_WRITE);
    }
  }
  return memory;
}

int hook_munmap(void *at, size_t size) {
  record_range(R_UNMAP, at, size, 0, false);
  forget(at, size);
  return munmap(at, size);
}

void *hook_mremap(void *at, size_t old_size, size_t size, int flags, void *to) {
  record_range(R_UNMAP, at, old_size, 0, false);
  struct range was = forget(at, old_size);
  void *memory = mremap(at, old_size, size, flags, to);
  if (was.owner != 0 && (memory == MAP_FAILED || (flags & KEEP_OLD_RANGE))) {
    size_t known = was.end - (uintptr_t)at;
    remember(at, old_size < known ? old_size : known, was.writable, was.owner);
    record_range(R_MAP, at, old_size < known ? old_size : known, was.owner, was.writable);
  }
  if (memory != MAP_FAILED) {
    remember(memory, size, was.writable, was.owner);
    record_range(was.owner != 0 ? R_MAP : R_UNMAP, memory, size, was.owner, was.writable);
  }
  return memory;
}

// The owner of the first known range that a change of protection would affect, or 0.
static unsigned affected_owner(uintptr_t start, uintptr_t end, bool writable) {
  unsigned owner = 0;
  pthread_mutex_lock(&tables);
  for (size_t i = find(start); owner == 0 && i < used && state->ranges[i].start < end; i++) {
    owner = state->ranges[i].writable == writable ? 0 : state->ranges[i].owner % MAX_OWNERS;
  }
  pthread_mutex_unlock(&tables);
  return owner;
}

static void protect(uintptr_t start, uintptr_t end, bool writable, const struct origin *origin) {
  pthread_mutex_lock(&tables);
  size_t first = split(start);
  size_t last = split(end);
  for (size_t i = first; i < last; i++) {
    struct range *range = &state->ranges[i];
    if (range->writable != writable) {
      account(range, -1);
      describe(range, writable, origin);
      account(range, 1);
    }
  }
  for (size_t i = last + 1; i-- > first;) {
    merge_with_previous(i);
  }
  pthread_mutex_unlock(&tables);
}

int hook_mprotect(void *at, size_t size, int protection) {
  int result = mprotect(at, size, protection);
  if (result == 0 && size > 0 && enter()) {
    int saved = errno;
    bool writable = protection & PROT_WRITE;
    unsigned owner = affected_owner((uintptr_t)at, end_of(at, size), writable);
    if (owner != 0) {
      struct origin origin;
      find_origin(&origin, writable, owner, size);
      protect((uintptr_t)at, end_of(at, size), writable, &origin);
    }
    errno = saved;
    leave();
    record_range(R_PROTECT, at, size, owner, writable);
  }
  return result;
}

void mappings_reset(void) { used = 0; }
