// Starts and stops tracking, and its three threads. The clock never waits for the JVM, the loader or a disk, so the
// timeline goes on through a long collection. The helper does all that may wait for the first two, and the writer all
// that may wait for a disk.
#include "tracker.h"

#include <semaphore.h>
#include <signal.h>
#include <sys/prctl.h>
#include <time.h>
#include <unistd.h>

#include "hooks.h"
#include "modules.h"
#include "shadow.h"
#include "trace.h"
#include "vmstructs.h"

enum { STACK_SIZE = 1 << 20, FIRST_READER_MILLIS = 15000, SETTLE_MILLIS = 1000, REST_AT_LIMIT = 30000 };

_Thread_local struct thread self THREAD_MODEL = {.last_owner = OWNER_RUNTIME};
uint64_t epoch;
pthread_mutex_t tables = PTHREAD_MUTEX_INITIALIZER;

static pthread_mutex_t control = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t stopped = PTHREAD_COND_INITIALIZER;
static bool running;  // under `control`; true until the helper has cleaned up
static bool leased;
static pthread_t clock_thread, writer_thread;
static sem_t helper_wanted;

// From here on the hooks only pass calls on.
static void switch_off(void) {
  for (uint64_t now = LOAD(epoch); (now & 1) && !SWAP_IF(epoch, now, now + 1);) {
  }
  sem_post(&helper_wanted);
  writer_tick();
}

void tracker_wake_helper(void) { sem_post(&helper_wanted); }

static void *run_clock(__attribute__((unused)) void *nothing) {
  prctl(PR_SET_NAME, "tidemark-clock");
  uint64_t start = millis(CLOCK_MONOTONIC);
  bool had_reader = false;
  while (tracking()) {
    timeline_tick();
    sampler_tick();
    vm_forget_pages();
    writer_tick();
    tracker_wake_helper();
    uint64_t age = millis(CLOCK_MONOTONIC) - start;
    if (leased && state_has_reader()) {
      had_reader = true;
    } else if (leased && (had_reader || age > FIRST_READER_MILLIS)) {
      switch_off();
    }
    usleep((useconds_t)(1000 * (TICK_MILLIS - age % TICK_MILLIS)));
  }
  return NULL;
}

static void reset_tables(void) {
  pthread_mutex_lock(&tables);
  sampler_reset();
  sites_reset();
  ranges_reset();
  children_reset();
  pthread_mutex_unlock(&tables);
  shadow_reset();
  unwind_reset();
}

static void clean_up(void) {
  trace_stop(STOPPED);
  state_close();
  reset_tables();
}

// At the limit the kernel evicts code, and kills only once it finds nothing more to evict. A thread that keeps calling
// into the JVM or the loader reads their code back in, and so puts off the kill while the program hangs.
static bool resting(uint64_t last_work, uint64_t now) {
  return cgroup_nearly_full() && last_work != 0 && now - last_work < REST_AT_LIMIT;
}

static void *run_helper(__attribute__((unused)) void *nothing) {
  prctl(PR_SET_NAME, "tidemark-helper");
  uint64_t next_check = millis(CLOCK_MONOTONIC) + SETTLE_MILLIS;
  bool settled = false;
  uint64_t last_round = 0, last_work = 0;
  while (tracking()) {
    sites_name_frames();
    uint64_t now = millis(CLOCK_MONOTONIC);
    if (now - last_round >= TICK_MILLIS / 2) {
      last_round = now;
      bool rests = resting(last_work, now);
      // The loader may have been binding a slot while it was patched, so all are checked again a little later. Those
      // that had to be left to it are checked from then on.
      enum scope scope = rests || now < next_check ? IF_CHANGED : settled ? UNFINISHED : ALL;
      bool changed = modules_scan(scope);
      next_check = changed || scope != IF_CHANGED ? now + SETTLE_MILLIS : next_check;
      settled = !changed && (settled || scope == ALL);
      if (!rests) {
        last_work = now;
        java_read_figures();
      }
    }
    sem_wait(&helper_wanted);
  }
  modules_stop();
  java_leave();
  pthread_join(clock_thread, NULL);
  pthread_join(writer_thread, NULL);
  pthread_mutex_lock(&control);
  clean_up();
  running = false;
  pthread_cond_broadcast(&stopped);
  pthread_mutex_unlock(&control);
  return NULL;
}

// The program's signals must reach its own threads.
static bool start_thread(pthread_t *thread, void *(*run)(void *)) {
  sigset_t blocked, before;
  sigfillset(&blocked);
  sigdelset(&blocked, SIGSEGV);
  sigdelset(&blocked, SIGBUS);
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, STACK_SIZE);
  pthread_sigmask(SIG_SETMASK, &blocked, &before);
  bool started = pthread_create(thread, &attributes, run, NULL) == 0;
  pthread_sigmask(SIG_SETMASK, &before, NULL);
  pthread_attr_destroy(&attributes);
  return started;
}

// The child has none of our threads, perhaps a lock that one of them held, and the parent's file.
static void after_fork_in_child(void) {
  STORE(epoch, (LOAD(epoch) + 1) & ~1ULL);
  trace_forget();
  if (state != NULL) {
    state_forget();
  }
}

static void once(void) {
  sem_init(&helper_wanted, 0, 0);
  writer_prepare();
  segments_keep_resident();
  pthread_atfork(NULL, NULL, after_fork_in_child);
}

static enum outcome start(const struct options *options) {
  if (getpagesize() != PAGE) {
    return OTHER_PAGE_SIZE;
  }
  if (!blocks_start()) {
    return UNKNOWN_ALLOCATOR;
  }
  if (!state_open(options->path)) {
    return NO_MEMORY;
  }
  // A thread that was inside a hook at the last stop may have written since.
  reset_tables();
  state->header.pid = (uint64_t)getpid();
  state->header.from_start = options->from_start;
  state->header.leased = leased = options->leased;
  java_describe();
  timeline_start();
  modules_start();
  PUBLISH(state->header.status, RUNNING);
  PUBLISH(epoch, LOAD(epoch) + 1);
  modules_scan(ALL);
  state_save();

  pthread_t helper;
  bool has_clock = start_thread(&clock_thread, run_clock);
  bool has_writer = start_thread(&writer_thread, run_writer);
  if (has_clock && has_writer && start_thread(&helper, run_helper)) {
    pthread_detach(helper);
    running = true;
    return STARTED;
  }
  switch_off();
  modules_stop();
  if (has_clock) {
    pthread_join(clock_thread, NULL);
  }
  if (has_writer) {
    pthread_join(writer_thread, NULL);
  }
  clean_up();
  return NO_THREAD;
}

static void await_clean_up(void) {
  while (running && !tracking()) {
    pthread_cond_wait(&stopped, &control);
  }
}

// Starting again while it runs changes nothing.
enum outcome tracker_start(const struct options *options) {
  static pthread_once_t first = PTHREAD_ONCE_INIT;
  pthread_once(&first, once);
  pthread_mutex_lock(&control);
  await_clean_up();
  enum outcome outcome = running ? STARTED : start(options);
  pthread_mutex_unlock(&control);
  return outcome;
}

void tracker_stop(void) {
  pthread_mutex_lock(&control);
  if (running) {
    switch_off();
    await_clean_up();
  }
  pthread_mutex_unlock(&control);
}

// Tells an exit from a kill.
__attribute__((destructor)) static void at_exit(void) {
  if (tracking()) {
    PUBLISH(state->header.status, EXITED);
    trace_exit();
    writer_await_exit();
  }
}
