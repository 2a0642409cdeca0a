// The memory cgroup whose limit binds the process: its own, or an ancestor such as a pod's.
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/sysinfo.h>
#include <unistd.h>

#include "tracker.h"

static const uint64_t UNLIMITED = 1ULL << 60;

// With less than this left, the kernel starts to evict the code that a JVM runs.
enum { LITTLE_ROOM = 16 << 20 };

static const struct files {
  const char *usage, *limit, *active_cache, *inactive_cache, *anonymous, *shared;
} versions[] = {{"memory.current", "memory.max", "\nactive_file ", "\ninactive_file ", "\nanon ", "\nshmem "},
                {"memory.usage_in_bytes", "memory.limit_in_bytes", "\ntotal_active_file ", "\ntotal_inactive_file ",
                 "\ntotal_rss ", "\ntotal_shmem "}};

// A level is the length of the start of `folder` that names it.
static char folder[PATH_MAX];
static const struct files *files;
static size_t binding;
static uint64_t binding_limit;
static bool nearly_full, charges_due;

static const char *path_of(size_t level, const char *name) {
  static char path[PATH_MAX + 32];
  *(char *)mempcpy(path, folder, level) = '/';
  copy_text(path + level + 1, sizeof path - level - 1, name);
  return path;
}

static bool has(size_t level, const char *name) { return level > 0 && access(path_of(level, name), R_OK) == 0; }

static size_t parent_of(size_t level) {
  const char *slash = memrchr(folder, '/', level);
  return slash == NULL ? 0 : (size_t)(slash - folder);
}

// Under version 2, a cgroup without the memory controller is charged to the nearest ancestor that has it.
static bool try_folder(const char *mount, const char *group) {
  snprintf(folder, sizeof folder, "%s%.*s", mount, (int)strcspn(group, "\n"), group);
  size_t level = strlen(folder);
  do {
    for (files = versions; files < versions + COUNT(versions); files++) {
      if (has(level, files->usage)) {
        folder[binding = level] = '\0';
        return true;
      }
    }
  } while (has(level, "cgroup.procs") && (level = parent_of(level)) > 0);
  files = NULL;
  return false;
}

// At the usual mounts. In a container the mount is the cgroup itself, whatever path the kernel gives.
void cgroup_find(void) {
  const char *given = getenv("TIDEMARK_CGROUP");
  if (given != NULL && given[0] != '\0') {
    try_folder(given, "");
    return;
  }
  char text[4096] = "\n";
  read_text("/proc/self/cgroup", text + 1, sizeof text - 1);
  const char *old = strstr(text, ":memory:");
  const char *line = old != NULL ? old : strstr(text, "\n0::");
  const char *mount = old != NULL ? "/sys/fs/cgroup/memory" : "/sys/fs/cgroup";
  if (line != NULL && !try_folder(mount, strchr(line, '/') == NULL ? "" : strchr(line, '/'))) {
    try_folder(mount, "");
  }
}

static const char *statistics(size_t level) {
  static char text[8192] = "\n";
  read_text(path_of(level, "memory.stat"), text + 1, sizeof text - 1);
  return text;
}

// Caches count as free. Version 1 does not say how much of the kernel's memory is cache, so there all of it does.
static int64_t room_under(uint64_t limit, size_t level, uint64_t usage) {
  const char *text = statistics(level);
  uint64_t caches = figure_in(text, files->active_cache) + figure_in(text, files->inactive_cache) +
                    figure_in(text, "\nslab_reclaimable ") +
                    read_number(path_of(level, "memory.kmem.usage_in_bytes"), 0);
  return (int64_t)(limit - usage + caches);
}

// Version 1 has one limit for memory and swap together.
static void keep_swap(struct ending *ending, const char *statistics, uint64_t usage) {
  bool unified = files == versions;
  uint64_t swap =
      unified ? read_number(path_of(binding, "memory.swap.current"), 0) : figure_in(statistics, "\ntotal_swap ");
  struct sysinfo machine = {0};
  uint64_t left = 0;
  if (swap != 0 && sysinfo(&machine) == 0) {
    uint64_t most = read_number(path_of(binding, unified ? "memory.swap.max" : "memory.memsw.limit_in_bytes"), 0);
    uint64_t used = swap + (unified ? 0 : usage);
    left = (uint64_t)machine.freeswap * machine.mem_unit;
    left = most == 0 || most > used + left ? left : most > used ? most - used : 0;
  }
  STORE(ending->swap, kib(swap));
  STORE(ending->swap_left, kib(left));
}

static void keep_charges(uint64_t usage) {
  struct ending *ending = &state->header.ending;
  const char *text = statistics(binding);
  STORE(ending->cgroup_version, files == versions ? 2 : 1);
  STORE(ending->usage, kib(usage));
  STORE(ending->anonymous, kib(figure_in(text, files->anonymous)));
  STORE(ending->shared, kib(figure_in(text, files->shared)));
  STORE(ending->cache, kib(figure_in(text, files->active_cache) + figure_in(text, files->inactive_cache)));
  STORE(ending->kernel_cache, kib(figure_in(text, "\nslab_reclaimable ")));
  keep_swap(ending, text, usage);
  static char status[4096];
  read_text("/proc/self/status", status, sizeof status);
  STORE(ending->own_anonymous, (uint32_t)figure_in(status, "\nRssAnon:"));
  STORE(ending->own_shared, (uint32_t)figure_in(status, "\nRssShmem:"));
}

uint64_t cgroup_usage(void) {
  uint64_t usage = files == NULL ? 0 : read_number(path_of(binding, files->usage), 0);
  bool limited = usage != 0 && binding_limit != 0;
  bool near = limited && usage + LITTLE_ROOM > binding_limit;
  STORE(nearly_full, near && room_under(binding_limit, binding, usage) < LITTLE_ROOM);
  int64_t moved = (int64_t)usage - ((int64_t)LOAD(state->header.ending.usage) << 10);
  if (limited && (near || charges_due || (uint64_t)llabs(moved) > binding_limit / 50)) {
    keep_charges(usage);
  }
  charges_due = false;
  return usage;
}

// The pids of the process's own cgroup, one to a line, as far as they fit.
const char *cgroup_processes(void) {
  static char text[4096];
  read_text(path_of(strlen(folder), "cgroup.procs"), text, sizeof text);
  return text;
}

// As of the last usage.
bool cgroup_nearly_full(void) { return LOAD(nearly_full); }

// The limit that leaves the least room, or 0 if there is none. From here on, the usage is that cgroup's.
uint64_t cgroup_limit(void) {
  if (files == NULL) {
    return 0;
  }
  charges_due = true;
  uint64_t limit = UNLIMITED;
  int64_t least_room = INT64_MAX;
  binding = strlen(folder);
  for (size_t level = binding; has(level, files->usage); level = parent_of(level)) {
    uint64_t own = read_number(path_of(level, files->limit), 0);
    int64_t room =
        own == 0 || own >= UNLIMITED ? INT64_MAX : room_under(own, level, read_number(path_of(level, files->usage), 0));
    if (room < least_room) {
      least_room = room;
      limit = own;
      binding = level;
    }
  }
  // Version 1 shows a limit even where the ancestor that sets it is out of sight.
  uint64_t inherited = files == versions ? 0 : figure_in(statistics(strlen(folder)), "hierarchical_memory_limit ");
  limit = inherited != 0 && inherited < limit && !has(parent_of(strlen(folder)), files->usage) ? inherited : limit;
  return binding_limit = limit < UNLIMITED ? limit : 0;
}
