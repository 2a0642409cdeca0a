// What agent.c needs of java.c.
#pragma once

#include <jvmti.h>

#include "tracker.h"

#pragma GCC visibility push(hidden)

bool java_prepare(JavaVM *vm, uint64_t class_budget);
unsigned java_nmt_overhead(void);
void java_start(bool live);

#pragma GCC visibility pop
