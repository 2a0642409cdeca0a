// The files, with a disk that can be made to hang and a clock whose ticks can be kept from the writer.
#include <fcntl.h>
#include <malloc.h>
#include <sys/mman.h>
#include <unistd.h>

#include "check.h"
#include "trace.h"

static const char *const STATE = "test.state", *const TRACE = "stalled.mt";

static bool disk_hangs, writer_hangs, no_ticks;

// The linker sends the tracker's calls here.
// NOLINTBEGIN(bugprone-reserved-identifier)
bool __real_write_at(int file, const void *bytes, size_t size, uint64_t offset);
void __real_writer_tick(void);

bool __wrap_write_at(int file, const void *bytes, size_t size, uint64_t offset) {
  while (LOAD(disk_hangs)) {
    STORE(writer_hangs, true);
    usleep(1000);
  }
  return __real_write_at(file, bytes, size, offset);
}

void __wrap_writer_tick(void) {
  if (!LOAD(no_ticks)) {
    __real_writer_tick();
  }
}
// NOLINTEND(bugprone-reserved-identifier)

static void start_with_a_file(void) {
  tracker_stop();
  unlink(STATE);
  CHECK_EQUAL(tracker_start(&(struct options){.path = STATE}), STARTED);
}

// Waits until the file gives the worker this many bytes, and as many in its stacks.
static void await_in_file(int64_t bytes) {
  static struct state saved;
  size_t owner = (size_t)(the_worker() - state->owners);
  int file = open(STATE, O_RDONLY);
  for (int64_t live = -1, in_stacks = -1; live != bytes || in_stacks != bytes; usleep(1000)) {
    CHECK_EQUAL(pread(file, &saved, offsetof(struct state, frames), 0), offsetof(struct state, frames));
    live = saved.owners[owner].live + (int32_t)saved.pending[0][owner];
    in_stacks = 0;
    for (const struct site *site = saved.sites; site < saved.sites + MAX_SITES; site++) {
      in_stacks += site->owner == owner && site->kind == MALLOCED ? site->live.bytes : 0;
    }
  }
  close(file);
}

void saves_a_burst_without_waiting_for_a_tick(void) {
  start_with_a_file();
  STORE(no_ticks, true);
  usleep(20000);
  void *block = worker->allocate(0, 3 * MIB);
  await_in_file((int64_t)malloc_usable_size(block));
  worker->release(0, block);
  STORE(no_ticks, false);
  await_in_file(0);
}

void goes_on_while_the_disk_hangs(void) {
  start_with_a_file();
  unlink(TRACE);
  CHECK(trace_start(&(struct trace_options){.path = TRACE, .limit = 64 * MIB}) == NULL);
  STORE(disk_hangs, true);
  while (!LOAD(writer_hangs)) {
    usleep(1000);
  }
  void *block = worker->allocate(0, 3 * MIB);
  worker->unmap(worker->map(NULL, MIB, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS), MIB);
  // Records of ranges are the longest that cost no allocation, and fill the backlog soonest.
  for (uintptr_t i = 0; LOAD(trace.dropped) == 0; i++) {
    record_range(R_UNMAP, (void *)(i % 2 << 46), 1UL << 45, 0, false);
  }
  STORE(disk_hangs, false);
  await_in_file((int64_t)malloc_usable_size(block));
  worker->release(0, block);
  trace_stop(STOPPED);

  static struct trace_header saved;
  int file = open(TRACE, O_RDONLY);
  CHECK_EQUAL(read(file, &saved, sizeof saved), sizeof saved);
  CHECK(saved.dropped > 0 && saved.size > 16 * MIB);
  CHECK_EQUAL(lseek(file, 0, SEEK_END), saved.size);
  close(file);
}
