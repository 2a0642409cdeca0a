// A restarted container has the same pid and path. What its predecessor left is the evidence, so it is moved aside.
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tracker.h"

enum { KEPT = 3, OWNERS_SHOWN = 3, MIB_BITS = 20 };

// Why the file at this path must stay where it is, or NULL. A kill may have left one of ours empty.
static const char *obstacle(const char *path, const char *our_magic) {
  int file = open(path, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
  if (file < 0) {
    return errno == ENOENT ? NULL : errno == ELOOP ? "it is a symbolic link" : strerror(errno);
  }
  struct stat status;
  char magic[8];
  bool ours = fstat(file, &status) == 0 && S_ISREG(status.st_mode) &&
              (status.st_size == 0 || (read(file, magic, 8) == 8 && memcmp(magic, our_magic, 8) == 0));
  bool in_use = ours && flock(file, LOCK_SH | LOCK_NB) != 0 && errno == EWOULDBLOCK;
  close(file);
  return !ours    ? "another kind of file has that name, or that name with .1, .2 or .3"
         : in_use ? "a running process has it (put %p in the name, which becomes the pid)"
                  : NULL;
}

static void list_top_owners(int file, char *text, size_t size) {
  uint64_t held[MAX_OWNERS] = {0};
  struct owner owner;
  size_t first = offsetof(struct state, owners);
  for (size_t i = 1; i < MAX_OWNERS && pread(file, &owner, sizeof owner, (off_t)(first + i * sizeof owner)) > 0; i++) {
    // What the JVM maps is its heap, of which little may be resident.
    bool jvm = strncmp(owner.name, "libjvm.so", sizeof owner.name) == 0;
    held[i] = (uint64_t)(owner.live < 0 ? 0 : owner.live) + (uint64_t)(owner.mapped < 0 || jvm ? 0 : owner.mapped);
  }
  for (size_t shown = 0; shown < OWNERS_SHOWN; shown++) {
    size_t top = 0;
    for (size_t i = 1; i < MAX_OWNERS; i++) {
      top = held[i] > held[top] ? i : top;
    }
    if (held[top] >> MIB_BITS > 0 && pread(file, &owner, sizeof owner, (off_t)(first + top * sizeof owner)) > 0) {
      size_t length = strlen(text);
      snprintf(text + length, size - length, "%s %.100s %lu MiB", shown == 0 ? "; top owners of native memory:" : ",",
               owner.name, held[top] >> MIB_BITS);
    }
    held[top] = 0;
  }
}

static void tell_if_killed(const char *path) {
  struct header header;
  int file = open(path, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
  if (file < 0) {
    return;
  }
  if (read(file, &header, sizeof header) == sizeof header && header.version == STATE_VERSION &&
      header.status == RUNNING) {
    char owners[512] = "";
    list_top_owners(file, owners, sizeof owners);
    say("the previous run (pid %lu) died abruptly after %lu s with an RSS of %lu MiB%s. See: tidemark report %s",
        header.pid, (header.elapsed + 500) / 1000, header.rss >> MIB_BITS, owners, path);
  }
  close(file);
}

// Frees the name: FILE becomes FILE.1, and so on up to FILE.3. Returns why it cannot, or NULL.
static const char *make_way(const char *path, const char *magic) {
  char names[KEPT + 1][PATH_MAX];
  int first_free = KEPT;
  for (int age = KEPT; age >= 0; age--) {
    if (snprintf(names[age], PATH_MAX, age == 0 ? "%s" : "%s.%d", path, age) >= PATH_MAX) {
      return strerror(ENAMETOOLONG);
    }
    struct stat status;
    first_free = lstat(names[age], &status) != 0 ? age : first_free;
  }
  for (int age = 0; age <= first_free; age++) {
    const char *reason = obstacle(names[age], magic);
    if (reason != NULL) {
      return reason;
    }
  }
  for (int age = first_free; age > 0; age--) {
    if (rename(names[age - 1], names[age]) != 0) {
      return strerror(errno);
    }
  }
  if (first_free > 0 && strcmp(magic, STATE_MAGIC) == 0) {
    tell_if_killed(names[1]);
  }
  return NULL;
}

// Makes and locks a file under that name. It is read-only, so that a stray "> FILE" fails. Returns why it cannot, or
// NULL.
const char *create_anew(const char *path, const char *magic, int *file) {
  const char *reason = make_way(path, magic);
  if (reason != NULL) {
    return reason;
  }
  *file = open(path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0400);
  if (*file < 0) {
    return strerror(errno);
  }
  flock(*file, LOCK_EX | LOCK_NB);
  return NULL;
}
