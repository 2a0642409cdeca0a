// Writes the records of the malloc trace. A thread has a lane to itself until it ends, and writes it with no lock. Lane
// 0 is shared, by those that find none free and those that have ended.
#include <errno.h>
#include <sched.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "trace.h"

#define INLINE static inline __attribute__((always_inline))

// The longest record, after a change of thread and of name, and the bytes that a number's store spills.
enum { ROOM = 128, EARLY_RECORDS = 16, LATER_READS = 3 };

struct lane {
  struct chunk *buffer;
  uint64_t epoch;
  uint64_t time, address;  // of the last record
  uint32_t used, sequence, thread;
  bool taken;
  // HotSpot writes a block's header after malloc has returned, so the type is filled in at the thread's next record, or
  // by the writer if the thread has gone quiet.
  bool typing;
  uint8_t later_reads;
  uint8_t *type;
  const void *block;
  size_t size;
} __attribute__((aligned(128)));

static struct lane lanes[MAX_LANES];
static pthread_mutex_t shared = PTHREAD_MUTEX_INITIALIZER;
static pthread_key_t at_thread_end;
static unsigned lanes_used;

INLINE uint8_t *number(uint8_t *at, uint64_t value) {
  unsigned length = (unsigned)(70 - __builtin_clzll(value | 1)) * 37 >> 8;  // a seventh
  uint64_t word = (value << 1 | 1) << (length - 1);
  memcpy(at, &word, sizeof word);
  return at + length;
}

INLINE uint8_t *address(struct lane *lane, uint8_t *at, const void *block) {
  uint64_t now = (uintptr_t)block & ADDRESS_BITS;
  int64_t difference = (int64_t)(now - lane->address);
  lane->address = now;
  return number(at, (uint64_t)difference << 1 ^ (uint64_t)(difference >> 63));
}

INLINE uint8_t *head(struct lane *lane, enum record kind) {
  uint8_t *at = lane->buffer->records + lane->used;
  uint64_t now = trace_now();
  uint64_t passed = now > lane->time ? now - lane->time : 0;
  lane->time += passed;
  *at = (uint8_t)kind;
  return number(at + 1, passed);
}

INLINE void publish(struct lane *lane, const uint8_t *end) {
  lane->used = (uint32_t)(end - lane->buffer->records);
  PUBLISH(lane->buffer->start.used, lane->used);
}

static bool try_typing(struct lane *lane) { return !__atomic_test_and_set(&lane->typing, __ATOMIC_ACQUIRE); }

static void fill_in_type(struct lane *lane, const void *known_live) {
  while (!try_typing(lane)) {
    sched_yield();
  }
  uint8_t type = nmt_type(lane->block, lane->size, known_live);
  if (type != NO_TYPE) {
    *lane->type = type;
    chunks_amend(lane->type);
  }
  STORE(lane->type, NULL);
  PUBLISH(lane->typing, false);
}

void lanes_tick(void) {
  for (struct lane *lane = lanes; tracing() && lane < lanes + ACQUIRE(lanes_used); lane++) {
    if (LOAD(lane->type) != NULL && try_typing(lane)) {
      uint8_t *place = ACQUIRE(lane->type);
      if (place != NULL && lane->later_reads < LATER_READS && LOAD(lane->epoch) == LOAD(trace_epoch)) {
        uint8_t type = nmt_type(lane->block, lane->size, NULL);
        *place = type == NO_TYPE ? *place : type;
        chunks_amend(place);
        lane->later_reads++;
      }
      PUBLISH(lane->typing, false);
    }
  }
}

static void record_name(struct lane *lane) {
  uint8_t name[THREAD_NAME] = {0};
  prctl(PR_GET_NAME, name);
  uint32_t hash = 1;
  for (unsigned i = 0; i < THREAD_NAME; i++) {
    hash = hash * 31 + name[i];
  }
  if (hash != self.name_hash) {
    self.name_hash = hash;
    publish(lane, (uint8_t *)mempcpy(head(lane, R_NAME), name, THREAD_NAME));
  }
}

static void take_lane(void) {
  static uint32_t threads;
  self.number = ADD(threads, 1);
  self.lane = lanes;
  for (unsigned i = 1; i < MAX_LANES && self.lane == lanes; i++) {
    if (!LOAD(lanes[i].taken) && !__atomic_test_and_set(&lanes[i].taken, __ATOMIC_ACQUIRE)) {
      self.lane = &lanes[i];
      for (unsigned used = LOAD(lanes_used); used <= i && !SWAP_IF(lanes_used, used, i + 1);) {
      }
    }
  }
  pthread_setspecific(at_thread_end, self.lane);
}

