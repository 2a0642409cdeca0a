// Maps the state: a new file where one was asked for and can be had, and otherwise memory that readers can open through
// /proc/PID/fd.
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <string.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "trace.h"

// The headers of glibc 2.17 lack these.
enum { MEMFD_FLAGS = 3 /* close on exec, allow seals */, ADD_SEALS = 1033, SEAL_SIZE = 6 };
#if !defined(SYS_memfd_create) && defined(__x86_64__)
#define SYS_memfd_create 319
#endif

enum { LOCK_TRIES = 100, LOCK_WAIT_MICROS = 10000 };

struct state *state;

static int file = -1;
static bool on_disk;
static unsigned own_used;
static struct sigaction jvm_handler;

// Past this limit, growing a file raises SIGXFSZ.
static bool may_be_this_large(void) {
  struct rlimit limit;
  errno = EFBIG;
  return getrlimit(RLIMIT_FSIZE, &limit) != 0 || limit.rlim_cur >= STATE_SIZE;
}

// Returns why not. The blocks are reserved first: a write to a hole on a full disk would be a SIGBUS.
static const char *create(const char *path) {
  const char *obstacle = create_anew(path, STATE_MAGIC, &file);
  if (obstacle != NULL) {
    return obstacle;
  }
  int error = !may_be_this_large() || write(file, STATE_MAGIC, 8) < 0 ? errno : posix_fallocate(file, 0, STATE_SIZE);
  if (error == 0 && mmap(state, STATE_SIZE, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, file, 0) == MAP_FAILED) {
    error = errno;
  }
  if (error != 0) {
    unlink(path);
    state_forget();
  }
  return error == 0 ? NULL : strerror(error);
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
  if (folder >= 0) {
    close(folder);
  }
  return obstacle;
}

static bool create_in_memory(void) {
  file = (int)syscall(SYS_memfd_create, "tidemark-state", MEMFD_FLAGS);
  if (file < 0 || !may_be_this_large() || ftruncate(file, STATE_SIZE) != 0 || fcntl(file, ADD_SEALS, SEAL_SIZE) != 0 ||
      mmap(state, STATE_SIZE, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, file, 0) == MAP_FAILED) {
    state_forget();
  }
  return file >= 0;
}

bool state_open(const char *path) {
  if (state == NULL && (state = map_private(STATE_SIZE)) == NULL) {
    return false;
  }
  const char *obstacle = path == NULL ? NULL : create_in_turn(path);
  if (obstacle != NULL) {
    say("cannot keep the state in %s: %s; tracking in memory, so nothing will be left after a kill", path, obstacle);
  }
  on_disk = file >= 0;
  if (!on_disk && !create_in_memory()) {
    return false;
  }
  // Reading ahead would make pages resident that are never used.
  madvise(state, STATE_SIZE, MADV_RANDOM);
  STORE(own_used, 0);
  memcpy(state->header.magic, STATE_MAGIC, sizeof state->header.magic);
  state->header.version = STATE_VERSION;
  state->header.size = STATE_SIZE;
  return true;
}

// Puts zero pages in the file's place, in one step. Safe in a signal handler and after a fork.
static void detach(void) {
  (void)mmap(state, STATE_SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_FIXED, -1, 0);
}

void state_forget(void) {
  detach();
  if (file >= 0) {
    close(file);
  }
  file = -1;
}

void state_close(void) {
  PUBLISH(state->header.status, STOPPED);
  state_forget();
}

static void on_bus_error(int signal, siginfo_t *info, void *context) {
  if ((uintptr_t)info->si_addr - (uintptr_t)state < STATE_SIZE && info->si_code > 0) {
    detach();
    tracker_fail();
  } else if (info->si_code > 0 && trace_survive(info->si_addr)) {
    return;
  } else if (jvm_handler.sa_flags & SA_SIGINFO) {
    jvm_handler.sa_sigaction(signal, info, context);
  } else {
    sigaction(signal, &jvm_handler, NULL);
  }
}

// If it or the malloc trace is truncated or its disk fails, the next write raises SIGBUS. Call this once the JVM has
// its own handler.
void state_guard(void) {
  static bool installed;
  if ((on_disk || tracing()) && !installed && sigaction(SIGBUS, NULL, &jvm_handler) == 0) {
    struct sigaction ours = jvm_handler;
    ours.sa_sigaction = on_bus_error;
    ours.sa_flags |= SA_SIGINFO;
    installed = sigaction(SIGBUS, &ours, NULL) == 0;
  }
}

bool state_has_reader(void) { return has_reader(file); }

void state_own(const void *start, size_t size) {
  struct span *span = &state->own[(ADD(own_used, 1) - 1) % MAX_OWN_RANGES];
  STORE(span->start, (uintptr_t)start);
  PUBLISH(span->end, (uintptr_t)start + size);
}
