// A library that computes its tables when it is loaded, so each loaded copy has its own.
#include <jni.h>

enum { ENTRIES = 65536 };

unsigned table[ENTRIES];

JNIEXPORT jint JNICALL JNI_OnLoad(JavaVM *vm, void *reserved) {
  for (unsigned i = 0; i < ENTRIES; i++) {
    table[i] = i * 2654435761u;
  }
  return JNI_VERSION_1_8;
}
