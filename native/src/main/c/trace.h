// The malloc trace, version 1. The package replay.trace reads it. Numbers are little-endian.
//
//   header | chunk | chunk | ...
//
// A lane is a stream of records in time order, which one thread at a time writes. Its chunks are numbered from 1. In an
// older file, a kill may have left two with the same number, and then the first is the whole one.
//
// A record is its kind, the ticks since the record before, and then what `enum record` lists. A number takes n bytes
// and is (value << n | 1 << n - 1). An address is the difference from the one before, zigzag encoded. Each chunk starts
// from time and address 0.
#pragma once

#include "tracker.h"

#pragma GCC visibility push(hidden)

#define TRACE_MAGIC "TMKMALLC"

enum {
  TRACE_VERSION = 1,
  CHUNK_SIZE = 16 << 10,
  MAX_LANES = 2048,
  MAX_TYPES = 64,
  NO_TYPE = 255,
  THREAD_NAME = 16,
};

enum record {
  R_FREE = 1,        // address
  R_MALLOC,          // block: address, size, usable less size, and a byte each for the owner and the NMT type
  R_CALLOC,          // block
  R_ALIGNED,         // block, and a byte for the alignment's logarithm
  R_REALLOC_FROM,    // address. Written before the call, since another thread may get that address during it
  R_REALLOC_TO,      // block, at address 0 if the call only freed
  R_REALLOC_FAILED,  // address
  R_MAP,             // of anonymous memory. address, size, and a byte each for the owner and whether it is writable
  R_UNMAP,           // the same
  R_PROTECT,         // the same
  R_THREAD,          // its number, and its id in the kernel. The lane's next records are that thread's
  R_NAME,            // THREAD_NAME bytes
  R_END,             // of the thread. What it does later is recorded under the number 0
};

// After those of `enum status`.
enum { TRACE_FULL = EXITED + 1, TRACE_FAILED };

struct trace_header {
  char magic[8];
  uint32_t version;
  uint32_t chunk_size;
  uint64_t status;
  uint64_t pid;
  uint64_t from_start;
  uint64_t started;  // milliseconds since 1970
  uint64_t ticks;    // since then, as last seen
  uint64_t ticks_per_second;
  uint64_t size;          // of the file, as last seen
  uint64_t nmt_overhead;  // of each of HotSpot's blocks, or 0 with NMT off
  uint64_t lost;          // records made in signal handlers
  uint64_t unhooked;      // libraries
  uint64_t dropped;       // records that found the disk too far behind
  uint64_t unused[19];
  char allocator[64];
  char java_version[64];
  char main[512];
  char types[MAX_TYPES][48];
  char padding[12416];
  char owners[MAX_OWNERS][128];
};

struct chunk_start {
  uint32_t used;  // of the records; written last
  uint32_t lane;
  uint32_t sequence;
  uint32_t thread;  // of the first record
  uint64_t begun;   // a file that is cut off after this chunk has all records from before then
};

struct chunk {
  struct chunk_start start;
  uint8_t records[CHUNK_SIZE - sizeof(struct chunk_start)];
};

_Static_assert(sizeof(struct trace_header) == 2 * CHUNK_SIZE && sizeof(struct chunk) == CHUNK_SIZE, "sizes");

extern uint64_t trace_epoch;  // odd while tracing
static inline bool tracing(void) { return LOAD(trace_epoch) & 1; }

// tracefile.c
struct trace_options {
  const char *path;
  uint64_t limit;  // 0 for the default
  unsigned nmt_overhead;
  uintptr_t in_jvm;  // any address in libjvm.so
  bool from_start;
  bool leased;
};
extern struct trace_header trace;
const char *trace_start(const struct trace_options *options);
void trace_end(uint64_t status);
void trace_stop(uint64_t status);
void trace_forget(void);
void trace_save(bool tick);
void trace_exit(void);
uint64_t trace_now(void);

// chunks.c
bool chunks_start(uint64_t file_limit);
void chunks_stop(void);
struct chunk *chunks_next(struct chunk *full, struct chunk_start start, uint64_t for_epoch);
void chunks_amend(const uint8_t *byte);
bool chunks_save(int file);

// lanes.c
bool lanes_start(void);
void lanes_tick(void);
void record_block(enum record kind, const void *block, size_t size, size_t usable, unsigned owner, size_t alignment);
void record_address(enum record kind, const void *block);
void record_range(enum record kind, const void *at, size_t size, unsigned owner, bool writable);

// nmt.c
extern unsigned nmt_owner;  // whose blocks have a header, or 0
unsigned nmt_overhead_of(const void *payload, size_t size);
void nmt_start(unsigned overhead, uintptr_t in_jvm);
uint8_t nmt_type(const void *block, size_t size, const void *known_live);

#pragma GCC visibility pop
