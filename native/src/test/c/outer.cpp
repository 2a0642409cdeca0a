// A library with operators of its own, and a constructor that needs its dependency's to have finished.
#include <stdlib.h>

#include <new>

extern bool inner_ready;
void *inner_new();

static bool in_order;
static char pool[128];

__attribute__((constructor)) static void at_load() { in_order = inner_ready; }

void *operator new(size_t) { return pool; }
void operator delete(void *) noexcept {}
void operator delete(void *, size_t) noexcept {}

extern "C" bool constructed_in_order() { return in_order; }
extern "C" bool dependency_uses_our_new() { return inner_new() == pool; }
