/* reader.h: the state of one parse, and what the text says that libclang's tree does not.
 *
 * The user's files (the main file and all but system headers) are read as tokens, directives, macro
 * uses and pragmas. An *offset* counts bytes in one file. A *position* is an offset in the main file,
 * where all of a header lies at the #include that led to it. */
#pragma once

#include "front/cursor.h"
#include "front/flags.h"

typedef struct Source Source;

/* Each of the lists in a Source is sorted by the range that its items start with. */
typedef struct {
    unsigned begin, end;
} Range;

typedef struct {
    Range range;
    const char *text;
    CXTokenKind kind;
} Token;

typedef struct {
    Range range;       /* from the # to the end of the last token or comment */
    const char *name;  /* "if", "define"... */
    GArray *operands;  /* of Token */
    unsigned branch;   /* identifies the #if branch that the text after it is in */
    bool follows_code; /* there are tokens, skipped or not, between the directive before and this one */
    bool is_skipped;   /* it is in a branch that is never taken */
    bool is_inert;     /* a pragma that means nothing to the compiler, so it may be copied */
} Directive;

typedef struct {
    Range range;
    unsigned count; /* of the file's inclusions that skip it */
} Skip;

typedef struct Macro Macro;
struct Macro {
    const char *name;
    CXCursor cursor;
    const Source *source; /* NULL unless one of the user's files defines it */
    unsigned offset;
    bool is_from_command_line;
    bool is_foreign; /* it, or an earlier definition, comes from the compiler or a system header */
    Macro *previous; /* the definition of this name before it */
    unsigned defined_from, defined_until;
    GArray *body;      /* of Token; this and the rest are filled on first use */
    char **parameters; /* NULL if it is object-like */
    const char *text;
    bool is_balanced;
    unsigned visit; /* the last walk that met it */
};

/* An outermost use of a macro, with its arguments. */
typedef struct {
    Range range;
    const Macro *macro;  /* NULL for a built-in one */
    bool is_tidy;        /* it lends no bracket, `else` or leading `;` to its neighbours */
    bool ends_statement; /* with a `;` of its own */
} Expansion;

typedef enum {
    PRAGMA_INERT,
    PRAGMA_OFF,
    PRAGMA_HINT,    /* must stay next to the statement after it */
    PRAGMA_OPENMP,  /* in force */
    PRAGMA_OPTIONS, /* changes how code is compiled from here on */
    PRAGMA_STANDARD /* likewise, but to no harm if it holds for every function */
} PragmaKind;

typedef struct {
    Range range; /* the line, or the macro use that holds the _Pragma */
    PragmaKind kind;
    bool is_claimed; /* by a statement or function */
} Pragma;

struct Source {
    CXFile file;
    const char *name;
    bool is_main, is_system;
    bool has_unread_code; /* it defines a function that is not lowered */
    unsigned inclusions;
    Range position; /* of the first #include that leads to it, and just after the last */
    const char *text;
    size_t length;
    GArray *tokens;     /* of Token: neither comments, directives nor skipped text */
    GArray *directives; /* of Directive */
    GArray *skipped;    /* of Skip */
    GArray *expansions; /* of Expansion */
    GArray *pragmas;    /* of Pragma */
    GArray *unique;     /* of Range: macro uses that mean something else in a copy */
    GArray *active;     /* of Range: the directives that are not inert */
    GArray *barriers;   /* of Range: the directives that change what the text after them means */
};

typedef struct {
    Source *source; /* NULL for what is built in */
    unsigned offset, line, column;
} Place;

typedef struct {
    const Flags *flags;
    Unit *unit;
    CXTranslationUnit translation;
    GError *error; /* the first one */
    GStringChunk *strings;

    Source *main;
    GHashTable *sources;     /* CXFile to Source */
    GPtrArray *user_sources; /* of Source */
    GHashTable *macros;      /* name to its latest Macro */
    GHashTable *tested;      /* a set of strings: the names in the user's #if conditions */
    GHashTable *literals; /* from where it is spelled, as a string, to the object-like Macro with a literal */
    unsigned macro_visits;

    GHashTable *thread_private; /* sets of strings: the names that pragmas list */
    GHashTable *weak;
    GArray *sleepers;      /* of Place: the dormant OpenMP directives that the emitter cannot reach */
    const char *objection; /* why the file must not be changed, starting with a place; or NULL */

    GHashTable *types, *records, *fields;
    GQueue unfilled_records;

    GHashTable *entities;     /* canonical cursor to Entity */
    GHashTable *file_scope;   /* name to Entity */
    GHashTable *declarations; /* cursor to Entity: those that it has been told of */
    GHashTable *by_function;  /* Function to Entity */
    GPtrArray *reached;       /* of Entity: those of the unit, in the order that they were found */
    GPtrArray *named_targets; /* of strings: what alias and cleanup attributes name */
    Function *function;       /* the one being lowered */
    GHashTable *labels;       /* of that function: name to the CXSourceLocations of the labels with it */
} Reader;

/* source.c */

void sources_read(Reader *reader);
Place place_of(const Reader *reader, CXSourceLocation location); /* for a macro, of its use */
Place place_of_name(const Reader *reader, CXCursor declaration);
Place place_at(const Reader *reader, const Source *source, unsigned offset);
bool place_is_users(Place place);
unsigned place_position(Place place); /* from which what ends at `place` is known */
Span place_span(const Reader *reader, Place place);
void reader_fail(Reader *reader, Place place, const char *message);
void reader_object(Reader *reader, Place place, const char *message);

/* The index of the first item that ends after `offset`, in a list of items that start with a Range. */
unsigned ranges_search(GArray *items, unsigned offset);
void *ranges_from(GArray *items, unsigned offset); /* that item, or NULL */
void *ranges_at(GArray *items, unsigned offset);   /* the item that holds `offset`, or NULL */

unsigned source_skips(const Source *source, unsigned offset); /* how many of its inclusions skip that byte */

GArray *tokens_read(const Reader *reader, CXSourceRange range); /* of Token, with comments */
const char *tokens_text(const GArray *tokens, unsigned index);  /* "" past the end */
bool token_is_word(const Token *token);
bool directive_is_condition(const Directive *directive); /* #if, #elif and their kin */

/* macros.c: `cursors` are the translation unit's children. */

void macros_read(Reader *reader, const GArray *cursors);
Macro *macro_named(const Reader *reader, const char *name); /* its latest definition, filled; or NULL */
/* The object-like macro in whose definition a literal is spelled, __LINE__ for its like, or NULL. */
const char *macro_of_literal(const Reader *reader, CXCursor literal, long value);
void macro_fill(const Reader *reader, Macro *macro);

/* settings.c */

void settings_read(Reader *reader);

/* pragmas.c */

void pragmas_read_lines(Reader *reader);
void pragmas_finish(Reader *reader, const GArray *cursors); /* once the functions are lowered */

/* `words` are all the tokens that the macro use at `range` may expand to. */
void pragmas_read_operators(Reader *reader, Source *source, Range range, const GArray *words);

/* agreement.c: notes in the unit what front_agrees_with_compiler() will need. */

void agreement_prepare(Reader *reader);
