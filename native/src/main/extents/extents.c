// Usage: tidemark-extents FILE. Prints where each stretch of data in a sparse file starts and ends. The kernel leaves a
// hole in a core for each page that was never touched, and Java cannot ask where those are.
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

int main(int count, char **arguments) {
  int file = count == 2 ? open(arguments[1], O_RDONLY) : -1;
  off_t start, end = 0;
  while ((start = lseek(file, end, SEEK_DATA)) >= 0 && (end = lseek(file, start, SEEK_HOLE)) > start) {
    printf("%lld %lld\n", (long long)start, (long long)end);
  }
  return errno != ENXIO || fflush(stdout) != 0;
}
