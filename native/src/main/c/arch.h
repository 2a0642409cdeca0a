// All that is particular to x86-64, with arch.c.
#pragma once

#include <elf.h>
#include <stdint.h>

enum {
  RELOCATION_CALL = R_X86_64_JUMP_SLOT,
  RELOCATION_ADDRESS = R_X86_64_GLOB_DAT,
  RELOCATION_DATA = R_X86_64_64,
  DWARF_FP = 6,
  DWARF_SP = 7,
};

struct registers {
  uintptr_t pc, sp, fp;
};

// As they will be once the function that uses this has returned. Asking for the frame's address makes it keep one.
#define CALLER_REGISTERS()                                              \
  ((struct registers){.pc = (uintptr_t)__builtin_return_address(0),     \
                      .sp = (uintptr_t)__builtin_frame_address(0) + 16, \
                      .fp = *(uintptr_t *)__builtin_frame_address(0)})

__attribute__((visibility("hidden"))) void hook_dlsym(void);
