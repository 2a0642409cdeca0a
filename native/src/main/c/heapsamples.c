// Samples the Java heap's allocations through JVMTI, and keeps a weak reference to each until the collector clears it.
//
// A JNI call can wait for a safepoint, and the JVM's own threads call our hooks meanwhile. So none is made with
// `tables` held. All but `on_sample` runs on the helper thread.
#include <time.h>

#include "java.h"

enum {
  LEAST_INTERVAL = 128 << 10,
  MOST_INTERVAL = 1 << 30,
  SAMPLES_PER_TICK = 50,  // above this the interval doubles, which bounds the cost at any rate of allocation
  TICKS_BETWEEN_SWEEPS = 10,
  CROWDED = MAX_HEAP_SAMPLES / 4 * 3,
  DEPTH = 48,
  // The heap's stacks leave the rest of the table to those of native memory.
  MOST_SITES = MAX_SITES / 2,
};

// The state's rows are for readers. These are the ones to trust.
static struct sample {
  jweak reference;  // NULL if the row is free
  uint64_t number;
  int64_t weight;
  struct site *site;
} samples[MAX_HEAP_SAMPLES] __attribute__((aligned(PAGE)));

static jvmtiEnv *jvmti;
static int64_t interval;
static unsigned offered, rows_used, sites_used, next_row;
static uint64_t taken, newest_cleared;

// An object is sampled with a chance of 1 - exp(-size / interval), and weighs its size over that.
static int64_t weight_of(int64_t size, int64_t mean) {
  double x = (double)size / (double)mean;
  return size + (int64_t)((double)mean / (1 + x / 2 * (1 + x / 3 * (1 + x / 4 * (1 + x / 5)))));
}

// With `tables` held. Most samples die young, so a site is only saved to the file once one of them has survived.
static void add_weight(struct site *site, int64_t bytes) {
  sites_used -= site->live.bytes != 0;
  site->live.bytes += bytes;
  sites_used += site->live.bytes != 0;
}

// With `tables` held.
static bool insert(jweak reference, int64_t weight, const struct stack *stack) {
  if (rows_used == MAX_HEAP_SAMPLES || !sites_have_room()) {
    return false;
  }
  struct site *site = site_for(stack, TOTAL, JAVA_OBJECT);
  if (site == NULL || (site->live.bytes == 0 && sites_used >= MOST_SITES)) {
    return false;
  }
  while (samples[next_row].reference != NULL) {
    next_row = (next_row + 1) % MAX_HEAP_SAMPLES;
  }
  add_weight(site, weight);
  rows_used++;
  state->heap_samples[next_row] = (struct heap_sample){.reference = (uintptr_t)reference,
                                                       .weight = weight,
                                                       .born = (uint32_t)(LOAD(state->header.elapsed) / TICK_MILLIS),
                                                       .site = (uint16_t)(site - state->sites),
                                                       .check = (uint8_t)site->hash};
  samples[next_row].number = ++taken;
  samples[next_row].weight = weight;
  samples[next_row].site = site;
  PUBLISH(samples[next_row].reference, reference);
  return true;
}

static __attribute__((noinline)) bool take(jweak reference, int64_t size) {
  struct stack stack;
  stack.depth = 0;
  java_frames(&stack);
  stack.depth = stack.depth < DEPTH ? stack.depth : DEPTH;
  pthread_mutex_lock(&tables);
  bool inserted = insert(reference, weight_of(size, LOAD(interval)), &stack);
  pthread_mutex_unlock(&tables);
  if (!inserted) {
    lose(LOST_HEAP_SAMPLES);
  }
  return inserted;
}

static void JNICALL on_sample(UNUSED jvmtiEnv *tool, JNIEnv *env, UNUSED jthread thread, jobject object,
                              UNUSED jclass type, jlong size) {
  ADD(offered, 1);
  jweak reference = tracking() ? (*env)->NewWeakGlobalRef(env, object) : NULL;
  bool kept = false;
  if (reference != NULL && enter()) {
    kept = stack_fits() && take(reference, size);
    leave();
  }
  if (reference != NULL && !kept) {
    (*env)->DeleteWeakGlobalRef(env, reference);
  }
}

// A weight of 0 frees the row.
static void reweigh(JNIEnv *env, size_t index, int64_t weight) {
  struct sample *sample = &samples[index];
  struct heap_sample *row = &state->heap_samples[index];
  jweak reference = sample->reference;
  bool was_busy = lock_outside_hooks(&tables);
  add_weight(sample->site, weight - sample->weight);
  row->weight = sample->weight = weight;
  if (row->survived) {
    state_changed(row, sizeof *row);
  }
  if (weight == 0) {
    STORE(sample->reference, NULL);
    rows_used--;
  }
  unlock_outside_hooks(&tables, was_busy);
  if (weight == 0) {
    (*env)->DeleteWeakGlobalRef(env, reference);
  }
}

