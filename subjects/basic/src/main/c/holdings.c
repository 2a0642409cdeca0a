// The native half of Holdings.
#define _GNU_SOURCE
#include <jni.h>
#include <jvmti.h>
#include <malloc.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define STEP(name) JNICALL Java_dev_tidemark_subjects_Holdings_##name
#define JNI_PARAMETERS __attribute__((unused)) JNIEnv *env, __attribute__((unused)) jclass type

static char *filled(jint size) {
  char *block = malloc((size_t)size);
  if (block == NULL) {
    abort();
  }
  return memset(block, 0x5a, (size_t)size);
}

JNIEXPORT jlong STEP(allocate)(JNIEnv *env, __attribute__((unused)) jclass type, jint size, jbyteArray content) {
  char *block = filled(size);
  (*env)->GetByteArrayRegion(env, content, 0, (*env)->GetArrayLength(env, content), (jbyte *)block);
  return (jlong)block;
}

JNIEXPORT jlong STEP(usableSize)(JNI_PARAMETERS, jlong block) { return (jlong)malloc_usable_size((void *)block); }

JNIEXPORT jlong STEP(link)(JNI_PARAMETERS, jint size, jlong next) {
  char *block = filled(size);
  memcpy(block + size / 2, &next, sizeof next);
  return (jlong)block;
}

JNIEXPORT jlong STEP(environment)(JNIEnv *env, __attribute__((unused)) jclass type) { return (jlong)env; }

JNIEXPORT void STEP(pointFromJvm)(JNIEnv *env, __attribute__((unused)) jclass type, jlong block) {
  JavaVM *vm;
  jvmtiEnv *tool;
  if ((*env)->GetJavaVM(env, &vm) != JNI_OK || (*vm)->GetEnv(vm, (void **)&tool, JVMTI_VERSION_1_0) != JNI_OK ||
      (*tool)->SetEnvironmentLocalStorage(tool, (void *)block) != JVMTI_ERROR_NONE) {
    abort();
  }
}

JNIEXPORT void STEP(keepGlobally)(JNIEnv *env, __attribute__((unused)) jclass type, jobject object) {
  (*env)->NewGlobalRef(env, object);
}

JNIEXPORT void STEP(nap)(JNI_PARAMETERS, jboolean for_ever) {
  if (for_ever) {
    for (;;) {
      pause();
    }
  }
}
