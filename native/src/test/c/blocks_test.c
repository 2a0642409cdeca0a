// The allocator's own malloc_usable_size is the oracle.
#include <malloc.h>
#include <stdint.h>

#include "check.h"
#include "modules.h"
#include "shadow.h"

enum { THREADS = 4, SHARED_SLOTS = 1024, TOLERANCE = PENDING_BYTES + (16 << 10) };

void counts_every_function_exactly(void) {
  static const size_t sizes[] = {1, 8, 24, 48, 1000, 40000, 70000, 200000, 3 * MIB};
  static void *blocks[WAYS][COUNT(sizes)][8];
  int64_t bytes = 0;
  int64_t count = 0;
  for (int sign = 1; sign >= -1; sign -= 2) {
    for (int way = 0; way < WAYS; way++) {
      for (size_t i = 0; i < COUNT(sizes) * 8; i++) {
        void **block = &blocks[way][i / 8][i % 8];
        *block = sign > 0 ? worker->allocate(way, sizes[i / 8]) : *block;
        bytes += sign * (int64_t)malloc_usable_size(*block);
        count += sign;
        if (sign < 0) {
          worker->release(way, *block);
        }
      }
      CHECK_EQUAL(live_bytes(the_worker()), bytes);
      CHECK_EQUAL(live_blocks(the_worker()), count);
    }
  }
  CHECK_EQUAL(in_sites(the_worker(), MALLOCED, false).bytes, 0);
  CHECK_EQUAL(LOAD(state->header.lost[LOST_FREES]), 0);
}

void follows_realloc(void) {
  void *block = NULL;
  for (size_t size = 10; size < 40 * MIB; size *= 3) {
    block = worker->resize(block, size);
    CHECK_EQUAL(live_bytes(the_worker()), malloc_usable_size(block));
  }
  // The old block and the new never count together, and a failure keeps the old.
  CHECK_NEAR(LOAD(the_worker()->peak), malloc_usable_size(block), TOLERANCE);
  CHECK(worker->resize(block, SIZE_MAX / 4) == NULL);
  CHECK_EQUAL(live_bytes(the_worker()), malloc_usable_size(block));
  CHECK_EQUAL(live_blocks(the_worker()), 1);
  worker->release(0, block);
}

static void *shared[SHARED_SLOTS];

static void *swap_blocks(void *seed) {
  unsigned random = (unsigned)(uintptr_t)seed;
  for (int i = 0; i < 20000; i++) {
    void *block = worker->allocate(0, 1 + (size_t)rand_r(&random) % (i % 100 == 0 ? 200000 : 2000));
    worker->release(0, __atomic_exchange_n(&shared[rand_r(&random) % SHARED_SLOTS], block, __ATOMIC_ACQ_REL));
  }
  return NULL;
}

void counts_frees_across_threads_that_exit(void) {
  for (uintptr_t round = 0; round < 10; round++) {
    pthread_t threads[THREADS];
    for (uintptr_t i = 0; i < THREADS; i++) {
      CHECK_EQUAL(pthread_create(&threads[i], NULL, swap_blocks, (void *)(round * THREADS + i)), 0);
    }
    for (int i = 0; i < THREADS; i++) {
      pthread_join(threads[i], NULL);
    }
  }
  size_t bytes = 0;
  for (int i = 0; i < SHARED_SLOTS; i++) {
    bytes += malloc_usable_size(shared[i]);
  }
  CHECK_EQUAL(live_bytes(the_worker()), bytes);
  CHECK_EQUAL(live_blocks(the_worker()), SHARED_SLOTS);
  for (int i = 0; i < SHARED_SLOTS; i++) {
    worker->release(0, shared[i]);
  }
  CHECK_EQUAL(live_bytes(the_worker()), 0);
  CHECK_EQUAL(in_sites(the_worker(), MALLOCED, false).bytes, 0);
}

void keeps_the_peak_of_a_spike(void) {
  static void *blocks[5000];
  size_t bytes = 0;
  for (size_t i = 0; i < COUNT(blocks); i++) {
    bytes += malloc_usable_size(blocks[i] = worker->allocate(0, 4000));
  }
  for (size_t i = 0; i < COUNT(blocks); i++) {
    worker->release(0, blocks[i]);
  }
  // More blocks, but fewer bytes, leave the peak and its count alone.
  static void *small[20000];
  for (size_t i = 0; i < COUNT(small); i++) {
    small[i] = worker->allocate(0, 100);
  }
  CHECK_NEAR(LOAD(the_worker()->peak), bytes, TOLERANCE);
  CHECK_NEAR(LOAD(the_worker()->blocks_at_peak), COUNT(blocks), TOLERANCE / 4000);
  CHECK_NEAR(LOAD(state->owners[TOTAL].peak), bytes, 2 * TOLERANCE);
  CHECK_NEAR(LOAD(the_worker()->saved_live), bytes, TOLERANCE);
  CHECK_NEAR(in_sites(the_worker(), MALLOCED, true).bytes, bytes, bytes / 5);
  for (size_t i = 0; i < COUNT(small); i++) {
    worker->release(0, small[i]);
  }
}

