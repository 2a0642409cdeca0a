// Keeps a short form of /proc/self/smaps from near the highest RSS. There are two copies, so a kill leaves one whole.
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "tracker.h"

enum {
  LEAST_RISE = 8 << 20,
  RISE_DIVISOR = 50,
  // Reading walks every page table, so it gets one part in this many of the time.
  REST_FACTOR = 25,
  REST_SAVED_MILLIS = 10000,  // for a spike
  MAX_LINE = 512,
};

static uint64_t last_rss;
static uint64_t not_before;

struct entry {
  char range[96];
  char path[MAX_LINE];
  uint64_t rss;
};

static void append(struct smaps *copy, size_t *size, const struct entry *entry, const char *flags) {
  size_t room = SMAPS_TEXT - *size;
  size_t length =
      (size_t)snprintf(copy->text + *size, room, "%s %lu %s%s. %s\n", entry->range, entry->rss,
                       strstr(flags, " nr") != NULL ? "r" : "", strstr(flags, " nh") != NULL ? "h" : "", entry->path);
  if (length < room) {
    *size += length;
  } else {
    copy->omitted += entry->rss << 10;
  }
}

static const char *after_fields(const char *line, int count) {
  while (count-- > 0) {
    line += strcspn(line, " ");
    line += strspn(line, " ");
  }
  return line;
}

static void take_line(struct smaps *copy, size_t *size, struct entry *entry, const char *line) {
  if (strncmp(line, "Rss:", 4) == 0) {
    entry->rss = strtoull(line + 4, NULL, 10);
  } else if (strncmp(line, "VmFlags:", 8) == 0) {
    append(copy, size, entry, line);
  } else if (line[strspn(line, "0123456789abcdef")] == '-') {
    const char *offset = after_fields(line, 2);
    snprintf(entry->range, sizeof entry->range, "%.*s%llx", (int)(offset - line), line, strtoull(offset, NULL, 16));
    copy_text(entry->path, sizeof entry->path, after_fields(line, 5));
  }
}

static size_t fill(struct smaps *copy, int file) {
  char buffer[8192];
  char line[MAX_LINE];
  struct entry entry = {0};
  size_t length = 0;
  size_t size = 0;
  for (ssize_t count; tracking() && (count = read(file, buffer, sizeof buffer)) > 0;) {
    for (ssize_t i = 0; i < count; i++) {
      if (buffer[i] == '\n') {
        line[length] = '\0';
        take_line(copy, &size, &entry, line);
        length = 0;
      } else if (length < sizeof line - 1) {
        line[length++] = buffer[i];
      }
    }
  }
  return size;
}

void smaps_consider(uint64_t now, uint64_t rss, int64_t tracked) {
  bool rested = now + REST_SAVED_MILLIS >= not_before;
  bool risen = rss >= last_rss + LEAST_RISE && rss >= last_rss + last_rss / RISE_DIVISOR;
  // This may be the last chance before a kill, so the time that it takes no longer counts.
  uint64_t limit = LOAD(state->header.limit);
  bool urgent = limit != 0 && (uint64_t)LOAD(state->header.ending.usage) << 10 >= limit - limit / 8 &&
                rss >= last_rss + limit / 16;
  if (!urgent && !(rested && risen)) {
    return;
  }
  int file = open("/proc/self/smaps", O_RDONLY | O_CLOEXEC);
  if (file < 0) {
    return;
  }
  uint64_t start = millis(CLOCK_MONOTONIC);
  size_t index = LOAD(state->header.smaps) == 1;
  struct smaps *copy = &state->smaps[index];
  copy->time = now;
  copy->omitted = 0;
  copy->tracked = (uint64_t)tracked;
  copy->size = fill(copy, file);
  close(file);
  state_changed(copy, offsetof(struct smaps, text) + copy->size);
  if (tracking()) {
    PUBLISH(state->header.smaps, index + 1);
  }
  last_rss = rss;
  not_before = not_before > now ? not_before : now;
  not_before += REST_FACTOR * (millis(CLOCK_MONOTONIC) - start);
}

void smaps_reset(void) { last_rss = not_before = 0; }
