/* Preloaded, it stands for a dead mount: a call on an absolute path that has "hung" in it waits for as
 * long as the directory $HANGS has a file with the call's name. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static void hang(const char *call, int descriptor, const char *path) {
  char link[64], target[PATH_MAX] = {0}, marker[PATH_MAX];
  snprintf(link, sizeof link, "/proc/self/fd/%d", descriptor);
  if (readlink(link, target, sizeof target - 1) < 0 && path)
    snprintf(target, sizeof target, "%s", path);
  snprintf(marker, sizeof marker, "%s/%s", getenv("HANGS"), call);
  while (target[0] == '/' && strstr(target, "hung") && access(marker, F_OK) == 0)
    usleep(20000);
}

ssize_t pread64(int descriptor, void *buffer, size_t length, off64_t offset) {
  __typeof__(pread64) *real = dlsym(RTLD_NEXT, "pread64");
  hang("read", descriptor, NULL);
  return real(descriptor, buffer, length, offset);
}

int statx(int descriptor, const char *path, int flags, unsigned mask, struct statx *found) {
  __typeof__(statx) *real = dlsym(RTLD_NEXT, "statx");
  hang("stat", descriptor, path);
  return real(descriptor, path, flags, mask, found);
}
