// Each job runs on a short-lived native thread, which attaches itself to the JVM as it would for a callback.
#include <jni.h>
#include <pthread.h>

struct job {
  JavaVM *vm;
  jboolean detach;
};

static void *work(void *argument) {
  struct job *job = argument;
  JNIEnv *env;
  if ((*job->vm)->AttachCurrentThreadAsDaemon(job->vm, (void **)&env, NULL) == JNI_OK && job->detach) {
    (*job->vm)->DetachCurrentThread(job->vm);
  }
  return NULL;
}

JNIEXPORT void JNICALL Java_dev_tidemark_subjects_cases_Libraries_runJob(JNIEnv *env, jclass owner, jboolean detach) {
  struct job job = {.detach = detach};
  pthread_t thread;
  if ((*env)->GetJavaVM(env, &job.vm) != JNI_OK || pthread_create(&thread, NULL, work, &job) != 0) {
    (*env)->FatalError(env, "cannot start a worker");
    return;
  }
  pthread_join(thread, NULL);
}
