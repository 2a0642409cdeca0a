// Java frames and their names, and the few figures that only the JVM has.
#include "java.h"

#include <dlfcn.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

#include "trace.h"

// A method id lasts as long as the process, so each class is charged for its methods too. JDK 8 searches all of a
// loader's ids to make one, so the time has a budget as well.
enum { METHODS_PER_CLASS = 16, MAX_ID_MICROS = 5000000, UNKNOWN_INDEX = 0x7fff };

// HotSpot exports AsyncGetCallTrace without a header.
struct call_frame {
  jint index;
  jmethodID method;
};
struct call_trace {
  JNIEnv *env;
  jint count;
  struct call_frame *frames;
};
typedef void (*get_call_trace)(struct call_trace *, jint, void *);

static JavaVM *jvm;
static jvmtiEnv *jvmti;
static get_call_trace call_trace;
static bool alive;
static uint64_t budget;
static int64_t methods_left;
static int64_t micros_left;

// The helper thread's.
static JNIEnv *helper;
static jobject runtime, direct_used;
static jmethodID total_memory, long_value;

unsigned java_frames(uint64_t *keys, unsigned most) {
  struct call_frame frames[MAX_DEPTH];
  struct call_trace trace = {.frames = frames};
  if (!ACQUIRE(alive) || call_trace == NULL || (*jvm)->GetEnv(jvm, (void **)&trace.env, JNI_VERSION_1_6) != JNI_OK) {
    return 0;
  }
  // Without a context it starts from the frame that the thread left Java at, and gives up if there is none.
  call_trace(&trace, (jint)most, NULL);
  for (jint i = 0; i < trace.count; i++) {
    uint64_t index =
        frames[i].index >= 0 && frames[i].index < UNKNOWN_INDEX ? (uint64_t)frames[i].index : UNKNOWN_INDEX;
    keys[i] = JAVA_FRAME | (frames[i].method == NULL ? 0 : index << 48 | ((uintptr_t)frames[i].method & FRAME_ADDRESS));
  }
  return trace.count < 0 ? 0 : (unsigned)trace.count;
}

static void release(void *memory) { (*jvmti)->Deallocate(jvmti, memory); }

