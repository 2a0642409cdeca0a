// The native methods of the Java agent that follows pooled buffers. It chooses the samples, and this keeps their
// stacks. The JVM finds these by their names, as it does in any agent's library.
#include "java.h"

#define METHOD(name) JNICALL Java_dev_tidemark_agent_buffers_Tracker_##name

// It changes when tracking stops, and is 0 once no reader is left.
JNIEXPORT jlong METHOD(epoch)(UNUSED JNIEnv *env, UNUSED jclass type) {
  uint64_t now = ACQUIRE(epoch);
  return (now & 1) && state_has_reader() ? (jlong)now : 0;
}

// Only JNI can add a class to java.lang on every JDK.
JNIEXPORT jclass METHOD(define)(JNIEnv *env, UNUSED jclass type, jbyteArray bytes) {
  jbyte copy[512];
  jsize size = (*env)->GetArrayLength(env, bytes);
  size = size < (jsize)sizeof copy ? size : (jsize)sizeof copy;
  (*env)->GetByteArrayRegion(env, bytes, 0, size, copy);
  return (*env)->DefineClass(env, NULL, NULL, copy, size);
}

static __attribute__((noinline)) jint take(uint64_t for_epoch, int64_t weight) {
  struct stack stack;
  stack.depth = 0;
  java_frames(&stack);
  pthread_mutex_lock(&tables);
  struct site *site = LOAD(epoch) == for_epoch && sites_have_room() ? site_for(&stack, TOTAL, POOLED_BUFFER) : NULL;
  if (site != NULL) {
    site_add(site, (struct estimate){.bytes = weight, .blocks = 1}, 1);
  }
  pthread_mutex_unlock(&tables);
  return site == NULL ? -1 : (jint)(site - state->sites);
}

// Adds a sample to the site of the calling stack. Returns that site's row, or -1.
JNIEXPORT jint METHOD(take)(UNUSED JNIEnv *env, UNUSED jclass type, jlong for_epoch, jlong weight) {
  jint row = -1;
  if (enter()) {
    row = stack_fits() ? take((uint64_t)for_epoch, weight) : -1;
    leave();
  }
  return row;
}

JNIEXPORT void METHOD(change)(UNUSED JNIEnv *env, UNUSED jclass type, jlong for_epoch, jint row, jlong weight,
                              jint samples) {
  bool was_busy = lock_outside_hooks(&tables);
  if (LOAD(epoch) == (uint64_t)for_epoch) {
    site_add(&state->sites[(unsigned)row % MAX_SITES], (struct estimate){.bytes = -weight, .blocks = -samples}, -1);
  }
  unlock_outside_hooks(&tables, was_busy);
}
