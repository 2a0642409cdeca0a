// Plays a plan against whichever malloc the process has, and prints what that took. It never calls malloc for itself.
//
// Usage: tidemark-player PLAN timed|touch|paced TRIM_MILLIS SETTLE_MILLIS MOST_BYTES
#include <dlfcn.h>
#include <fcntl.h>
#include <malloc.h>
#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <signal.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <time.h>
#include <unistd.h>

#include "plan.h"

enum { PAGE = 4096, STACK = 256 << 10, STACK_USED = 16 << 10, ROW_SHIFT = 48, POINTS = 200, MILLION = 1000000 };
enum { ALL_TIMED = MILLION, SAMPLED = 16 };

#define ADD(place, value) __atomic_add_fetch(&(place), (value), __ATOMIC_ACQ_REL)

struct worker {
  sem_t wanted;
  pthread_t thread;
  char *stack;
  bool started;
  const struct run *run;
};

static struct plan plan;
static struct worker *workers;
static uintptr_t *slots;  // row << ROW_SHIFT | address
static uint32_t *words;
static int file, statm;
static bool timed, paced, over;
static int64_t trim_millis, next_trim, most, own, peak, clock_cost, started, busy, row_nanos[MAX_ROWS];
static int64_t plan_size, played, next_point;
static uint64_t row_calls[MAX_ROWS];
static uint32_t running;
static pthread_mutex_t turn = PTHREAD_MUTEX_INITIALIZER;

__attribute__((format(printf, 1, 2))) static void print(const char *format, ...) {
  char line[4200];
  va_list arguments;
  va_start(arguments, format);
  // NOLINTNEXTLINE(clang-analyzer-valist.Uninitialized): the analyzer misses va_start in all but its first file
  int length = vsnprintf(line, sizeof line, format, arguments);
  va_end(arguments);
  (void)!write(STDOUT_FILENO, line, length < (int)sizeof line ? (size_t)length : sizeof line);
}

static void require(bool condition, const char *otherwise) {
  if (!condition) {
    print("failed %s\n", otherwise);
    _exit(1);
  }
}

static int64_t nanos(clockid_t clock) {
  struct timespec now;
  clock_gettime(clock, &now);
  return now.tv_sec * 1000 * MILLION + now.tv_nsec;
}

static void sleep_until(int64_t time) {
  struct timespec until = {time / (1000 * MILLION), time % (1000 * MILLION)};
  clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &until, NULL);
}

// Its last `used` bytes are made resident now, so that the player's share is one known figure.
static void *map_own(size_t size, size_t used) {
  char *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  require(memory != MAP_FAILED, "the player has no memory for its tables");
  madvise(memory, size, MADV_NOHUGEPAGE);
  memset(memory + size - used, 0, used);
  own += (int64_t)((used + PAGE - 1) / PAGE * PAGE);
  return memory;
}

// The allocator's resident bytes: all that is neither a file's nor the player's.
static int64_t resident(int64_t *of_files) {
  char text[128] = "", *at = text;
  require(pread(statm, text, sizeof text - 1, 0) > 0, "/proc cannot be read");
  (void)strtoll(at, &at, 10);
  int64_t all = strtoll(at, &at, 10) * PAGE, files = strtoll(at, &at, 10) * PAGE;
  int64_t bytes = all - files > own ? all - files - own : 0;
  peak = bytes > peak ? bytes : peak;
  if (of_files != NULL) {
    *of_files = files;
  }
  require(bytes < most, "it needs more memory than this machine has free");
  return bytes;
}

// The kernel's high mark has what fell between two samples.
static int64_t highest(void) {
  char text[8192] = "";
  int64_t files;
  resident(&files);
  (void)!read(open("/proc/self/status", O_RDONLY), text, sizeof text - 1);
  const char *mark = strstr(text, "VmHWM:");
  int64_t kernels = mark == NULL ? 0 : strtoll(mark + strlen("VmHWM:"), NULL, 10) * 1024 - files - own;
  return kernels > peak ? kernels : peak;
}

// While calls are timed, threads take turns, so that none is interrupted by another.
static void set_turn(bool ours) {
  if (timed) {
    ours ? pthread_mutex_lock(&turn) : pthread_mutex_unlock(&turn);
  }
}

// Waiting for the thread that allocates it is no work of the allocator's.
static uintptr_t take(uint32_t slot, int64_t *waited) {
  uintptr_t block = __atomic_load_n(&slots[slot], __ATOMIC_ACQUIRE);
  if (block == 0) {
    int64_t start = nanos(CLOCK_THREAD_CPUTIME_ID);
    set_turn(false);
    while ((block = __atomic_load_n(&slots[slot], __ATOMIC_ACQUIRE)) == 0) {
      sched_yield();
    }
    set_turn(true);
    *waited += nanos(CLOCK_THREAD_CPUTIME_ID) - start;
  }
  slots[slot] = 0;
  return block;
}

