#define _GNU_SOURCE // for sched_getaffinity

#include "platform/platform.h"

#include "command.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#ifdef __GLIBC__
#include <malloc.h>
#endif

enum { MOST_LINKS = 40 };

// ---- Signals: one that ends the program waits until no temporary file is left ----

static atomic_int writers, held_signal;

static void end_if_idle(void) {
    const int number = held_signal;
    if (!number || writers) return;
    (void)signal(number, SIG_DFL);
    (void)raise(number);
}

static void hold_signal(int number) {
    held_signal = number;
    end_if_idle(); // NOLINT(bugprone-signal-handler): lock-free atomics, signal and raise are all safe here
}

int main(int count, char **words) {
    static const int ending[] = {SIGINT, SIGTERM, SIGHUP};
    for (size_t i = 0; i < sizeof(ending) / sizeof(*ending); i++)
        if (signal(ending[i], hold_signal) == SIG_IGN) (void)signal(ending[i], SIG_IGN);
    (void)signal(SIGXFSZ, SIG_IGN); // so that the write fails, and is reported
    return run_program(count, words);
}

// ---- Files ----

int file_info(const char *path, FileInfo *info) {
    struct stat status;
    if (stat(path, &status) != 0) return errno;
    *info = (FileInfo){FILE_SPECIAL, (uint64_t)status.st_size, {(uint64_t)status.st_dev, status.st_ino}};
    if (S_ISREG(status.st_mode)) info->kind = FILE_REGULAR;
    if (S_ISDIR(status.st_mode)) info->kind = FILE_FOLDER;
    return 0;
}

FILE *open_to_read(const char *path) { return fopen(path, "rb"); }

int list_folder(const char *path, StringList *names) {
    DIR *folder = opendir(path);
    if (!folder) return errno;
    for (const struct dirent *entry; errno = 0, (entry = readdir(folder));)
        string_list_add(names, entry->d_name, strlen(entry->d_name));
    const int error = errno;
    closedir(folder);
    return error;
}

int make_folder(const char *path) { return mkdir(path, 0777) == 0 ? 0 : errno; }

const char *base_name(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

int compare_names(const char *a, const char *b) {
#ifdef __APPLE__
    return strcasecmp(a, b);
#else
    return strcmp(a, b);
#endif
}

static int write_and_close(int file, const char *data, size_t size) {
    int error = 0;
    while (size && !error) {
        const ssize_t written = write(file, data, size);
        if (written >= 0) {
            data += written;
            size -= (size_t)written;
        } else if (errno != EINTR) {
            error = errno;
        }
    }
    return close(file) == 0 || error ? error : errno;
}

// `old` describes the file that is there, or is NULL.
static int write_and_rename(const char *path, const struct stat *old, const void *data, size_t size) {
    static atomic_uint serial;
    Text temporary = {0};
    int file;
    do {
        temporary.size = 0;
        text_format(&temporary, "%.*s.hone-%ld-%u", (int)(base_name(path) - path), path, (long)getpid(), serial++);
        file = open(temporary.data, O_WRONLY | O_CREAT | O_EXCL, old ? 0600 : 0666);
    } while (file < 0 && errno == EEXIST);
    int error = file < 0 ? errno : 0;
    if (!error) {
        // Only root may give a file away; anyone else keeps at least its group. Some file systems have neither.
        if (old && fchown(file, old->st_uid, old->st_gid) != 0) (void)!fchown(file, (uid_t)-1, old->st_gid);
        if (old) (void)fchmod(file, old->st_mode & 0777);
        error = write_and_close(file, data, size);
        if (!error && rename(temporary.data, path) != 0) error = errno;
        if (error) (void)unlink(temporary.data);
    }
    text_free(&temporary);
    return error;
}

// Replaces `path` with the name that its links end on, which need not exist.
static int follow_links(Text *path, struct stat *status) {
    for (int hops = 0; hops < MOST_LINKS; hops++) {
        if (lstat(path->data, status) != 0) return errno;
        if (!S_ISLNK(status->st_mode)) return 0;
        char target[PATH_MAX];
        const ssize_t length = readlink(path->data, target, sizeof(target));
        if (length <= 0) return errno;
        path->size = target[0] == '/' ? 0 : (size_t)(base_name(path->data) - path->data);
        text_add_bytes(path, target, (size_t)length);
    }
    return ELOOP;
}

// Whether `path` is a device, a pipe, or a name for an open file such as /dev/stdout, whose holder expects the bytes.
static bool is_stream(const char *path, const struct stat *target) {
    return !S_ISREG(target->st_mode) || strcmp(path, "/dev/stdout") == 0 || strncmp(path, "/dev/fd/", 8) == 0 ||
           strncmp(path, "/proc/", 6) == 0;
}

int replace_file(const char *path, const void *data, size_t size) {
    struct stat old;
    int error = lstat(path, &old) == 0 ? 0 : errno;
    const bool is_link = !error && S_ISLNK(old.st_mode);
    if (is_link && stat(path, &old) != 0) error = errno;
    if (!error && is_stream(path, &old)) {
        const int file = open(path, O_WRONLY | O_TRUNC);
        return file < 0 ? errno : write_and_close(file, data, size);
    }
    if (!error && access(path, W_OK) != 0) return errno;

    Text target = {0};
    text_add(&target, path);
    if (is_link) error = follow_links(&target, &old);
    if (!error || error == ENOENT) {
        writers++;
        error = held_signal ? EINTR : write_and_rename(target.data, error ? NULL : &old, data, size);
        writers--;
        end_if_idle();
        while (held_signal) pause(); // the last writer ends the program
    }
    text_free(&target);
    return error;
}

// ---- Threads, time and terminals ----

unsigned processor_count(void) {
#ifdef __linux__
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof(allowed), &allowed) == 0) return (unsigned)CPU_COUNT(&allowed);
#endif
    const long online = sysconf(_SC_NPROCESSORS_ONLN);
    return online > 0 ? (unsigned)online : 1;
}

