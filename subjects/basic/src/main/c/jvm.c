// The native half of JvmSteps.
#include <jni.h>
#include <pthread.h>
#include <stdlib.h>

#define STEP(name) JNICALL Java_dev_tidemark_subjects_JvmSteps_##name

JNIEXPORT void STEP(referAndCall)(JNIEnv *env, jclass type, jint count, jint bytes, jobject task) {
  for (int i = 0; i < count; i++) {
    (*env)->NewLocalRef(env, type);
  }
  (*env)->NewByteArray(env, bytes);
  (*env)->CallVoidMethod(env, task, (*env)->GetMethodID(env, (*env)->GetObjectClass(env, task), "run", "()V"));
}

struct job {
  JavaVM *vm;
  jboolean detach;
};

static void *attach(void *argument) {
  struct job *job = argument;
  void *env;
  if ((*job->vm)->AttachCurrentThreadAsDaemon(job->vm, &env, NULL) == JNI_OK && job->detach) {
    (*job->vm)->DetachCurrentThread(job->vm);
  }
  return NULL;
}

JNIEXPORT jlong STEP(attachThreads)(JNIEnv *env, __attribute__((unused)) jclass type, jint count, jboolean detach) {
  struct job job = {.detach = detach};
  (*env)->GetJavaVM(env, &job.vm);
  for (int i = 0; i < count; i++) {
    pthread_t thread;
    if (pthread_create(&thread, NULL, attach, &job) != 0) {
      abort();
    }
    pthread_join(thread, NULL);
  }
  return count;
}
