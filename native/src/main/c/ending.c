// Keeps what tells later how the process died: a stall at the limit, its largest neighbour, an error, and a crash.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "hooks.h"

enum { MOST_PROCESSES = 256, STALL_ENDS_MILLIS = 10000, NAME_SIZE = sizeof((struct ending *)0)->other_name };

static uint64_t last_tick, last_wait, last_listing;
static long major_faults;

// Near its limit a process waits for its own code to be read again, and so does this thread.
static void watch_for_stall(struct ending *ending, uint64_t now) {
  struct rusage usage = {0};
  getrusage(RUSAGE_SELF, &usage);
  bool waited = usage.ru_majflt > major_faults || now - last_tick > 3ULL * TICK_MILLIS;
  major_faults = usage.ru_majflt;
  if (cgroup_nearly_full() && waited) {
    STORE(ending->stalled_since,
          ending->stalled_since != 0 ? ending->stalled_since : (uint32_t)(last_tick / TICK_MILLIS));
    last_wait = now;
  } else if (!cgroup_nearly_full() || now - last_wait > STALL_ENDS_MILLIS) {
    STORE(ending->stalled_since, 0);
  }
  last_tick = now;
}

// Processes of one name count together.
static void find_largest_other(struct ending *ending) {
  static struct program {
    char name[NAME_SIZE];
    uint32_t size, count;
  } programs[MOST_PROCESSES];
  memset(programs, 0, sizeof programs);
  struct program *largest = programs;
  char *next = (char *)cgroup_processes();
  for (long pid, seen = 0; seen < MOST_PROCESSES && (pid = strtol(next, &next, 10)) > 0; seen++) {
    char path[64], status[2048], name[NAME_SIZE] = "";
    snprintf(path, sizeof path, "/proc/%ld/status", pid);
    if (pid != getpid() && read_text(path, status, sizeof status) > 0 && sscanf(status, "Name: %15[^\n]", name) == 1) {
      struct program *program = programs;
      while (program->count > 0 && strcmp(program->name, name) != 0) {
        program++;
      }
      memcpy(program->name, name, NAME_SIZE);
      program->size += (uint32_t)figure_in(status, "\nRssAnon:");
      program->count++;
      largest = program->size > largest->size ? program : largest;
    }
  }
  STORE(ending->largest_other, largest->size);
  STORE(ending->other_count, largest->count);
  for (size_t i = 0; i < NAME_SIZE; i++) {
    STORE(ending->other_name[i], largest->name[i]);
  }
}

void ending_tick(uint64_t now) {
  struct ending *ending = &state->header.ending;
  watch_for_stall(ending, now);
  uint64_t others = ending->anonymous > ending->own_anonymous ? ending->anonymous - ending->own_anonymous : 0;
  if (others > kib(state->header.limit) / 10 && now - last_listing >= 1000) {
    last_listing = now;
    find_largest_other(ending);
  }
}

static uint32_t ticks(void) { return (uint32_t)(LOAD(state->header.elapsed) / TICK_MILLIS) + 1; }

void ending_note_error(enum error_kind kind) {
  if (tracking()) {
    STORE(state->header.ending.error, (uint8_t)kind);
    STORE(state->header.ending.error_at, ticks());
    writer_tick();
  }
}

// A child of vfork shares the state, and its end is not ours.
static bool note_end(enum end_kind how, int status) {
  bool ours = tracking() && LOAD(state->header.pid) == (uint64_t)getpid();
  if (ours) {
    STORE(state->header.ending.exit_status, (uint8_t)status);
    STORE(state->header.ending.how, (uint8_t)how);
    STORE(state->header.ending.ended_at, ticks());
  }
  return ours;
}

// The JVM calls this at the end of its crash report, and so does a library that gives up.
void hook_abort(void) {
  if (note_end(BY_ABORT, 0)) {
    writer_await_exit();
  }
  ONWARD(F_abort, __typeof__(&abort))();
}

// The JVM ends in this way under ExitOnOutOfMemoryError, and after a crash if it is to leave no core.
void hook_quick_exit(int status) {
  if (note_end(BY_QUICK_EXIT, status)) {
    writer_await_exit();
  }
  ONWARD(F__exit, __typeof__(&_exit))(status);
}

static bool notice_expected;

void ending_expect_notice(bool expected) { STORE(notice_expected, expected); }

#ifdef __GLIBC__
// Under ExitOnOutOfMemoryError an older JVM calls exit with 3, but without the notice that System.exit gives to agents.
static void note_exit(int status, __attribute__((unused)) void *nothing) {
  note_end(status == 3 && LOAD(notice_expected) ? BY_QUICK_EXIT : BY_EXIT, status);
}
#endif

void ending_start(void) {
  last_tick = last_listing = 0;
  state->header.ending.recorded = 1;
#ifdef __GLIBC__
  static bool registered;
  registered = registered || on_exit(note_exit, NULL) == 0;
#endif
}
