// The DXBC container: a hashed list of parts, some of which hold a program's bitcode.
#ifndef HONE_DXIL_CONTAINER_H
#define HONE_DXIL_CONTAINER_H

#include "base/context.h"
#include "dxil/bytes.h"

enum { DIGEST_SIZE = 16 };

typedef struct Part {
    char name[5]; // printable, for messages
    const uint8_t *tag;
    Bytes bytes;
} Part;

typedef struct Container {
    Bytes original; // empty for bare bitcode
    Part *parts;
    uint32_t part_count;
    bool changed;
} Container;

Container container_read(hone_context *context, Bytes input);

// The first part of that name, or NULL.
Part *container_find(const Container *container, const char *name);

// The bitcode of a DXIL, ILDB or STAT part.
Bytes part_bitcode(hone_context *context, const Part *part);

// Does a part hold a program? An old STAT part holds counters.
bool part_has_bitcode(const Part *part);

// `bytes` must last until the container is written.
void container_set_part(Container *container, Part *part, Bytes bytes);

// Replaces the bitcode of a part, and the shader hash if that was made from it.
void container_set_bitcode(hone_context *context, Container *container, Part *part, Bytes bitcode);

// Gives the original bytes when no part changed.
Bytes container_write(hone_context *context, const Container *container);

void md5_digest(Bytes bytes, uint8_t digest[DIGEST_SIZE]);

// MD5 with the container format's own last block.
void container_digest(Bytes bytes, uint8_t digest[DIGEST_SIZE]);

#endif
