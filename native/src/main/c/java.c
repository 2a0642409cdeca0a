// The tracker's ties to the JVM: which Java thread is calling, and the few figures that only the JVM has.
#include "java.h"

#include <dlfcn.h>
#include <string.h>
#include <time.h>

#include "trace.h"
#include "vmstructs.h"

// From this JDK on, a JVMTI environment slows every virtual thread for good, so only the heap's sampling asks for one.
enum { FIRST_WITH_VIRTUAL_THREADS = 21, KEYS_SEARCHED = 128, FIRST_THREADS_MILLIS = 2000 };

static JavaVM *jvm;
static void *library;
static jint (*created_jvms)(JavaVM **, jsize, jsize *);
static bool walkable;
static bool starting;
static enum heap_option heap_option;

// The helper thread's.
static JNIEnv *helper;
static jobject runtime, direct_used;
static jmethodID total_memory, long_value;
enum { FIRST_WITH_QUICK_EXIT = 17 };

static jvmtiEnv *error_watch;
static enum heap_sampling sampling = SAMPLING_NOT_YET;

// HotSpot has a key of thread-specific data point to each of its threads, and a Java thread's JNIEnv lies within that.
static pthread_key_t thread_key;
static uintptr_t env_offset, env_functions;

static void find_thread_key(void) {
  JNIEnv *env;
  if ((*jvm)->GetEnv(jvm, (void **)&env, JNI_VERSION_1_6) != JNI_OK) {
    return;
  }
  for (pthread_key_t key = 0; walkable && key < KEYS_SEARCHED; key++) {
    uintptr_t distance = (uintptr_t)env - (uintptr_t)pthread_getspecific(key);
    if (distance > 0 && distance < vm_size(TYPE_JavaThread)) {
      STORE(thread_key, key);
      STORE(env_offset, distance);
      PUBLISH(env_functions, (uintptr_t)*env);
      return;
    }
  }
  lose(LOST_JAVA_FRAMES);
}

// The calling thread's structure, or 0. This runs none of the JVM's code, which may have been evicted.
static uintptr_t java_thread(void) {
  uintptr_t functions = ACQUIRE(env_functions);
  uintptr_t thread = functions == 0 ? 0 : (uintptr_t)pthread_getspecific(LOAD(thread_key));
  return thread != 0 && vm_read(thread + LOAD(env_offset), 8) == functions ? thread : 0;
}

void java_frames(struct stack *stack) {
  if (ACQUIRE(env_functions) == 0) {
    find_thread_key();
  }
  uintptr_t thread = java_thread();
  if (thread != 0) {
    java_stack(stack, thread);
  }
}

void java_compiled_method(struct stack *stack) {
  uintptr_t thread = java_thread();
  if (thread != 0) {
    method_add_compiled(stack, thread);
  }
}

static void copy_first_word(enum vm_field field, char *into, size_t size) {
  const char *text = (const char *)vm_get(0, field);
  size_t length = text == NULL ? 0 : strcspn(text, " ");
  copy_text(into, length < size ? length + 1 : size, text == NULL ? "" : text);
}

void java_describe(void) {
  copy_first_word(VM_RELEASE, state->header.java_version, sizeof state->header.java_version);
  copy_first_word(VM_COMMAND, state->header.main, sizeof state->header.main);
}

// NULL from JDK 21 on.
static jvmtiEnv *harmless_jvmti(void) {
  static jvmtiEnv *jvmti;
  if (jvmti == NULL && vm_version() < FIRST_WITH_VIRTUAL_THREADS) {
    (*jvm)->GetEnv(jvm, (void **)&jvmti, JVMTI_VERSION_1_0);
  }
  return jvmti;
}

static void JNICALL on_init(UNUSED jvmtiEnv *tool, UNUSED JNIEnv *env, UNUSED jthread thread) {
  PUBLISH(starting, false);
}

void java_prepare(JavaVM *vm, bool from_start, enum heap_option heap) {
  // A later request, as for a malloc trace, leaves a running tracker as it is.
  if (!tracking()) {
    STORE(heap_option, heap);
  }
  if (jvm != NULL) {
    return;
  }
  jvm = vm;
  // A program that embeds the JVM may not have made its symbols global.
  Dl_info info;
  library = dladdr((const void *)*vm, &info) == 0 ? NULL : dlopen(info.dli_fname, RTLD_LAZY | RTLD_NOLOAD);
  created_jvms = (jint(*)(JavaVM **, jsize, jsize *))dlsym(library, "JNI_GetCreatedJavaVMs");
  walkable = vm_load(library);
  // Before JDK 21, a JVM counts as created while it is still starting.
  jvmtiEnv *jvmti = from_start ? harmless_jvmti() : NULL;
  if (jvmti != NULL) {
    starting = true;
    (*jvmti)->SetEventCallbacks(jvmti, &(jvmtiEventCallbacks){.VMInit = on_init}, sizeof(jvmtiEventCallbacks));
    (*jvmti)->SetEventNotificationMode(jvmti, JVMTI_ENABLE, JVMTI_EVENT_VM_INIT, NULL);
  }
}