static int64_t cpu_micros(void) {
  struct timespec now;
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
  return now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

// AsyncGetCallTrace cannot make ids, so they have to exist before a method is on a stack.
static void make_ids(jclass type) {
  jint count;
  jmethodID *methods;
  if (LOAD(methods_left) <= 0 || LOAD(micros_left) <= 0) {
    lose(LOST_CLASSES);
    return;
  }
  int64_t start = cpu_micros();
  if ((*jvmti)->GetClassMethods(jvmti, type, &count, &methods) == JVMTI_ERROR_NONE) {
    release(methods);
    ADD(methods_left, count == 0 ? 0 : count < METHODS_PER_CLASS ? -METHODS_PER_CLASS : -count);
    ADD(micros_left, start - cpu_micros());
  }
}

static void set_class_events(jvmtiEventMode mode) {
  (*jvmti)->SetEventNotificationMode(jvmti, mode, JVMTI_EVENT_CLASS_LOAD, NULL);
  (*jvmti)->SetEventNotificationMode(jvmti, mode, JVMTI_EVENT_CLASS_PREPARE, NULL);
}

static void copy_first_word(const char *property, char *into, size_t size) {
  char *value;
  if ((*jvmti)->GetSystemProperty(jvmti, property, &value) == JVMTI_ERROR_NONE) {
    value[strcspn(value, " ")] = '\0';
    copy_text(into, size, value);
    release(value);
  }
}

static void go_live(void) {
  state_guard();
  copy_first_word("java.vm.version", state->header.java_version, sizeof state->header.java_version);
  copy_first_word("sun.java.command", state->header.main, sizeof state->header.main);
  set_class_events(JVMTI_ENABLE);
  jint count;
  jclass *classes;
  if ((*jvmti)->GetLoadedClasses(jvmti, &count, &classes) == JVMTI_ERROR_NONE) {
    for (jint i = 0; i < count; i++) {
      make_ids(classes[i]);
    }
    release(classes);
  }
  PUBLISH(alive, true);
  tracker_wake_helper();
}

#define UNUSED __attribute__((unused))

static void JNICALL on_init(UNUSED jvmtiEnv *tool, UNUSED JNIEnv *env, UNUSED jthread thread) {
  if (tracking()) {
    go_live();
  }
}

static void JNICALL on_death(UNUSED jvmtiEnv *tool, UNUSED JNIEnv *env) { STORE(alive, false); }

// AsyncGetCallTrace refuses to work unless this event is on.
static void JNICALL on_load(UNUSED jvmtiEnv *tool, UNUSED JNIEnv *env, UNUSED jthread thread, UNUSED jclass type) {}

static void JNICALL on_prepare(UNUSED jvmtiEnv *tool, UNUSED JNIEnv *env, UNUSED jthread thread, jclass type) {
  make_ids(type);
}

bool java_prepare(JavaVM *vm, uint64_t class_budget) {
  budget = class_budget;
  if (jvmti != NULL) {
    return true;
  }
  jvm = vm;
  if ((*vm)->GetEnv(vm, (void **)&jvmti, JVMTI_VERSION_1_0) != JNI_OK) {
    return false;
  }
  // A program that embeds the JVM may not have made its symbols global.
  Dl_info info;
  void *library = dladdr((const void *)*vm, &info) == 0 ? NULL : dlopen(info.dli_fname, RTLD_LAZY | RTLD_NOLOAD);
  call_trace = (get_call_trace)dlsym(library, "AsyncGetCallTrace");
  (*jvmti)->AddCapabilities(jvmti, &(jvmtiCapabilities){.can_get_line_numbers = 1});
  jvmtiEventCallbacks callbacks = {
      .VMInit = on_init, .VMDeath = on_death, .ClassLoad = on_load, .ClassPrepare = on_prepare};
  (*jvmti)->SetEventCallbacks(jvmti, &callbacks, sizeof callbacks);
  (*jvmti)->SetEventNotificationMode(jvmti, JVMTI_ENABLE, JVMTI_EVENT_VM_INIT, NULL);
  (*jvmti)->SetEventNotificationMode(jvmti, JVMTI_ENABLE, JVMTI_EVENT_VM_DEATH, NULL);
  return true;
}

// Asks HotSpot for a block, and looks at what is before it.
unsigned java_nmt_overhead(void) {
  enum { ODD_SIZE = 12347 };
  unsigned char *block = NULL;
  unsigned overhead =
      (*jvmti)->Allocate(jvmti, ODD_SIZE, &block) == JVMTI_ERROR_NONE ? nmt_overhead_of(block, ODD_SIZE) : 0;
  release(block);
  return overhead;
}

// `live` is false until the JVM has started.
void java_start(bool live) {
  STORE(methods_left, (int64_t)budget * METHODS_PER_CLASS);
  STORE(micros_left, MAX_ID_MICROS);
  STORE(state->header.class_budget, budget);
  if (live) {
    go_live();
  }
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
bool java_join(void) {
  static uint64_t not_before;
  if (helper == NULL && ACQUIRE(alive) && millis(CLOCK_MONOTONIC) >= not_before) {
    JavaVMAttachArgs arguments = {.version = JNI_VERSION_1_6, .name = "tidemark-helper"};
    if ((*jvm)->AttachCurrentThreadAsDaemon(jvm, (void **)&helper, &arguments) == JNI_OK) {
      find_direct_memory();
      find_heap();
    } else {
      // The heap is full, and each try costs a collection.
      helper = NULL;
      not_before = millis(CLOCK_MONOTONIC) + 10000;
    }
  }
  return helper != NULL && LOAD(alive);
}

void java_read_figures(void) {
  STORE(state->header.committed_heap, call_long(runtime, total_memory));
  STORE(state->header.direct_used, call_long(direct_used, long_value));
}

static uint32_t line_of(jmethodID method, jlocation index) {
  jint count;
  jvmtiLineNumberEntry *lines;
  jvmtiLineNumberEntry best = {.start_location = -1};
  if (index != UNKNOWN_INDEX && (*jvmti)->GetLineNumberTable(jvmti, method, &count, &lines) == JVMTI_ERROR_NONE) {
    for (jint i = 0; i < count; i++) {
      best = lines[i].start_location <= index && lines[i].start_location > best.start_location ? lines[i] : best;
    }
    release(lines);
  }
  return (uint32_t)best.line_number;
}

// False if it is too early to ask. A method that is gone keeps an empty name.
bool java_name(uint64_t key, char *name, size_t size, uint32_t *line) {
  jmethodID method = (jmethodID)(key & FRAME_ADDRESS);
  jclass type;
  char *type_name = NULL;
  char *method_name = NULL;
  if (helper == NULL) {
    return false;
  }
  // The reference to the class keeps it from being unloaded during the rest.
  if (method != NULL && (*jvmti)->GetMethodDeclaringClass(jvmti, method, &type) == JVMTI_ERROR_NONE) {
    if ((*jvmti)->GetClassSignature(jvmti, type, &type_name, NULL) == JVMTI_ERROR_NONE &&
        (*jvmti)->GetMethodName(jvmti, method, &method_name, NULL, NULL) == JVMTI_ERROR_NONE) {
      snprintf(name, size, "%s%s", type_name, method_name);
      *line = line_of(method, (jlocation)(key >> 48 & UNKNOWN_INDEX));
    }
    release(type_name);
    release(method_name);
    (*helper)->DeleteLocalRef(helper, type);
  }
  return true;
}

void java_leave(void) {
  // Only a thread of the JVM can switch the events off.
  bool joined = java_join();
  STORE(alive, false);
  if (joined) {
    set_class_events(JVMTI_DISABLE);
    (*jvm)->DetachCurrentThread(jvm);
  }
  helper = NULL;
  runtime = direct_used = NULL;
}
