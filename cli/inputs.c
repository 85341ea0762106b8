#include "inputs.h"

#include <stdlib.h>
#include <string.h>

// A folder that is being searched.
typedef struct Folder {
    const char *path;
    FileId id;
    StringList names;
    size_t next;
} Folder;

typedef struct Search {
    Inputs inputs;
    Folder *stack;
    size_t depth;
    bool has_out_folder;
    FileId out_folder;
} Search;

static int compare_ids(FileId a, FileId b) {
    if (a.device != b.device) return a.device < b.device ? -1 : 1;
    return (a.number > b.number) - (a.number < b.number);
}

static const char *keep(Inputs *inputs, const char *string) {
    return string_list_add(&inputs->strings, string, strlen(string));
}

static void add_input(Inputs *inputs, Input input) {
    inputs->items = grow_array(inputs->items, inputs->count, sizeof(*inputs->items));
    inputs->items[inputs->count++] = input;
}

static void add_problem(Inputs *inputs, const char *path, const char *cause) {
    Text problem = {0};
    text_format(&problem, "cannot read: %s", cause);
    path = keep(inputs, path);
    add_input(inputs, (Input){.path = path, .name = path, .problem = keep(inputs, problem.data)});
    text_free(&problem);
}

// ---- Folders ----

// A damaged file with such a name is reported, where any other would be passed over.
static bool is_named_like_shader(const char *path) {
    const char *extension = strrchr(path, '.');
    return extension && (compare_names(extension, ".spv") == 0 || compare_names(extension, ".dxil") == 0);
}

static bool may_hold_shader(const char *path) {
    static const char *const starts[] = {SPIRV_LITTLE_ENDIAN, SPIRV_BIG_ENDIAN, "DXBC", "BC\xC0\xDE"};
    FILE *stream = open_to_read(path);
    if (!stream) return true; // reading it will say why
    char start[4] = {0};
    const bool has_start = fread(start, sizeof(start), 1, stream) == 1;
    (void)fclose(stream);
    for (size_t i = 0; has_start && i < sizeof(starts) / sizeof(*starts); i++)
        if (memcmp(start, starts[i], sizeof(start)) == 0) return true;
    return false;
}

static int compare_strings(const void *a, const void *b) { return strcmp(*(char *const *)a, *(char *const *)b); }

static void enter_folder(Search *search, const char *path, FileId id) {
    if (search->depth && search->has_out_folder && compare_ids(id, search->out_folder) == 0) return;
    for (size_t i = 0; i < search->depth; i++)
        if (compare_ids(id, search->stack[i].id) == 0) return; // a link back to a folder above
    Folder folder = {.path = keep(&search->inputs, path), .id = id};
    const int error = list_folder(path, &folder.names);
    if (error) add_problem(&search->inputs, path, strerror(error));
    if (folder.names.count) qsort(folder.names.items, folder.names.count, sizeof(char *), compare_strings);
    search->stack = must_have(realloc(search->stack, (search->depth + 1) * sizeof(*search->stack)));
    search->stack[search->depth++] = folder;
}

static void visit_entry(Search *search, const char *path, size_t name_offset) {
    FileInfo info;
    const int error = file_info(path, &info);
    const bool named = is_named_like_shader(path);
    if (error && named) {
        add_problem(&search->inputs, path, strerror(error));
    } else if (!error && info.kind == FILE_FOLDER) {
        enter_folder(search, path, info.id);
    } else if (!error && info.kind == FILE_REGULAR && (named || may_hold_shader(path))) {
        path = keep(&search->inputs, path);
        add_input(&search->inputs, (Input){.path = path, .name = path + name_offset, .info = info});
    } else {
        search->inputs.other_files++;
    }
}

static void add_folder(Search *search, const char *root, FileId id) {
    const size_t count_before = search->inputs.count;
    Text path = {0};
    join_path(&path, root, "");
    const size_t name_offset = path.size;
    enter_folder(search, root, id);
    while (search->depth) {
        Folder *folder = &search->stack[search->depth - 1];
        if (folder->next == folder->names.count) {
            string_list_free(&folder->names);
            search->depth--;
            continue;
        }
        const char *name = folder->names.items[folder->next++];
        if (name[0] == '.' && !is_named_like_shader(name)) continue;
        join_path(&path, folder->path, name);
        visit_entry(search, path.data, name_offset);
    }
    text_free(&path);
    if (search->inputs.count == count_before) add_problem(&search->inputs, root, "there are no shaders in this folder");
}

// ---- Paths and lists ----