static bool next_chunk(struct lane *lane, uint64_t now) {
  bool first = lane->epoch != now;
  struct chunk_start start = {
      .lane = (uint32_t)(lane - lanes), .sequence = first ? 1 : lane->sequence + 1, .thread = first ? 0 : lane->thread};
  struct chunk *next = chunks_next(lane->buffer, start, now);
  if (next == NULL) {
    return false;
  }
  lane->buffer = next;
  lane->sequence = start.sequence;
  lane->thread = start.thread;
  lane->time = lane->address = lane->used = 0;
  STORE(lane->epoch, now);
  return true;
}

INLINE void finish(struct lane *lane) {
  if (UNLIKELY(lane == lanes)) {
    pthread_mutex_unlock(&shared);
  }
  self.recording = false;
}

static bool prepare(struct lane *lane, uint64_t now, const void *known_live) {
  if (LOAD(lane->type) != NULL) {
    fill_in_type(lane, known_live);
  }
  if ((lane->epoch != now || lane->used > sizeof lane->buffer->records - ROOM) && !next_chunk(lane, now)) {
    return false;
  }
  if (self.trace_epoch != (uint32_t)now) {
    self.trace_epoch = (uint32_t)now;
    self.records = self.name_hash = 0;
  }
  if (lane->thread != self.number) {
    lane->thread = self.number;
    publish(lane, number(number(head(lane, R_THREAD), self.number), (uint64_t)syscall(SYS_gettid)));
  }
  // A thread gets its name after it has started, and may get another.
  if (self.records < EARLY_RECORDS || (self.records & (self.records - 1)) == 0) {
    record_name(lane);
  }
  return true;
}

static __attribute__((noinline)) struct lane *begin_slowly(uint64_t now, const void *known_live) {
  int saved = errno;
  if (self.lane == NULL) {
    take_lane();
  }
  struct lane *lane = self.lane;
  if (lane == lanes) {
    pthread_mutex_lock(&shared);
  }
  if (!prepare(lane, now, known_live)) {
    finish(lane);
    lane = NULL;
  }
  self.records++;
  errno = saved;
  return lane;
}

// A lane with room for a record, or NULL. `known_live` is a block that cannot be unmapped meanwhile.
INLINE struct lane *begin(const void *known_live) {
  uint64_t now = ACQUIRE(trace_epoch);
  if (UNLIKELY(!(now & 1))) {
    return NULL;
  }
  // A signal handler has come in. One of the tracker's own calls may also hold a lock that a record would need.
  // Read as one word, the two would wait for the last record's store of a byte.
  if (UNLIKELY(LOAD(self.recording)) || UNLIKELY(LOAD(self.busy))) {
    ADD(trace.lost, 1);
    return NULL;
  }
  self.recording = true;
  struct lane *lane = self.lane;
  if (UNLIKELY(lane == NULL || lane == lanes || lane->epoch != now || LOAD(lane->type) != NULL ||
               lane->used > sizeof lane->buffer->records - ROOM || self.records < EARLY_RECORDS ||
               (self.records & (self.records - 1)) == 0)) {
    return begin_slowly(now, known_live);
  }
  self.records++;
  return lane;
}

void record_block(enum record kind, const void *block, size_t size, size_t usable, unsigned owner, size_t alignment) {
  struct lane *lane = begin(block);
  if (lane != NULL) {
    uint8_t *at = number(number(address(lane, head(lane, kind), block), size), usable > size ? usable - size : 0);
    at[0] = (uint8_t)owner;
    at[1] = NO_TYPE;
    at[2] = (uint8_t)__builtin_ctzll(alignment);
    publish(lane, at + (kind == R_ALIGNED ? 3 : 2));
    if (UNLIKELY(owner == LOAD(nmt_owner)) && block != NULL) {
      lane->block = block;
      lane->size = size;
      lane->later_reads = 0;
      PUBLISH(lane->type, at + 1);
    }
    finish(lane);
  }
}

void record_address(enum record kind, const void *block) {
  struct lane *lane = begin(block);
  if (lane != NULL) {
    publish(lane, address(lane, head(lane, kind), block));
    finish(lane);
  }
}

void record_range(enum record kind, const void *at, size_t size, unsigned owner, bool writable) {
  struct lane *lane = begin(NULL);
  if (lane != NULL) {
    uint8_t *end = number(address(lane, head(lane, kind), at), size & ADDRESS_BITS);
    end[0] = (uint8_t)owner;
    end[1] = writable;
    publish(lane, end + 2);
    finish(lane);
  }
}

static void end_thread(void *own) {
  self.records = 0;
  struct lane *lane = begin(NULL);
  if (lane != NULL) {
    publish(lane, head(lane, R_END));
    finish(lane);
  }
  self.lane = lanes;
  self.number = 0;
  PUBLISH(((struct lane *)own)->taken, false);
}

// False if the process has used up its keys.
bool lanes_start(void) {
  if (LOAD(lanes_used) == 0 && pthread_key_create(&at_thread_end, end_thread) == 0) {
    STORE(lanes_used, 1);
  }
  return LOAD(lanes_used) > 0;
}
