// The chunks of the malloc trace on their way from the lanes to the file. A lane fills one in memory and then takes
// another, and the writer copies them out. The lock here is never held while the disk is used.
#include <sched.h>

#include "trace.h"

// This many full chunks, 16 MiB, may wait for the disk. The first few stay resident, and the rest are given back.
enum { MAX_WAITING = 1024, CHUNKS = MAX_LANES + MAX_WAITING, RESIDENT = 256, NOT_SAVED = -1 };

enum use { FREE, FILLING, FULL };

static struct chunk *chunks;
static uint8_t uses[CHUNKS];
static struct place {
  uint64_t offset;
  uint64_t epoch;
  int32_t saved;  // the bytes of its records that are in the file; the writer's
  bool amended;
} places[CHUNKS];

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static uint16_t queue[CHUNKS];  // those that have a place in the file, in its order
static unsigned queued, waiting;
static uint64_t next_offset, limit;

bool chunks_start(uint64_t file_limit) {
  if (chunks == NULL && (chunks = map_private(CHUNKS * sizeof *chunks)) == NULL) {
    return false;
  }
  state_own(chunks, CHUNKS * sizeof *chunks);
  bool was_busy = lock_outside_hooks(&lock);
  next_offset = sizeof(struct trace_header);
  limit = file_limit;
  unlock_outside_hooks(&lock, was_busy);
  return true;
}

// A lane keeps its chunk even past the end of a trace, since its thread may be in the middle of a record.
void chunks_stop(void) {
  bool was_busy = lock_outside_hooks(&lock);
  for (size_t i = 0; i < CHUNKS; i++) {
    STORE(uses[i], LOAD(uses[i]) == FULL ? FREE : LOAD(uses[i]));
  }
  queued = 0;
  STORE(waiting, 0);
  unlock_outside_hooks(&lock, was_busy);
  drop_pages(chunks, CHUNKS * sizeof *chunks);
}

static struct chunk *take(struct chunk *full, struct chunk_start start, uint64_t for_epoch) {
  if (full != NULL) {
    bool to_save = places[full - chunks].epoch == for_epoch;
    PUBLISH(uses[full - chunks], to_save ? FULL : FREE);
    STORE(waiting, waiting + to_save);
  }
  size_t index = 0;
  while (LOAD(uses[index]) != FREE) {
    index++;
  }
  STORE(uses[index], FILLING);
  places[index] = (struct place){.offset = next_offset, .epoch = for_epoch, .saved = NOT_SAVED};
  next_offset += CHUNK_SIZE;
  queue[queued++] = (uint16_t)index;
  start.begun = trace_now();
  chunks[index].start = start;
  return &chunks[index];
}

// Gives a lane a new chunk for its full one, if any. NULL if the disk is too far behind, or the trace has ended.
struct chunk *chunks_next(struct chunk *full, struct chunk_start start, uint64_t for_epoch) {
  struct chunk *next = NULL;
  // The writer may only be short of a processor.
  if (LOAD(waiting) > MAX_WAITING / 4) {
    sched_yield();
  }
  pthread_mutex_lock(&lock);
  if (LOAD(trace_epoch) == for_epoch) {
    if (next_offset + CHUNK_SIZE > limit) {
      trace_end(TRACE_FULL);
    } else if (waiting >= MAX_WAITING) {
      ADD(trace.dropped, 1);
    } else {
      next = take(full, start, for_epoch);
    }
  }
  pthread_mutex_unlock(&lock);
  return next;
}

// A record that may be in the file already has changed.
void chunks_amend(const uint8_t *byte) { STORE(places[(size_t)(byte - (uint8_t *)chunks) / CHUNK_SIZE].amended, true); }

// A kill may fall within a write. A chunk that is cut off at the end of the file is not read, and one that grows in
// place gets its records before their length.
static bool save(int file, size_t index) {
  struct chunk *chunk = &chunks[index];
  struct place *place = &places[index];
  uint32_t used = ACQUIRE(chunk->start.used);
  bool amended = __atomic_exchange_n(&place->amended, false, __ATOMIC_ACQUIRE);
  bool saved = true;
  if (place->saved == NOT_SAVED) {
    saved = write_at(file, chunk, CHUNK_SIZE, place->offset);
    STORE(trace.size, saved ? place->offset + CHUNK_SIZE : trace.size);
  } else if (place->saved != (int32_t)used || amended) {
    saved = write_at(file, chunk->records, used, place->offset + sizeof chunk->start) &&
            write_at(file, &used, sizeof used, place->offset);
  }
  place->saved = (int32_t)used;
  return saved;
}

bool chunks_save(int file) {
  static bool done[CHUNKS];
  bool was_busy = lock_outside_hooks(&lock);
  unsigned count = queued;
  unlock_outside_hooks(&lock, was_busy);
  bool saved = true;
  for (unsigned i = 0; i < count; i++) {
    done[i] = ACQUIRE(uses[queue[i]]) == FULL;
    saved = saved && save(file, queue[i]);
    if (done[i] && queue[i] >= RESIDENT) {
      drop_pages(&chunks[queue[i]], CHUNK_SIZE);
    }
  }
  was_busy = lock_outside_hooks(&lock);
  unsigned kept = 0;
  for (unsigned i = 0; i < queued; i++) {
    if (i < count && done[i]) {
      STORE(uses[queue[i]], FREE);
      STORE(waiting, waiting - 1);
    } else {
      queue[kept++] = queue[i];
    }
  }
  queued = kept;
  unlock_outside_hooks(&lock, was_busy);
  return saved;
}
