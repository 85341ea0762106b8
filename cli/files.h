// Reading and writing whole files. "-" is a standard stream. A result of `const char *` is NULL or the cause of
// failure.
#ifndef HONE_CLI_FILES_H
#define HONE_CLI_FILES_H

#include "hone.h"
#include "platform/platform.h"

#define SPIRV_LITTLE_ENDIAN "\x03\x02\x23\x07"
#define SPIRV_BIG_ENDIAN "\x07\x23\x02\x03"

bool is_standard_stream(const char *path);

// Replaces `content` with the file's bytes, unless there are more than `limit`. `info` may be NULL.
const char *read_file(const char *path, const FileInfo *info, size_t limit, Text *content);

// Adds the lines of a file that a user typed, without a byte-order mark, blanks at their ends, or empty ones.
const char *read_lines(const char *path, StringList *lines);

// Whatever happens, the file is either as it was or complete. SPIR-V is written little-endian on every host.
const char *write_file(const char *path, hone_bytes content);

// Writes FOLDER/NAME as write_file does, having made the folders that it needs. Leaves that name in `path`.
const char *write_file_under(const char *folder, const char *name, hone_bytes content, Text *path);

// Replaces `path` with FOLDER/NAME.
void join_path(Text *path, const char *folder, const char *name);

#endif
