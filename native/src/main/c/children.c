// Notes the stack that starts each child process. Only the JDK's own calls are hooked.
#include <errno.h>
#include <signal.h>
#include <string.h>

#include "hooks.h"

enum { ROWS_TRIED = 16 };

// The state's rows are for readers. These are the ones to trust.
static struct site *sites[MAX_CHILDREN];

// A row whose process has ended, or MAX_CHILDREN.
static unsigned free_row(void) {
  static unsigned next;
  for (unsigned i = 0; i < ROWS_TRIED; i++) {
    unsigned row = ADD(next, 1) % MAX_CHILDREN;
    pid_t pid = (pid_t)LOAD(state->header.children[row].pid);
    if (pid <= 0 || (kill(pid, 0) != 0 && errno == ESRCH)) {
      return row;
    }
  }
  return MAX_CHILDREN;
}

static __attribute__((noinline)) void remember(pid_t pid, unsigned row) {
  static const struct estimate one = {.bytes = 1, .blocks = 1};
  struct stack stack;
  stack.depth = 0;
  java_frames(&stack);
  pthread_mutex_lock(&tables);
  struct site *site = sites_have_room() ? site_for(&stack, TOTAL, CHILD_PROCESS) : NULL;
  if (site != NULL) {
    site_add(site, one, 1);
    if (sites[row] != NULL) {
      site_add(sites[row], one, -1);
    }
    sites[row] = site;
    STORE(state->header.children[row].site, (uint16_t)(site - state->sites + 1));
    STORE(state->header.children[row].pid, (uint32_t)pid);
  }
  pthread_mutex_unlock(&tables);
}

int hook_posix_spawn(pid_t *pid, const char *path, const posix_spawn_file_actions_t *actions,
                     const posix_spawnattr_t *attributes, char *const arguments[], char *const environment[]) {
  int error = ONWARD(F_posix_spawn, __typeof__(&posix_spawn))(pid, path, actions, attributes, arguments, environment);
  if (error == 0 && pid != NULL && enter()) {
    int saved = errno;
    unsigned row = free_row();
    if (row < MAX_CHILDREN && stack_fits()) {
      remember(*pid, row);
    }
    errno = saved;
    leave();
  }
  return error;
}

// With `tables` held.
void children_reset(void) { memset((void *)sites, 0, sizeof sites); }
