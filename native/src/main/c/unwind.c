// Walks the native stack, with a cache of what is known of each return address.
#include "arch.h"
#include "modules.h"

// arm64 saves its registers at the bottom of a frame, which may be far down.
enum { CACHE_BITS = 12, MAX_STEPS = 256, SIGNATURE_STEPS = 10, MAX_FRAME = 4 << 20, MAX_SAVED = 1 << 20 };

// What it takes to read an unwind table, twice over.
enum { LEARNING_STACK = 3 << 10 };

union step {
  struct {
    uint64_t base : 2;
    uint64_t size : 20;  // these three in words
    uint64_t fp_below : 17;
    uint64_t pc_below : 17;
    uint64_t owner : 7;
  };
  uint64_t bits;
};

// Written without a lock: an entry that two writers have mixed fails its check.
static struct entry {
  uint64_t check;  // pc ^ step ^ key
  uint64_t step;
  uint64_t key;
} cache[1 << CACHE_BITS] __attribute__((aligned(PAGE)));

static bool in_words(int64_t bytes, int64_t most) { return bytes >= 0 && bytes < most && bytes % 8 == 0; }

static __attribute__((noinline)) union step learn(uintptr_t pc, struct entry *entry, uint64_t *key) {
  union step step = {.bits = 0};
  struct loaded library;
  // A return address may lie just past the end of its function.
  if (module_at(pc - 1, &library)) {
    struct rule rule = cfi_rule(library.unwind_table, pc - 1);
    if (rule.base == BASE_OUTERMOST) {
      step.base = BASE_OUTERMOST;
    } else if (in_words(rule.size, MAX_FRAME) && rule.fp_offset > -MAX_SAVED && rule.pc_offset > -MAX_SAVED &&
               in_words(-rule.fp_offset, MAX_SAVED) && in_words(-rule.pc_offset, MAX_SAVED)) {
      step.base = rule.base;
      step.size = (uint64_t)rule.size / 8;
      step.fp_below = (uint64_t)-rule.fp_offset / 8;
      step.pc_below = (uint64_t)-rule.pc_offset / 8;
    }
    step.owner = library.owner;
    *key = library.module == 0 ? 0 : (uint64_t)library.module << 48 | (pc - 1 - library.base);
  }
  STORE(entry->step, step.bits);
  STORE(entry->key, *key);
  STORE(entry->check, pc ^ step.bits ^ *key);
  return step;
}

static inline union step look_up(uintptr_t pc, uint64_t *key) {
  struct entry *entry = &cache[pc * 0x9e3779b97f4a7c15 >> (64 - CACHE_BITS)];
  union step step = {.bits = LOAD(entry->step)};
  *key = LOAD(entry->key);
  if (UNLIKELY((LOAD(entry->check) ^ step.bits ^ *key) != pc)) {
    *key = 0;
    return has_room(LEARNING_STACK) ? learn(pc, entry, key) : (union step){.bits = 0};
  }
  return step;
}

// Asking for a stack's bounds would allocate. Instead each page is tried once, and the thread keeps the range.
static inline bool on_stack(uintptr_t sp, uintptr_t caller_sp) {
  if (caller_sp <= sp || caller_sp - sp > MAX_FRAME || caller_sp % 8 != 0) {
    return false;
  }
  if (UNLIKELY(sp < self.stack_low || sp > self.stack_high)) {
    self.stack_low = self.stack_high = sp & -(uintptr_t)PAGE;
  }
  for (; UNLIKELY(self.stack_high < caller_sp); self.stack_high += PAGE) {
    if (!readable(self.stack_high)) {
      return false;
    }
  }
  return true;
}

__attribute__((no_sanitize("address", "thread"))) static inline bool go_up(struct registers *at, union step step) {
  uintptr_t sp = (step.base == BASE_FP ? at->fp : at->sp) + 8 * (uintptr_t)step.size;
  size_t words = (sp - at->sp) / 8;
  if ((step.base != BASE_SP && step.base != BASE_FP) || !on_stack(at->sp, sp) || step.fp_below > words ||
      step.pc_below > words) {
    return false;
  }
  const uintptr_t *top = (const uintptr_t *)sp;
  *at = (struct registers){top[-(int)step.pc_below] & CODE_ADDRESS, sp,
                           step.fp_below == 0 ? at->fp : top[-(int)step.fp_below]};
  return true;
}

// The nearest caller that is neither the tracker nor the C or C++ runtime.
__attribute__((noinline)) unsigned unwind_owner(void) {
  unsigned owner = OWNER_RUNTIME;
  if (enter()) {
    struct registers at = CALLER_REGISTERS();
    for (unsigned steps = 0; steps < MAX_STEPS; steps++) {
      uint64_t key;
      union step step = look_up(at.pc, &key);
      if (step.owner > OWNER_RUNTIME) {
        owner = step.owner;
        break;
      }
      if (!go_up(&at, step)) {
        break;
      }
    }
    leave();
  }
  return owner;
}

// Keeps the first `most` native frames. Returns whether the stack is native to its end.
__attribute__((noinline)) bool unwind_stack(struct stack *stack, unsigned most) {
  struct registers at = CALLER_REGISTERS();
  stack->depth = 0;
  for (unsigned steps = 0; steps < MAX_STEPS; steps++) {
    uint64_t key;
    union step step = look_up(at.pc, &key);
    if (key != 0 && stack->depth < most) {
      stack->keys[stack->depth++] = key;
    }
    if (!go_up(&at, step)) {
      return step.base == BASE_OUTERMOST;
    }
  }
  return false;
}

// Tells most stacks apart at a fraction of the cost of recording one: by the nearest native frames, by the Java code
// that called them, and for the rest by how deep the stack is.
__attribute__((noinline)) uint64_t unwind_signature(void) {
  struct registers at = CALLER_REGISTERS();
  // A thread's own variables lie at the top of its stack.
  uint64_t signature = (uintptr_t)&self - at.sp;
  for (unsigned steps = 0; steps < SIGNATURE_STEPS; steps++) {
    uint64_t key;
    union step step = look_up(at.pc, &key);
    signature = signature * 31 + at.pc;
    // HotSpot's code keeps a frame pointer around a native call.
    if (step.bits == 0) {
      step = (union step){.base = BASE_FP, .size = 2, .fp_below = 2, .pc_below = 1};
      return at.fp - at.sp < PAGE && go_up(&at, step) ? signature * 31 + at.pc : signature;
    }
    if (!go_up(&at, step)) {
      break;
    }
  }
  return signature;
}

// The return addresses, up to and with the first that cannot be followed.
__attribute__((noinline)) unsigned unwind_addresses(uintptr_t *addresses, unsigned most) {
  struct registers at = CALLER_REGISTERS();
  unsigned count = 0;
  uint64_t key;
  do {
    addresses[count++] = at.pc;
  } while (count < most && go_up(&at, look_up(at.pc, &key)));
  return count;
}

void unwind_reset(void) { drop_pages(cache, sizeof cache); }
