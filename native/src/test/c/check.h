// What the tests share. They are linked with the tracker, so their own calls are never hooked.
#pragma once

#include <stdio.h>
#include <stdlib.h>

#include "tracker.h"
#include "worker.h"

enum { MIB = 1 << 20 };

#define CHECK_NEAR(actual, expected, tolerance)                                                  \
  do {                                                                                           \
    long long is = (long long)(actual), should = (long long)(expected);                          \
    if (llabs(is - should) > (long long)(tolerance)) {                                           \
      fprintf(stderr, "%s:%d: %s is %lld, not %lld\n", __FILE__, __LINE__, #actual, is, should); \
      _Exit(1);                                                                                  \
    }                                                                                            \
  } while (0)
#define CHECK_EQUAL(actual, expected) CHECK_NEAR(actual, expected, 0)
#define CHECK(condition) CHECK_EQUAL(!!(condition), 1)

extern const struct worker *worker;

// Loads a copy of the worker as a program would, through a library that is hooked.
const struct worker *load_worker(const char *path, void **handle);
struct owner *owner_named(const char *name);
struct owner *the_worker(void);
int64_t live_bytes(const struct owner *owner);
int64_t live_blocks(const struct owner *owner);
struct estimate in_sites(const struct owner *owner, enum kind kind, bool at_peak);
void start(void);

void counts_every_function_exactly(void);
void follows_realloc(void);
void counts_frees_across_threads_that_exit(void);
void keeps_the_peak_of_a_spike(void);
void tells_earlier_blocks_and_missed_frees(void);
void estimates_a_site_beside_churn(void);
void keeps_places_in_the_code_apart(void);
void follows_mappings_like_a_page_table(void);
void follows_mremap(void);
void counts_what_a_full_table_drops(void);
void keeps_a_pointer_that_the_library_changed(void);
void keeps_the_order_of_constructors_and_the_binding_of_operators(void);
void traces_every_call_once(void);
void ends_a_trace_at_its_limit_and_under_load(void);
void saves_a_burst_without_waiting_for_a_tick(void);
void goes_on_while_the_disk_hangs(void);
void takes_a_tagged_pointer_and_a_size_of_zero(void);
void names_a_tool_that_takes_a_slot_and_never_blames_it(void);
void survives_a_damaged_unwind_table(void);
void survives_other_memory_where_an_unwind_table_was(void);
void survives_fork(void);
void survives_loading_and_unloading(void);
void names_a_frame_while_its_library_is_unloaded(void);
void stops_and_starts_under_load(void);
void gives_no_site_to_a_thread_that_comes_after_a_stop(void);
void keeps_the_scope_of_dlsym_and_exceptions(void);
