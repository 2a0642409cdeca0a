// The native half of HarmSteps.
#define _GNU_SOURCE
#include <alloca.h>
#include <dlfcn.h>
#include <jni.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <time.h>

#define STEP(name) JNICALL Java_dev_tidemark_subjects_HarmSteps_##name
#define JNI_PARAMETERS __attribute__((unused)) JNIEnv *env, __attribute__((unused)) jclass type

enum { BLOCKS = 50, BLOCK_SIZE = 300000, RANGE = 1 << 20, SMALL_RANGE = 64 << 10, JAVA_GUARD = 16 << 10 };

static void *volatile sink;

JNIEXPORT jlong STEP(allocate)(JNI_PARAMETERS, jint size) {
  return size == 0 ? 0 : (jlong)(sink = malloc((size_t)size));
}

JNIEXPORT void STEP(free)(JNI_PARAMETERS, jlong block) { free((void *)block); }

JNIEXPORT void STEP(callBack)(JNIEnv *env, __attribute__((unused)) jclass type, jobject task) {
  (*env)->CallVoidMethod(env, task, (*env)->GetMethodID(env, (*env)->GetObjectClass(env, task), "run", "()V"));
}

static __attribute__((noinline)) void use_every_hook(int blocks) {
  for (int i = 0; i < blocks; i++) {
    sink = malloc(BLOCK_SIZE);
  }
  free(sink = realloc(sink = calloc(1, 100), BLOCK_SIZE));
  void *range = mmap(NULL, RANGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  mprotect(range, RANGE / 2, PROT_NONE);
  mprotect(range, RANGE / 4, PROT_READ | PROT_WRITE);
  munmap(range, RANGE);
}

// The lowest pages of a Java thread's stack are HotSpot's guards.
JNIEXPORT jlong STEP(nearStackEnd)(JNI_PARAMETERS, jint left) {
  pthread_attr_t attributes;
  void *lowest;
  size_t size;
  pthread_getattr_np(pthread_self(), &attributes);
  pthread_attr_getstack(&attributes, &lowest, &size);
  pthread_attr_destroy(&attributes);
  // The loader needs much stack to bind a function, and glibc to make an arena.
  use_every_hook(0);
  size_t room = (size_t)((char *)__builtin_frame_address(0) - (char *)lowest - JAVA_GUARD - left);
  volatile char *filler = alloca(room);
  filler[room - 1] = 0;
  use_every_hook(BLOCKS);
  return BLOCKS + filler[room - 1];
}

// Calls a function of another library, with a text as its argument.
JNIEXPORT jlong STEP(call)(JNIEnv *env, __attribute__((unused)) jclass type, jstring library, jstring name,
                           jstring text) {
  void *handle = dlopen((*env)->GetStringUTFChars(env, library, NULL), RTLD_NOW);
  void (*function)(const char *) = dlsym(handle, (*env)->GetStringUTFChars(env, name, NULL));
  if (handle == NULL || function == NULL) {
    abort();
  }
  function((*env)->GetStringUTFChars(env, text, NULL));
  return 0;
}

// Neighbours differ in their protection, so that the kernel keeps them apart.
JNIEXPORT jlong STEP(holdMappings)(JNI_PARAMETERS, jint count) {
  for (int i = 0; i < count; i++) {
    sink = mmap(NULL, SMALL_RANGE, i % 2 == 0 ? PROT_READ | PROT_WRITE : PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  }
  return count;
}

JNIEXPORT jlong STEP(mapAndUnmap)(JNI_PARAMETERS, jint times) {
  for (int i = 0; i < times; i++) {
    munmap(mmap(NULL, SMALL_RANGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), SMALL_RANGE);
  }
  return times;
}

static long long micros(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return now.tv_sec * 1000000LL + now.tv_nsec / 1000;
}

JNIEXPORT jlong STEP(burstAndDie)(JNI_PARAMETERS, jint blocks, jint pace) {
  long long start = micros();
  for (int i = 1; i <= blocks; i++) {
    while (micros() < start + (long long)i * pace) {
    }
    sink = malloc(RANGE);
  }
  return raise(SIGKILL);
}

static _Thread_local volatile sig_atomic_t delivered;

static void count_signal(__attribute__((unused)) int number) { delivered++; }

JNIEXPORT jlong STEP(raiseSignals)(JNI_PARAMETERS, jint count) {
  delivered = 0;
  sigaction(SIGURG, &(struct sigaction){.sa_handler = count_signal}, NULL);
  for (int i = 0; i < count; i++) {
    raise(SIGURG);
  }
  if (delivered != count) {
    abort();
  }
  return count;
}
