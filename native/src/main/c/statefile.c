// The state is in memory, which readers open through /proc/PID/fd. Where a file was asked for, the writer keeps a copy
// of it there. The file is never mapped: a thread that stored into it could wait for the disk, or get a SIGBUS.
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "tracker.h"

// The headers of glibc 2.17 lack these.
enum { MEMFD_FLAGS = 3 /* close on exec, allow seals */, ADD_SEALS = 1033, SEAL_SIZE = 6 };
#if !defined(SYS_memfd_create) && defined(__x86_64__)
#define SYS_memfd_create 319
#endif

enum { LOCK_TRIES = 100, LOCK_WAIT_MICROS = 10000, PAGES = STATE_SIZE / PAGE };

struct state *state;

static int memory = -1;
static int file = -1;
static unsigned own_used;
static uint64_t changed[PAGES / 64];

// Past this limit, growing a file raises SIGXFSZ.
static bool may_be_this_large(void) {
  struct rlimit limit;
  errno = EFBIG;
  return getrlimit(RLIMIT_FSIZE, &limit) != 0 || limit.rlim_cur >= STATE_SIZE;
}

static void close_if_open(int *descriptor) {
  if (*descriptor >= 0) {
    close(*descriptor);
  }
  *descriptor = -1;
}

// Returns why not. The blocks are reserved first, so that a disk which fills later still takes the state.
static const char *create(const char *path) {
  const char *obstacle = create_anew(path, STATE_MAGIC, &file);
  if (obstacle != NULL) {
    return obstacle;
  }
  int error = !may_be_this_large() || write(file, STATE_MAGIC, 8) < 0 ? errno : posix_fallocate(file, 0, STATE_SIZE);
  if (error != 0) {
    unlink(path);
    close_if_open(&file);
    return strerror(error);
  }
  char link[32];
  snprintf(link, sizeof link, "/proc/self/fd/%d", file);
  (void)!readlink(link, state->header.file, sizeof state->header.file - 1);
  return NULL;
}

// JVMs that start together take turns.
static const char *create_in_turn(const char *path) {
  char name[PATH_MAX];
  copy_text(name, sizeof name, strchr(path, '/') == NULL ? "./" : path);
  strrchr(name, '/')[1] = '\0';
  int folder = open(name, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  for (int i = 0; i < LOCK_TRIES && flock(folder, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK; i++) {
    usleep(LOCK_WAIT_MICROS);
  }
  const char *obstacle = create(path);
  close_if_open(&folder);
  return obstacle;
}

static void share_memory(void) {
  memory = (int)syscall(SYS_memfd_create, "tidemark-state", MEMFD_FLAGS);
  if (memory < 0 || !may_be_this_large() || ftruncate(memory, STATE_SIZE) != 0 ||
      fcntl(memory, ADD_SEALS, SEAL_SIZE) != 0 ||
      mmap(state, STATE_SIZE, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, memory, 0) == MAP_FAILED) {
    state_forget();
  }
}

bool state_open(const char *path) {
  if (state == NULL && (state = map_private(STATE_SIZE)) == NULL) {
    return false;
  }
  share_memory();
  madvise(state, STATE_SIZE, MADV_NOHUGEPAGE);
  const char *obstacle = path == NULL ? NULL : create_in_turn(path);
  if (obstacle != NULL) {
    say("cannot keep the state in %s: %s; tracking in memory, so nothing will be left after a kill", path, obstacle);
  }
  STORE(own_used, 0);
  memcpy(state->header.magic, STATE_MAGIC, sizeof state->header.magic);
  state->header.version = STATE_VERSION;
  state->header.size = STATE_SIZE;
  return memory >= 0 || file >= 0;
}

// Puts zero pages in the state's place, in one step. Safe after a fork.
void state_forget(void) {
  (void)mmap(state, STATE_SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_FIXED, -1, 0);
  close_if_open(&memory);
  close_if_open(&file);
}

void state_close(void) {
  PUBLISH(state->header.status, STOPPED);
  state_save();
  state_forget();
}

// Call this after any change but to the header, the counters or the threads' rows, which are always saved.
void state_changed(const void *start, size_t size) {
  size_t offset = (size_t)((const char *)start - (const char *)state);
  for (size_t page = offset / PAGE; page * PAGE < offset + size; page++) {
    __atomic_fetch_or(&changed[page / 64], 1ULL << page % 64, __ATOMIC_RELEASE);
  }
}

// Names come before the frames that have them, and frames before their sites, so a kill leaves nothing that dangles.
static bool save_changed_pages(void) {
  bool saved = true;
  for (size_t word = COUNT(changed); word-- > 0;) {
    uint64_t bits = LOAD(changed[word]) == 0 ? 0 : __atomic_exchange_n(&changed[word], 0, __ATOMIC_ACQUIRE);
    while (bits != 0) {
      size_t bit = 63 - (size_t)__builtin_clzll(bits);
      size_t offset = (word * 64 + bit) * PAGE;
      saved = saved && write_at(file, (char *)state + offset, PAGE, offset);
      bits ^= 1ULL << bit;
    }
  }
  return saved;
}

__attribute__((no_sanitize("address", "thread"))) static void copy_words(void *into, const void *from, size_t size) {
  for (size_t i = 0; i < size / 8; i++) {
    ((uint64_t *)into)[i] = ((const volatile uint64_t *)from)[i];
  }
}

// The counters are taken at one moment, with all threads' rows summed into the first. Only whole pages are written,
// since the kernel would have to read a part of one back first.
static bool save(void) {
  static struct {
    struct header header;
    struct owner owners[MAX_OWNERS];
    int64_t pending[PAGE / 8];
  } now;
  unsigned owners = modules_owners();
  size_t size = (owners * sizeof(struct owner) + PAGE - 1) / PAGE * PAGE;
  copy_words(&now.header, &state->header, sizeof now.header);
  copy_words(now.owners, state->owners, size);
  counters_pending(now.pending, owners);
  return save_changed_pages() && write_at(file, now.pending, PAGE, offsetof(struct state, pending)) &&
         write_at(file, now.owners, size, offsetof(struct state, owners)) && write_at(file, &now.header, PAGE, 0);
}

// Returns whether there is a file. Whoever truncated it wanted it gone, so it is not written again.
bool state_save(void) {
  struct stat status = {0};
  if (file >= 0 && (fstat(file, &status) != 0 || status.st_size < STATE_SIZE || !save())) {
    close_if_open(&file);
    say("the state file was truncated or its disk failed; tracking in memory, so nothing will be left after a kill");
  }
  if (file < 0 || status.st_nlink == 0) {
    STORE(state->header.file[0], '\0');
  }
  return file >= 0;
}

bool state_has_reader(void) { return has_reader(memory); }

void state_own(const void *start, size_t size) {
  struct span *span = &state->own[(ADD(own_used, 1) - 1) % MAX_OWN_RANGES];
  STORE(span->start, (uintptr_t)start);
  PUBLISH(span->end, (uintptr_t)start + size);
  state_changed(span, sizeof *span);
}
