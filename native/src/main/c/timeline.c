// RSS, the cgroup's usage and the largest owners, tick by tick. Each slower ring keeps its period's highest tick, so
// that thinning loses no peak.
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "tracker.h"

// A minute, an hour, a day and two weeks.
static const struct ring {
  uint64_t period;
  unsigned length;
} rings[] = {{TICK_MILLIS, 600}, {5000, 720}, {60000, 1440}, {1200000, 1008}};

static uint64_t origin;

static void add_holding(struct tick *tick, int64_t bytes, enum kind kind, unsigned owner) {
  uint64_t entry = bytes <= 0 ? 0 : (uint64_t)bytes << 8 | (uint64_t)kind << 7 | owner;
  for (size_t i = 0; i < TICK_OWNERS && entry != 0; i++) {
    if (entry > tick->owners[i]) {
      uint64_t smaller = tick->owners[i];
      tick->owners[i] = entry;
      entry = smaller;
    }
  }
}

static void record(struct tick tick) {
  struct tick *ring = state->ticks;
  uint64_t time = tick.time;
  tick.time = 0;
  for (size_t i = 0; i < COUNT(rings); ring += rings[i++].length) {
    struct tick *slot = &ring[time / rings[i].period % rings[i].length];
    if (slot->time == 0 || slot->time / rings[i].period != time / rings[i].period || tick.rss >= slot->rss) {
      PUBLISH(slot->time, 0);
      *slot = tick;
      PUBLISH(slot->time, time);
      state_changed(slot, sizeof *slot);
    }
  }
}

static void record_heap(uint64_t time) {
  struct heap_tick tick = {0};
  struct heap_tick *ring = state->heap_ticks;
  bool known = heap_counters_read(&tick);
  for (size_t i = 0; known && i < COUNT(rings); ring += rings[i++].length) {
    struct heap_tick *slot = &ring[time / rings[i].period % rings[i].length];
    if (slot->time == 0 || slot->time / rings[i].period != time / rings[i].period || tick.survived <= slot->survived) {
      PUBLISH(slot->time, 0);
      *slot = tick;
      PUBLISH(slot->time, time);
      state_changed(slot, sizeof *slot);
    }
  }
}

void timeline_tick(void) {
  struct tick tick = {.time = millis(CLOCK_MONOTONIC) - origin + 1};
  tick.rss = read_number("/proc/self/statm", 1) * (uint64_t)getpagesize();
  struct header *header = &state->header;
  if (tick.time / 1000 != LOAD(header->elapsed) / 1000 || LOAD(header->elapsed) == 0) {
    STORE(header->limit, cgroup_limit());
  }
  tick.cgroup = cgroup_usage();
  struct stat tasks;
  tick.threads = stat("/proc/self/task", &tasks) == 0 && tasks.st_nlink > 2 ? tasks.st_nlink - 2 : 0;
  int64_t live[MAX_OWNERS];
  counters_tick(live);
  tick.tracked = (uint64_t)(live[TOTAL] + LOAD(state->owners[TOTAL].mapped));
  for (unsigned owner = 1; owner < MAX_OWNERS; owner++) {
    add_holding(&tick, live[owner], MALLOCED, owner);
    add_holding(&tick, LOAD(state->owners[owner].mapped), MAPPED, owner);
  }
  record(tick);
  record_heap(tick.time);

  ending_tick(tick.time);
  STORE(header->elapsed, tick.time);
  STORE(header->rss, tick.rss);
  STORE(header->peak_rss, tick.rss > header->peak_rss ? tick.rss : header->peak_rss);
  smaps_consider(tick.time, tick.rss, live[TOTAL]);
}

void timeline_start(void) {
  origin = millis(CLOCK_MONOTONIC);
  state->header.started = millis(CLOCK_REALTIME);
  state->header.heap_sampling = SAMPLING_NOT_YET;
  cgroup_find();
  ending_start();
  smaps_reset();
}
