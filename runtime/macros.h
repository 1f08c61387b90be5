/* Tests that a macro is still what the parallel code was made for. Compilers fold them. */
#pragma once

#define HEDDLE_QUOTE(heddle_tokens) #heddle_tokens
#define HEDDLE_SAME_TEXT(heddle_one, heddle_other) (__builtin_strcmp(heddle_one, heddle_other) == 0)
#define HEDDLE_EXPANDS(heddle_use, heddle_to)                                                                \
    HEDDLE_SAME_TEXT(HEDDLE_QUOTE(heddle_use), HEDDLE_QUOTE(heddle_to))
#define HEDDLE_QUOTE_EXPANDED(heddle_tokens) HEDDLE_QUOTE(heddle_tokens)
#define HEDDLE_IS_UNDEFINED(heddle_macro)                                                                    \
    HEDDLE_SAME_TEXT(HEDDLE_QUOTE_EXPANDED((heddle_macro)), "(" #heddle_macro ")")
