// What agent.c needs of java.c.
#pragma once

#include <jvmti.h>

#include "tracker.h"

#pragma GCC visibility push(hidden)

void java_prepare(JavaVM *vm, bool from_start);
unsigned java_nmt_overhead(void);

#pragma GCC visibility pop
