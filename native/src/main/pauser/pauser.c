// Stops every thread of a process for as long as this program lives. However it ends, the kernel then resumes them.
// SIGSTOP would not do: it outlasts its sender, disturbs a shell's job, and does not reach a pid 1 from its namespace.
//
// Usage: tidemark-pauser PID LIMIT_MILLIS
//
// It prints "thread ID STACK_POINTER REGISTER..." for each thread and then "paused", closes its output, and waits for
// its input to end. If it fails, it prints "refused ID" or "running ID" instead. Only the ids are decimal.
//
// It must never call wait. A thread may stop just as it gets a signal, such as the SIGSEGV of a null check, and the
// kernel delivers that signal afterwards only if nobody has collected the stop.
#include <dirent.h>
#include <elf.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <time.h>
#include <unistd.h>

// The layout of the kernel's NT_PRSTATUS, in words.
#if defined(__x86_64__)
enum { WORDS = 27, GENERAL_REGISTERS = 15, STACK_POINTER = 19 };
#else
enum { WORDS = 34, GENERAL_REGISTERS = 31, STACK_POINTER = 31 };
#endif
enum { PATIENCE_MILLIS = 2000, MILLION = 1000000 };

static long now_millis(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return now.tv_sec * 1000 + now.tv_nsec / MILLION;
}

// SIGKILL ends this program even while it is stopped itself, or waits to write to a reader that is.
static bool die_after(long millis) {
  struct sigevent event = {.sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGKILL};
  struct itimerspec when = {.it_value = {millis / 1000, millis % 1000 * MILLION}};
  timer_t timer;
  return millis > 0 && timer_create(CLOCK_MONOTONIC, &event, &timer) == 0 && timer_settime(timer, 0, &when, NULL) == 0;
}

// Succeeds only for a thread that we have stopped.
static bool read_registers(pid_t thread, unsigned long words[WORDS]) {
  struct iovec into = {words, WORDS * sizeof(long)};
  return ptrace(PTRACE_GETREGSET, thread, (void *)NT_PRSTATUS, &into) == 0;
}

// A thread that ends while it is traced stays in the list, as a zombie.
static bool has_ended(pid_t thread) {
  char text[128];
  snprintf(text, sizeof text, "/proc/%d/task/%d/stat", thread, thread);
  FILE *file = fopen(text, "r");
  if (file == NULL) {
    return true;
  }
  text[fread(text, 1, sizeof text - 1, file)] = '\0';
  fclose(file);
  const char *name_end = strrchr(text, ')');
  return name_end == NULL || name_end[2] == 'Z' || name_end[2] == 'X';
}

static bool interrupt(pid_t thread) { return ptrace(PTRACE_INTERRUPT, thread, NULL, NULL) == 0; }

// Returns 0 at the end of the list.
static pid_t next_thread(DIR *tasks) {
  const struct dirent *entry;
  while ((entry = readdir(tasks)) != NULL && entry->d_name[0] == '.') {
  }
  return entry == NULL ? 0 : (pid_t)strtol(entry->d_name, NULL, 10);
}

// Asks each thread to stop. Returns one that may still run, or 0 if there is none.
static pid_t stop_threads(DIR *tasks, pid_t process) {
  pid_t running = 0;
  nlink_t listed = 0;
  rewinddir(tasks);
  for (pid_t thread; (thread = next_thread(tasks)) != 0; listed++) {
    unsigned long words[WORDS];
    if (read_registers(thread, words)) {
      continue;
    }
    bool asked = interrupt(thread) || (ptrace(PTRACE_SEIZE, thread, NULL, NULL) == 0 && interrupt(thread));
    if (!has_ended(thread)) {
      running = thread;
      if (!asked) {
        printf("refused %d\n", thread);
        exit(1);
      }
    }
  }
  // A listing can skip threads while others start or end. The folder has two links, and one more for each thread.
  struct stat folder;
  return running == 0 && fstat(dirfd(tasks), &folder) == 0 && folder.st_nlink > listed + 2 ? process : running;
}

static void print_threads(DIR *tasks) {
  rewinddir(tasks);
  for (pid_t thread; (thread = next_thread(tasks)) != 0;) {
    unsigned long words[WORDS];
    if (read_registers(thread, words)) {
      printf("thread %d %lx", thread, words[STACK_POINTER]);
      for (int i = 0; i < GENERAL_REGISTERS; i++) {
        printf(" %lx", words[i]);
      }
      putchar('\n');
    }
  }
}

int main(int count, char **arguments) {
  // Away from the terminal, Ctrl-C cannot end the pause under a reader that goes on.
  setsid();
  if (count != 3 || !die_after(strtol(arguments[2], NULL, 10))) {
    return 2;
  }
  pid_t process = (pid_t)strtol(arguments[1], NULL, 10);
  char path[32];
  snprintf(path, sizeof path, "/proc/%d/task", process);
  DIR *tasks = opendir(path);
  if (tasks == NULL) {
    printf("refused %d\n", process);
    return 1;
  }
  // Two quiet rounds are needed, since a thread that ends during the first may just have started another.
  long give_up = now_millis() + PATIENCE_MILLIS;
  for (int quiet = 0; quiet < 2;) {
    pid_t running = stop_threads(tasks, process);
    quiet = running == 0 ? quiet + 1 : 0;
    if (running != 0 && now_millis() > give_up) {
      printf("running %d\n", running);
      exit(1);
    }
    usleep(100);
  }
  print_threads(tasks);
  closedir(tasks);
  puts("paused");
  fclose(stdout);
  while (getchar() != EOF) {
  }
  return 0;
}
