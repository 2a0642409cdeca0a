// Another tool's hook for malloc. It goes on to whatever its own slot holds, which may be the tracker's hook.
#include <stdlib.h>

extern "C" void *tool_malloc(size_t size) { return malloc(size); }
