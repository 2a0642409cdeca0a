#include "arch.h"

// dlsym looks at its return address to find the caller's scope, so the hook has to jump to it, which C cannot promise.
// before_dlsym is given that address and the name, and returns the function to jump to.
__asm__(
    "  .pushsection .text\n"
    "  .globl hook_dlsym\n"
    "  .hidden hook_dlsym\n"
    "  .type hook_dlsym, @function\n"
    "hook_dlsym:\n"
    "  .cfi_startproc\n"
#ifdef __aarch64__
    "  stp x29, x30, [sp, -32]!\n"
    "  .cfi_adjust_cfa_offset 32\n"
    "  .cfi_offset 29, -32\n"
    "  .cfi_offset 30, -24\n"
    "  stp x0, x1, [sp, 16]\n"
    "  mov x0, x30\n"
    "  bl before_dlsym\n"
    "  mov x16, x0\n"
    "  ldp x0, x1, [sp, 16]\n"
    "  ldp x29, x30, [sp], 32\n"
    "  .cfi_restore 29\n"
    "  .cfi_restore 30\n"
    "  .cfi_adjust_cfa_offset -32\n"
    "  br x16\n"
#else
    "  sub $24, %rsp\n"
    "  .cfi_adjust_cfa_offset 24\n"
    "  mov %rdi, (%rsp)\n"
    "  mov %rsi, 8(%rsp)\n"
    "  mov 24(%rsp), %rdi\n"
    "  call before_dlsym\n"
    "  mov (%rsp), %rdi\n"
    "  mov 8(%rsp), %rsi\n"
    "  add $24, %rsp\n"
    "  .cfi_adjust_cfa_offset -24\n"
    "  jmp *%rax\n"
#endif
    "  .cfi_endproc\n"
    "  .size hook_dlsym, . - hook_dlsym\n"
    "  .popsection\n");
