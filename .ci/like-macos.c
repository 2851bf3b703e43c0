// Loaded into every program of a test run on Linux, so that Tenter meets what it would on a Mac.
//
// No process can have a pidfd. For Tenter's own programs, a socket's path may have 103 bytes, and
// `/proc` holds only what libproc tells there: the list of processes, and each one's status,
// arguments and program.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <fnmatch.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <unistd.h>

#define NEXT(name) ((int (*)())dlsym(RTLD_NEXT, name))

static bool is_ours;

__attribute__((constructor)) static void start(void) {
  char program[4096] = {0};
  syscall(SYS_readlinkat, 0, "/proc/self/exe", program, sizeof program - 1);
  is_ours = strncmp(program, OUR_PROGRAMS, strlen(OUR_PROGRAMS)) == 0;
  // A filter is inherited, so the first program sets it for all.
  if (syscall(SYS_pidfd_open, -1, 0) < 0 && errno == ENOSYS) return;
  struct sock_filter steps[] = {
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_pidfd_open, 0, 1),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | ENOSYS),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
  };
  struct sock_fprog filter = {sizeof steps / sizeof *steps, steps};
  if (prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter) != 0) _exit(99);
}

static bool is_hidden(const char *path) {
  if (!is_ours || !path || strncmp(path, "/proc/", 6) != 0) return false;
  const char *told[] = {"/proc/*/stat", "/proc/*/cmdline", "/proc/self/exe"};
  for (size_t at = 0; at < sizeof told / sizeof *told; at++)
    if (fnmatch(told[at], path, FNM_PATHNAME) == 0) return false;
  errno = ENOENT;
  return true;
}

static bool is_refused(const struct sockaddr *address) {
  if (!is_ours || address->sa_family != AF_UNIX) return false;
  const struct sockaddr_un *local = (const struct sockaddr_un *)address;
  errno = ENAMETOOLONG;
  return strnlen(local->sun_path, sizeof local->sun_path) > 103 || is_hidden(local->sun_path);
}

int open64(const char *path, int flags, ...) {
  va_list rest;
  va_start(rest, flags);
  int mode = va_arg(rest, int);
  va_end(rest);
  return is_hidden(path) ? -1 : NEXT("open64")(path, flags, mode);
}

int statx(int folder, const char *path, int flags, unsigned mask, void *answer) {
  return is_hidden(path) ? -1 : NEXT("statx")(folder, path, flags, mask, answer);
}

ssize_t readlink(const char *path, char *answer, size_t size) {
  return is_hidden(path) ? -1 : NEXT("readlink")(path, answer, size);
}

int bind(int socket, __CONST_SOCKADDR_ARG address, socklen_t size) {
  return is_refused(address.__sockaddr__) ? -1 : NEXT("bind")(socket, address.__sockaddr__, size);
}

int connect(int socket, __CONST_SOCKADDR_ARG address, socklen_t size) {
  return is_refused(address.__sockaddr__) ? -1 : NEXT("connect")(socket, address.__sockaddr__, size);
}
