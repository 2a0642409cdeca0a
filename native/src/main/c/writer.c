// The one thread that writes the state file and the malloc trace, so that no thread of the program waits for a disk.
//
// It copies what has changed at each tick. When memory moves out of the range that it has seen since that tick, it is
// woken at once and copies every few milliseconds, so that the burst which kills the process is in the file.
#include <semaphore.h>
#include <sys/prctl.h>
#include <time.h>
#include <unistd.h>

#include "trace.h"

enum { PAUSE_MICROS = 4000, EXIT_MILLIS = 2000 };

static sem_t wanted;
static int64_t wake_below = INT64_MIN, wake_above = INT64_MAX;
static bool tick_due, exiting, exit_saved;

void writer_prepare(void) { sem_init(&wanted, 0, 0); }

static void set_range(int64_t low, int64_t high) {
  STORE(wake_below, low);
  STORE(wake_above, high);
}

void writer_notice(int64_t held) {
  if (UNLIKELY(held > LOAD(wake_above) || held < LOAD(wake_below))) {
    set_range(INT64_MIN, INT64_MAX);
    sem_post(&wanted);
  }
}

void writer_tick(void) {
  STORE(tick_due, true);
  sem_post(&wanted);
}

static int64_t total_held(void) { return LOAD(state->owners[TOTAL].live) + LOAD(state->owners[TOTAL].mapped); }

void *run_writer(__attribute__((unused)) void *nothing) {
  prctl(PR_SET_NAME, "tidemark-writer");
  int64_t low = 0, high = 0;
  while (tracking()) {
    while (sem_trywait(&wanted) == 0) {
    }
    bool last = ACQUIRE(exiting);
    bool tick = __atomic_exchange_n(&tick_due, false, __ATOMIC_ACQUIRE) || last;
    int64_t held = total_held();
    bool moved = held < low || held > high;
    low = tick || held < low ? held : low;
    high = tick || held > high ? held : high;
    bool has_file = state_save();
    trace_save(tick);
    PUBLISH(exit_saved, last);
    if ((has_file && moved) || tracing()) {
      usleep(PAUSE_MICROS);
    } else if (tracking()) {
      set_range(has_file ? low : INT64_MIN, has_file ? high : INT64_MAX);
      writer_notice(total_held());
      sem_wait(&wanted);
    }
  }
  set_range(INT64_MIN, INT64_MAX);
  return NULL;
}

// A disk that hangs must not keep the process from ending.
void writer_await_exit(void) {
  PUBLISH(exiting, true);
  writer_tick();
  for (uint64_t end = millis(CLOCK_MONOTONIC) + EXIT_MILLIS;
       tracking() && !ACQUIRE(exit_saved) && millis(CLOCK_MONOTONIC) < end;) {
    usleep(200);
  }
}
