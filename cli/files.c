#include "files.h"

#include <errno.h>
#include <string.h>

#define BYTE_ORDER_MARK "\xEF\xBB\xBF"
#define TOO_LARGE "it is larger than the limit on input size"

enum { READ_STEP = 1 << 16, MOST_TEXT_BYTES = 64 << 20 };

static const char *cause(int error) { return error ? strerror(error) : NULL; }

bool is_standard_stream(const char *path) { return strcmp(path, "-") == 0; }

static const char *read_stream(FILE *stream, size_t expected, size_t limit, Text *content) {
    (void)setvbuf(stream, NULL, _IONBF, 0); // straight into `content`
    content->size = 0;
    for (size_t wanted = expected + 1;; wanted = READ_STEP) {
        text_reserve(content, wanted);
        const size_t got = fread(content->data + content->size, 1, wanted, stream);
        content->size += got;
        content->data[content->size] = '\0';
        if (content->size > limit) return TOO_LARGE;
        if (got < wanted) return ferror(stream) ? cause(errno) : NULL;
    }
}

const char *read_file(const char *path, const FileInfo *info, size_t limit, Text *content) {
    if (is_standard_stream(path)) return read_stream(stdin, READ_STEP, limit, content);
    FileInfo found;
    if (!info) {
        const int error = file_info(path, &found);
        if (error) return cause(error);
        info = &found;
    }
    if (info->kind == FILE_FOLDER) return "it is a folder";
    if (info->size > limit) return TOO_LARGE;
    FILE *stream = open_to_read(path);
    if (!stream) return cause(errno);
    const char *problem = read_stream(stream, (size_t)info->size, limit, content);
    (void)fclose(stream);
    return problem;
}

const char *read_lines(const char *path, StringList *lines) {
    Text content = {0};
    const char *problem = read_file(path, NULL, MOST_TEXT_BYTES, &content);
    if (!problem && content.size && memchr(content.data, '\0', content.size)) problem = "it is not UTF-8 text";
    for (const char *line = content.data; !problem && line && *line;) {
        if (strncmp(line, BYTE_ORDER_MARK, 3) == 0) line += 3;
        line += strspn(line, " \t\r\n");
        const size_t length = strcspn(line, "\r\n");
        size_t kept = length;
        while (kept && strchr(" \t", line[kept - 1])) kept--;
        if (kept) string_list_add(lines, line, kept);
        line += length;
    }
    text_free(&content);
    return problem;
}

static int write_bytes(const char *path, hone_bytes content) {
    Text swapped = {0};
    if (content.size >= 4 && memcmp(content.data, SPIRV_BIG_ENDIAN, 4) == 0) {
        text_reserve(&swapped, content.size);
        for (size_t i = 0; i < content.size; i++) swapped.data[i] = ((const char *)content.data)[i ^ 3];
        content.data = swapped.data;
    }
    int error = 0;
    if (is_standard_stream(path))
        (void)fwrite(content.data, 1, content.size, stdout); // run_program checks the stream at the end
    else
        error = replace_file(path, content.data, content.size);
    text_free(&swapped);
    return error;
}

const char *write_file(const char *path, hone_bytes content) { return cause(write_bytes(path, content)); }

void join_path(Text *path, const char *folder, const char *name) {
    path->size = 0;
    text_add(path, folder);
    if (*base_name(folder)) text_add(path, "/");
    text_add(path, name);
}

// Makes the folders above the file `path`, from the top down. Returns how the last went.
static int make_parents(char *path) {
    int error = 0;
    for (char *end = path + 1; *end; end++) {
        const char separator[] = {*end, '\0'};
        if (*base_name(separator)) continue;
        *end = '\0';
        const int result = make_folder(path);
        if (result != ENOENT || !error) error = result == EEXIST ? 0 : result; // the first cause says most
        *end = separator[0];
    }
    return error;
}

const char *write_file_under(const char *folder, const char *name, hone_bytes content, Text *path) {
    join_path(path, folder, name);
    int error = write_bytes(path->data, content);
    if (error == ENOENT && !(error = make_parents(path->data))) error = write_bytes(path->data, content);
    return cause(error);
}
