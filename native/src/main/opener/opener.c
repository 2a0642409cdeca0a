// An agent that names the one process which may read this one's memory under Yama, and does nothing else. Its option
// is that process's pid, or 0 for none. It asks the JVM for nothing, so it costs it nothing.
#include <errno.h>
#include <stdlib.h>
#include <sys/prctl.h>

enum { SET_PTRACER = 0x59616d61 };

// Returns 0, or the kernel's error.
__attribute__((visibility("default"))) int Agent_OnAttach(__attribute__((unused)) void *vm, const char *options,
                                                          __attribute__((unused)) void *reserved) {
  // A negative number would let every process in.
  long reader = options == NULL ? 0 : strtol(options, NULL, 10);
  if (reader < 0 || reader > 1 << 30) {
    return ESRCH;
  }
  return prctl(SET_PTRACER, reader, 0, 0, 0) == 0 ? 0 : errno;
}
