#include "platform/platform.h"

#include "command.h"

#include <errno.h>
#include <fcntl.h>
#include <io.h>
#include <stdlib.h>
#include <string.h>
#include <windows.h>

// ---- Names: UTF-8 inside, UTF-16 for the system ----

static void add_narrowed(StringList *list, const wchar_t *wide) {
    const int size = WideCharToMultiByte(CP_UTF8, 0, wide, -1, NULL, 0, NULL, NULL);
    char *narrow = allocate_array((size_t)size, 1);
    WideCharToMultiByte(CP_UTF8, 0, wide, -1, narrow, size, NULL, NULL);
    string_list_add(list, narrow, strlen(narrow));
    free(narrow);
}

static wchar_t *widen(const char *narrow) {
    const int size = MultiByteToWideChar(CP_UTF8, 0, narrow, -1, NULL, 0);
    wchar_t *wide = allocate_array((size_t)size, sizeof(*wide));
    MultiByteToWideChar(CP_UTF8, 0, narrow, -1, wide, size);
    return wide;
}

// The absolute form of a path, with the prefix that lifts the limit of 260 characters. The caller frees it.
static wchar_t *system_path(const char *path) {
    enum { PREFIX_ROOM = 8 };
    wchar_t *relative = widen(path);
    const DWORD size = GetFullPathNameW(relative, 0, NULL, NULL);
    wchar_t *result = allocate_array(size + PREFIX_ROOM, sizeof(*result));
    const wchar_t *full = result + PREFIX_ROOM;
    GetFullPathNameW(relative, size, result + PREFIX_ROOM, NULL);
    free(relative);
    if (full[0] && full[1] == L':') {
        wcscpy(result, L"\\\\?\\");
    } else if (wcsncmp(full, L"\\\\", 2) == 0 && full[2] != L'.' && full[2] != L'?') {
        wcscpy(result, L"\\\\?\\UNC");
        full++;
    }
    memmove(result + wcslen(result), full, (wcslen(full) + 1) * sizeof(*full));
    return result;
}

const char *base_name(const char *path) {
    const char *name = path;
    for (; *path; path++)
        if (*path == '/' || *path == '\\' || *path == ':') name = path + 1;
    return name;
}

int compare_names(const char *a, const char *b) {
    wchar_t *wide_a = widen(a), *wide_b = widen(b);
    const int order = CompareStringOrdinal(wide_a, -1, wide_b, -1, TRUE) - CSTR_EQUAL;
    free(wide_a);
    free(wide_b);
    return order;
}

#ifdef __MINGW32__
int _dowildcard = -1; // cmd.exe leaves *.spv to the program
#endif

int wmain(int count, wchar_t **wide_words) {
    StringList words = {0};
    for (int i = 0; i < count; i++) add_narrowed(&words, wide_words[i]);
    _setmode(_fileno(stdin), _O_BINARY);
    _setmode(_fileno(stdout), _O_BINARY);
    const UINT code_page = GetConsoleOutputCP();
    SetConsoleOutputCP(CP_UTF8);
    const int status = run_program(count, words.items);
    (void)fflush(stderr);
    SetConsoleOutputCP(code_page);
    string_list_free(&words);
    return status;
}

// ---- Files ----

static int last_error(void) {
    switch (GetLastError()) {
    case ERROR_FILE_NOT_FOUND:
    case ERROR_PATH_NOT_FOUND: return ENOENT;
    case ERROR_ACCESS_DENIED:
    case ERROR_WRITE_PROTECT: return EACCES;
    case ERROR_SHARING_VIOLATION:
    case ERROR_LOCK_VIOLATION: return EBUSY;
    case ERROR_FILE_EXISTS:
    case ERROR_ALREADY_EXISTS: return EEXIST;
    case ERROR_DISK_FULL:
    case ERROR_HANDLE_DISK_FULL: return ENOSPC;
    case ERROR_INVALID_NAME: return EINVAL;
    case ERROR_FILENAME_EXCED_RANGE: return ENAMETOOLONG;
    default: return EIO;
    }
}

static int open_handle(const char *path, DWORD access, DWORD creation, HANDLE *handle) {
    wchar_t *wide = system_path(path);
    *handle = CreateFileW(wide, access, FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE, NULL, creation,
                          access ? FILE_ATTRIBUTE_NORMAL : FILE_FLAG_BACKUP_SEMANTICS, NULL);
    const int error = *handle == INVALID_HANDLE_VALUE ? last_error() : 0;
    free(wide);
    return error;
}

int file_info(const char *path, FileInfo *info) {
    HANDLE handle;
    const int error = open_handle(path, 0, OPEN_EXISTING, &handle);
    if (error) return error;
    BY_HANDLE_FILE_INFORMATION found;
    *info = (FileInfo){.kind = FILE_SPECIAL};
    if (GetFileType(handle) == FILE_TYPE_DISK && GetFileInformationByHandle(handle, &found))
        *info = (FileInfo){found.dwFileAttributes & FILE_ATTRIBUTE_DIRECTORY ? FILE_FOLDER : FILE_REGULAR,
                           (uint64_t)found.nFileSizeHigh << 32 | found.nFileSizeLow,
                           {found.dwVolumeSerialNumber, (uint64_t)found.nFileIndexHigh << 32 | found.nFileIndexLow}};
    CloseHandle(handle);
    return 0;
}

