// The native half of NativeSteps. A failed allocation aborts: a test must not go on with less than it planted.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <jni.h>
#include <malloc.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/inotify.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#define STEP(name) JNICALL Java_dev_tidemark_subjects_NativeSteps_##name
#define JNI_PARAMETERS __attribute__((unused)) JNIEnv *env, __attribute__((unused)) jclass type

enum { PAGE = 4096, HEAP_SIZE = 64 << 20, CHURN_SLOTS = 20000 };

// Storing a block here keeps the compiler from removing its allocation.
static void *volatile sink;

static void *filled(size_t size) {
  void *block = malloc(size);
  if (block == NULL) {
    abort();
  }
  sink = memset(block, 0x5a, size);
  return block;
}

static char *mapped(size_t size) {
  char *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED) {
    abort();
  }
  return memory;
}

static int awaited;

JNIEXPORT jlong STEP(rendezvous)(JNI_PARAMETERS, jint threads) { return awaited = threads; }

JNIEXPORT jlong STEP(allocate)(JNI_PARAMETERS, jint count, jint size, jint keep_every) {
  size_t table = (size_t)count * sizeof(void *);
  void **blocks = (void **)mapped(table);
  for (int i = 0; i < count; i++) {
    blocks[i] = filled((size_t)size);
  }
  for (__atomic_fetch_sub(&awaited, 1, __ATOMIC_RELAXED); __atomic_load_n(&awaited, __ATOMIC_RELAXED) > 0;) {
    usleep(1000);
  }
  // Counted from the end, so that the last block stays and the heap cannot shrink.
  for (int i = 0; i < count; i++) {
    if ((count - 1 - i) % keep_every != 0) {
      free(blocks[i]);
    }
  }
  munmap((void *)blocks, table);
  return (jlong)count * size;
}

JNIEXPORT jlong STEP(allocateUntouched)(JNI_PARAMETERS, jint count, jint size, jboolean read) {
  for (int i = 0; i < count; i++) {
    sink = malloc((size_t)size);
    for (int at = 0; read && at < size; at += PAGE) {
      (void)((volatile char *)sink)[at];
    }
  }
  return (jlong)count * size;
}

JNIEXPORT jlong STEP(map)(JNI_PARAMETERS, jlong size, jboolean like_arenas) {
  char *memory = mapped((size_t)size + (like_arenas ? HEAP_SIZE : 0));
  if (like_arenas) {
    memory += -(uintptr_t)memory % HEAP_SIZE;
    int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_FIXED;
    if (mmap(memory, (size_t)size, PROT_READ | PROT_WRITE, flags, -1, 0) == MAP_FAILED) {
      abort();
    }
  }
  sink = memset(memory, 0x5a, (size_t)size);
  return size;
}

JNIEXPORT jlong STEP(mappings)(JNI_PARAMETERS, jint count) {
  char *memory = memset(mapped((size_t)count * PAGE), 0x5a, (size_t)count * PAGE);
  for (size_t i = 0; i < (size_t)count; i += 2) {
    if (mprotect(memory + i * PAGE, PAGE, PROT_READ) != 0) {
      abort();
    }
  }
  return count;
}

JNIEXPORT void STEP(churn)(JNI_PARAMETERS, jint seed) {
  void **slots = (void **)mapped(CHURN_SLOTS * sizeof(void *));
  unsigned state = (unsigned)seed;
  for (;;) {
    int slot = rand_r(&state) % CHURN_SLOTS;
    int largest = rand_r(&state) % 500 == 0 ? 400000 : 4000;
    free(slots[slot]);
    slots[slot] = filled(1 + (size_t)(rand_r(&state) % largest));
  }
}

// Each held block starts with a pointer to the next newer one, so that nothing else has to be allocated.
static void **oldest, **newest;

static size_t append(size_t size) {
  void **block = filled(size);
  *block = NULL;
  *(newest == NULL ? (void **)&oldest : newest) = block;
  newest = block;
  return malloc_usable_size(block);
}

static size_t drop_oldest(void) {
  void **block = oldest;
  size_t size = malloc_usable_size(block);
  oldest = *block;
  newest = oldest == NULL ? NULL : newest;
  free(block);
  return size;
}

JNIEXPORT jlong STEP(hold)(JNI_PARAMETERS, jint count, jint size) {
  size_t bytes = 0;
  for (int i = 0; i < count; i++) {
    bytes += append((size_t)size);
  }
  return (jlong)bytes;
}

JNIEXPORT jlong STEP(release)(JNI_PARAMETERS) {
  while (oldest != NULL) {
    drop_oldest();
  }
  return 0;
}

