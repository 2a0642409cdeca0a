// The libraries of the process.
#pragma once

#include <link.h>

#include "tracker.h"

#pragma GCC visibility push(hidden)

// A library while a handle keeps it loaded.
struct library {
  void *handle;
  uintptr_t base;
  const ElfW(Phdr) * segments;
  unsigned segment_count;
  struct span span;
  char path[1024];
};

// One of a library's slots for malloc or free, by which to notice that another tool has been at them.
struct watched_slot {
  uintptr_t place, value;
};

// What a hook may know of a library, which may be unloaded at any time.
struct loaded {
  struct span span;
  uintptr_t base;
  uintptr_t unwind_table;  // .eh_frame_hdr
  uint16_t module;         // its row in the state; 0 for the tracker itself
  uint8_t owner;           // 0 if it never allocates
  struct watched_slot watched;
  bool patched;
  bool seen;
};

// identities.c
const char *file_name(const char *path);
const char *path_at(uintptr_t address);
bool named(const char *path, const char *stem);
bool same_module(uintptr_t a, uintptr_t b);
void *open_loaded(const char *path, int flags);
uintptr_t allocator_find(void);
const char *allocator_path(void);
bool allocator_is_glibc(void);
bool in_allocator(uintptr_t address);
bool is_runtime(const char *path);
bool in_loader(uintptr_t address);
bool in_tracker(uintptr_t address);
struct span tracker_span(void);
uintptr_t in_earlier_tracker(const char *symbol);

// peers.c
const char *peer_at(uintptr_t address);
bool peers_loaded(void);
void peers_note_known(const char *name);
void peers_note_unknown(uintptr_t hook);

// modules.c
enum scope { IF_CHANGED, UNFINISHED, ALL };
bool modules_scan(enum scope scope);
void modules_start(void);
void modules_stop(void);
bool module_at(uintptr_t address, struct loaded *found);
bool module_in_row(unsigned row, struct loaded *found);

// segments.c
void segments_keep_resident(void);
struct span span_of(const struct dl_phdr_info *library);
const ElfW(Phdr) * segment_at(const struct dl_phdr_info *library, uintptr_t address, size_t size);

// symbols.c
void module_symbol(uint64_t key, char *name, size_t size);

// slots.c
void slots_start(void);
bool slots_allocate(const struct library *library);
void slots_survey(const struct library *library);
bool slots_patch(const struct library *library, unsigned owner, uint64_t for_epoch);
struct watched_slot slots_watch(const struct library *library);
void slots_restore(const struct library *library);

// cfi.c: how to get from a frame to its caller's. Offsets are from the caller's stack pointer.
enum base { BASE_UNKNOWN, BASE_SP, BASE_FP, BASE_OUTERMOST };
struct rule {
  enum base base;
  int64_t size;
  int64_t fp_offset;  // 0 if the frame pointer is unchanged
  int64_t pc_offset;
};
struct rule cfi_rule(uintptr_t unwind_table, uintptr_t pc);

#pragma GCC visibility pop
