// Decides which allocations get a stack, and remembers those that are still live.
//
// A thread offers one block in every SAMPLE_INTERVAL bytes. The offer is taken with a chance of 2^-shift, and then
// weighs that many times more, so the estimate is unbiased whatever the shift. There is a shift for each bucket of
// stack signature and size. It rises while the bucket's samples are freed again, which makes their unwinding a waste:
// code that churns costs little, and takes no precision from code that keeps what it allocates.
#include "shadow.h"

enum {
  BUCKET_BITS = 12,
  BUCKETS = 1 << BUCKET_BITS,
  BUCKETS_TRIED = 4,
  MAX_SHIFT = 16,
  WASTE_PER_TICK = 32,  // in all buckets together
  LEAST_ALLOWANCE = 4,
  // A leak on a busy path is only found among the samples that are wasted, so more are while an owner sets records.
  WASTE_WHEN_ALERT = 320,
  NEW_RECORD = 512 << 10,
  ALERT_TICKS = 5,
  HOT_SHIFT = 6,
  BLIND_SHIFT = 3,
  ANCHOR_TICKS = 50,
  // Each this many live samples in a bucket halve its rate, as they do for all once the table is crowded.
  SAMPLES_PER_SHIFT = 4096,
  SAMPLE_BITS = 16,
  CROWDED = 24576,
  WINDOW = 64,
  // An owner that climbs past its recent height earns a sample at the full rate for each of these bytes.
  GROWTH_PER_SAMPLE = 32 << 10,
  MAX_GROWTH_SAVED = 1 << 20,
};

struct bucket {
  uint16_t shift;
  uint16_t wasted;
  uint32_t live;
  uint32_t key;
};

struct sample {
  uint64_t block : 48;
  uint64_t bucket : BUCKET_BITS;
  uint64_t weight : 41;
  uint64_t site : 13;
  uint64_t shift : 5;
};

static struct bucket buckets[BUCKETS];
static struct sample samples[1 << SAMPLE_BITS] __attribute__((aligned(PAGE)));
static unsigned live_samples;
static unsigned allowance;
static unsigned ticks_left;
static unsigned alert_ticks;
static int64_t records[MAX_OWNERS];
static int64_t anchors[MAX_OWNERS];  // the least that each has held in the last few seconds
static int64_t heights[MAX_OWNERS];

static uint64_t spread(uint64_t value, unsigned bits) { return value * 0x9e3779b97f4a7c15 >> (64 - bits); }

// What the calling thread has not shared yet counts too, so that a slow rise is seen as it happens.
static int64_t held(unsigned owner) {
  int64_t pending = self.row == NULL ? 0 : (int32_t)LOAD(self.row[owner]);
  return LOAD(state->owners[owner].live) + LOAD(state->owners[owner].mapped) + pending;
}

// Code that shared a bucket with code that churns would inherit its low rate, so it looks for one of its own.
unsigned sampler_bucket(unsigned owner, size_t size) {
  uint64_t magnitude = (uint64_t)__builtin_clzl(size | 1);
  uint32_t key = (uint32_t)spread(unwind_signature() * 8191 + (magnitude << 7 | owner), 32);
  unsigned first = key >> (32 - BUCKET_BITS);
  unsigned best = first;
  unsigned least_used = UINT32_MAX;
  for (unsigned i = 0; i < BUCKETS_TRIED; i++) {
    unsigned index = (first + i) % BUCKETS;
    struct bucket *bucket = &buckets[index];
    if (LOAD(bucket->key) == key) {
      return index;
    }
    unsigned used = LOAD(bucket->shift) * 4U + (LOAD(bucket->live) != 0) * 2U + (LOAD(bucket->key) != 0);
    if (used < least_used) {
      best = index;
      least_used = used;
    }
  }
  STORE(buckets[best].key, key);
  return best;
}

static bool climbing(unsigned owner, size_t size) {
  int64_t now = held(owner) + (int64_t)size;
  int64_t height = LOAD(heights[owner]) + GROWTH_PER_SAMPLE;
  if (now < height) {
    return false;
  }
  STORE(heights[owner], height > now - MAX_GROWTH_SAVED ? height : now - MAX_GROWTH_SAVED);
  return true;
}