// Returns false for a folder.
static bool add_path(Search *search, const char *path) {
    FileInfo info = {.kind = FILE_SPECIAL};
    const int error = is_standard_stream(path) ? 0 : file_info(path, &info);
    if (error) {
        add_problem(&search->inputs, path, strerror(error));
    } else if (info.kind == FILE_FOLDER) {
        add_folder(search, path, info.id);
    } else {
        path = keep(&search->inputs, path);
        add_input(&search->inputs, (Input){.path = path, .name = base_name(path), .info = info});
    }
    return info.kind != FILE_FOLDER;
}

static void add_list(Search *search, const char *list) {
    StringList lines = {0};
    const char *problem = read_lines(list, &lines);
    if (problem || !lines.count) add_problem(&search->inputs, list, problem ? problem : "the list names no files");
    for (size_t i = 0; i < lines.count; i++) {
        char *path = lines.items[i];
        const size_t last = strlen(path) - 1;
        if (last && path[0] == '"' && path[last] == '"') {
            path[last] = '\0';
            path++;
        }
        add_path(search, path);
    }
    string_list_free(&lines);
}

Inputs inputs_collect(const Arguments *arguments, const char *out_folder) {
    Search search = {0};
    FileInfo out = {0};
    search.has_out_folder = out_folder && file_info(out_folder, &out) == 0;
    search.out_folder = out.id;
    for (size_t i = 0; i < arguments->path_count; i++) {
        const char *path = arguments->paths[i];
        if (path[0] == '@')
            add_list(&search, path + 1);
        else
            search.inputs.one_file = add_path(&search, path) && arguments->path_count == 1;
    }
    free(search.stack);
    return search.inputs;
}

void inputs_free(Inputs *inputs) {
    free(inputs->items);
    string_list_free(&inputs->strings);
}

// ---- Outputs that would lose something ----

static int compare_by_name(const void *left, const void *right) {
    const Input *a = *(Input *const *)left, *b = *(Input *const *)right;
    const int order = compare_names(a->name, b->name);
    return order ? order : (a > b) - (a < b);
}

static int compare_by_id(const void *a, const void *b) {
    return compare_ids((*(Input *const *)a)->info.id, (*(Input *const *)b)->info.id);
}

static void set_clash(Inputs *inputs, Input *input, const char *output, const char *how, const Input *other) {
    Text problem = {0};
    text_format(&problem, "its output, %s, %s %s", output, how, other->path);
    input->problem = keep(inputs, problem.data);
    text_free(&problem);
}

// Handles inputs that have one name. A repeat of the first loses its name.
static void check_namesakes(Inputs *inputs, Input **group, size_t count, const char *output) {
    for (size_t i = 1; i < count; i++) {
        if (compare_by_id(&group[0], &group[i]) == 0) {
            group[i]->name = NULL;
        } else {
            set_clash(inputs, group[i], output, "is also that of", group[0]);
            if (!group[0]->problem) set_clash(inputs, group[0], output, "is also that of", group[i]);
        }
    }
}

static void check_overwrites(Inputs *inputs, Input **usable, size_t count, const char *out_folder) {
    qsort(usable, count, sizeof(*usable), compare_by_id);
    Text output = {0};
    for (size_t i = 0; i < count; i++) {
        if (!usable[i]->name || usable[i]->problem) continue;
        join_path(&output, out_folder, usable[i]->name);
        Input there;
        Input *const key = &there;
        if (file_info(output.data, &there.info) != 0 || compare_by_id(&key, &usable[i]) == 0) continue;
        Input *const *other = bsearch(&key, usable, count, sizeof(*usable), compare_by_id);
        if (other) set_clash(inputs, usable[i], output.data, "would replace the input", *other);
    }
    text_free(&output);
}

void inputs_check_outputs(Inputs *inputs, const char *out_folder) {
    Input **usable = allocate_array(inputs->count, sizeof(*usable));
    size_t count = 0;
    for (Input *input = inputs->items; input < inputs->items + inputs->count; input++) {
        if (is_standard_stream(input->path)) input->problem = "it has no name to give its output; use -o";
        if (!input->problem) usable[count++] = input;
    }
    qsort(usable, count, sizeof(*usable), compare_by_name);
    Text output = {0};
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && compare_names(usable[first]->name, usable[end]->name) == 0) end++;
        join_path(&output, out_folder, usable[first]->name);
        check_namesakes(inputs, usable + first, end - first, output.data);
    }
    text_free(&output);
    FileInfo folder;
    if (file_info(out_folder, &folder) == 0) check_overwrites(inputs, usable, count, out_folder);
    free(usable);

    size_t kept = 0;
    for (size_t i = 0; i < inputs->count; i++)
        if (inputs->items[i].name) inputs->items[kept++] = inputs->items[i];
    inputs->count = kept;
}
