// The JVM's way in. Options are separated by commas:
//
//   stop                  stop tracking
//   lease                 stop once no reader holds a lock on the state, and the same for the malloc trace
//   heap=on or heap=off   whether to sample the Java heap; by default that is done unless it slows virtual threads
//   classes=N             has no effect any more, and is still accepted
//   malloc-trace=FILE     %c stands for a comma, %% for %, and %p for the pid
//   malloc-trace-limit=N  in bytes
//   state=FILE            last, so that it may hold commas; %p becomes the pid
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "java.h"
#include "modules.h"
#include "trace.h"

struct request {
  struct options options;
  struct trace_options trace;
  enum heap_option heap;
  char state_path[PATH_MAX], trace_path[PATH_MAX];
};

static bool take(const char **text, const char *word) {
  bool found = strncmp(*text, word, strlen(word)) == 0;
  *text += found ? strlen(word) : 0;
  return found;
}

// Takes a path, up to the character that ends it.
static bool take_path(const char **text, char end, char *path) {
  size_t length = 0;
  while (**text != '\0' && **text != end && length < PATH_MAX - 16) {
    if (take(text, "%p")) {
      length += (size_t)sprintf(path + length, "%d", getpid());
    } else if (end == ',' && (take(text, "%c") || take(text, "%%"))) {
      path[length++] = (char)((*text)[-1] == 'c' ? ',' : '%');
    } else {
      path[length++] = *(*text)++;
    }
  }
  path[length] = '\0';
  return length > 0 && length < PATH_MAX - 16;
}

static bool parse(const char *text, struct request *request) {
  while (text != NULL && *text != '\0') {
    if (take(&text, "lease")) {
      request->options.leased = request->trace.leased = true;
    } else if (take(&text, "heap=on")) {
      request->heap = HEAP_ALWAYS;
    } else if (take(&text, "heap=off")) {
      request->heap = HEAP_NEVER;
    } else if (take(&text, "classes=")) {
      text += strspn(text, "0123456789");
    } else if (take(&text, "malloc-trace-limit=")) {
      request->trace.limit = strtoull(text, (char **)&text, 10);
    } else if (take(&text, "malloc-trace=") && take_path(&text, ',', request->trace_path)) {
      request->trace.path = request->trace_path;
    } else if (take(&text, "state=") && take_path(&text, '\0', request->state_path)) {
      request->options.path = request->state_path;
    } else if (!take(&text, ",")) {
      return false;
    }
  }
  return true;
}

static enum outcome start_trace(struct trace_options *options) {
  bool busy = tracing();
  options->nmt_overhead = java_nmt_overhead();
  const char *obstacle = trace_start(options);
  if (options->from_start && obstacle != NULL) {
    say("cannot record a malloc trace in %s: %s; the program runs without it", options->path, obstacle);
  }
  return options->from_start || obstacle == NULL ? STARTED : busy ? TRACE_BUSY : NO_TRACE;
}

static enum outcome run(JavaVM *vm, const char *text, bool from_start) {
  if (text != NULL && strcmp(text, "stop") == 0) {
    tracker_stop();
    return STARTED;
  }
  struct request request = {.options.from_start = from_start,
                            .trace = {.in_jvm = (uintptr_t)*vm, .from_start = from_start}};
  if (!parse(text, &request)) {
    return BAD_OPTION;
  }
  java_prepare(vm, from_start, request.heap);
  enum outcome outcome = tracker_start(&request.options);
  return outcome == STARTED && request.trace.path != NULL ? start_trace(&request.trace) : outcome;
}

typedef jint (*entry_point)(JavaVM *, char *, void *);

// Any other result would keep the JVM from starting.
JNIEXPORT jint JNICALL Agent_OnLoad(JavaVM *vm, char *options, void *reserved) {
  entry_point first = (entry_point)in_earlier_tracker("Agent_OnLoad");
  if (first != NULL) {
    return first(vm, options, reserved);
  }
  static const char *const reasons[] = {
      [BAD_OPTION] = "its options are not understood ('tidemark jvm-options' prints them)",
      [NO_MEMORY] = "there is no memory for its state",
      [UNKNOWN_ALLOCATOR] = "malloc, free and malloc_usable_size do not come from one library",
      [NO_THREAD] = "no more threads can be started",
      [NO_TRACE] = "its malloc trace cannot be made",
      [TRACE_BUSY] = "a malloc trace is being recorded",
      [OTHER_PAGE_SIZE] = "this kernel's pages are not of 4 KiB",
  };
  enum outcome outcome = run(vm, options, true);
  if (outcome != STARTED) {
    say("the tracker is off, since %s; the program runs without it", reasons[outcome]);
  }
  return JNI_OK;
}

JNIEXPORT jint JNICALL Agent_OnAttach(JavaVM *vm, char *options, void *reserved) {
  entry_point first = (entry_point)in_earlier_tracker("Agent_OnAttach");
  return first != NULL ? first(vm, options, reserved) : (jint)run(vm, options, false);
}
