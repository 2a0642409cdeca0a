// The state file, version 1: all that the tracker knows, in a form that outlives the process. StateLayout.java mirrors
// it. Numbers are little-endian and sizes are bytes; 0 stands for unknown.
//
// Anyone who can open the state can change it, so an index that is read from it is always bounded before use.
#pragma once

#include <stddef.h>
#include <stdint.h>

#define STATE_MAGIC "TMKSTATE"

enum {
  STATE_VERSION = 1,
  STATE_SIZE = 6 << 20,
  MAX_OWN_RANGES = 1024,
  MAX_OWNERS = 128,
  MAX_MODULES = 512,
  MAX_THREADS = 512,
  MAX_SITES = 6144,
  MAX_DEPTH = 90,
  MAX_FRAMES = 32768,
  MAX_RANGES = 16384,
  MAX_TICKS = 3768,
  TICK_OWNERS = 11,
  SMAPS_TEXT = (384 << 10) - 32,
  MAX_HEAP_SAMPLES = 8192,
  MAX_CHILDREN = 208,
  NAMES_SIZE = (1439 << 10) + 256,
};

enum status { RUNNING = 1, STOPPED, EXITED };

// Owner 0 is the total. Libraries get theirs from FIRST_LIBRARY on.
enum { TOTAL, OWNER_RUNTIME, OWNER_OTHERS, OWNER_BY_NAME, FIRST_LIBRARY };

// What could not be recorded, counted so that the report can say so.
enum loss {
  LOST_BLOCKS,        // no shadow memory for their address
  LOST_FREES,         // freed past the hooks, and noticed when the address came back
  LOST_STACKS,        // the table of sites or of samples was full
  LOST_NAMES,         // the table of frames or of names was full
  LOST_CLASSES,       // only in older files, whose tracker had a budget of classes to name
  LOST_RANGES,        // the table of mappings was full
  LOST_OWNERS,        // a library had to share OWNER_OTHERS; this and the next count each scan anew
  LOST_LIBRARIES,     // not hooked: bound to another allocator, or past MAX_LOADED
  LOST_SAMPLES,       // the thread had too little stack left
  LOST_JAVA_FRAMES,   // this JVM's structures are not the ones that we know
  LOST_HEAP_SAMPLES,  // the tables had no room for a sample of the Java heap
  LOSSES = 16,
};

// Whether the Java heap's allocations are sampled, and else why not. Older files have 0, and none of the heap's tables.
enum heap_sampling {
  SAMPLING_NOT_YET = 1,
  SAMPLING_ON,
  SAMPLING_OFF,
  SAMPLING_NEEDS_11,
  SAMPLING_SPARES_VIRTUAL_THREADS,
  SAMPLING_TAKEN,  // by another agent
};

// A process that the JVM has started. It may have ended since. Older files have zeros here.
struct child {
  uint32_t pid;
  uint16_t site;  // plus 1
  uint16_t unused;
};

enum end_kind { BY_ABORT = 1, BY_QUICK_EXIT, BY_EXIT };
enum error_kind { HEAP_ERROR = 1, METASPACE_ERROR, THREAD_ERROR, OTHER_ERROR };

// What tells how the process died. Sizes are KiB and times are ticks. Older files have zeros here.
struct ending {
  uint32_t usage, anonymous, shared, cache, kernel_cache, swap, swap_left;  // of the cgroup, if it has a limit
  uint32_t own_anonymous, own_shared;
  uint32_t largest_other;  // what the processes that have `other_name` hold
  uint32_t other_count;
  uint32_t stalled_since;
  uint32_t error_at;  // the latest OutOfMemoryError
  uint32_t ended_at;
  uint8_t recorded;  // 1 in every file that has this structure
  uint8_t cgroup_version;
  uint8_t error;  // an error_kind
  uint8_t how;    // an end_kind
  uint8_t exit_status;
  uint8_t unused[11];
  char other_name[16];
};

struct header {
  char magic[8];
  uint32_t version;
  uint32_t size;
  uint64_t status;
  uint64_t pid;
  uint64_t from_start;  // loaded before the JVM began
  uint64_t leased;      // stops once no reader holds a lock on the file
  uint64_t started;     // milliseconds since 1970
  uint64_t elapsed;     // milliseconds since then, as of the last tick
  uint64_t rss;
  uint64_t peak_rss;
  uint64_t limit;
  uint64_t max_heap;
  uint64_t committed_heap;
  uint64_t direct_used;
  uint64_t direct_max;
  uint64_t unused_budget;
  uint64_t frames;
  uint64_t names;
  uint64_t ranges;  // the rows that have been used
  uint64_t smaps;   // 1 or 2: the copy that is whole
  uint64_t heap_sampling;
  struct ending ending;
  uint64_t lost[LOSSES];
  char allocator[64];
  char java_version[64];
  char main[512];           // the main class or jar, without its arguments, which may be secret
  char tools_beside[128];   // other tools that hook malloc, on top of which our hooks went
  char tools_instead[128];  // and those that keep the slots they took
  char file[1024];          // where the copy is kept
  char collectors[128];     // the names that the JVM's counters give them, run together
  struct child children[MAX_CHILDREN];
};

