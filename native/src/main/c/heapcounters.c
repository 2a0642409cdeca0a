// Copies the JVM's own counters of its heap and its collections into the timeline. Reading them involves no thread of
// the JVM, so they go on through a long collection. PerfData.java draws their layout.
#include <string.h>

#include "vmstructs.h"

enum { READY_AT = 7, FIRST_ENTRY_AT = 24, NAME_AT = 4, DATA_AT = 16, MAX_ENTRIES = 4096, COLLECTORS = 3 };
enum { EDEN, FROM_SPACE, TO_SPACE, OLD, RUNS, TIMES = RUNS + COLLECTORS, FREQUENCY = TIMES + COLLECTORS, COUNTERS };

static const char *const names[COUNTERS] = {"sun.gc.generation.0.space.0.used",
                                            "sun.gc.generation.0.space.1.used",
                                            "sun.gc.generation.0.space.2.used",
                                            "sun.gc.generation.1.space.0.used",
                                            "sun.gc.collector.0.invocations",
                                            "sun.gc.collector.1.invocations",
                                            "sun.gc.collector.2.invocations",
                                            "sun.gc.collector.0.time",
                                            "sun.gc.collector.1.time",
                                            "sun.gc.collector.2.time",
                                            "sun.os.hrt.frequency"};
static uintptr_t places[COUNTERS];
static char collectors[sizeof state->header.collectors];
static bool searched;
static uint64_t collections;

static void copy_string(char *into, size_t size, uintptr_t from) {
  size_t length = 0;
  while (length < size - 1 && (into[length] = (char)vm_read(from + length, 1)) != '\0') {
    length++;
  }
  into[length] = '\0';
}

// The JVM makes its counters while it starts, and then marks them as ready.
static void search(void) {
  uintptr_t start = vm_get(0, COUNTERS_START);
  searched = start != 0 && vm_read(start + READY_AT, 1) != 0;
  uintptr_t entry = start + vm_read(start + FIRST_ENTRY_AT, 4);
  for (unsigned i = 0; searched && i < MAX_ENTRIES && entry < vm_get(0, COUNTERS_END); i++) {
    char name[48];
    copy_string(name, sizeof name, entry + vm_read(entry + NAME_AT, 4));
    uintptr_t data = entry + vm_read(entry + DATA_AT, 4);
    for (size_t counter = 0; counter < COUNTERS; counter++) {
      places[counter] = strcmp(name, names[counter]) == 0 ? data : places[counter];
    }
    if (strncmp(name, "sun.gc.collector.", 17) == 0 && strstr(name, ".name") != NULL) {
      copy_string(collectors + strlen(collectors), sizeof collectors - strlen(collectors), data);
    }
    entry += vm_read(entry, 4);
  }
}

static uint64_t value(size_t counter) { return vm_read(places[counter], 8); }

bool heap_counters_read(struct heap_tick *tick) {
  if (!searched) {
    search();
  }
  if (places[OLD] == 0) {
    return false;
  }
  if (state->header.collectors[0] == '\0') {
    memcpy(state->header.collectors, collectors, sizeof collectors);
  }
  uint64_t runs = 0, time = 0;
  for (size_t i = 0; i < COLLECTORS; i++) {
    tick->runs[i] = (uint32_t)value(RUNS + i);
    runs += tick->runs[i];
    time += value(TIMES + i);
  }
  tick->eden = (uint32_t)(value(EDEN) >> 10);
  tick->survived = (uint32_t)((value(FROM_SPACE) + value(TO_SPACE) + value(OLD)) >> 10);
  tick->collecting = value(FREQUENCY) < 1000 ? 0 : (uint32_t)(time / (value(FREQUENCY) / 1000));
  STORE(collections, runs);
  return true;
}

uint64_t heap_collections(void) { return LOAD(collections); }
