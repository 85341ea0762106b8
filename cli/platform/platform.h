// What differs between POSIX and Windows. Paths are UTF-8, and an int result is 0 or an errno value. Each of the two
// files also has the program's entry point, which calls run_program.
#ifndef HONE_CLI_PLATFORM_H
#define HONE_CLI_PLATFORM_H

#include "hone.h"
#include "text.h"

#include <stdint.h>

// Equal for all names of one file.
typedef struct FileId {
    uint64_t device, number;
} FileId;

typedef enum FileKind { FILE_REGULAR, FILE_FOLDER, FILE_SPECIAL } FileKind;

typedef struct FileInfo {
    FileKind kind;
    uint64_t size;
    FileId id;
} FileInfo;

// ---- Files ----

int file_info(const char *path, FileInfo *info); // follows links
FILE *open_to_read(const char *path);            // sets errno
int list_folder(const char *path, StringList *names);
int make_folder(const char *path);

// Writes a temporary file beside `path` and renames it, so that `path` is always whole. A link is followed, an existing
// file keeps its permissions, and a device or pipe is written directly.
int replace_file(const char *path, const void *data, size_t size);

const char *base_name(const char *path);

// Orders file names as strcmp does, but without case where the system's file names have none.
int compare_names(const char *a, const char *b);

// ---- Memory ----

// What a thread's context takes its memory from; NULL for plain malloc.
const hone_allocator *context_allocator(void);

// ---- Threads, time and terminals ----

unsigned processor_count(void);

typedef struct Task {
    void (*work)(void *user);
    void *user;
} Task;

// Runs a task on up to `count` threads, the caller's among them, and waits for them all.
void run_on_threads(unsigned count, Task task);

// The program's one lock.
void take_lock(void);
void release_lock(void);

double seconds_now(void);

// Whether `stream` is a terminal that takes ANSI escapes.
bool is_terminal(FILE *stream);

#endif
