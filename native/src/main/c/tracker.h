// What the tracker's files share.
//
// Rules for code that runs inside a hook: it calls neither malloc nor the loader, touches no file, keeps errno, and
// takes `tables` only between enter() and leave(). It uses a few hundred bytes of stack, and asks has_room() for more.
// Nothing that a hook can reach is ever unmapped; stopping only swaps in zero pages.
#pragma once

#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>

#include "state.h"

#pragma GCC visibility push(hidden)

#define LOAD(place) __atomic_load_n(&(place), __ATOMIC_RELAXED)
#define ACQUIRE(place) __atomic_load_n(&(place), __ATOMIC_ACQUIRE)
#define STORE(place, value) __atomic_store_n(&(place), (value), __ATOMIC_RELAXED)
#define PUBLISH(place, value) __atomic_store_n(&(place), (value), __ATOMIC_RELEASE)
#define ADD(place, value) __atomic_add_fetch(&(place), (value), __ATOMIC_RELAXED)
#define SWAP_IF(place, expected, value) \
  __atomic_compare_exchange_n(&(place), &(expected), (value), false, __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE)
#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)
#define COUNT(array) (sizeof(array) / sizeof((array)[0]))

enum { PAGE = 4096, TICK_MILLIS = 100, MAX_NAME = 512 };

// Under glibc it is initial-exec, since any other model may call malloc at a thread's first use. That space is scarce:
// keep this small. musl has none of it for a library that is loaded later, and never allocates there.
#ifdef __GLIBC__
#define THREAD_MODEL __attribute__((tls_model("initial-exec")))
#else
#define THREAD_MODEL
#endif
struct thread {
  int64_t *row;        // its own in pending, for the rest of its life
  int64_t *glibc_row;  // the same under glibc, and NULL otherwise
  int32_t countdown;   // bytes to the next sample
  uint32_t last_owner;
  uint64_t random;
  uintptr_t stack_low, stack_high;  // known to be readable
  struct lane *lane;                // of the malloc trace, as are the next four
  uint32_t number, records, name_hash, trace_epoch;
  uint32_t slow_calls;
  uint32_t compiled_method, compiler_samples;  // the low bits of what it last compiled, and the samples taken for that
  uint8_t asker;                               // the owner on whose behalf the C or C++ runtime is about to allocate
  uint8_t last_shift;
  bool counting_down;
  bool scanning;
  bool busy;
  bool recording;
};
extern _Thread_local struct thread self THREAD_MODEL;

extern struct state *state;  // at one address for the life of the process
extern uint64_t epoch;       // odd while tracking
extern pthread_mutex_t tables;

static inline bool tracking(void) { return ACQUIRE(epoch) & 1; }
static inline void lose(enum loss what) { ADD(state->header.lost[what], 1); }

static inline uint32_t kib(uint64_t bytes) { return bytes >> 10 > UINT32_MAX ? UINT32_MAX : (uint32_t)(bytes >> 10); }

// False if tracking is off, or if a signal handler or our own call has brought this thread back in.
static inline bool enter(void) { return !self.busy && tracking() && (self.busy = true); }
static inline void leave(void) { self.busy = false; }

// A signal handler may call a hook meanwhile. Returns what to give to the second.
static inline bool lock_outside_hooks(pthread_mutex_t *mutex) {
  bool was_busy = self.busy;
  self.busy = true;
  pthread_mutex_lock(mutex);
  return was_busy;
}

static inline void unlock_outside_hooks(pthread_mutex_t *mutex, bool was_busy) {
  pthread_mutex_unlock(mutex);
  self.busy = was_busy;
}

// tracker.c
enum outcome {
  STARTED,
  BAD_OPTION = 10,
  NO_MEMORY,
  UNKNOWN_ALLOCATOR,
  NO_THREAD,
  OTHER_PAGE_SIZE = 15,
  NO_TRACE,
  TRACE_BUSY
};

struct options {
  const char *path;  // or NULL, for a state in memory alone
  bool from_start;
  bool leased;
};
enum outcome tracker_start(const struct options *options);
void tracker_stop(void);
void tracker_wake_helper(void);

