// All that is particular to x86-64 or arm64, with arch.c.
#pragma once

#include <elf.h>
#include <stdint.h>

#if defined(__x86_64__)
enum {
  RELOCATION_CALL = R_X86_64_JUMP_SLOT,
  RELOCATION_ADDRESS = R_X86_64_GLOB_DAT,
  RELOCATION_DATA = R_X86_64_64,
  DWARF_FP = 6,
  DWARF_SP = 7,
  JAVA_CALL_SLOT = -6,  // where the frame of HotSpot's call stub has its JavaCallWrapper
};
#define CODE_ADDRESS UINTPTR_MAX
// A clock of a few nanoseconds a tick. It agrees between processors if the kernel uses it, under this name.
// A fence would cost as much again. Without one a free could be timed before its malloc, which a reader gets over.
#define COUNTER_SOURCE "tsc"
static inline uint64_t read_counter(void) { return __builtin_ia32_rdtsc() >> 3; }
#elif defined(__aarch64__)
enum {
  RELOCATION_CALL = R_AARCH64_JUMP_SLOT,
  RELOCATION_ADDRESS = R_AARCH64_GLOB_DAT,
  RELOCATION_DATA = R_AARCH64_ABS64,
  DWARF_FP = 29,
  DWARF_SP = 31,
  JAVA_CALL_SLOT = -8,
};
// A saved return address may be signed in its high bits.
#define CODE_ADDRESS ((1UL << 48) - 1)
#define COUNTER_SOURCE "arch_sys_counter"
static inline uint64_t read_counter(void) {
  uint64_t ticks;
  __asm__ volatile("isb; mrs %0, cntvct_el0" : "=r"(ticks) : : "memory");
  return ticks;
}
#else
#error "the tracker runs on x86-64 and arm64"
#endif

struct registers {
  uintptr_t pc, sp, fp;
};

// As they will be once the function that uses this has returned. Asking for the frame's address makes it keep one.
#define CALLER_REGISTERS()                                          \
  ((struct registers){.pc = (uintptr_t)__builtin_return_address(0), \
                      .sp = (uintptr_t)__builtin_dwarf_cfa(),       \
                      .fp = *(uintptr_t *)__builtin_frame_address(0)})

__attribute__((visibility("hidden"))) void hook_dlsym(void);
