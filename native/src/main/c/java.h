// The parts of the tracker that call the JVM.
#pragma once

#include <jvmti.h>

#include "tracker.h"

#pragma GCC visibility push(hidden)

#define UNUSED __attribute__((unused))

// java.c
enum heap_option { HEAP_IF_HARMLESS, HEAP_ALWAYS, HEAP_NEVER };
void java_prepare(JavaVM *vm, bool from_start, enum heap_option heap);
unsigned java_nmt_overhead(void);

// heapsamples.c
enum heap_sampling heap_samples_start(JavaVM *vm);
void heap_samples_tick(JNIEnv *env);
void heap_samples_stop(JNIEnv *env);

#pragma GCC visibility pop
