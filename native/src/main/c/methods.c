// The name and the line of a Java frame. Both are read by the thread that is running the method, so its class cannot be
// unloaded meanwhile. A frame is known by them alone, and no pointer into HotSpot outlives the hook.
#include <string.h>

#include "vmstructs.h"

enum { HAS_LINES = 1, LONG_PAIR = 0xff, LINE_SHIFT = 47, FIRST_WITHOUT_ZEROS = 20, MAX_LINES = 1 << 16 };

struct text {
  const char *start;
  size_t length;
};

// HotSpot's UNSIGNED5: a byte under 192 ends a number, and each byte counts 64 times as much as the one before. From
// JDK 20 on, no byte is 0.
uint32_t vm_number(uintptr_t *at) {
  uint32_t least = vm_version() >= FIRST_WITHOUT_ZEROS;
  uint32_t value = 0;
  for (unsigned i = 0; i < 5; i++) {
    uint32_t byte = (uint32_t)vm_read((*at)++, 1);
    value += (byte - least) << (6 * i);
    if (byte < 192) {
      break;
    }
  }
  return value;
}

static uint32_t signed_number(uintptr_t *at) {
  uint32_t zigzag = vm_number(at);
  return zigzag >> 1 ^ -(zigzag & 1);
}

uintptr_t method_bytecodes(uintptr_t method, size_t *size) {
  uintptr_t body = vm_get(method, METHOD_BODY);
  *size = vm_get(body, BODY_CODE_SIZE);
  return body + vm_size(TYPE_ConstMethod);
}

// The table follows the bytecodes. It has steps of bytecode and of line, in one byte where they fit, and ends with 0.
static uint16_t line_of(uintptr_t method, uint32_t wanted) {
  size_t size;
  uintptr_t at = method_bytecodes(method, &size);
  at += size;
  uint32_t bytecode = 0, line = 0, best_bytecode = 0, best_line = 0;
  uint32_t pair;
  for (unsigned i = 0; i < MAX_LINES && (pair = (uint32_t)vm_read(at++, 1)) != 0; i++) {
    bytecode += pair == LONG_PAIR ? signed_number(&at) : pair >> 3;
    line += pair == LONG_PAIR ? signed_number(&at) : pair & 7;
    if (bytecode == wanted) {
      return (uint16_t)line;
    }
    if (bytecode < wanted && bytecode >= best_bytecode) {
      best_bytecode = bytecode;
      best_line = line;
    }
  }
  return (uint16_t)best_line;
}

static struct text text_of(uintptr_t symbol) {
  size_t length = vm_get(symbol, SYMBOL_LENGTH);
  uintptr_t start = vm_address(symbol, SYMBOL_TEXT);
  return length > 0 && vm_readable(start, length) ? (struct text){(const char *)start, length} : (struct text){"", 0};
}

static void names_of(uintptr_t method, struct text *type, struct text *name) {
  uintptr_t body = vm_get(method, METHOD_BODY);
  uintptr_t pool = vm_get(body, BODY_POOL);
  *type = text_of(vm_get(vm_get(pool, POOL_CLASS), CLASS_NAME));
  *name = text_of(vm_read(pool + vm_size(TYPE_ConstantPool) + 8 * vm_get(body, BODY_NAME), 8));
}

static uint64_t hash_of(uint64_t hash, struct text text) {
  for (size_t i = 0; i < text.length; i++) {
    hash = (hash ^ (uint8_t)text.start[i]) * 0x100000001b3;
  }
  return hash;
}

// The bytecode's index is below 0 if it is unknown. False if the stack is full, or this is no method.
bool method_add(struct stack *stack, uintptr_t method, int32_t bytecode) {
  struct text type, name;
  names_of(method, &type, &name);
  if (stack->depth == MAX_DEPTH || type.length == 0 || name.length == 0) {
    return false;
  }
  bool has_lines = vm_get(vm_get(method, METHOD_BODY), BODY_FLAGS) & HAS_LINES;
  uint64_t line = has_lines && bytecode >= 0 ? line_of(method, (uint32_t)bytecode) : 0;
  uint64_t hash = hash_of(hash_of(0xcbf29ce484222325, type) + 1, name);
  stack->methods[stack->depth] = method;
  stack->keys[stack->depth++] = JAVA_FRAME | line << LINE_SHIFT | ((hash ^ hash >> 32) & ((1ULL << LINE_SHIFT) - 1));
  return true;
}

// A frame's name is never freed, so only a compilation that has taken many samples gets one.
void method_add_compiled(struct stack *stack, uintptr_t thread) {
  enum { MANY_SAMPLES = 16 };
  // Only a compiler's thread has this field, and then it points into that thread's own stack.
  uintptr_t environment = vm_get(thread, COMPILER_ENVIRONMENT);
  if (environment < (uintptr_t)__builtin_frame_address(0) || environment >= vm_get(thread, THREAD_STACK_BASE)) {
    return;
  }
  uintptr_t method = vm_get(vm_get(environment, ENVIRONMENT_TASK), TASK_METHOD);
  self.compiler_samples = (uint32_t)method == self.compiled_method ? self.compiler_samples + 1 : 0;
  self.compiled_method = (uint32_t)method;
  if (self.compiler_samples >= MANY_SAMPLES && method_add(stack, method, -1)) {
    stack->keys[stack->depth - 1] |= (uint64_t)COMPILING << LINE_SHIFT;
  }
}

static char *append(char *at, struct text text, size_t most) {
  return mempcpy(at, text.start, text.length < most ? text.length : most);
}

// Writes "Lpackage/Class;method", and returns the line.
uint32_t method_name(uintptr_t method, uint64_t key, char into[MAX_NAME]) {
  struct text type, name;
  names_of(method, &type, &name);
  into[0] = 'L';
  char *at = append(into + 1, type, MAX_NAME * 3 / 4);
  *at++ = ';';
  *append(at, name, (size_t)(into + MAX_NAME - 1 - at)) = '\0';
  return (uint16_t)(key >> LINE_SHIFT);
}