void tells_earlier_blocks_and_missed_frees(void) {
  void *earlier = malloc(5000);
  size_t size = malloc_usable_size(earlier);
  int64_t before = LOAD(the_worker()->earlier_freed) + LOAD(state->owners[OWNER_RUNTIME].earlier_freed) +
                   LOAD(state->owners[OWNER_OTHERS].earlier_freed);
  worker->release(0, earlier);
  CHECK_EQUAL(live_bytes(the_worker()), 0);
  // The worker's free is a tail call, so who freed it is not known.
  CHECK_EQUAL(LOAD(state->owners[OWNER_RUNTIME].earlier_freed) - before, size);

  void *block = worker->allocate(0, 200);
  uintptr_t address = (uintptr_t)block;
  free(block);
  block = worker->allocate(0, 200);
  if ((uintptr_t)block == address) {
    CHECK_EQUAL(LOAD(state->header.lost[LOST_FREES]), 1);
    CHECK_EQUAL(live_blocks(the_worker()), 1);
  }
  worker->release(0, block);
}

void estimates_a_site_beside_churn(void) {
  static const size_t sizes[] = {48, 3000, 100000, MIB};
  for (size_t i = 0; i < COUNT(sizes); i++) {
    size_t count = 30 * MIB / (sizes[i] + 16);
    void **blocks = calloc(count, sizeof *blocks);
    size_t bytes = 0;
    for (size_t j = 0; j < count; j++) {
      for (size_t churn = 0; churn < (sizes[i] == 3000 ? 50 : 1); churn++) {
        worker->release(NEW, worker->allocate(NEW, sizes[i]));
      }
      bytes += malloc_usable_size(blocks[j] = worker->elsewhere(sizes[i]));
    }
    CHECK_NEAR(in_sites(the_worker(), MALLOCED, false).bytes, bytes, bytes / 4);
    CHECK_NEAR(in_sites(the_worker(), MALLOCED, false).blocks, count, count / 3);
    for (size_t j = 0; j < count; j++) {
      worker->release(NEW, blocks[j]);
    }
    free(blocks);
  }
}

static __attribute__((noinline)) unsigned bucket_at(unsigned depth, unsigned owner, size_t size) {
  volatile char frame[depth * 64 + 1];
  frame[0] = 0;
  return sampler_bucket(owner, size) + (unsigned)frame[0];
}

// By their hash alone, 11% of this many would share a bucket, and with it the rate of whichever churns.
void keeps_places_in_the_code_apart(void) {
  enum { PLACES = 1000 };
  static bool taken[1 << 16];
  unsigned random = 1;
  int apart = 0;
  for (int i = 0; i < PLACES; i++) {
    unsigned depth = (unsigned)rand_r(&random) % 500;
    unsigned owner = (unsigned)rand_r(&random) % MAX_OWNERS;
    unsigned bucket = bucket_at(depth, owner, (size_t)1 << rand_r(&random) % 40);
    apart += !taken[bucket];
    taken[bucket] = true;
  }
  CHECK_NEAR(apart, PLACES, PLACES / 25);
}

void takes_a_tagged_pointer_and_a_size_of_zero(void) {
  static char block[64];
  unsigned granule = allocator_is_glibc() ? 5 : 3;
  void *tagged = (void *)((uintptr_t)block | 0x5aUL << 56);
  CHECK(shadow_make(tagged, granule) != NULL);
  CHECK(shadow_find(tagged, granule) == shadow_find(block, granule));

  unsigned owner = (unsigned)(the_worker() - state->owners);
  CHECK(sample_block(tagged, MIB, owner));
  unsample_block(tagged, MIB);
  CHECK_EQUAL(in_sites(the_worker(), MALLOCED, false).bytes, 0);
  // An allocator says 0 of a block that it does not know.
  CHECK(sample_block(block, MIB, owner));
  unsample_block(block, 0);
  CHECK_EQUAL(in_sites(the_worker(), MALLOCED, false).bytes, 0);
}