struct span {
  uint64_t start, end;
};

// A figure "at the total's peak" is saved lazily, just before the first change after that peak. While `saved_at`
// differs from the total's peak, nothing has changed since and the present figure stands for it.
struct owner {
  int64_t live;  // less what waits in pending
  int64_t blocks;
  int64_t mapped;
  int64_t peak;
  int64_t blocks_at_peak;
  int64_t saved_at;
  int64_t saved_live;
  int64_t saved_mapped;
  int64_t earlier_freed;  // bytes that it freed and that were allocated before the hooks came
  uint64_t peak_time;
  uint64_t unused[6];
  char name[128];
};

#define ONE_BLOCK (1LL << 32)

struct module {
  uint8_t build_id_size;
  uint8_t build_id[31];
  char path[288];
};

struct estimate {
  int64_t bytes;
  int64_t variance;  // in KiB squared
  int64_t blocks;
};

// All but the first two have TOTAL for their owner, and count for none. The figures of Java objects are in the heap's
// samples.
enum kind { MALLOCED, MAPPED, JAVA_OBJECT, POOLED_BUFFER, MAPPED_FILE, CHILD_PROCESS };

struct site {
  uint64_t hash;  // FNV-1a over owner, kind and frames; written last, and 0 while the rest changes
  int64_t saved_at;
  struct estimate live, saved;
  uint32_t since, until;  // in ticks: its first sample after it last held nothing, and its latest
  uint8_t owner;
  uint8_t kind;
  uint16_t depth;
  uint16_t frames[MAX_DEPTH];  // leaf first; frame 0 is one that found no room
};

// A native frame's key is module << 48 | offset. A Java frame's has JAVA_FRAME, and means nothing more to a reader.
#define JAVA_FRAME (1ULL << 63)
#define ADDRESS_BITS ((1ULL << 48) - 1)

enum { COMPILING = 0xffff };
struct frame {
  uint64_t key;
  uint32_t name;  // in names: an exported symbol, or a class's signature followed by the method's name
  uint32_t line;  // COMPILING for the method that a compiler's thread works on
};

struct range {
  uint64_t start, end;
  uint16_t site;  // plus 1, or 0 if it was not sampled
  uint16_t bucket;
  uint8_t owner;
  uint8_t shift;  // it stands for 2^shift times its size
  uint8_t writable;
  uint8_t of_file;  // then it has no owner, and does not count as writable
};

struct tick {
  uint64_t time;  // written last, and 0 while the rest changes
  uint64_t rss;
  uint64_t cgroup;
  uint64_t tracked;
  uint64_t threads;
  uint64_t owners[TICK_OWNERS];  // the largest holdings: bytes << 8 | kind << 7 | owner
};

// The JVM's counters. The slower rings keep their period's lowest `survived`, which is nearest to what was alive.
struct heap_tick {
  uint64_t time;            // written last, and 0 while the rest changes
  uint32_t eden, survived;  // in KiB: what is used of eden, and of the rest of the heap
  uint32_t runs[3];         // of each of the JVM's three collectors
  uint32_t collecting;      // milliseconds, of them all
};

// An object that the collector has not freed. A row with no weight is free.
struct heap_sample {
  uint64_t reference;  // a weak global reference of JNI
  int64_t weight;      // the bytes that it stands for
  uint32_t born;       // in ticks
  uint16_t site;
  uint8_t check;     // the lowest byte of that site's hash
  uint8_t survived;  // a collection; only such rows are sure to be in the file
};

// A line for each mapping: "START-END PERMISSIONS OFFSET RSS_KIB FLAGS PATH", where FLAGS has r for MAP_NORESERVE, h
// for no huge pages, and ends with a dot.
struct smaps {
  uint64_t time;
  uint64_t size;
  uint64_t omitted;  // resident bytes of the mappings that found no room
  uint64_t tracked;  // live malloc bytes at that time
  char text[SMAPS_TEXT];
};

struct state {
  struct header header;
  struct span own[MAX_OWN_RANGES];  // the tracker's private memory
  struct owner owners[MAX_OWNERS];
  struct module modules[MAX_MODULES];
  int64_t pending[MAX_THREADS][MAX_OWNERS];  // blocks * ONE_BLOCK + bytes that a thread has yet to add to the owner
  struct site sites[MAX_SITES];
  struct frame frames[MAX_FRAMES];
  struct range ranges[MAX_RANGES];  // in no order; a row that is free is all zeros
  struct smaps smaps[2];
  struct tick ticks[MAX_TICKS];  // rings of several periods, in no order
  char names[NAMES_SIZE];        // in older files they go on to the end
  struct heap_tick heap_ticks[MAX_TICKS];
  struct heap_sample heap_samples[MAX_HEAP_SAMPLES];
};

_Static_assert(sizeof(struct header) == 4096 && offsetof(struct header, lost) == 256, "header");
_Static_assert(sizeof(struct owner) == 256 && sizeof(struct site) == 256 && sizeof(struct tick) == 128, "rows");
_Static_assert(sizeof(struct state) == STATE_SIZE, "the size that the manual states");