static bool alive(void) {
  JavaVM *found;
  jsize count = 0;
  return !ACQUIRE(starting) && created_jvms != NULL && created_jvms(&found, 1, &count) == JNI_OK && count > 0;
}

// Asks HotSpot for a block, and looks at what is before it.
unsigned java_nmt_overhead(void) {
  enum { ODD_SIZE = 12347 };
  unsigned overhead = 0;
  unsigned char *block;
  jvmtiEnv *jvmti = harmless_jvmti();
  void *(*create)(void) = (void *(*)(void))dlsym(library, "JVM_RawMonitorCreate");
  void (*destroy)(void *) = (void (*)(void *))dlsym(library, "JVM_RawMonitorDestroy");
  if (jvmti != NULL && (*jvmti)->Allocate(jvmti, ODD_SIZE, &block) == JVMTI_ERROR_NONE) {
    overhead = nmt_overhead_of(block, ODD_SIZE);
    (*jvmti)->Deallocate(jvmti, block);
  } else if (jvmti == NULL && create != NULL && destroy != NULL && (block = create()) != NULL) {
    overhead = nmt_overhead_of(block, 0);
    destroy(block);
  }
  return overhead;
}

// Clears a pending exception, and says whether there was none.
static bool fine(void) {
  bool thrown = (*helper)->ExceptionCheck(helper);
  (*helper)->ExceptionClear(helper);
  return !thrown;
}

static jfieldID static_field(jclass type, const char *name, const char *name_in_8, const char *signature) {
  jfieldID field = (*helper)->GetStaticFieldID(helper, type, name, signature);
  field = fine() ? field : (*helper)->GetStaticFieldID(helper, type, name_in_8, signature);
  return fine() ? field : NULL;
}

// The buffer pool's MXBean would load the whole management library for this.
static void find_direct_memory(void) {
  jclass bits = (*helper)->FindClass(helper, "java/nio/Bits");
  jclass number = fine() ? (*helper)->FindClass(helper, "java/lang/Number") : NULL;
  if (!fine() || number == NULL) {
    return;
  }
  jfieldID most = static_field(bits, "MAX_MEMORY", "maxMemory", "J");
  jfieldID used = static_field(bits, "TOTAL_CAPACITY", "totalCapacity", "Ljava/util/concurrent/atomic/AtomicLong;");
  long_value = (*helper)->GetMethodID(helper, number, "longValue", "()J");
  if (fine() && most != NULL && used != NULL) {
    STORE(state->header.direct_max, (uint64_t)(*helper)->GetStaticLongField(helper, bits, most));
    direct_used = (*helper)->GetStaticObjectField(helper, bits, used);
  }
}

static uint64_t call_long(jobject object, jmethodID method) {
  jlong value = object == NULL || method == NULL ? 0 : (*helper)->CallLongMethod(helper, object, method);
  return fine() ? (uint64_t)value : 0;
}

static void find_heap(void) {
  jclass type = (*helper)->FindClass(helper, "java/lang/Runtime");
  jfieldID field = fine() ? static_field(type, "currentRuntime", "currentRuntime", "Ljava/lang/Runtime;") : NULL;
  if (field != NULL) {
    runtime = (*helper)->GetStaticObjectField(helper, type, field);
    total_memory = (*helper)->GetMethodID(helper, type, "totalMemory", "()J");
    STORE(state->header.max_heap,
          fine() ? call_long(runtime, (*helper)->GetMethodID(helper, type, "maxMemory", "()J")) : 0);
  }
}

// Makes the helper a daemon thread of the JVM once that is possible. Its local references last until it leaves.
static bool join(void) {
  static uint64_t not_before;
  if (helper == NULL && millis(CLOCK_MONOTONIC) >= not_before) {
    JavaVMAttachArgs arguments = {.version = JNI_VERSION_1_6, .name = "tidemark-helper"};
    if ((*jvm)->AttachCurrentThreadAsDaemon(jvm, (void **)&helper, &arguments) == JNI_OK) {
      if (ACQUIRE(env_functions) == 0) {
        find_thread_key();
      }
      find_direct_memory();
      find_heap();
    } else {
      // The heap is full, and each try costs a collection.
      helper = NULL;
      not_before = millis(CLOCK_MONOTONIC) + 10000;
    }
  }
  return helper != NULL;
}

