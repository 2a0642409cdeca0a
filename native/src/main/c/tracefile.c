// The file of the malloc trace, and its clock.
#include <errno.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <time.h>
#include <unistd.h>

#include "arch.h"
#include "trace.h"

enum { FIRST_READER_MILLIS = 15000 };

uint64_t trace_epoch;
struct trace_header trace;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;  // of the file; no hook takes it
static int file = -1;
static uint64_t first_ticks, first_nanos;
static unsigned owners_named;
static bool counter_is_steady, leased, had_reader;

static __attribute__((noinline)) uint64_t nanos(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

// The order of all threads' records rests on it.
static inline uint64_t ticks(void) { return UNLIKELY(!LOAD(counter_is_steady)) ? nanos() : read_counter(); }
__attribute__((always_inline)) inline uint64_t trace_now(void) { return (ticks() - LOAD(first_ticks)) & ADDRESS_BITS; }

// No record is begun after this. The writer saves what is left, and closes the file.
void trace_end(uint64_t status) {
  uint64_t now = LOAD(trace_epoch);
  if (now & 1) {
    STORE(trace.status, status);
    SWAP_IF(trace_epoch, now, now + 1);
  }
}

// Safe after a fork.
void trace_forget(void) {
  trace_end(STOPPED);
  if (file >= 0) {
    close(file);
  }
  file = -1;
}

static bool save_header(void) {
  trace.ticks = trace_now();
  trace.ticks_per_second = (uint64_t)(1e9 * (double)trace.ticks / (double)(nanos() - first_nanos));
  trace.unhooked = LOAD(state->header.lost[LOST_LIBRARIES]);
  for (unsigned owners = modules_owners(); owners_named < owners; owners_named++) {
    copy_text(trace.owners[owners_named], sizeof trace.owners[0], state->owners[owners_named].name);
  }
  return write_at(file, &trace, sizeof trace, 0);
}

// Returns the status if the trace has ended, and otherwise 0.
static uint64_t save(bool with_header) {
  bool ended = !tracing();
  struct stat status;
  // Whoever truncated it wanted it gone, so it is not written again.
  bool whole = fstat(file, &status) == 0 && (uint64_t)status.st_size >= trace.size;
  bool saved = whole && chunks_save(file);
  if (!saved) {
    trace_end(TRACE_FAILED);
    STORE(trace.status, TRACE_FAILED);
  }
  // A reader takes an end in the header to mean that all records are there.
  if (whole && (ended || !saved || (tracing() && (with_header || owners_named < modules_owners())))) {
    save_header();
  }
  if (saved && !ended) {
    return 0;
  }
  trace_forget();
  chunks_stop();
  return LOAD(trace.status);
}

void trace_stop(uint64_t status) {
  bool was_busy = lock_outside_hooks(&lock);
  trace_end(status);
  if (file >= 0) {
    save(true);
  }
  unlock_outside_hooks(&lock, was_busy);
}

void trace_save(bool tick) {
  bool was_busy = lock_outside_hooks(&lock);
  if (tick && tracing()) {
    lanes_tick();
    if (leased && has_reader(file)) {
      had_reader = true;
    } else if (leased && (had_reader || nanos() - first_nanos > FIRST_READER_MILLIS * 1000000ULL)) {
      trace_end(STOPPED);
    }
  }
  uint64_t status = file < 0 ? 0 : save(tick);
  if (status >= TRACE_FULL && !leased) {
    say("the malloc trace has ended, since %s; the program goes on",
        status == TRACE_FULL ? "it reached its size limit" : "its file cannot be written");
  }
  unlock_outside_hooks(&lock, was_busy);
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

static void start_clock(void) {
  char source[32];
  read_text("/sys/devices/system/clocksource/clocksource0/current_clocksource", source, sizeof source);
  STORE(counter_is_steady, strcmp(source, COUNTER_SOURCE "\n") == 0);
  first_nanos = nanos();
  STORE(first_ticks, ticks());
  usleep(500);
}

static void describe(const struct trace_options *options) {
  memset(&trace, 0, sizeof trace);
  memcpy(trace.magic, TRACE_MAGIC, sizeof trace.magic);
  trace.version = TRACE_VERSION;
  trace.chunk_size = CHUNK_SIZE;
  trace.status = RUNNING;
  trace.pid = (uint64_t)getpid();
  trace.from_start = options->from_start;
  trace.started = millis(CLOCK_REALTIME);
  trace.size = sizeof trace;
  copy_text(trace.allocator, sizeof trace.allocator, state->header.allocator);
  copy_text(trace.java_version, sizeof trace.java_version, state->header.java_version);
  copy_text(trace.main, sizeof trace.main, state->header.main);
  owners_named = 0;
  nmt_start(options->nmt_overhead, options->in_jvm);
}

static const char *start(const struct trace_options *options) {
  if (tracing()) {
    return "another malloc trace is being recorded";
  }
  if (!lanes_start()) {
    return "no key for thread-specific data is left";
  }
  if (file >= 0) {
    save(true);
  }
  const char *obstacle = create_anew(options->path, TRACE_MAGIC, &file);
  if (obstacle != NULL) {
    return obstacle;
  }
  describe(options);
  start_clock();
  uint64_t limit = limit_for(options->limit);
  errno = EFBIG;
  if (limit < sizeof trace || !chunks_start(limit) || !save_header()) {
    obstacle = strerror(errno);
    unlink(options->path);
    trace_forget();
    return obstacle;
  }
  leased = options->leased;
  had_reader = false;
  PUBLISH(trace_epoch, LOAD(trace_epoch) + 1);
  writer_tick();
  return NULL;
}

// Returns why it could not, or NULL.
const char *trace_start(const struct trace_options *options) {
  bool was_busy = lock_outside_hooks(&lock);
  const char *obstacle = start(options);
  unlock_outside_hooks(&lock, was_busy);
  return obstacle;
}

// Other threads go on, and so does the trace.
void trace_exit(void) {
  if (tracing()) {
    STORE(trace.status, EXITED);
  }
}
