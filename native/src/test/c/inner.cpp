// The dependency of outer.cpp. The loader binds its operators to that library's, which it cannot see itself.
#include <new>

#include "worker.h"

extern "C" const struct worker worker_functions;

bool inner_ready;

__attribute__((constructor)) static void at_load() {
  // Through a library that is hooked already.
  worker_functions.find("malloc");
  inner_ready = true;
}

void *inner_new() { return operator new(100); }
