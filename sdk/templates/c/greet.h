#pragma once

#include "json.h"

// Writes the result twice: as `text` for a model, and as `structured` JSON for a program.
void greet(span arguments, FILE *text, FILE *structured);