// system.c
void *map_private(size_t size);
void drop_pages(void *start, size_t size);
bool readable(uintptr_t address);
bool has_room(size_t bytes);
bool writable(uintptr_t address);
bool holds(uintptr_t address, uint32_t word);
bool peek(void *into, uintptr_t from, size_t size);
size_t read_text(const char *path, char *into, size_t size);
uint64_t read_number(const char *path, unsigned skipped);
uint64_t figure_in(const char *text, const char *key);
bool write_at(int file, const void *bytes, size_t size, uint64_t offset);
void copy_text(char *into, size_t size, const char *from);
bool has_reader(int file);
uint64_t millis(int clock);
uint64_t next_random(void);
void say(const char *format, ...) __attribute__((format(printf, 1, 2)));

// statefile.c
bool state_open(const char *path);
void state_close(void);
void state_forget(void);
void state_changed(const void *start, size_t size);
bool state_save(void);
bool state_has_reader(void);
void state_own(const void *start, size_t size);

// writer.c
void writer_prepare(void);
void *run_writer(void *nothing);
void writer_notice(int64_t held);
void writer_tick(void);
void writer_await_exit(void);

// modules.c
unsigned modules_owners(void);

// predecessor.c
const char *create_anew(const char *path, const char *magic, int *file);

// counters.c
enum { PENDING_BYTES = 512 << 10 };
void count(unsigned owner, int64_t bytes, int64_t blocks);
void count_mapped(unsigned owner, int64_t bytes);
void counters_pending(int64_t *sums, unsigned owners);
void counters_tick(int64_t live[MAX_OWNERS]);

// sampler.c
enum { SAMPLE_INTERVAL = 128 << 10 };
unsigned sampler_bucket(unsigned owner, size_t size);
int sampler_draw(unsigned bucket, unsigned owner, size_t size);
void sampler_wasted(unsigned bucket, unsigned shift);
bool sample_block(void *block, size_t size, unsigned owner);
void unsample_block(void *block, size_t size);
void sampler_tick(void);
void sampler_reset(void);

// sites.c
struct stack {
  unsigned depth;
  uint64_t keys[MAX_DEPTH];
  uintptr_t methods[MAX_DEPTH];  // of the Java frames; good only until the hook returns
};
bool stack_fits(void);
void stack_capture(struct stack *stack);
struct site *site_for(const struct stack *stack, unsigned owner, enum kind kind);
void site_add(struct site *site, struct estimate change, int sign);
void sites_name_frames(void);
bool sites_have_room(void);
void sites_reset(void);

// unwind.c
unsigned unwind_owner(void);
bool unwind_stack(struct stack *stack, unsigned most);
uint64_t unwind_signature(void);
unsigned unwind_addresses(uintptr_t *addresses, unsigned most);
void unwind_reset(void);

// ranges.c
struct range *range_above(uintptr_t address);
struct range *range_add(struct range range);
void range_remove(struct range *row);
bool ranges_have_room(void);
void ranges_reset(void);

// children.c
void children_reset(void);

// cgroup.c
void cgroup_find(void);
uint64_t cgroup_limit(void);
uint64_t cgroup_usage(void);
bool cgroup_nearly_full(void);
const char *cgroup_processes(void);

// ending.c
void ending_start(void);
void ending_tick(uint64_t now);
void ending_expect_notice(bool expected);
void ending_note_error(enum error_kind kind);

// timeline.c and smaps.c
void timeline_start(void);
void timeline_tick(void);
void smaps_consider(uint64_t now, uint64_t rss, int64_t tracked);
void smaps_reset(void);

// heapcounters.c
bool heap_counters_read(struct heap_tick *tick);
uint64_t heap_collections(void);

// methods.c
uint32_t method_name(uintptr_t method, uint64_t key, char into[MAX_NAME]);

// java.c, or its stand-in in the tests. The last two run on the helper thread.
void java_frames(struct stack *stack);
void java_compiled_method(struct stack *stack);
void java_describe(void);
void java_read_figures(void);
void java_leave(void);

#pragma GCC visibility pop
