/* library.h: what the functions of the C library and the compiler's builtins do.
 *
 * One table serves the points-to analysis and the effects. It follows glibc. A function that is not
 * in it is unknown code. */
#pragma once

#include "analysis/memory/effects.h"

/* What a function does with one pointer argument. None keeps the pointer, but for ROLE_ESCAPES. */
typedef enum {
    ROLE_NONE = '-',
    ROLE_READS = 'r', /* text or numbers, anywhere in the object */
    ROLE_WRITES = 'w',
    ROLE_UPDATES = 'u',
    ROLE_SETS = 'o',    /* writes one element of the type that it points to */
    ROLE_FILLS = 'z',   /* writes as many bytes as the size argument says */
    ROLE_COPY_TO = 'd', /* the same, from the ROLE_COPY_FROM argument */
    ROLE_COPY_FROM = 's',
    ROLE_SENDS = 'R',    /* reads raw bytes, which may be pointers that come back later */
    ROLE_RECEIVES = 'W', /* writes raw bytes */
    ROLE_END = 'e',      /* stores there a pointer into the first argument */
    ROLE_NEW = 'n',      /* stores there a pointer to new memory */
    ROLE_GROWS = 'g',    /* the same, or writes to the memory that the old pointer there points to */
    ROLE_SORTS = 'q',    /* permutes the elements, and shows them to the ROLE_CALLS argument */
    ROLE_SEARCHES = 'k', /* only shows them */
    ROLE_CALLS = 'c',
    ROLE_ESCAPES = 'x', /* reads, writes, and may keep it or what it holds */
    ROLE_STREAM = 'f',
    ROLE_PRINT_FORMAT = 'p', /* the format decides the roles of the arguments that follow */
    ROLE_SCAN_FORMAT = 'i',
    ROLE_LIST = 'v', /* a va_list, whose pointers have escaped */
} Role;

typedef enum {
    RESULT_OTHER = '-',   /* no pointer, or one to the library's memory */
    RESULT_FIRST = '0',   /* the first argument */
    RESULT_INSIDE = '+',  /* a pointer into the first argument */
    RESULT_FOUND = '1',   /* a pointer into the second */
    RESULT_NEW = 'n',     /* new memory */
    RESULT_RESIZED = 'r', /* the first argument, or new memory */
    RESULT_TABLE = 't',   /* a constant table */
    RESULT_ERRNO = 'e',
} Result;

/* These continue EffectFlags. */
enum {
    LIBRARY_MATH = 1 << 8,    /* also with the suffixes f and l; errno as Dialect.math_sets_errno says */
    LIBRARY_WIDTHS = 1 << 9,  /* also with the suffixes l, ll, _1, _2, _4, _8 and _16 */
    LIBRARY_LOCALE = 1 << 10, /* depends on the thread's locale */
    LIBRARY_READS_OUTSIDE = 1 << 11, /* reads escaped memory, such as the environment */
    LIBRARY_WRITES_OUTSIDE = 1 << 12,
    LIBRARY_SETS_SIGNGAM = 1 << 13,
    LIBRARY_EFFECTS = LIBRARY_MATH - 1,
};

typedef struct {
    const char *names;     /* separated by spaces */
    const char *signature; /* the Result, a colon, and a Role for each argument that is a pointer; */
                           /* a final * repeats the last one */
    unsigned flags;
    int cycles;
} LibraryEntry;

extern const LibraryEntry library_table[]; /* ends with NULL names */

/* One call, with its format read. */
typedef struct {
    Result result;
    unsigned flags;
    int count;
    Role *role;        /* of each argument; never that of a format or a list */
    int size_argument; /* counts the bytes of ROLE_FILLS and of a copy; or -1 */
    long size;         /* its value if constant; else 0 */
    bool prints_pointers;
} LibraryCall;

const LibraryEntry *library_find(const Function *function);

/* NULL if the function is not in the table, or the call does not fit its entry. */
const LibraryCall *library_call(const Function *function, const Node *call);

/* Whether the unit mentions a library function with one of these names, separated by spaces. */
bool library_is_mentioned(const Unit *unit, const char *names);

/* Whether a string literal, taken as a printf format, may hold one of these conversions. */
bool library_format_has(const Node *literal, const char *conversions);
