/* Preloaded into the daemon, this holds or fails its writes and syncs under the folder DISK_ROOT.
 * Files in the folder DISK_ORDERS say when; disk.rs makes them. */

#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

#define ORDER_BYTES 256

static int open_order(const char *name, int flags) {
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", getenv("DISK_ORDERS"), name);
    return open(path, flags | O_CLOEXEC, 0600);
}

/* Whether the order stands. Its text goes to `text`. */
static int read_order(const char *name, char text[ORDER_BYTES]) {
    int order = open_order(name, O_RDONLY);
    if (order < 0) return 0;
    ssize_t length = read(order, text, ORDER_BYTES - 1);
    text[length < 0 ? 0 : length] = 0;
    close(order);
    return 1;
}

static void leave_note(const char *name) {
    close(open_order(name, O_WRONLY | O_CREAT));
}

/* Whether a file lies under the root. Its path goes to `path`. */
static int is_ours(int file, char path[PATH_MAX]) {
    char link[32];
    const char *root = getenv("DISK_ROOT");
    snprintf(link, sizeof link, "/proc/self/fd/%d", file);
    ssize_t length = readlink(link, path, PATH_MAX - 1);
    path[length < 0 ? 0 : length] = 0;
    return strncmp(path, root, strlen(root)) == 0;
}

static int contains(const char *path, const char *text) {
    struct stat status;
    int found = 0, file = open(path, O_RDONLY | O_CLOEXEC);
    if (fstat(file, &status) == 0) {
        void *bytes = mmap(NULL, status.st_size, PROT_READ, MAP_PRIVATE, file, 0);
        if (bytes != MAP_FAILED) {
            found = memmem(bytes, status.st_size, text, strlen(text)) != NULL;
            munmap(bytes, status.st_size);
        }
    }
    close(file);
    return found;
}

/* Sets errno if the call is to fail. */
static int fails(const char *order, int file) {
    char text[ORDER_BYTES], path[PATH_MAX];
    if (!read_order(order, text) || !is_ours(file, path)) return 0;
    leave_note("failed");
    errno = atoi(text);
    return 1;
}

static int sync_fails(int file) {
    char text[ORDER_BYTES], path[PATH_MAX];
    if (read_order("gate", text) && is_ours(file, path) && (!*text || contains(path, text))) {
        leave_note("held");
        while (read_order("gate", text)) usleep(1000);
    }
    return fails("syncs", file);
}

#define WRAP(type, name, parameters, arguments, is_failed)            \
    type name parameters {                                            \
        if (is_failed) return -1;                                     \
        return ((type(*) parameters)dlsym(RTLD_NEXT, #name))arguments; \
    }

WRAP(int, fsync, (int file), (file), sync_fails(file))
WRAP(int, fdatasync, (int file), (file), sync_fails(file))
WRAP(int, sync_file_range, (int file, off64_t at, off64_t size, unsigned flags), (file, at, size, flags), fails("syncs", file))
WRAP(ssize_t, write, (int file, const void *bytes, size_t size), (file, bytes, size), fails("writes", file))
WRAP(ssize_t, writev, (int file, const struct iovec *parts, int count), (file, parts, count), fails("writes", file))
WRAP(ssize_t, pwrite, (int file, const void *bytes, size_t size, off_t at), (file, bytes, size, at), fails("writes", file))
WRAP(ssize_t, pwrite64, (int file, const void *bytes, size_t size, off64_t at), (file, bytes, size, at), fails("writes", file))
WRAP(int, fallocate, (int file, int mode, off_t at, off_t size), (file, mode, at, size), fails("writes", file))
WRAP(int, fallocate64, (int file, int mode, off64_t at, off64_t size), (file, mode, at, size), fails("writes", file))
