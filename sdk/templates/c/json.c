#include "json.h"

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

// Takes the next key or value off the inside of an object. At the object's end it is empty.
static span take(const char **at, const char *end) {
    const char *next = *at;
    while (next < end && strchr(" \t\r\n,:", *next)) next++;
    const char *start = next;
    bool in_string = false;
    for (size_t depth = 0; next < end; next++) {
        if (in_string && *next == '\\') next++;
        else if (*next == '"') in_string = !in_string;
        else if (in_string) continue;
        else if (depth == 0 && strchr(" \t\r\n,:}]", *next)) break;
        else if (*next == '{' || *next == '[') depth++;
        else if (*next == '}' || *next == ']') depth--;
    }
    *at = next;
    return (span){start, next - start};
}

span json_member(span object, const char *key) {
    const char *at = memchr(object.ptr, '{', object.len), *end = object.ptr + object.len;
    span found = {NULL, 0};
    if (!at++) return found;
    for (span quoted; (quoted = take(&at, end)).len;) {
        span name = json_read_string(quoted), value = take(&at, end);
        if (name.len == strlen(key) && memcmp(name.ptr, key, name.len) == 0) found = value;
        free((void *)name.ptr);
    }
    return found;
}

static unsigned hex4(const char *digits) {
    char text[5] = {0};
    return strtoul(memcpy(text, digits, 4), NULL, 16);
}

// Takes the digits after a `\u`, and the second half if they start a surrogate pair.
static unsigned take_code_point(const char **at) {
    unsigned high = hex4(*at);
    *at += 4;
    if (high < 0xD800 || high > 0xDFFF) return high;
    unsigned low = (*at)[0] == '\\' && (*at)[1] == 'u' ? hex4(*at + 2) : 0;
    if (high > 0xDBFF || low < 0xDC00 || low > 0xDFFF) return 0xFFFD;
    *at += 6;
    return 0x10000 + ((high - 0xD800) << 10) + (low - 0xDC00);
}

static char *put_utf8(char *out, unsigned code) {
    static const unsigned char leads[] = {0x00, 0xC0, 0xE0, 0xF0};
    int more = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
    *out++ = leads[more] | code >> 6 * more;
    while (more--) *out++ = 0x80 | (code >> 6 * more & 0x3F);
    return out;
}

span json_read_string(span string) {
    static const char letters[] = "\"\\/bfnrt", meanings[] = "\"\\/\b\f\n\r\t";
    // No escape is shorter than what it stands for.
    char *text = malloc(string.len), *out = text;
    if (!text) abort();
    for (const char *at = string.ptr + 1; *at != '"';) {
        if (*at != '\\') {
            *out++ = *at++;
            continue;
        }
        char letter = at[1];
        at += 2;
        if (letter == 'u') out = put_utf8(out, take_code_point(&at));
        else *out++ = meanings[strchr(letters, letter) - letters];
    }
    return (span){text, out - text};
}

void json_write_string(FILE *out, span text) {
    putc('"', out);
    for (size_t i = 0; i < text.len; i++) {
        unsigned char byte = text.ptr[i];
        if (byte == '"' || byte == '\\') fprintf(out, "\\%c", byte);
        else if (byte < 0x20) fprintf(out, "\\u%04x", byte);
        else putc(byte, out);
    }
    putc('"', out);
}
