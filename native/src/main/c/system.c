// Small uses of the kernel that allocate nothing.
#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "tracker.h"

void *map_private(size_t size) {
  void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (memory == MAP_FAILED) {
    return NULL;
  }
  // One byte would otherwise cost 2 MiB.
  madvise(memory, size, MADV_NOHUGEPAGE);
  return memory;
}

// Makes whole pages of private memory read as zeros, and gives them back.
void drop_pages(void *start, size_t size) {
  // A process that has locked its memory cannot drop any.
  if (madvise(start, size, MADV_DONTNEED) != 0) {
    munlock(start, size);
    madvise(start, size, MADV_DONTNEED);
  }
}

// The kernel reads the mask before it rejects the request, and no sandbox forbids this call.
bool readable(uintptr_t address) {
  int saved = errno;
  bool can = address >= PAGE && syscall(SYS_rt_sigprocmask, -1, address & ~7UL, NULL, 8) != 0 && errno == EINVAL;
  errno = saved;
  return can;
}

// Whether this much stack is left above the guard pages. The JVM takes its guards away and puts them back, so the
// answer cannot be kept.
bool has_room(size_t bytes) {
  uintptr_t here = (uintptr_t)__builtin_frame_address(0);
  for (uintptr_t page = here & -(uintptr_t)PAGE; page > here - bytes; page -= PAGE) {
    if (!readable(page - PAGE)) {
      return false;
    }
  }
  return true;
}

// Has the kernel add 0 to the word, atomically.
bool writable(uintptr_t address) {
  // FUTEX_WAKE_OP_PRIVATE, and FUTEX_OP(ADD, 0, CMP_LT, 0). musl comes without the kernel's headers.
  enum { WAKE_OP = 5 | 128, ADD_NOTHING = 1 << 28 | 2 << 24 };
  int nobody = 0;
  return syscall(SYS_futex, &nobody, WAKE_OP, 0, NULL, address, ADD_NOTHING) >= 0;
}

// Has the kernel compare the word, so that another thread may unmap it at any moment.
bool holds(uintptr_t address, uint32_t word) {
  enum { CMP_REQUEUE = 4 | 128 };
  int saved = errno;
  int nobody = 0;
  bool same = syscall(SYS_futex, address, CMP_REQUEUE, 0, NULL, &nobody, word) >= 0;
  errno = saved;
  return same;
}

// Copies up to a page from an address that may be wrong. No other thread may be unmapping it.
__attribute__((no_sanitize("address", "thread"))) bool peek(void *into, uintptr_t from, size_t size) {
  uintptr_t last = from + size - 1;
  if (!readable(from) || (last / PAGE != from / PAGE && !readable(last))) {
    return false;
  }
  for (size_t i = 0; i < size; i++) {
    ((char *)into)[i] = ((const volatile char *)from)[i];
  }
  return true;
}

size_t read_text(const char *path, char *into, size_t size) {
  int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  ssize_t length = file < 0 ? 0 : read(file, into, size - 1);
  if (file >= 0) {
    close(file);
  }
  length = length < 0 ? 0 : length;
  into[length] = '\0';
  return (size_t)length;
}

uint64_t read_number(const char *path, unsigned skipped) {
  char text[128];
  read_text(path, text, sizeof text);
  char *at = text;
  while (skipped-- > 0) {
    (void)!strtoull(at, &at, 10);
  }
  return strtoull(at, NULL, 10);
}

// The number after a key, or 0.
uint64_t figure_in(const char *text, const char *key) {
  const char *line = strstr(text, key);
  return line == NULL ? 0 : strtoull(line + strlen(key), NULL, 10);
}

// The kernel does the reading, so other threads may be changing the bytes.
bool write_at(int file, const void *bytes, size_t size, uint64_t offset) {
  errno = ENOSPC;
  return syscall(SYS_pwrite64, file, bytes, size, offset) == (long)size;
}

void copy_text(char *into, size_t size, const char *from) {
  size_t length = strnlen(from, size - 1);
  memcpy(into, from, length);
  into[length] = '\0';
}

// The kernel drops a reader's lock however the reader ends.
bool has_reader(int file) {
  struct flock lock = {.l_type = F_WRLCK, .l_whence = SEEK_SET};
  return fcntl(file, F_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;
}

uint64_t millis(int clock) {
  struct timespec now;
  clock_gettime(clock, &now);
  return (uint64_t)now.tv_sec * 1000 + (uint64_t)now.tv_nsec / 1000000;
}

// SplitMix64, with a stream for each thread.
uint64_t next_random(void) {
  static uint64_t threads;
  if (self.random == 0) {
    self.random = (ADD(threads, 1) << 40) ^ (uintptr_t)&self;
  }
  uint64_t mixed = self.random += 0x9e3779b97f4a7c15;
  mixed = (mixed ^ (mixed >> 30)) * 0xbf58476d1ce4e5b9;
  mixed = (mixed ^ (mixed >> 27)) * 0x94d049bb133111eb;
  return mixed ^ (mixed >> 31);
}

// One line on standard error. Names from a file cannot steer the terminal.
void say(const char *format, ...) {
  char line[2048] = "tidemark: ";
  size_t length = strlen(line);
  va_list arguments;
  va_start(arguments, format);
  // NOLINTNEXTLINE(clang-analyzer-valist.Uninitialized): the analyzer misses va_start in all but its first file
  vsnprintf(line + length, sizeof line - length, format, arguments);
  va_end(arguments);
  for (; line[length] != '\0'; length++) {
    if ((unsigned char)line[length] < ' ' || line[length] == 0x7f) {
      line[length] = '?';
    }
  }
  line[length] = '\n';
  (void)!write(STDERR_FILENO, line, length + 1);
}
