#include <sys/mman.h>

#include "check.h"

enum { PAGES = 300, PRIVATE = MAP_PRIVATE | MAP_ANONYMOUS, WRITABLE = PROT_READ | PROT_WRITE };

// Random changes to a range, against a plain array with a state for each page.
void follows_mappings_like_a_page_table(void) {
  enum { UNKNOWN, RESERVED, COUNTED } model[PAGES] = {0};
  char *area = mmap(NULL, PAGES * PAGE, PROT_NONE, PRIVATE, -1, 0);
  unsigned random = 1;
  for (int step = 0; step < 3000; step++) {
    size_t first = (size_t)rand_r(&random) % PAGES;
    size_t count = 1 + (size_t)rand_r(&random) % (PAGES - first) % 40;
    char *at = area + first * PAGE;
    size_t size = count * PAGE - (size_t)rand_r(&random) % PAGE;
    bool write = rand_r(&random) % 2;
    int protection = write ? WRITABLE : PROT_READ;
    int action = rand_r(&random) % 3;
    if (action == 0) {
      CHECK(worker->map(at, size, protection, PRIVATE | MAP_FIXED) == at);
    } else if (action == 1) {
      CHECK_EQUAL(worker->protect(at, size, protection), 0);
    } else {
      CHECK_EQUAL(worker->unmap(at, size), 0);
      CHECK(mmap(at, size, PROT_NONE, PRIVATE | MAP_FIXED, -1, 0) == at);
    }
    int64_t expected = 0;
    for (size_t page = 0; page < PAGES; page++) {
      if (page >= first && page < first + count) {
        model[page] = action == 2 || (action == 1 && model[page] == UNKNOWN) ? UNKNOWN : write ? COUNTED : RESERVED;
      }
      expected += model[page] == COUNTED ? PAGE : 0;
    }
    CHECK_EQUAL(LOAD(the_worker()->mapped), expected);
  }
  worker->unmap(area, PAGES * PAGE);
  CHECK_EQUAL(LOAD(the_worker()->mapped), 0);
  CHECK_EQUAL(in_sites(the_worker(), MAPPED, false).bytes, 0);
}

void follows_mremap(void) {
  char *memory = worker->map(NULL, 4 * MIB, WRITABLE, PRIVATE);
  CHECK_EQUAL(in_sites(the_worker(), MAPPED, false).bytes, 4 * MIB);
  memory = worker->remap(memory, 4 * MIB, 64 * MIB);
  CHECK_EQUAL(LOAD(the_worker()->mapped), 64 * MIB);
  CHECK(worker->remap(memory, 64 * MIB, 1UL << 60) == MAP_FAILED);
  CHECK(worker->unmap(memory + 1, MIB) != 0);
  CHECK_EQUAL(LOAD(the_worker()->mapped), 64 * MIB);
  memory = worker->remap(memory, 64 * MIB, MIB);
  CHECK_EQUAL(LOAD(the_worker()->mapped), MIB);
  CHECK_EQUAL(LOAD(the_worker()->peak), 64 * MIB);
  worker->unmap(memory, MIB);
}

void counts_what_a_full_table_drops(void) {
  size_t pages = MAX_RANGES + 2000;
  char *area = worker->map(NULL, pages * PAGE, PROT_NONE, PRIVATE);
  for (size_t page = 0; page < pages; page += 2) {
    CHECK_EQUAL(worker->protect(area + page * PAGE, PAGE, WRITABLE), 0);
  }
  CHECK(LOAD(state->header.lost[LOST_RANGES]) > 0);
  CHECK_NEAR(LOAD(the_worker()->mapped), MAX_RANGES / 2 * PAGE, 100 * PAGE);
  worker->unmap(area, pages * PAGE);
  CHECK_EQUAL(LOAD(the_worker()->mapped), 0);
}