FILE *open_to_read(const char *path) {
    wchar_t *wide = system_path(path);
    FILE *stream = _wfopen(wide, L"rb");
    free(wide);
    return stream;
}

int list_folder(const char *path, StringList *names) {
    Text pattern = {0};
    text_format(&pattern, "%s/*", path);
    wchar_t *wide = system_path(pattern.data);
    WIN32_FIND_DATAW entry;
    HANDLE search = FindFirstFileW(wide, &entry);
    int error = search == INVALID_HANDLE_VALUE ? last_error() : 0;
    if (!error) {
        do add_narrowed(names, entry.cFileName);
        while (FindNextFileW(search, &entry));
        if (GetLastError() != ERROR_NO_MORE_FILES) error = last_error();
        FindClose(search);
    }
    free(wide);
    text_free(&pattern);
    return error;
}

int make_folder(const char *path) {
    wchar_t *wide = system_path(path);
    const int error = CreateDirectoryW(wide, NULL) ? 0 : last_error();
    free(wide);
    return error;
}

static int write_and_close(HANDLE handle, const char *data, size_t size) {
    int error = 0;
    for (DWORD written = 0; size && !error; data += written, size -= written)
        if (!WriteFile(handle, data, size < MAXLONG ? (DWORD)size : MAXLONG, &written, NULL)) error = last_error();
    CloseHandle(handle);
    return error;
}

static int write_and_rename(const char *path, const void *data, size_t size) {
    static volatile LONG serial;
    Text temporary = {0};
    HANDLE handle;
    int error;
    do {
        temporary.size = 0;
        text_format(&temporary, "%.*s.hone-%lu-%ld", (int)(base_name(path) - path), path, GetCurrentProcessId(),
                    InterlockedIncrement(&serial));
        error = open_handle(temporary.data, GENERIC_WRITE, CREATE_NEW, &handle);
    } while (error == EEXIST);
    if (!error) {
        wchar_t *from = system_path(temporary.data), *to = system_path(path);
        error = write_and_close(handle, data, size);
        if (!error && !MoveFileExW(from, to, MOVEFILE_REPLACE_EXISTING)) error = last_error();
        if (error) DeleteFileW(from);
        free(from);
        free(to);
    }
    text_free(&temporary);
    return error;
}

int replace_file(const char *path, const void *data, size_t size) {
    HANDLE old;
    int error = open_handle(path, GENERIC_WRITE, OPEN_EXISTING, &old);
    if (error) return error == ENOENT ? write_and_rename(path, data, size) : error;
    if (GetFileType(old) != FILE_TYPE_DISK) return write_and_close(old, data, size);

    const DWORD length = GetFinalPathNameByHandleW(old, NULL, 0, 0); // where its links end
    wchar_t *wide = allocate_array(length, sizeof(*wide));
    StringList target = {0};
    if (length && GetFinalPathNameByHandleW(old, wide, length + 1, 0)) add_narrowed(&target, wide);
    CloseHandle(old);
    error = write_and_rename(target.count ? target.items[0] : path, data, size);
    string_list_free(&target);
    free(wide);
    return error;
}

// ---- Threads, time and terminals ----

unsigned processor_count(void) { return GetActiveProcessorCount(ALL_PROCESSOR_GROUPS); }

static DWORD WINAPI run_task(void *task) {
    ((Task *)task)->work(((Task *)task)->user);
    return 0;
}

void run_on_threads(unsigned count, Task task) {
    HANDLE *threads = allocate_array(count, sizeof(*threads));
    unsigned started = 0;
    while (started + 1 < count && (threads[started] = CreateThread(NULL, 0, run_task, &task, 0, NULL))) started++;
    task.work(task.user);
    while (started) {
        WaitForSingleObject(threads[--started], INFINITE);
        CloseHandle(threads[started]);
    }
    free(threads);
}

static SRWLOCK lock = SRWLOCK_INIT;

void take_lock(void) { AcquireSRWLockExclusive(&lock); }
void release_lock(void) { ReleaseSRWLockExclusive(&lock); }

double seconds_now(void) {
    LARGE_INTEGER ticks, frequency;
    QueryPerformanceCounter(&ticks);
    QueryPerformanceFrequency(&frequency);
    return (double)ticks.QuadPart / (double)frequency.QuadPart;
}

bool is_terminal(FILE *stream) {
    HANDLE handle = (HANDLE)_get_osfhandle(_fileno(stream));
    DWORD mode;
    return GetConsoleMode(handle, &mode) && SetConsoleMode(handle, mode | ENABLE_VIRTUAL_TERMINAL_PROCESSING);
}

const hone_allocator *context_allocator(void) { return NULL; }
