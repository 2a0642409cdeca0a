// The JVM's way in. Options are separated by commas:
//
//   stop        stop tracking
//   lease       stop once no reader holds a lock on the state
//   classes=N   the budget for method ids
//   state=FILE  last, so that it may hold commas; %p becomes the pid
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "java.h"

enum { DEFAULT_CLASSES = 60000, MAX_CLASSES = 100000000 };

static bool expand(const char *pattern, char *path) {
  const char *pid = strstr(pattern, "%p");
  int length = pid == NULL ? snprintf(path, PATH_MAX, "%s", pattern)
                           : snprintf(path, PATH_MAX, "%.*s%d%s", (int)(pid - pattern), pattern, getpid(), pid + 2);
  return length > 0 && length < PATH_MAX;
}

static bool take(const char **text, const char *word) {
  bool found = strncmp(*text, word, strlen(word)) == 0;
  *text += found ? strlen(word) : 0;
  return found;
}

static enum outcome run(JavaVM *vm, const char *text, bool from_start) {
  if (text != NULL && strcmp(text, "stop") == 0) {
    tracker_stop();
    return STARTED;
  }
  struct options options = {.from_start = from_start};
  uint64_t classes = DEFAULT_CLASSES;
  char path[PATH_MAX];
  while (text != NULL && *text != '\0' && options.path == NULL) {
    if (take(&text, "lease")) {
      options.leased = true;
    } else if (take(&text, "classes=")) {
      classes = strtoull(text, (char **)&text, 10);
    } else if (take(&text, "state=") && expand(text, path)) {
      options.path = path;
    } else if (!take(&text, ",")) {
      return BAD_OPTION;
    }
  }
  if (tracking()) {
    return STARTED;
  }
  if (!java_prepare(vm, classes < MAX_CLASSES ? classes : MAX_CLASSES)) {
    return NO_JVMTI;
  }
  enum outcome outcome = tracker_start(&options);
  if (outcome == STARTED) {
    java_start(!from_start);
  }
  return outcome;
}

// Any other result would keep the JVM from starting.
JNIEXPORT jint JNICALL Agent_OnLoad(JavaVM *vm, char *options, __attribute__((unused)) void *reserved) {
  static const char *const reasons[] = {
      [BAD_OPTION] = "its options are not understood ('tidemark jvm-options' prints them)",
      [NO_MEMORY] = "there is no memory for its state",
      [UNKNOWN_ALLOCATOR] = "malloc, free and malloc_usable_size do not come from one library",
      [NO_THREAD] = "no more threads can be started",
      [NO_JVMTI] = "this JVM has no JVMTI",
      [OTHER_PAGE_SIZE] = "this kernel's pages are not of 4 KiB",
  };
  enum outcome outcome = run(vm, options, true);
  if (outcome != STARTED) {
    say("the tracker is off, since %s; the program runs without it", reasons[outcome]);
  }
  return JNI_OK;
}

JNIEXPORT jint JNICALL Agent_OnAttach(JavaVM *vm, char *options, __attribute__((unused)) void *reserved) {
  return (jint)run(vm, options, false);
}
