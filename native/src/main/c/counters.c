// Exact counters. A busy thread gathers small changes in a row of its own, and adds them to the shared counters once
// they reach PENDING_BYTES. Readers add the rows, so live figures are exact; only peaks can be off, by that much.
#include <errno.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "tracker.h"

// Most threads of a JVM allocate a few blocks as they start and no more. They would use up the rows.
enum { CALLS_BEFORE_ROW = 256, ROWS_CHECKED_PER_TICK = 64 };

static int row_threads[MAX_THREADS];
static unsigned rows_used;

static void raise_peak(struct owner *owner, int64_t held, int64_t blocks) {
  for (int64_t peak = LOAD(owner->peak); held > peak;) {
    if (SWAP_IF(owner->peak, peak, held)) {
      STORE(owner->blocks_at_peak, blocks);
      STORE(owner->peak_time, LOAD(state->header.elapsed));
      return;
    }
  }
}

// Returns what the owner holds now.
static int64_t change(struct owner *owner, int64_t bytes, int64_t blocks, int64_t mapped) {
  int64_t live = bytes == 0 ? LOAD(owner->live) : ADD(owner->live, bytes);
  blocks = blocks == 0 ? LOAD(owner->blocks) : ADD(owner->blocks, blocks);
  int64_t held = live + (mapped == 0 ? LOAD(owner->mapped) : ADD(owner->mapped, mapped));
  if (bytes + mapped > 0) {
    raise_peak(owner, held, blocks);
  }
  return held;
}

static void share(unsigned index, int64_t bytes, int64_t blocks, int64_t mapped) {
  struct owner *owner = &state->owners[index % MAX_OWNERS];
  int64_t peak = LOAD(state->owners[TOTAL].peak);
  if (LOAD(owner->saved_at) != peak) {
    STORE(owner->saved_live, LOAD(owner->live));
    STORE(owner->saved_mapped, LOAD(owner->mapped));
    PUBLISH(owner->saved_at, peak);
  }
  change(owner, bytes, blocks, mapped);
  writer_notice(change(&state->owners[TOTAL], bytes, blocks, mapped));
}

static int64_t bytes_of(int64_t pending) { return (int32_t)pending; }
static int64_t blocks_of(int64_t pending) { return (pending - bytes_of(pending)) / ONE_BLOCK; }

static void take_row(void) {
  // A child of vfork shares this thread's memory under another id.
  if ((uint64_t)getpid() != LOAD(state->header.pid)) {
    return;
  }
  int thread = (int)syscall(SYS_gettid);
  for (unsigned row = 0; row < MAX_THREADS; row++) {
    int nobody = 0;
    if (LOAD(row_threads[row]) == 0 && SWAP_IF(row_threads[row], nobody, thread)) {
      for (unsigned used = LOAD(rows_used); used <= row && !SWAP_IF(rows_used, used, row + 1);) {
      }
      self.row = state->pending[row];
      return;
    }
  }
}

void count(unsigned owner, int64_t bytes, int64_t blocks) {
  if (self.row == NULL) {
    share(owner, bytes, blocks, 0);
    if (++self.slow_calls % CALLS_BEFORE_ROW == 0) {
      take_row();
    }
    return;
  }
  int64_t pending = LOAD(self.row[owner]);
  bytes += bytes_of(pending);
  blocks += blocks_of(pending);
  if (bytes > -PENDING_BYTES && bytes < PENDING_BYTES) {
    STORE(self.row[owner], blocks * ONE_BLOCK + bytes);
  } else {
    STORE(self.row[owner], 0);
    share(owner, bytes, blocks, 0);
  }
}

void count_mapped(unsigned owner, int64_t bytes) { share(owner, 0, 0, bytes); }

// A thread allocates until its very end, after every destructor, so its row is taken back only once it is gone.
static void reclaim(unsigned row) {
  int thread = ACQUIRE(row_threads[row]);
  if (thread == 0 || syscall(SYS_tgkill, getpid(), thread, 0) == 0 || errno != ESRCH) {
    return;
  }
  for (unsigned owner = 1; owner < MAX_OWNERS; owner++) {
    int64_t pending = LOAD(state->pending[row][owner]);
    if (pending != 0) {
      STORE(state->pending[row][owner], 0);
      share(owner, bytes_of(pending), blocks_of(pending), 0);
    }
  }
  PUBLISH(row_threads[row], 0);
}

// For each owner, the sum of the threads' rows.
void counters_pending(int64_t *sums, unsigned owners) {
  unsigned rows = LOAD(rows_used);
  for (unsigned owner = 0; owner < owners; owner++) {
    uint64_t sum = 0;
    for (unsigned row = 0; row < rows; row++) {
      sum += (uint64_t)LOAD(state->pending[row][owner]);
    }
    sums[owner] = (int64_t)sum;
  }
}

// Takes back rows, and gives each owner's live bytes.
void counters_tick(int64_t live[MAX_OWNERS]) {
  static unsigned next;
  unsigned rows = LOAD(rows_used);
  for (unsigned i = 0; i < rows && i < ROWS_CHECKED_PER_TICK; i++) {
    reclaim(next++ % rows);
  }
  live[TOTAL] = 0;
  unsigned owners = modules_owners();
  for (unsigned owner = 1; owner < MAX_OWNERS; owner++) {
    live[owner] = LOAD(state->owners[owner].live);
    for (unsigned row = 0; row < rows && owner < owners; row++) {
      live[owner] += bytes_of(LOAD(state->pending[row][owner]));
    }
    live[TOTAL] += live[owner];
  }
}