// Not every collection clears weak references: ZGC's minor ones do not. So a sample has survived once a younger one was
// cleared. In a program that makes no garbage none ever is, and then `collected` has to do.
static void sweep(JNIEnv *env, uint64_t collected) {
  for (size_t i = 0; i < MAX_HEAP_SAMPLES; i++) {
    jweak reference = ACQUIRE(samples[i].reference);
    if (reference != NULL && (*env)->IsSameObject(env, reference, NULL)) {
      newest_cleared = samples[i].number > newest_cleared ? samples[i].number : newest_cleared;
      reweigh(env, i, 0);
    }
  }
  uint64_t limit = newest_cleared != 0 ? newest_cleared : collected;
  for (size_t i = 0; i < MAX_HEAP_SAMPLES; i++) {
    struct heap_sample *row = &state->heap_samples[i];
    if (ACQUIRE(samples[i].reference) != NULL && samples[i].number <= limit && !row->survived) {
      row->survived = true;
      state_changed(samples[i].site, sizeof(struct site));
      state_changed(row, sizeof *row);
    }
  }
}

// Each sample that weighs less than the interval either goes or comes to weigh that much, so the sums stay unbiased.
static void thin_out(JNIEnv *env) {
  for (size_t i = 0; i < MAX_HEAP_SAMPLES; i++) {
    if (ACQUIRE(samples[i].reference) != NULL && samples[i].weight < interval) {
      reweigh(env, i, (int64_t)(next_random() % (uint64_t)interval) < samples[i].weight ? interval : 0);
    }
  }
}

static void set_interval(int64_t bytes) {
  STORE(interval, bytes < LEAST_INTERVAL ? LEAST_INTERVAL : bytes < MOST_INTERVAL ? bytes : MOST_INTERVAL);
  (*jvmti)->SetHeapSamplingInterval(jvmti, (jint)interval);
}

void heap_samples_tick(JNIEnv *env) {
  static uint64_t collections, taken_before, last_tick;
  static unsigned unswept;
  if (jvmti == NULL) {
    return;
  }
  bool collected = heap_collections() != collections;
  if (collected || ++unswept >= TICKS_BETWEEN_SWEEPS) {
    sweep(env, collected ? taken_before : 0);
    collections = heap_collections();
    unswept = 0;
  }
  bool was_busy = lock_outside_hooks(&tables);
  taken_before = taken;
  // Whichever table is fuller counts, in rows of samples.
  unsigned fill = sites_used * MAX_HEAP_SAMPLES / MOST_SITES;
  fill = fill > rows_used ? fill : rows_used;
  unlock_outside_hooks(&tables, was_busy);

  uint64_t now = millis(CLOCK_MONOTONIC);
  uint64_t rate = (uint64_t)__atomic_exchange_n(&offered, 0, __ATOMIC_RELAXED) * TICK_MILLIS / (now - last_tick + 1);
  last_tick = now;
  if (fill > CROWDED) {
    set_interval(2 * interval);
    thin_out(env);
  } else if (rate > SAMPLES_PER_TICK) {
    set_interval(2 * interval);
  } else if (rate < SAMPLES_PER_TICK / 3 && fill < CROWDED / 3 && interval > LEAST_INTERVAL) {
    set_interval(interval / 2);
  }
}

enum heap_sampling heap_samples_start(JavaVM *vm) {
  if ((*vm)->GetEnv(vm, (void **)&jvmti, JVMTI_VERSION_11) != JNI_OK) {
    jvmti = NULL;
    return SAMPLING_NEEDS_11;
  }
  jvmtiCapabilities wanted = {.can_generate_sampled_object_alloc_events = 1};
  jvmtiEventCallbacks callbacks = {.SampledObjectAlloc = on_sample};
  // Only one agent at a time can have this capability.
  if ((*jvmti)->AddCapabilities(jvmti, &wanted) != JVMTI_ERROR_NONE) {
    (*jvmti)->DisposeEnvironment(jvmti);
    jvmti = NULL;
    return SAMPLING_TAKEN;
  }
  set_interval(LEAST_INTERVAL);
  (*jvmti)->SetEventCallbacks(jvmti, &callbacks, sizeof callbacks);
  (*jvmti)->SetEventNotificationMode(jvmti, JVMTI_ENABLE, JVMTI_EVENT_SAMPLED_OBJECT_ALLOC, NULL);
  return SAMPLING_ON;
}

// Tracking is off by now, so once the lock has been passed no row is added. The state keeps its rows for the file.
void heap_samples_stop(JNIEnv *env) {
  if (jvmti == NULL) {
    return;
  }
  // The interval belongs to the JVM, and the next agent may count on its default.
  set_interval(512 << 10);
  (*jvmti)->DisposeEnvironment(jvmti);
  jvmti = NULL;
  unlock_outside_hooks(&tables, lock_outside_hooks(&tables));
  for (size_t i = 0; i < MAX_HEAP_SAMPLES; i++) {
    if (samples[i].reference != NULL) {
      (*env)->DeleteWeakGlobalRef(env, samples[i].reference);
    }
  }
  drop_pages(samples, sizeof samples);
  rows_used = sites_used = 0;
  newest_cleared = 0;
}