// The shift if the offer is taken, else -1. It has passed a chance of 2^-passed already.
static int draw(unsigned bucket, unsigned owner, size_t size, unsigned passed) {
  unsigned shift = LOAD(buckets[bucket].shift);
  if (shift > 0 && climbing(owner % MAX_OWNERS, size)) {
    shift = 0;
  }
  unsigned live = LOAD(live_samples);
  shift += LOAD(buckets[bucket].live) / SAMPLES_PER_SHIFT + (live > CROWDED ? (live - CROWDED) / SAMPLES_PER_SHIFT : 0);
  shift = shift < passed ? passed : shift < MAX_SHIFT ? shift : MAX_SHIFT;
  return next_random() % (1U << (shift - passed)) == 0 ? (int)shift : -1;
}

int sampler_draw(unsigned bucket, unsigned owner, size_t size) { return draw(bucket, owner, size, 0); }

// With `tables` held. A sample that was taken at a higher rate than the present one says nothing against that.
void sampler_wasted(unsigned index, unsigned shift) {
  struct bucket *bucket = &buckets[index % BUCKETS];
  if (shift >= bucket->shift && ++bucket->wasted > allowance && bucket->shift < MAX_SHIFT) {
    STORE(bucket->shift, (uint16_t)(bucket->shift + 1));
    bucket->wasted = (uint16_t)(allowance / 2 + 1);
  }
}

// The bytes that a block stands for if it is offered, else 0. Gaps vary, so that no pattern of sizes can dodge them.
static uint64_t offer(size_t size) {
  if (size >= SAMPLE_INTERVAL) {
    return size;
  }
  if (!self.counting_down) {
    self.counting_down = true;
    self.countdown = (int32_t)(next_random() % SAMPLE_INTERVAL);
  }
  uint64_t weight = 0;
  for (self.countdown -= (int32_t)size; self.countdown < 0; weight += SAMPLE_INTERVAL) {
    self.countdown += SAMPLE_INTERVAL / 2 + (int32_t)(next_random() % SAMPLE_INTERVAL);
  }
  return weight;
}

static struct sample *find(const void *block, uintptr_t wanted) {
  uint64_t first = spread(untagged(block), SAMPLE_BITS);
  for (unsigned i = 0; i < WINDOW; i++) {
    struct sample *sample = &samples[(first + i) % COUNT(samples)];
    if (sample->block == wanted) {
      return sample;
    }
  }
  return NULL;
}

static void account(const struct sample *sample, size_t size, int sign) {
  int64_t weight = (int64_t)sample->weight;
  int64_t unseen = weight > (int64_t)size ? weight - (int64_t)size : 0;
  // The address decides whether a fraction of a block counts, so that the sum is right and a free takes back the same.
  uint64_t chance = ((uint64_t)sample->block * 0x9e3779b97f4a7c15U) >> 24;
  struct estimate part = {.bytes = weight,
                          .variance = (weight >> 10) * (unseen >> 10),
                          .blocks = size == 0 ? 1 : (int64_t)(((uint64_t)weight + chance % size) / size)};
  site_add(&state->sites[sample->site], part, sign);
  ADD(buckets[sample->bucket].live, (uint32_t)sign);
  ADD(live_samples, (unsigned)sign);
}

static __attribute__((noinline)) bool take(void *block, size_t size, unsigned owner, unsigned bucket, uint64_t weight,
                                           unsigned shift) {
  uint64_t began = LOAD(epoch);
  struct stack stack;
  stack_capture(&stack);
  pthread_mutex_lock(&tables);
  struct sample *sample = find(block, 0);
  struct site *site = sample == NULL || LOAD(epoch) != began ? NULL : site_for(&stack, owner, MALLOCED);
  if (site != NULL) {
    weight = weight < 1ULL << (40 - shift) ? weight << shift : 1ULL << 40;
    *sample = (struct sample){untagged(block), bucket, weight, (uint64_t)(site - state->sites), shift};
    account(sample, size, 1);
  } else {
    // A full table must not make every offer cost an unwinding.
    sampler_wasted(bucket, shift);
    if (sample == NULL) {
      lose(LOST_STACKS);
    }
  }
  pthread_mutex_unlock(&tables);
  return site != NULL;
}

