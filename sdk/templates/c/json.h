// As much of JSON as a tool needs. The host has checked that a call's arguments are JSON and fit
// the tool's schema, so nothing here validates.
#pragma once

#include <stddef.h>
#include <stdio.h>

// UTF-8 that may hold NULs, and need not end in one.
typedef struct {
    const char *ptr;
    size_t len;
} span;

#define SPAN(literal) ((span){literal, sizeof(literal) - 1})

// The JSON of an object's member. Its `ptr` is NULL if there is none.
span json_member(span object, const char *key);

// The text of a JSON string, in memory from malloc.
span json_read_string(span string);

// Writes `text` as a JSON string.
void json_write_string(FILE *out, span text);