static void *run_task(void *task) {
    ((Task *)task)->work(((Task *)task)->user);
    return NULL;
}

void run_on_threads(unsigned count, Task task) {
    pthread_t *threads = allocate_array(count, sizeof(*threads));
    unsigned started = 0;
    while (started + 1 < count && pthread_create(&threads[started], NULL, run_task, &task) == 0) started++;
    task.work(task.user);
    while (started) pthread_join(threads[--started], NULL);
    free(threads);
}

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

void take_lock(void) { pthread_mutex_lock(&lock); }
void release_lock(void) { pthread_mutex_unlock(&lock); }

double seconds_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

bool is_terminal(FILE *stream) {
    const char *kind = getenv("TERM");
    return isatty(fileno(stream)) && !(kind && strcmp(kind, "dumb") == 0);
}

// ---- Memory ----

#if defined(__GLIBC__) && defined(MADV_HUGEPAGE)

// Faulting in small pages takes longer than the work on all but a small module. The heap starts part of the way into a
// huge page, so after the first SMALL_WORK bytes, blocks come from a whole one. They are never given back.
enum { SMALL_WORK = 128 << 10, HUGE_PAGE = 2 << 20 };
static char first_blocks[2 * HUGE_PAGE];

static void *allocate_first(size_t size) {
    static atomic_size_t asked;
    const size_t padded = (size + 63) & ~(size_t)63;
    if (size > HUGE_PAGE / 2 || asked + padded > HUGE_PAGE) return NULL;
    const size_t offset = atomic_fetch_add(&asked, padded), end = offset + padded;
    if (end <= SMALL_WORK || end > HUGE_PAGE) return NULL;
    char *page = first_blocks + (0 - (uintptr_t)first_blocks) % HUGE_PAGE;
    if (offset <= SMALL_WORK) madvise(page, HUGE_PAGE, MADV_HUGEPAGE);
    return page + offset;
}

// After that, the heap is given room ahead of a context that grows, and that is offered huge pages.
static void *allocate_ahead(void *user, size_t size) {
    enum { LARGE_BLOCK = 256 << 10, ROOM_AHEAD = 64 << 20, LARGEST_IN_HEAP = 32 << 20 };
    (void)user;
    char *memory = allocate_first(size);
    if (memory) return memory;
    if (size < LARGE_BLOCK) return malloc(size);
    mallopt(M_MMAP_THRESHOLD, LARGEST_IN_HEAP);
    mallopt(M_TRIM_THRESHOLD, 2 * ROOM_AHEAD);
    mallopt(M_TOP_PAD, ROOM_AHEAD);
    memory = malloc(size);
    if (memory) madvise(memory - (uintptr_t)memory % (size_t)getpagesize(), size + ROOM_AHEAD, MADV_HUGEPAGE);
    return memory;
}

static void release_block(void *user, void *memory, size_t size) {
    (void)user, (void)size;
    if ((uintptr_t)memory - (uintptr_t)first_blocks >= sizeof first_blocks) free(memory);
}

const hone_allocator *context_allocator(void) {
    static const hone_allocator allocator = {allocate_ahead, release_block, NULL};
    return &allocator;
}

#else

const hone_allocator *context_allocator(void) { return NULL; }

#endif
