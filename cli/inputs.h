// Turns the paths of a command line, which are files, folders and @lists, into a list of files.
#ifndef HONE_CLI_INPUTS_H
#define HONE_CLI_INPUTS_H

#include "command.h"
#include "files.h"

typedef struct Input {
    const char *path;
    const char *name;    // the path below the folder that was given, or the last part of a file's
    const char *problem; // why it cannot be used, or NULL
    FileInfo info;
} Input;

typedef struct Inputs {
    Input *items; // in the order given, and by name within a folder
    size_t count;
    size_t other_files; // in folders, and not shaders
    bool one_file;      // the command line named a single file, and no folder or list
    StringList strings;
} Inputs;

// A folder gives each file below it that starts like a shader or is named like one, except for hidden files and those
// below `out_folder`, which may be NULL.
Inputs inputs_collect(const Arguments *arguments, const char *out_folder);

// Makes sure that writing each input to OUT_FOLDER/NAME loses nothing. An input that is listed twice is dropped. Those
// that would share an output, or replace another input, get a problem.
void inputs_check_outputs(Inputs *inputs, const char *out_folder);

void inputs_free(Inputs *inputs);

#endif
