// An event loop that stays in native code, so the JVM never frees its local references on a return.
#include <jni.h>

JNIEXPORT void JNICALL Java_dev_tidemark_subjects_cases_Libraries_dispatch(JNIEnv *env, jclass owner, jobject queue,
                                                                           jboolean delete_references) {
  jmethodID wait = (*env)->GetMethodID(env, (*env)->GetObjectClass(env, queue), "acquireUninterruptibly", "()V");
  for (;;) {
    (*env)->CallVoidMethod(env, queue, wait);
    for (int event = 0; event < 8000; event++) {
      jclass type = (*env)->GetObjectClass(env, queue);
      if (delete_references) {
        (*env)->DeleteLocalRef(env, type);
      }
    }
  }
}
