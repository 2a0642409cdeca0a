// The plan that Plan.java writes for the player: 32-bit words in the machine's order. It lasts for one command.
//
//   plan:    header, then windows up to the end of the file
//   window:  struct window, then its runs
//   run:     struct run, then the operations of one thread
//
// The runs of a window are played side by side, and the next window waits for them all. A block lives in a slot, which
// is not used again in the window that frees it; so an empty slot means that another thread has yet to allocate it.
#pragma once

#include <stdint.h>

enum { MAX_WORKERS = 4096, MAX_ROWS = 512, MAX_WINDOW_WORDS = 1 << 18 };

struct plan {
  uint32_t slots, workers;
};

struct window {
  uint32_t words, runs, millis;
};

struct run {
  uint32_t worker;  // 0 is the main thread
  uint32_t words;
  uint32_t ends;  // its thread ends with it, and the worker's next run is on a new one
};

// An operation starts with slot << 2 | kind.
enum kind {
  FREE,
  SMALL,  // malloc; then size << 9 | row
  OTHER,  // then struct other
};

enum how { MALLOC, CALLOC, ALIGNED, REALLOC };

struct other {
  uint32_t how, row;
  uint32_t argument;  // the alignment's logarithm, or the slot to reallocate
  uint32_t size[2], kept[2];
};