static void *address(uintptr_t slot) { return (void *)(slot & ((1UL << ROW_SHIFT) - 1)); }
static size_t joined(const uint32_t halves[2]) { return halves[0] | (size_t)halves[1] << 32; }

// The clock costs more than most calls. So once a row has had many, one in SAMPLED stands for that many, chosen so as
// not to fall in step with a loop. Returns 0 for a call that is not timed.
static int64_t before_call(uint32_t row) {
  if (!timed || (++row_calls[row] > ALL_TIMED && row_calls[row] * 0x9e3779b97f4a7c15 > UINT64_MAX / SAMPLED)) {
    return 0;
  }
  return nanos(CLOCK_MONOTONIC);
}

static void after_call(uint32_t row, int64_t start) {
  if (start != 0) {
    // What takes longer than a millisecond was interrupted.
    int64_t taken = nanos(CLOCK_MONOTONIC) - start - clock_cost;
    row_nanos[row] += (taken < MILLION ? taken : 0) * (row_calls[row] > ALL_TIMED ? SAMPLED : 1);
  }
}

static void *allocate(const struct other *other, void *old, size_t size) {
  void *block = NULL;
  switch (other->how) {
    case CALLOC:
      return calloc(1, size);
    case ALIGNED:
      return posix_memalign(&block, 1UL << other->argument, size) == 0 ? block : NULL;
    case REALLOC:
      return realloc(old, size);
    default:
      return malloc(size);
  }
}

static void keep(uint32_t slot, uint32_t row, char *block, size_t size, size_t kept) {
  require(block != NULL, "it ran out of memory");
  if (!timed && size > kept) {
    memset(block + kept, 0x5a, size - kept);
  }
  __atomic_store_n(&slots[slot], (uintptr_t)row << ROW_SHIFT | (uintptr_t)block, __ATOMIC_RELEASE);
}

static void play(const struct run *run) {
  int64_t first = nanos(CLOCK_THREAD_CPUTIME_ID), waited = 0;
  // NOLINTNEXTLINE(clang-analyzer-unix.Malloc): a slot keeps each block, as a number
  for (const uint32_t *at = (const uint32_t *)(run + 1), *end = at + run->words; at < end;) {
    uint32_t slot = *at >> 2, kind = *at++ & 3;
    if (kind == FREE) {
      uintptr_t block = take(slot, &waited);
      int64_t start = before_call((uint32_t)(block >> ROW_SHIFT));
      free(address(block));
      after_call((uint32_t)(block >> ROW_SHIFT), start);
    } else if (kind == SMALL) {
      uint32_t size = *at / MAX_ROWS, row = *at++ % MAX_ROWS;
      int64_t start = before_call(row);
      void *block = malloc(size);
      after_call(row, start);
      keep(slot, row, block, size, 0);
    } else {
      const struct other *other = (const struct other *)at;
      at += sizeof *other / sizeof *at;
      void *old = other->how == REALLOC ? address(take(other->argument, &waited)) : NULL;
      int64_t start = before_call(other->row);
      void *block = allocate(other, old, joined(other->size));
      after_call(other->row, start);
      keep(slot, other->row, block, joined(other->size), joined(other->kept));
    }
  }
  ADD(busy, nanos(CLOCK_THREAD_CPUTIME_ID) - first - waited);
}

static void trim_if_due(int64_t millis) {
  if (trim_millis > 0 && millis >= next_trim) {
    int64_t start = nanos(CLOCK_THREAD_CPUTIME_ID);
    resident(NULL);
    malloc_trim(0);
    busy += nanos(CLOCK_THREAD_CPUTIME_ID) - start;
    next_trim = (millis / trim_millis + 1) * trim_millis;
  }
}

static void *work(void *worker);

static void wake(struct worker *worker) {
  if (!worker->started) {
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstack(&attributes, worker->stack, STACK);
    worker->started = true;
    require(pthread_create(&worker->thread, &attributes, work, worker) == 0, "no more threads can be started");
  }
  sem_post(&worker->wanted);
}

static const struct run *after(const struct run *run) {
  return (const struct run *)((const uint32_t *)(run + 1) + run->words);
}

// An allocator hands the arena of a thread that has ended to the next one, so it has to be gone by then.
static void join_ended(uint32_t runs) {
  const struct run *run = (const struct run *)words;
  for (uint32_t i = 0; i < runs; i++, run = after(run)) {
    if (run->ends) {
      pthread_join(workers[run->worker].thread, NULL);
      workers[run->worker].started = false;
    }
  }
}

