// Preloaded into tamis, to stand in for the file systems and the moments that a test cannot have.
//
// FAULTS is a list of words:
//   no-tmpfile     files without a name are not offered, as on NFS
//   no-flock       nor are locks
//   nfs-flock      only a file that is open for writing can be locked
//   rename-fails
//   signal-N       signal N arrives when the new file has a name and is about to be renamed
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define REAL(name) ((__typeof__(&name))dlsym(RTLD_NEXT, #name))

static const char *fault(const char *word) {
    const char *faults = getenv("FAULTS");
    return faults ? strstr(faults, word) : NULL;
}

static int fail(int cause) {
    errno = cause;
    return -1;
}

int open64(const char *path, int flags, ...) {
    va_list rest;
    va_start(rest, flags);
    int mode = va_arg(rest, int);
    va_end(rest);
    if ((flags & O_TMPFILE) == O_TMPFILE && fault("no-tmpfile")) return fail(EOPNOTSUPP);
    return REAL(open64)(path, flags, mode);
}

int flock(int file, int operation) {
    if (fault("no-flock")) return fail(ENOLCK);
    if (fault("nfs-flock") && (fcntl(file, F_GETFL) & O_ACCMODE) == O_RDONLY) return fail(EBADF);
    return REAL(flock)(file, operation);
}

int rename(const char *from, const char *to) {
    if (fault("rename-fails")) return fail(EIO);
    if (fault("signal-")) {
        kill(getpid(), atoi(fault("signal-") + strlen("signal-")));
        for (;;) pause();
    }
    return REAL(rename)(from, to);
}
