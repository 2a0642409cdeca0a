#include <dlfcn.h>
#include <string.h>

#include "check.h"

const struct worker *worker;

// There is no JVM here.
#pragma GCC diagnostic ignored "-Wunused-parameter"
void java_frames(struct stack *stack) {}
void java_compiled_method(struct stack *stack) {}
void java_describe(void) {}
void java_read_figures(void) {}
void java_leave(void) {}

const struct worker *load_worker(const char *path, void **handle) {
  *handle = dlopen(path, RTLD_LAZY);
  CHECK(*handle != NULL);
  if (worker != NULL) {
    worker->find("malloc");
  }
  return dlsym(*handle, "worker_functions");
}

struct owner *owner_named(const char *name) {
  struct owner *found = NULL;
  pthread_mutex_lock(&tables);
  for (struct owner *owner = state->owners; owner < state->owners + MAX_OWNERS; owner++) {
    found = strcmp(owner->name, name) == 0 ? owner : found;
  }
  pthread_mutex_unlock(&tables);
  CHECK(found != NULL);
  return found;
}

struct owner *the_worker(void) {
  return owner_named("libworker.so");
}

static int64_t sum(const struct owner *owner, bool blocks) {
  int64_t total = blocks ? LOAD(owner->blocks) : LOAD(owner->live);
  for (int row = 0; row < MAX_THREADS; row++) {
    int64_t pending = LOAD(state->pending[row][owner - state->owners]);
    total += blocks ? (pending - (int32_t)pending) / ONE_BLOCK : (int32_t)pending;
  }
  return total;
}

// The clock may be moving the row of a thread that has ended.
static int64_t settled_sum(const struct owner *owner, bool blocks) {
  int64_t first, second;
  do {
    first = sum(owner, blocks);
    second = sum(owner, blocks);
  } while (first != second || second != sum(owner, blocks));
  return first;
}

int64_t live_bytes(const struct owner *owner) { return settled_sum(owner, false); }
int64_t live_blocks(const struct owner *owner) { return settled_sum(owner, true); }

struct estimate in_sites(const struct owner *owner, enum kind kind, bool at_peak) {
  struct estimate total = {0};
  pthread_mutex_lock(&tables);
  for (const struct site *site = state->sites; site < state->sites + MAX_SITES; site++) {
    if (site->owner == owner - state->owners && site->kind == kind) {
      struct estimate part = at_peak && site->saved_at == LOAD(state->owners[TOTAL].peak) ? site->saved : site->live;
      total.bytes += part.bytes;
      total.blocks += part.blocks;
    }
  }
  pthread_mutex_unlock(&tables);
  return total;
}

void start(void) { CHECK_EQUAL(tracker_start(&(struct options){0}), STARTED); }

#define TEST(name) \
  { #name, name }

int main(void) {
  static const struct {
    const char *name;
    void (*run)(void);
  } tests[] = {
      TEST(counts_every_function_exactly),
      TEST(follows_realloc),
      TEST(counts_frees_across_threads_that_exit),
      TEST(keeps_the_peak_of_a_spike),
      TEST(tells_earlier_blocks_and_missed_frees),
      TEST(estimates_a_site_beside_churn),
      TEST(keeps_places_in_the_code_apart),
      TEST(follows_mappings_like_a_page_table),
      TEST(follows_mremap),
      TEST(counts_what_a_full_table_drops),
      TEST(traces_every_call_once),
      TEST(ends_a_trace_at_its_limit_and_under_load),
      TEST(saves_a_burst_without_waiting_for_a_tick),
      TEST(goes_on_while_the_disk_hangs),
      TEST(takes_a_tagged_pointer_and_a_size_of_zero),
      TEST(names_a_tool_that_takes_a_slot_and_never_blames_it),
      TEST(survives_a_damaged_unwind_table),
      TEST(survives_other_memory_where_an_unwind_table_was),
      TEST(survives_fork),
      TEST(survives_loading_and_unloading),
      TEST(names_a_frame_while_its_library_is_unloaded),
      TEST(stops_and_starts_under_load),
      TEST(gives_no_site_to_a_thread_that_comes_after_a_stop),
      TEST(keeps_the_scope_of_dlsym_and_exceptions),
      TEST(keeps_a_pointer_that_the_library_changed),
      TEST(keeps_the_order_of_constructors_and_the_binding_of_operators),
  };
  void *handle;
  worker = load_worker("./libworker.so", &handle);
  for (size_t i = 0; i < COUNT(tests); i++) {
    fprintf(stderr, "%s\n", tests[i].name);
    start();
    tests[i].run();
    tracker_stop();
  }
  return 0;
}