JNIEXPORT jint STEP(watchMemoryMap)(JNI_PARAMETERS) {
  int events = inotify_init1(IN_CLOEXEC);
  if (events < 0 || inotify_add_watch(events, "/proc/self/smaps", IN_CLOSE_NOWRITE) < 0) {
    abort();
  }
  return events;
}

JNIEXPORT void STEP(awaitEvent)(JNI_PARAMETERS, jint events) {
  struct inotify_event event;
  if (read(events, &event, sizeof event) < 0) {
    abort();
  }
}

JNIEXPORT jlong STEP(replace)(JNI_PARAMETERS, jint count) {
  for (int i = 0; i < count; i++) {
    append(drop_oldest());
  }
  return 0;
}

JNIEXPORT jlong STEP(leakRarely)(JNI_PARAMETERS, jint count, jint size) {
  for (volatile int left = count; left > 0; left--) {
    sink = malloc((size_t)size);
    free(left == 1 ? NULL : sink);
  }
  return size;
}

JNIEXPORT jlong STEP(useCopy)(JNIEnv *env, jclass type, jstring path) {
  const char *name = (*env)->GetStringUTFChars(env, path, NULL);
  void *library = dlopen(name, RTLD_LAZY);
  (*env)->ReleaseStringUTFChars(env, path, name);
  if (library == NULL) {
    abort();
  }
  jlong (*hold)(JNIEnv *, jclass, jint, jint) = dlsym(library, "Java_dev_tidemark_subjects_NativeSteps_hold");
  jlong (*release)(JNIEnv *, jclass) = dlsym(library, "Java_dev_tidemark_subjects_NativeSteps_release");
  jlong bytes = hold(env, type, 100, 3000) + release(env, type);
  dlclose(library);
  return bytes;
}

JNIEXPORT jlong STEP(allocateIn)(JNIEnv *env, jclass type, jstring path, jint count, jint size) {
  (void)type;
  const char *name = (*env)->GetStringUTFChars(env, path, NULL);
  void *(*take)(size_t) = dlsym(dlopen(name, RTLD_LAZY), "mi_malloc");
  (*env)->ReleaseStringUTFChars(env, path, name);
  for (int i = 0; i < count; i++) {
    memset(take(size), 1, size);
  }
  return (jlong)count * size;
}

void *list_head;

JNIEXPORT jlong STEP(push)(JNI_PARAMETERS, jint count, jint size) {
  for (int i = 0; i < count; i++) {
    void **member = memset(malloc(size), 1, size);
    *member = list_head;
    list_head = member;
  }
  return (jlong)count * size;
}

JNIEXPORT jlong STEP(unhooked)(JNI_PARAMETERS, jint size) {
  long memory = syscall(SYS_mmap, NULL, (size_t)size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0L);
  sink = memset((void *)memory, 0x5a, (size_t)size);
  return size;
}

JNIEXPORT jlong STEP(allocateByName)(JNI_PARAMETERS, jint size) {
  static void *(*allocate)(size_t);
  if (allocate == NULL) {
    *(void **)&allocate = dlsym(RTLD_DEFAULT, "malloc");
  }
  sink = memset(allocate((size_t)size), 0x5a, (size_t)size);
  return size;
}

JNIEXPORT void STEP(touchStack)(JNI_PARAMETERS, jint bytes) {
  volatile char frame[bytes];
  for (int at = bytes - 1; at >= 0; at -= PAGE) {
    frame[at] = 1;
  }
  (void)frame[0];
}

JNIEXPORT jlong STEP(inUse)(JNI_PARAMETERS) {
#if __GLIBC_PREREQ(2, 33)
  struct mallinfo2 totals = mallinfo2();
#else
  struct mallinfo totals = mallinfo();
#endif
  return (jlong)totals.uordblks + (jlong)totals.hblkhd;
}

JNIEXPORT jlong STEP(trim)(JNI_PARAMETERS) { return malloc_trim(0); }

JNIEXPORT jlong STEP(allocated)(JNI_PARAMETERS) {
  int (*control)(const char *, void *, size_t *, void *, size_t) = dlsym(RTLD_DEFAULT, "mallctl");
  int (*property)(const char *, size_t *) = dlsym(RTLD_DEFAULT, "MallocExtension_GetNumericProperty");
  size_t bytes = 0, cached = 0, size = sizeof bytes;
  if (control != NULL) {
    uint64_t epoch = 1;
    control("epoch", NULL, NULL, &epoch, sizeof epoch);
    control("stats.allocated", &bytes, &size, NULL, 0);
  } else if (property != NULL) {
    property("generic.current_allocated_bytes", &bytes);
    property("tcmalloc.thread_cache_free_bytes", &cached);
  }
  return (jlong)(bytes + cached);
}
