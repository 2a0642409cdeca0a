#include "trace.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "check.h"

enum { THREADS = 4, ROUNDS = 3000, ODD_SIZE = 1237 };

static const char *const PATH = "test.mt";

static uint64_t number(const uint8_t **at) {
  unsigned length = (unsigned)__builtin_ctz(**at) + 1;
  uint64_t word = 0;
  memcpy(&word, *at, length);
  *at += length;
  return word >> length;
}

// By kind; of blocks, only those of ODD_SIZE.
static void count_records(long counts[R_END + 1]) {
  static const struct {
    int numbers, bytes;
  } shapes[] = {
      [R_FREE] = {1, 0},         [R_MALLOC] = {3, 2},     [R_CALLOC] = {3, 2},         [R_ALIGNED] = {3, 3},
      [R_REALLOC_FROM] = {1, 0}, [R_REALLOC_TO] = {3, 2}, [R_REALLOC_FAILED] = {1, 0}, [R_MAP] = {2, 2},
      [R_UNMAP] = {2, 2},        [R_PROTECT] = {2, 2},    [R_THREAD] = {2, 0},         [R_NAME] = {0, THREAD_NAME},
      [R_END] = {0, 0}};
  static struct chunk chunk;
  int file = open(PATH, O_RDONLY);
  lseek(file, sizeof(struct trace_header), SEEK_SET);
  while (read(file, &chunk, sizeof chunk) == sizeof chunk) {
    const uint8_t *at = chunk.records;
    while (at < chunk.records + chunk.start.used) {
      uint8_t kind = *at++;
      CHECK(kind >= R_FREE && kind <= R_END);
      uint64_t values[4] = {0};
      for (int i = 0; i <= shapes[kind].numbers; i++) {
        values[i] = number(&at);
      }
      at += shapes[kind].bytes;
      counts[kind] += shapes[kind].numbers != 3 || values[2] == ODD_SIZE;
    }
    CHECK(at == chunk.records + chunk.start.used);
  }
  close(file);
}

static void start_trace(uint64_t limit) {
  unlink(PATH);
  CHECK(trace_start(&(struct trace_options){.path = PATH, .limit = limit}) == NULL);
}

static void *resize_and_release(void *until_stopped) {
  for (int i = 0; until_stopped == NULL ? i < ROUNDS : !LOAD(*(bool *)until_stopped); i++) {
    worker->release(0, worker->resize(worker->allocate(0, ODD_SIZE), ODD_SIZE));
  }
  return NULL;
}

void traces_every_call_once(void) {
  start_trace(64 * MIB);
  // Twice, so that lanes pass from thread to thread.
  for (int round = 0; round < 2; round++) {
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++) {
      pthread_create(&threads[i], NULL, resize_and_release, NULL);
    }
    for (int i = 0; i < THREADS; i++) {
      pthread_join(threads[i], NULL);
    }
  }
  trace_stop(STOPPED);
  long counts[R_END + 1] = {0};
  count_records(counts);
  CHECK_EQUAL(counts[R_MALLOC], 2 * THREADS * ROUNDS);
  CHECK_EQUAL(counts[R_REALLOC_FROM], 2 * THREADS * ROUNDS);
  CHECK_EQUAL(counts[R_REALLOC_TO], 2 * THREADS * ROUNDS);
  CHECK_NEAR(counts[R_FREE], 2 * THREADS * ROUNDS, 50);
  CHECK_EQUAL(counts[R_END], 2 * THREADS);
}

void ends_a_trace_at_its_limit_and_under_load(void) {
  bool stopped = false;
  pthread_t thread;
  pthread_create(&thread, NULL, resize_and_release, &stopped);
  for (int round = 0; round < 6; round++) {
    start_trace(MIB / 4);
    usleep(500);
    while (round % 2 == 0 && tracing()) {
      usleep(1000);
    }
    trace_stop(STOPPED);
    struct stat status;
    CHECK(stat(PATH, &status) == 0);
    CHECK(round % 2 == 0 ? status.st_size == MIB / 4 : status.st_size <= MIB / 4);
  }
  STORE(stopped, true);
  pthread_join(thread, NULL);
  CHECK_EQUAL(live_blocks(the_worker()), 0);
}
