#include "greet.h"

#include <stdlib.h>

void greet(span arguments, FILE *text, FILE *structured) {
    span name = json_read_string(json_member(arguments, "name"));

    fputs("Hello, ", text);
    fwrite(name.ptr, 1, name.len, text);
    fputs("!", text);

    fputs("{\"greeted\":", structured);
    json_write_string(structured, name);
    fputs("}", structured);

    free((void *)name.ptr);
}
