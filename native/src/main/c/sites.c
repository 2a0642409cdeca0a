// The stacks that hold memory, their frames, and the frames' names. `site_for`, `site_add` and the reset need `tables`.
#include <string.h>

#include "modules.h"

enum { MAX_NATIVE_DEPTH = 24, WINDOW = 64, SAMPLING_STACK = 8 << 10 };

static uint16_t frame_index[2 * MAX_FRAMES] __attribute__((aligned(PAGE)));
static unsigned frames_used;
static unsigned frames_named;
static size_t names_used;

// Whether the thread has room to take a sample. If not, it goes without.
bool stack_fits(void) {
  bool fits = has_room(SAMPLING_STACK);
  if (!fits) {
    lose(LOST_SAMPLES);
  }
  return fits;
}

void stack_capture(struct stack *stack) {
  // A stack that is native to its end has no Java frames, and its thread may be one that the JVM has never seen.
  if (!unwind_stack(stack, MAX_NATIVE_DEPTH)) {
    java_frames(stack);
  }
  if (stack->depth > 0 && !(stack->keys[stack->depth - 1] & JAVA_FRAME)) {
    java_compiled_method(stack);
  }
}

static void give_name(struct frame *frame, const char *name) {
  size_t size = strlen(name) + 1;
  if (size > NAMES_SIZE - names_used) {
    lose(LOST_NAMES);
  } else if (size > 1) {
    memcpy(state->names + names_used, name, size);
    state_changed(state->names + names_used, size);
    PUBLISH(state->header.names, names_used + size);
    PUBLISH(frame->name, (uint32_t)names_used);
    names_used += size;
  }
  state_changed(frame, sizeof *frame);
}

// A Java frame is named at once, while its method runs. A native one is left to the helper, which may use the loader.
static uint16_t frame_for(uint64_t key, const uintptr_t *method) {
  uint16_t slot = (uint16_t)(key * 0x9e3779b97f4a7c15 >> 48);
  // The index is never more than half full.
  for (; frame_index[slot] != 0; slot++) {
    if (state->frames[frame_index[slot]].key == key) {
      return frame_index[slot];
    }
  }
  unsigned index = frames_used;
  if (index == MAX_FRAMES) {
    lose(LOST_NAMES);
    return 0;
  }
  struct frame *frame = &state->frames[index];
  char name[MAX_NAME] = "";
  frame->key = key;
  frame->line = key & JAVA_FRAME ? method_name(*method, key, name) : 0;
  give_name(frame, name);
  PUBLISH(frames_used, index + 1);
  PUBLISH(state->header.frames, index + 1);
  if (!(key & JAVA_FRAME)) {
    tracker_wake_helper();
  }
  return frame_index[slot] = (uint16_t)index;
}

// Frames and names are never freed, so the Java heap's stacks leave the last quarter of both to native memory.
bool sites_have_room(void) { return frames_used < MAX_FRAMES / 4 * 3 && names_used < (size_t)NAMES_SIZE / 4 * 3; }

static uint64_t mix(uint64_t hash, unsigned value) { return (hash ^ value) * 0x100000001b3; }

static bool holds_nothing(const struct site *site) {
  return site->live.bytes == 0 && (site->saved.bytes == 0 || site->saved_at != LOAD(state->owners[TOTAL].peak));
}

// NULL if there is no room, or if tracking is off. A site that holds nothing, now or at the peak, gives its place to a
// new one.
struct site *site_for(const struct stack *stack, unsigned owner, enum kind kind) {
  // A thread can get here long after a stop, when the state is already the next start's and the tables are not.
  if (!tracking()) {
    return NULL;
  }
  uint16_t frames[MAX_DEPTH];
  uint64_t hash = mix(mix(0xcbf29ce484222325, owner), kind);
  for (unsigned i = 0; i < stack->depth; i++) {
    frames[i] = frame_for(stack->keys[i], &stack->methods[i]);
    hash = mix(hash, frames[i]);
  }
  struct site *vacant = NULL;
  for (unsigned i = 0; i < WINDOW && (vacant == NULL || vacant->hash != 0); i++) {
    struct site *site = &state->sites[((hash >> 16) + i) % MAX_SITES];
    if (site->hash == hash) {
      return site;
    }
    vacant = vacant == NULL && holds_nothing(site) ? site : vacant;
  }
  if (vacant == NULL) {
    lose(LOST_STACKS);
    return NULL;
  }
  PUBLISH(vacant->hash, 0);
  vacant->live = vacant->saved = (struct estimate){0};
  vacant->owner = (uint8_t)owner;
  vacant->kind = (uint8_t)kind;
  vacant->depth = (uint16_t)stack->depth;
  memcpy(vacant->frames, frames, stack->depth * sizeof frames[0]);
  PUBLISH(vacant->hash, hash);
  return vacant;
}

void site_add(struct site *site, struct estimate change, int sign) {
  int64_t peak = LOAD(state->owners[TOTAL].peak);
  if (site->saved_at != peak) {
    site->saved = site->live;
    PUBLISH(site->saved_at, peak);
  }
  if (sign > 0) {
    site->until = (uint32_t)(LOAD(state->header.elapsed) / TICK_MILLIS);
    site->since = site->live.bytes == 0 ? site->until : site->since;
  }
  site->live.bytes += sign * change.bytes;
  site->live.variance += sign * change.variance;
  site->live.blocks += sign * change.blocks;
  state_changed(site, sizeof *site);
}

void sites_reset(void) {
  drop_pages(frame_index, sizeof frame_index);
  STORE(frames_used, 1);
  frames_named = 1;
  names_used = 1;
}

// On the helper thread, as soon as a frame is new: its library may soon be gone, and so may the process.
void sites_name_frames(void) {
  for (; frames_named < ACQUIRE(frames_used); frames_named++) {
    struct frame *frame = &state->frames[frames_named];
    if (!(frame->key & JAVA_FRAME)) {
      char name[MAX_NAME];
      module_symbol(frame->key, name, sizeof name);
      bool was_busy = lock_outside_hooks(&tables);
      give_name(frame, name);
      unlock_outside_hooks(&tables, was_busy);
    }
  }
}
