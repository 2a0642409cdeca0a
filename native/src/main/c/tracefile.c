// The file of the malloc trace, and its clock.
#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/vfs.h>
#include <time.h>
#include <unistd.h>

#include "arch.h"
#include "trace.h"

enum { MAPPED_SIZE = sizeof(struct trace_header) + MAX_LANES * CHUNK_SIZE, FIRST_READER_MILLIS = 15000 };

uint64_t trace_epoch;
struct trace_header *trace;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;  // of the file, so that it is never written once closed
static int file = -1;
static uint64_t size, limit, first_ticks, first_nanos;
static int pid;
static bool counter_is_steady, leased, had_reader;

static __attribute__((noinline)) uint64_t nanos(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

// The order of all threads' records rests on it.
static inline uint64_t ticks(void) { return UNLIKELY(!LOAD(counter_is_steady)) ? nanos() : read_counter(); }
__attribute__((always_inline)) inline uint64_t trace_now(void) { return (ticks() - LOAD(first_ticks)) & FRAME_ADDRESS; }

static void calibrate(void) {
  uint64_t now = trace_now();
  STORE(trace->ticks_per_second, (uint64_t)(1e9 * (double)now / (double)(nanos() - first_nanos)));
  STORE(trace->ticks, now);
}

static void switch_off(void) {
  for (uint64_t now = LOAD(trace_epoch); (now & 1) && !SWAP_IF(trace_epoch, now, now + 1);) {
  }
}

// A thread that is in the middle of a record goes on into zero pages.
static void detach(void) {
  (void)mmap(trace, MAPPED_SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_FIXED, -1,
             0);
}

// Safe after a fork.
void trace_forget(void) {
  switch_off();
  if (file >= 0) {
    detach();
    close(file);
  }
  file = -1;
}

// The clock closes the file. Safe in a signal handler.
bool trace_survive(const void *address) {
  bool ours = trace != NULL && (uintptr_t)address - (uintptr_t)trace < MAPPED_SIZE;
  if (ours) {
    switch_off();
    detach();
    trace->status = TRACE_FAILED;
  }
  return ours;
}

static void end(uint64_t status) {
  if (tracing()) {
    calibrate();
    switch_off();
    STORE(trace->status, status);
  }
}

void trace_stop(uint64_t status) {
  bool was_busy = lock_outside_hooks(&lock);
  end(status);
  trace_forget();
  unlock_outside_hooks(&lock, was_busy);
}

// Unlike pwrite, this is no point at which a thread can be cancelled.
static bool append(const void *bytes, size_t length) {
  if (size + length > limit || syscall(SYS_pwrite64, file, bytes, length, size) != (long)length) {
    end(size + length > limit ? TRACE_FULL : TRACE_FAILED);
    return false;
  }
  size += length;
  return true;
}

// It is written first: a store into a hole on a full disk would be a SIGBUS.
static bool append_mapped(void *at, size_t length) {
  static char zeros[sizeof(struct trace_header)];
  if (!append(zeros, length)) {
    return false;
  }
  if (mmap(at, length, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, file, (off_t)(size - length)) == MAP_FAILED) {
    end(TRACE_FAILED);
    return false;
  }
  madvise(at, length, MADV_RANDOM);
  return true;
}

// A child of vfork shares this memory, and may have put another file under our descriptor.
static bool may_write(uint64_t for_epoch) { return LOAD(trace_epoch) == for_epoch && getpid() == pid; }

struct chunk *trace_buffer(unsigned lane, uint64_t for_epoch) {
  struct chunk *buffer = (struct chunk *)(trace + 1) + lane;
  pthread_mutex_lock(&lock);
  bool mapped = may_write(for_epoch) && append_mapped(buffer, sizeof *buffer);
  if (mapped) {
    buffer->written = trace_now();
    STORE(trace->size, size);
  }
  pthread_mutex_unlock(&lock);
  return mapped ? buffer : NULL;
}

bool trace_append(struct chunk *buffer, uint64_t for_epoch) {
  pthread_mutex_lock(&lock);
  uint64_t made = buffer->written;
  buffer->written = trace_now();
  bool appended = may_write(for_epoch) && append(buffer, sizeof *buffer);
  buffer->written = made;
  STORE(trace->size, size);
  pthread_mutex_unlock(&lock);
  return appended;
}

// Call this with `tables` held.
void trace_name_owner(unsigned owner) {
  if (trace != NULL && tracing()) {
    copy_text(trace->owners[owner], sizeof trace->owners[0], state->owners[owner].name);
  }
}

static void copy_facts(void) {
  copy_text(trace->allocator, sizeof trace->allocator, state->header.allocator);
  copy_text(trace->java_version, sizeof trace->java_version, state->header.java_version);
  copy_text(trace->main, sizeof trace->main, state->header.main);
  trace->unhooked = LOAD(state->header.lost[LOST_LIBRARIES]);
}

// On a tmpfs the file is memory, and counts against the container's limit. Past the process's own, a write raises
// SIGXFSZ.
static uint64_t limit_for(uint64_t wanted) {
  enum { TMPFS = 0x01021994, DEFAULT = 1 << 30, DEFAULT_IN_MEMORY = 64 << 20 };
  struct statfs system;
  struct rlimit most;
  if (wanted == 0) {
    wanted = fstatfs(file, &system) == 0 && system.f_type == TMPFS ? DEFAULT_IN_MEMORY : DEFAULT;
  }
  return getrlimit(RLIMIT_FSIZE, &most) == 0 && most.rlim_cur < wanted ? most.rlim_cur : wanted;
}

static const char *create(const char *path, uint64_t wanted_limit) {
  const char *obstacle = create_anew(path, TRACE_MAGIC, &file);
  if (obstacle != NULL) {
    return obstacle;
  }
  size = 0;
  limit = limit_for(wanted_limit);
  errno = EFBIG;
  if (!append_mapped(trace, sizeof *trace)) {
    obstacle = strerror(errno);
    unlink(path);
    trace_forget();
  }
  return obstacle;
}

static void start_clock(void) {
  char source[32];
  read_text("/sys/devices/system/clocksource/clocksource0/current_clocksource", source, sizeof source);
  STORE(counter_is_steady, strcmp(source, COUNTER_SOURCE "\n") == 0);
  first_nanos = nanos();
  STORE(first_ticks, ticks());
  usleep(500);
  calibrate();
}

static const char *start(const struct trace_options *options) {
  if (tracing()) {
    return "another malloc trace is being recorded";
  }
  if (!lanes_start()) {
    return "no key for thread-specific data is left";
  }
  trace_forget();
  if (trace == NULL && (trace = map_private(MAPPED_SIZE)) == NULL) {
    return strerror(errno);
  }
  const char *obstacle = create(options->path, options->limit);
  if (obstacle != NULL) {
    return obstacle;
  }
  memcpy(trace->magic, TRACE_MAGIC, sizeof trace->magic);
  trace->chunk_size = CHUNK_SIZE;
  trace->status = RUNNING;
  trace->pid = (uint64_t)(pid = getpid());
  trace->from_start = options->from_start;
  trace->started = millis(CLOCK_REALTIME);
  trace->size = size;
  leased = options->leased;
  had_reader = false;
  state_own(trace, MAPPED_SIZE);
  copy_facts();
  nmt_start(options->nmt_overhead, options->in_jvm);
  start_clock();
  PUBLISH(trace->version, TRACE_VERSION);
  pthread_mutex_lock(&tables);
  PUBLISH(trace_epoch, LOAD(trace_epoch) + 1);
  for (unsigned owner = 0; owner < MAX_OWNERS; owner++) {
    trace_name_owner(owner);
  }
  pthread_mutex_unlock(&tables);
  return NULL;
}

// Returns why it could not, or NULL.
const char *trace_start(const struct trace_options *options) {
  bool was_busy = lock_outside_hooks(&lock);
  const char *obstacle = start(options);
  unlock_outside_hooks(&lock, was_busy);
  return obstacle;
}

void trace_tick(void) {
  lanes_tick();
  bool was_busy = lock_outside_hooks(&lock);
  if (tracing()) {
    calibrate();
    copy_facts();
    if (leased && has_reader(file)) {
      had_reader = true;
    } else if (leased && (had_reader || nanos() - first_nanos > FIRST_READER_MILLIS * 1000000ULL)) {
      end(STOPPED);
    }
  }
  uint64_t status = file >= 0 && !tracing() ? LOAD(trace->status) : 0;
  if (status != 0) {
    trace_forget();
  }
  unlock_outside_hooks(&lock, was_busy);
  if (status >= TRACE_FULL && !leased) {
    say("the malloc trace has ended, since %s; the program goes on",
        status == TRACE_FULL ? "it reached its size limit" : "its file cannot be written");
  }
}

// Other threads go on, and so does the trace.
void trace_exit(void) {
  if (tracing()) {
    lanes_tick();
    copy_facts();
    STORE(trace->ticks, trace_now());
    STORE(trace->status, EXITED);
  }
}
