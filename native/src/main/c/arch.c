#include "arch.h"

// dlsym looks at its return address to find the caller's scope, so the hook has to jump to it, which C cannot promise.
// before_dlsym returns the real function.
__asm__(
    "  .pushsection .text\n"
    "  .globl hook_dlsym\n"
    "  .hidden hook_dlsym\n"
    "  .type hook_dlsym, @function\n"
    "hook_dlsym:\n"
    "  .cfi_startproc\n"
    "  sub $24, %rsp\n"
    "  .cfi_adjust_cfa_offset 24\n"
    "  mov %rdi, (%rsp)\n"
    "  mov %rsi, 8(%rsp)\n"
    "  call before_dlsym\n"
    "  mov (%rsp), %rdi\n"
    "  mov 8(%rsp), %rsi\n"
    "  add $24, %rsp\n"
    "  .cfi_adjust_cfa_offset -24\n"
    "  jmp *%rax\n"
    "  .cfi_endproc\n"
    "  .size hook_dlsym, . - hook_dlsym\n"
    "  .popsection\n");
