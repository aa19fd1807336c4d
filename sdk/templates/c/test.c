#include <assert.h>
#include <stdlib.h>
#include <string.h>

#include "greet.h"

int main(void) {
    char *text, *json;
    size_t text_len, json_len;
    FILE *text_out = open_memstream(&text, &text_len), *json_out = open_memstream(&json, &json_len);
    greet(SPAN("{\"name\": \"\\\"Zo\\u00eb\\\"\"}"), text_out, json_out);
    fclose(text_out);
    fclose(json_out);

    assert(strcmp(text, "Hello, \"Zoë\"!") == 0);
    assert(strcmp(json, "{\"greeted\":\"\\\"Zoë\\\"\"}") == 0);
    free(text);
    free(json);
    puts("1 test passed");
}
