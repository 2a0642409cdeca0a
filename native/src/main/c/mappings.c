// The hooks of mmap and its kin. No lock is held across a system call: a range is forgotten before it is given up, and
// remembered after it is obtained.
#include <errno.h>
#include <sys/mman.h>

#include "hooks.h"
#include "trace.h"

enum { KEEP_OLD_RANGE = 4 };  // MREMAP_DONTUNMAP, which old headers lack

enum { FILES_PER_TICK = 100 };

static uintptr_t start_of(const void *at) { return (uintptr_t)at & ADDRESS_BITS; }
static uintptr_t end_of(const void *at, size_t size) { return (start_of(at) + size + PAGE - 1) & -(uintptr_t)PAGE; }

static void account(const struct range *range, int sign) {
  int64_t size = (int64_t)(range->end - range->start);
  if (range->of_file) {
    site_add(&state->sites[(range->site + MAX_SITES - 1) % MAX_SITES], (struct estimate){.bytes = size}, sign);
  }
  if (range->of_file || !range->writable) {
    return;
  }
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

// The first range that has a part between two addresses, or NULL.
static struct range *first_within(uintptr_t start, uintptr_t end) {
  struct range *range = start < end ? range_above(start) : NULL;
  return range != NULL && range->start < end ? range : NULL;
}

static void keep(struct range part) {
  if (part.start < part.end && range_add(part) == NULL) {
    account(&part, -1);
  }
}

// Takes the part between two addresses out of a range and out of the counts, and returns it.
static struct range cut_out(struct range *row, uintptr_t start, uintptr_t end) {
  struct range lower = *row, part = *row, upper = *row;
  range_remove(row);
  lower.end = part.start = start > part.start ? start : part.start;
  upper.start = part.end = end < part.end ? end : part.end;
  keep(lower);
  keep(upper);
  account(&part, -1);
  return part;
}

static void carve(uintptr_t start, uintptr_t end) {
  for (struct range *row; (row = first_within(start, end)) != NULL;) {
    start = cut_out(row, start, end).end;
  }
}

// Takes in the neighbour that has this address, if it is of the same kind.
static void absorb(struct range *range, uintptr_t address) {
  struct range *other = first_within(address, address + 1);
  if (other != NULL && other->owner == range->owner && other->writable == range->writable &&
      other->site == range->site && other->shift == range->shift) {
    range->start = other->start < range->start ? other->start : range->start;
    range->end = other->end > range->end ? other->end : range->end;
    range_remove(other);
  }
}

// The stack is NULL unless the range is sampled.
static void add(struct range range, const struct stack *stack) {
  struct site *site = stack == NULL ? NULL : site_for(stack, range.owner, MAPPED);
  range.site = site == NULL ? 0 : (uint16_t)(site - state->sites + 1);
  range.shift = site == NULL ? 0 : range.shift;
  struct range merged = range;
  absorb(&merged, range.start - 1);
  absorb(&merged, range.end);
  if (range_add(merged) != NULL) {
    account(&range, 1);
  }
}

static void apply_mapping(const struct range *mapped, const struct stack *stack) {
  carve(mapped->start, mapped->end);
  add(*mapped, stack);
}

// Only what is known changes, and each part keeps its owner.
static void apply_protection(const struct range *change, const struct stack *stack) {
  uintptr_t start = change->start;
  for (struct range *row; (row = first_within(start, change->end)) != NULL;) {
    struct range part = *row;
    if (part.writable != change->writable && !part.of_file) {
      part = cut_out(row, start, change->end);
      part.writable = change->writable;
      part.bucket = change->bucket;
      part.shift = change->shift;
      add(part, stack);
    }
    start = part.end > start ? part.end : change->end;
  }
}

typedef void (*applier)(const struct range *, const struct stack *);

static void apply_locked(applier apply, const struct range *change, const struct stack *stack) {
  pthread_mutex_lock(&tables);
  // The thread may have waited here from before a stop.
  if (tracking()) {
    apply(change, stack);
  }
  pthread_mutex_unlock(&tables);
}

// Apart, since a thread may not have room for the stack.
static __attribute__((noinline)) void apply_sampled(applier apply, const struct range *change) {
  struct stack stack;
  stack_capture(&stack);
  apply_locked(apply, change, &stack);
}

static void sample_and_apply(applier apply, struct range *change) {
  size_t size = change->end - change->start;
  change->bucket = change->writable ? (uint16_t)sampler_bucket(change->owner, size) : 0;
  int shift = change->writable ? sampler_draw(change->bucket, change->owner, size) : -1;
  if (shift >= 0 && stack_fits()) {
    change->shift = (uint8_t)shift;
    apply_sampled(apply, change);
  } else {
    apply_locked(apply, change, NULL);
  }
}

// Returns the range that was at its start, with an owner of 0 if there was none.
static struct range forget(const void *at, size_t size) {
  struct range was = {0};
  uintptr_t start = start_of(at);
  uintptr_t end = end_of(at, size);
  if (start % PAGE == 0 && start < end && end <= ADDRESS_BITS && enter()) {
    pthread_mutex_lock(&tables);
    const struct range *first = first_within(start, start + 1);
    was = first == NULL ? was : *first;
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
    struct range range = {start_of(at), end_of(at, size), .owner = (uint8_t)owner, .writable = writable};
    sample_and_apply(apply_mapping, &range);
    errno = saved;
    leave();
  }
}

static void apply_file(const struct range *mapped, const struct stack *stack) {
  struct range range = *mapped;
  struct site *site = ranges_have_room() && sites_have_room() ? site_for(stack, TOTAL, MAPPED_FILE) : NULL;
  range.site = site == NULL ? 0 : (uint16_t)(site - state->sites + 1);
  if (site != NULL && first_within(range.start, range.end) == NULL && range_add(range) != NULL) {
    account(&range, 1);
  }
}

// Each mapping of a file gets its stack, up to a number in each tick that keeps the cost low.
static void remember_file(const void *at, size_t size) {
  static uint64_t tick, taken;
  if (enter()) {
    int saved = errno;
    uint64_t now = LOAD(state->header.elapsed);
    if (__atomic_exchange_n(&tick, now, __ATOMIC_RELAXED) != now) {
      STORE(taken, 0);
    }
    if (ADD(taken, 1) <= FILES_PER_TICK && stack_fits()) {
      apply_sampled(apply_file, &(struct range){start_of(at), end_of(at, size), .of_file = true});
    }
    errno = saved;
    leave();
  }
}

void *hook_mmap(void *at, size_t size, int protection, int flags, int file, off_t offset, unsigned owner) {
  void *memory = ONWARD(F_mmap, __typeof__(&mmap))(at, size, protection, flags, file, offset);
  if (memory != MAP_FAILED) {
    remember(memory, size, protection & PROT_WRITE, flags & MAP_ANONYMOUS ? owner : 0);
    if (!(flags & MAP_ANONYMOUS)) {
      remember_file(memory, size);
    }
    if (flags & (MAP_ANONYMOUS | MAP_FIXED)) {
      record_range(flags & MAP_ANONYMOUS ? R_MAP : R_UNMAP, memory, size, owner, protection & PROT_WRITE);
    }
  }
  return memory;
}

int hook_munmap(void *at, size_t size) {
  record_range(R_UNMAP, at, size, 0, false);
  forget(at, size);
  return ONWARD(F_munmap, __typeof__(&munmap))(at, size);
}

void *hook_mremap(void *at, size_t old_size, size_t size, int flags, void *to) {
  record_range(R_UNMAP, at, old_size, 0, false);
  struct range was = forget(at, old_size);
  void *memory = ONWARD(F_mremap, __typeof__(&mremap))(at, old_size, size, flags, to);
  if (was.owner != 0 && (memory == MAP_FAILED || (flags & KEEP_OLD_RANGE))) {
    size_t known = was.end - start_of(at);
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
static unsigned affected_owner(const struct range *change) {
  unsigned owner = 0;
  uintptr_t start = change->start;
  pthread_mutex_lock(&tables);
  for (const struct range *row; owner == 0 && (row = first_within(start, change->end)) != NULL;) {
    owner = row->writable == change->writable ? 0 : row->owner % MAX_OWNERS;
    start = row->end > start ? row->end : change->end;
  }
  pthread_mutex_unlock(&tables);
  return owner;
}

int hook_mprotect(void *at, size_t size, int protection) {
  int result = ONWARD(F_mprotect, __typeof__(&mprotect))(at, size, protection);
  if (result == 0 && size > 0 && enter()) {
    int saved = errno;
    struct range change = {start_of(at), end_of(at, size), .writable = (protection & PROT_WRITE) != 0};
    change.owner = (uint8_t)affected_owner(&change);
    if (change.owner != 0) {
      sample_and_apply(apply_protection, &change);
    }
    errno = saved;
    leave();
    record_range(R_PROTECT, at, size, change.owner, change.writable);
  }
  return result;
}