// The JVM loads this class when the program makes its first virtual thread.
static bool has_virtual_threads(void) {
  jclass (*find)(JNIEnv *, jobject, jstring) =
      (jclass(*)(JNIEnv *, jobject, jstring))dlsym(library, "JVM_FindLoadedClass");
  jstring name = (*helper)->NewStringUTF(helper, "java.lang.VirtualThread$VThreadContinuation");
  bool found = !fine() || find == NULL || find(helper, NULL, name) != NULL;
  return !fine() || found;
}

static enum heap_sampling start_heap_sampling(void) {
  enum heap_option option = LOAD(heap_option);
  if (option == HEAP_NEVER || !walkable) {
    return SAMPLING_OFF;
  }
  if (option == HEAP_IF_HARMLESS && vm_version() >= FIRST_WITH_VIRTUAL_THREADS) {
    if (LOAD(state->header.from_start) && LOAD(state->header.elapsed) < FIRST_THREADS_MILLIS) {
      return SAMPLING_NOT_YET;
    }
    if (has_virtual_threads()) {
      return SAMPLING_SPARES_VIRTUAL_THREADS;
    }
  }
  return heap_samples_start(jvm);
}

static void JNICALL on_exhausted(UNUSED jvmtiEnv *tool, UNUSED JNIEnv *env, jint flags, UNUSED const void *reserved,
                                 const char *description) {
  const char *text = description == NULL ? "" : description;
  bool of_classes = strstr(text, "Metaspace") != NULL || strstr(text, "class space") != NULL;
  ending_note_error(flags & JVMTI_RESOURCE_EXHAUSTED_THREADS     ? THREAD_ERROR
                    : of_classes                                 ? METASPACE_ERROR
                    : flags & JVMTI_RESOURCE_EXHAUSTED_JAVA_HEAP ? HEAP_ERROR
                                                                 : OTHER_ERROR);
}

static void JNICALL on_death(UNUSED jvmtiEnv *tool, UNUSED JNIEnv *env) { ending_expect_notice(false); }

// This takes an environment too, so from JDK 21 on it waits until the heap's sampling has one.
static void watch_for_errors(void) {
  if (error_watch == NULL && (vm_version() < FIRST_WITH_VIRTUAL_THREADS || sampling == SAMPLING_ON) &&
      (*jvm)->GetEnv(jvm, (void **)&error_watch, JVMTI_VERSION_1_1) == JNI_OK) {
    jvmtiCapabilities wanted = {.can_generate_resource_exhaustion_heap_events = 1,
                                .can_generate_resource_exhaustion_threads_events = 1};
    jvmtiEventCallbacks callbacks = {.ResourceExhausted = on_exhausted, .VMDeath = on_death};
    (*error_watch)->AddCapabilities(error_watch, &wanted);
    (*error_watch)->SetEventCallbacks(error_watch, &callbacks, sizeof callbacks);
    (*error_watch)->SetEventNotificationMode(error_watch, JVMTI_ENABLE, JVMTI_EVENT_RESOURCE_EXHAUSTED, NULL);
    ending_expect_notice(
        (*error_watch)->SetEventNotificationMode(error_watch, JVMTI_ENABLE, JVMTI_EVENT_VM_DEATH, NULL) ==
            JVMTI_ERROR_NONE &&
        vm_version() < FIRST_WITH_QUICK_EXIT);
  }
}

void java_read_figures(void) {
  if (alive() && join()) {
    STORE(state->header.committed_heap, call_long(runtime, total_memory));
    STORE(state->header.direct_used, call_long(direct_used, long_value));
    sampling = sampling == SAMPLING_NOT_YET ? start_heap_sampling() : sampling;
    STORE(state->header.heap_sampling, sampling);
    heap_samples_tick(helper);
    watch_for_errors();
  }
}

void java_leave(void) {
  if (helper != NULL && alive()) {
    heap_samples_stop(helper);
    if (error_watch != NULL) {
      (*error_watch)->DisposeEnvironment(error_watch);
    }
    (*jvm)->DetachCurrentThread(jvm);
  }
  helper = NULL;
  error_watch = NULL;
  ending_expect_notice(false);
  runtime = direct_used = NULL;
  sampling = SAMPLING_NOT_YET;
}
