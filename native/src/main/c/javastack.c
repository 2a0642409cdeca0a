// Walks the Java frames of the calling thread, from where it last left Java code.
//
// JVMTI is no way to do this. Its first use slows virtual threads for the rest of the JVM's life, its method ids stall
// class loading and are never freed, and older JDKs crash when asked about an id whose class is being unloaded.
#include <string.h>

#include "arch.h"
#include "vmstructs.h"

enum {
  MAX_STEPS = 4 * MAX_DEPTH,
  MAX_HEAPS = 16,
  FREE_SEGMENT = 0xff,
  // In words from an interpreted frame's pointer.
  SENDER_SP_SLOT = -1,
  METHOD_SLOT = -3,
  FIRST_BYTECODE_SLOT = -7,
  LAST_BYTECODE_SLOT = -9,
};

static uintptr_t slot(uintptr_t base, int index) { return vm_read(base + 8 * (uintptr_t)(intptr_t)index, 8); }

// A heap has a byte for each of its segments, which says how far back to go to get nearer the start of the blob.
static uintptr_t blob_in(uintptr_t heap, uintptr_t pc) {
  uintptr_t memory = vm_address(heap, HEAP_MEMORY);
  uintptr_t low = vm_get(memory, SPACE_LOW);
  if (pc < low || pc >= vm_get(memory, SPACE_HIGH)) {
    return 0;
  }
  uintptr_t map = vm_get(vm_address(heap, HEAP_MAP), SPACE_LOW);
  uintptr_t shift = vm_get(heap, HEAP_SHIFT) % 32;
  uintptr_t segment = (pc - low) >> shift;
  for (uintptr_t back; (back = vm_read(map + segment, 1)) != 0; segment -= back) {
    if (back == FREE_SEGMENT || back > segment) {
      return 0;
    }
  }
  return low + (segment << shift) + vm_size(TYPE_HeapBlock);
}

static uintptr_t blob_at(uintptr_t pc) {
  if (vm_has(ONLY_HEAP)) {
    return blob_in(vm_get(0, ONLY_HEAP), pc);
  }
  uintptr_t heaps = vm_get(0, HEAPS);
  uintptr_t blob = 0;
  for (int i = 0; blob == 0 && i < MAX_HEAPS && i < (int)vm_get(heaps, ARRAY_LENGTH); i++) {
    blob = blob_in(slot(vm_get(heaps, ARRAY_DATA), i), pc);
  }
  return blob;
}

// Above the two blobs that deoptimize, frames are being taken apart and built anew.
enum blob_kind { INTERPRETER, COMPILED, NATIVE_WRAPPER, DEOPTIMIZING, TRAPPING, STUB };

// The names are constants in libjvm.so, whose page may have been evicted, so each is read once.
static enum blob_kind kind_of(uintptr_t blob) {
  static const char *const names[] = {"Interpreter", "nmethod", "native nmethod", "Deoptimization", "UncommonTrap"};
  static uintptr_t known[DEOPTIMIZING];
  uintptr_t name = vm_get(blob, BLOB_NAME);
  for (enum blob_kind kind = 0; name != 0 && kind < DEOPTIMIZING; kind++) {
    if (LOAD(known[kind]) == name) {
      return kind;
    }
  }
  for (enum blob_kind kind = 0; name != 0 && kind < STUB; kind++) {
    size_t length = strlen(names[kind]);
    if (vm_readable(name, length) && strncmp((const char *)name, names[kind], length) == 0) {
      if (kind < DEOPTIMIZING) {
        STORE(known[kind], name);
      }
      return kind;
    }
  }
  return STUB;
}

// What the compiler wrote down of a method's calls. JDK 23 moved most of it out of the blob, and JDK 25 the rest.
struct debug_info {
  uintptr_t code, pcs, pcs_end, scopes, methods;
};

static struct debug_info debug_info_of(uintptr_t blob) {
  bool apart = vm_has(COMPILED_IMMUTABLE);
  uintptr_t base = apart ? vm_get(blob, COMPILED_IMMUTABLE) : blob;
  uintptr_t scopes =
      vm_has(COMPILED_SCOPES) ? base + vm_get(blob, COMPILED_SCOPES) : vm_get(blob, COMPILED_SCOPES_ADDRESS);
  return (struct debug_info){
      .code = vm_has(BLOB_CODE) ? blob + vm_get(blob, BLOB_CODE) : vm_get(blob, BLOB_CODE_ADDRESS),
      .pcs = base + vm_get(blob, COMPILED_PCS),
      .pcs_end = apart ? scopes : blob + vm_get(blob, COMPILED_DEPENDENCIES),
      .scopes = scopes,
      .methods = !vm_has(COMPILED_METADATA)
                     ? vm_get(blob, BLOB_MUTABLE) + vm_get(blob, BLOB_RELOCATIONS)
                     : blob + (apart ? vm_get(blob, BLOB_DATA) : 0) + vm_get(blob, COMPILED_METADATA)};
}