// Runs while no other thread plays.
static void next_window(void) {
  static struct window window;
  join_ended(window.runs);
  if (read(file, &window, sizeof window) != sizeof window) {
    over = true;
    sem_post(&workers[0].wanted);
    return;
  }
  ssize_t size = (ssize_t)(window.words * sizeof *words);
  require(window.words <= MAX_WINDOW_WORDS && read(file, words, (size_t)size) == size, "the plan is damaged");
  if (paced) {
    sleep_until(started + (int64_t)window.millis * MILLION);
  }
  trim_if_due(window.millis);
  int64_t bytes = resident(NULL);
  played += (int64_t)sizeof window + size;
  if (played >= next_point) {
    print("point %ld %ld\n", 1000 * played / plan_size, bytes);
    next_point = played + plan_size / POINTS;
  }
  uint32_t runs = running = window.runs;
  // The last wake may let the next window begin.
  for (const struct run *run = (const struct run *)words, *next; runs-- > 0; run = next) {
    next = after(run);
    workers[run->worker].run = run;
    wake(&workers[run->worker]);
  }
}

// Whoever ends a window starts the next, so one busy thread never waits for another. One that is about to end leaves
// that to the main thread.
static void *work(void *argument) {
  struct worker *worker = argument;
  for (bool ends = false; !ends;) {
    while (sem_wait(&worker->wanted) != 0) {
    }
    if (over) {
      break;
    }
    const struct run *run = worker->run;
    worker->run = NULL;
    if (run != NULL) {
      ends = run->ends;
      set_turn(true);
      play(run);
      set_turn(false);
    }
    if (run == NULL || ADD(running, -1) == 0) {
      ends ? (void)sem_post(&workers[0].wanted) : next_window();
    }
  }
  return NULL;
}

// The median of the clock's own cost.
static int64_t measure_clock(void) {
  enum { READS = 10001, LONGEST = 4096 };
  unsigned counts[LONGEST] = {0};
  for (int i = 0; i < READS; i++) {
    int64_t start = nanos(CLOCK_MONOTONIC), cost = nanos(CLOCK_MONOTONIC) - start;
    counts[cost < LONGEST ? cost : LONGEST - 1]++;
  }
  int64_t cost = 0;
  for (unsigned seen = counts[0]; seen <= READS / 2; seen += counts[++cost]) {
  }
  return cost;
}

static void prepare(const char *path) {
  file = open(path, O_RDONLY);
  statm = open("/proc/self/statm", O_RDONLY);
  plan_size = lseek(file, 0, SEEK_END);
  require(lseek(file, 0, SEEK_SET) == 0 && read(file, &plan, sizeof plan) == sizeof plan && plan.workers <= MAX_WORKERS,
          "the plan cannot be read");
  slots = map_own((plan.slots + 1) * sizeof *slots, (plan.slots + 1) * sizeof *slots);
  words = map_own(MAX_WINDOW_WORDS * sizeof *words, MAX_WINDOW_WORDS * sizeof *words);
  workers = map_own(plan.workers * sizeof *workers, plan.workers * sizeof *workers);
  for (uint32_t i = 0; i < plan.workers; i++) {
    sem_init(&workers[i].wanted, 0, 0);
    workers[i].stack = map_own(STACK, STACK_USED);
  }
  workers[0].started = true;
}

static void settle(int64_t millis) {
  enum { STEPS = 40 };
  int64_t start = nanos(CLOCK_MONOTONIC);
  next_trim = trim_millis;
  for (int64_t step = 1; step <= STEPS && millis > 0; step++) {
    sleep_until(start + millis * step / STEPS * MILLION);
    // In a long life, a trim follows sooner or later.
    trim_if_due(step == STEPS ? next_trim : millis * step / STEPS);
    print("settling %ld %ld\n", millis * step / STEPS, resident(NULL));
  }
}

int main(int count, char **arguments) {
  require(count == 6, "the player is started by 'tidemark replay'");
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  Dl_info info;
  require(dladdr(dlsym(RTLD_DEFAULT, "malloc"), &info) != 0, "it has no malloc");
  print("malloc %s\n", info.dli_fname);
  timed = strcmp(arguments[2], "timed") == 0;
  paced = strcmp(arguments[2], "paced") == 0;
  next_trim = trim_millis = strtoll(arguments[3], NULL, 10);
  most = strtoll(arguments[5], NULL, 10);
  prepare(arguments[1]);
  clock_cost = timed ? measure_clock() : 0;
  started = nanos(CLOCK_MONOTONIC);
  next_window();
  work(&workers[0]);
  for (unsigned row = 0; timed && row < MAX_ROWS; row++) {
    print("row %u %ld\n", row, row_nanos[row]);
  }
  print("played %ld %ld\n", busy, nanos(CLOCK_MONOTONIC) - started);
  print("settling 0 %ld\n", resident(NULL));
  settle(strtoll(arguments[4], NULL, 10));
  print("done %ld %ld\n", highest(), resident(NULL));
  _exit(0);
}