// Even a signature is too dear for a thread that churns through large blocks. While its owner stands still, the thread
// makes the first draws blind. That costs a hot bucket nothing, since it would have made them anyway.
static unsigned blind_shift(unsigned owner, size_t size) {
  if (self.last_shift < HOT_SHIFT) {
    return 0;
  }
  // An owner that has just shed memory is not standing still either, and may be about to climb again.
  int64_t moved = held(owner) - LOAD(anchors[owner]);
  return moved + (int64_t)size < MAX_GROWTH_SAVED && moved > -MAX_GROWTH_SAVED ? BLIND_SHIFT : 0;
}

bool sample_block(void *block, size_t size, unsigned owner) {
  uint64_t weight = offer(size);
  unsigned blind = weight == 0 ? 0 : blind_shift(owner, size);
  if (weight == 0 || next_random() % (1U << blind) != 0 || !enter()) {
    return false;
  }
  unsigned bucket = sampler_bucket(owner, size);
  int shift = draw(bucket, owner, size, blind);
  self.last_shift = (uint8_t)LOAD(buckets[bucket].shift);
  bool taken = shift >= 0 && stack_fits() && take(block, size, owner, bucket, weight, (unsigned)shift);
  leave();
  return taken;
}

void unsample_block(void *block, size_t size) {
  if (enter()) {
    pthread_mutex_lock(&tables);
    struct sample *sample = find(block, untagged(block));
    if (sample != NULL) {
      account(sample, size, -1);
      sampler_wasted(sample->bucket, sample->shift);
      sample->block = 0;
    }
    pthread_mutex_unlock(&tables);
    leave();
  }
}

// Shares the waste out among the buckets that make it. With many of them, each one's share has to last several ticks.
static unsigned share_out(unsigned waste) {
  pthread_mutex_lock(&tables);
  unsigned hot = 1;
  for (struct bucket *bucket = buckets; bucket < buckets + BUCKETS; bucket++) {
    hot += bucket->shift > 0 || bucket->wasted > 0;
    if (bucket->shift > 0 && bucket->wasted <= allowance / 2) {
      STORE(bucket->shift, (uint16_t)(bucket->shift - 1));
    }
    bucket->wasted = 0;
  }
  unsigned ticks = 1 + hot * LEAST_ALLOWANCE / waste;
  allowance = waste * ticks / hot;
  pthread_mutex_unlock(&tables);
  return ticks;
}

void sampler_tick(void) {
  static unsigned age;
  age++;
  ticks_left = ticks_left > 1 ? ticks_left - 1 : share_out(alert_ticks > 0 ? WASTE_WHEN_ALERT : WASTE_PER_TICK);
  alert_ticks -= alert_ticks > 0;
  for (unsigned owner = 1; owner < MAX_OWNERS; owner++) {
    if (LOAD(state->owners[owner].live) > records[owner] + NEW_RECORD) {
      records[owner] = LOAD(state->owners[owner].live);
      alert_ticks = ALERT_TICKS;
    }
    if (age % ANCHOR_TICKS == 0 || held(owner) < LOAD(anchors[owner])) {
      STORE(anchors[owner], held(owner));
    }
    int64_t above = LOAD(heights[owner]) - held(owner);
    ADD(heights[owner], above > 0 ? -above / 8 : 0);
  }
}

// With `tables` held.
void sampler_reset(void) {
  drop_pages(samples, sizeof samples);
  for (struct bucket *bucket = buckets; bucket < buckets + BUCKETS; bucket++) {
    STORE(bucket->shift, 0);
    STORE(bucket->live, 0);
    STORE(bucket->key, 0);
  }
  for (unsigned owner = 0; owner < MAX_OWNERS; owner++) {
    STORE(heights[owner], 0);
    STORE(anchors[owner], 0);
    records[owner] = 0;
  }
  STORE(live_samples, 0);
  allowance = WASTE_PER_TICK;
  ticks_left = 0;
}