// The offset of the innermost scope at a return address, or 0.
static uint32_t scope_at(const struct debug_info *info, uintptr_t pc) {
  size_t size = vm_size(TYPE_PcDesc);
  intptr_t wanted = (intptr_t)(pc - info->code);
  size_t low = 0;
  for (size_t high = info->pcs_end > info->pcs ? (info->pcs_end - info->pcs) / size : 0; low < high;) {
    size_t middle = (low + high) / 2;
    int32_t offset = (int32_t)vm_get(info->pcs + middle * size, PC_OFFSET);
    if (offset == wanted) {
      return (uint32_t)vm_get(info->pcs + middle * size, PC_SCOPE);
    }
    low = offset < wanted ? middle + 1 : low;
    high = offset < wanted ? high : middle;
  }
  return 0;
}

// One compiled frame stands for its method and for those inlined into it.
static bool add_compiled(struct stack *stack, uintptr_t blob, struct registers at) {
  struct debug_info info = debug_info_of(blob);
  uint32_t scope = scope_at(&info, at.pc);
  if (scope == 0) {
    // A frame that is to be deoptimized returns to a handler, and keeps its true address aside.
    scope = scope_at(&info, slot(at.sp + vm_get(blob, COMPILED_ORIGINAL_PC), 0) & CODE_ADDRESS);
  }
  unsigned before = stack->depth;
  uintptr_t outermost = vm_get(blob, COMPILED_METHOD);
  uintptr_t method = 0;
  while (scope != 0) {
    uintptr_t next = info.scopes + scope;
    scope = vm_number(&next);
    method = slot(info.methods, (int)(vm_number(&next) - 1));
    if (!method_add(stack, method, (int32_t)(vm_number(&next) - 1))) {
      break;
    }
  }
  if (stack->depth == MAX_DEPTH || (scope == 0 && method == outermost)) {
    return true;
  }
  // Scopes that do not end in the blob's own method were misread.
  stack->depth = before;
  return method_add(stack, outermost, -1);
}

// The slot of the bytecode's address differs between JDKs and processors. No other slot points into the bytecodes.
static bool add_interpreted(struct stack *stack, struct registers at) {
  uintptr_t method = slot(at.fp, METHOD_SLOT);
  size_t size;
  uintptr_t code = method_bytecodes(method, &size);
  int32_t bytecode = -1;
  for (int i = FIRST_BYTECODE_SLOT; i >= LAST_BYTECODE_SLOT; i--) {
    bytecode = slot(at.fp, i) - code < size ? (int32_t)(slot(at.fp, i) - code) : bytecode;
  }
  return method_add(stack, method, bytecode);
}

static struct registers from_anchor(uintptr_t anchor) {
  struct registers at = {vm_get(anchor, ANCHOR_PC), vm_get(anchor, ANCHOR_SP), vm_get(anchor, ANCHOR_FP)};
  at.pc = at.pc != 0 ? at.pc : slot(at.sp, -1);
  return at;
}

// Adds the frame's methods, and gives its caller's registers, or zeros.
static struct registers step(struct stack *stack, struct registers at) {
  static const struct registers none;
  at.pc &= CODE_ADDRESS;
  if (at.pc == vm_get(0, CALL_RETURN)) {
    // The JVM or native code called Java here, and saved where the Java frames go on.
    uintptr_t call = slot(at.fp, JAVA_CALL_SLOT);
    return call > at.sp ? from_anchor(vm_address(call, CALL_ANCHOR)) : none;
  }
  uintptr_t blob = blob_at(at.pc);
  enum blob_kind kind = kind_of(blob);
  if (kind == INTERPRETER) {
    bool added = at.fp > at.sp && add_interpreted(stack, at);
    return added ? (struct registers){slot(at.fp, 1), slot(at.fp, SENDER_SP_SLOT), slot(at.fp, 0)} : none;
  }
  int32_t words = (int32_t)vm_get(blob, BLOB_FRAME_SIZE);
  if (words <= 0 || kind == DEOPTIMIZING || kind == TRAPPING || (kind != STUB && !add_compiled(stack, blob, at))) {
    return none;
  }
  uintptr_t sp = at.sp + 8 * (uintptr_t)words;
  return (struct registers){slot(sp, -1), sp, slot(sp, -2)};
}

void java_stack(struct stack *stack, uintptr_t thread) {
  uintptr_t top = vm_get(thread, THREAD_STACK_BASE);
  uintptr_t below = (uintptr_t)__builtin_frame_address(0);
  struct registers at = from_anchor(vm_address(thread, THREAD_ANCHOR));
  for (unsigned i = 0; i < MAX_STEPS && stack->depth < MAX_DEPTH && at.sp > below && at.sp < top; i++) {
    below = at.sp;
    at = step(stack, at);
  }
}
