/* ir.h: a translation unit as a typed tree with the shape of its source.
 *
 * Statements and expressions are both Nodes. A finished node never changes: a
 * rewrite copies the path to what it replaces and shares the rest, so unchanged
 * subtrees can be printed from the user's text. Everything lives in the arena.
 * Only targets with 64-bit long and pointers are modelled. */
#pragma once

#include "ir/type.h"

typedef struct Function Function;
typedef struct Variable Variable;

typedef struct {
    const char *file; /* where a person would look: for a macro, its use */
    unsigned line, column;
    unsigned begin, end;   /* bytes of the main file, widened to whole macro uses, with a statement's `;` */
    bool is_exact;         /* those bytes spell this node and nothing else, so they can be wrapped */
    bool crosses_branches; /* exact, except that an #if holds only one of its ends */
    bool is_copyable; /* exact, and a second copy beside them would mean the same: no directive, label, */
                      /* static local or __COUNTER__ */
} Span;

typedef enum { STORAGE_AUTOMATIC, STORAGE_STATIC, STORAGE_THREAD } Storage;

struct Variable {
    const char *name;
    const Type *type; /* a parameter's has decayed */
    Storage storage;
    const Function *owner;  /* NULL at file scope and for `extern` */
    Span span;              /* of its first declaration */
    unsigned declared;      /* the offset in the main file from which it can be named */
    Node *initializer;      /* of a variable that is not automatic; may be NULL */
    const Variable *origin; /* the source variable that this one copies; NULL for others */
    bool is_parameter;
    bool is_external;      /* other files can name it */
    bool is_defined;       /* in this unit */
    bool is_address_taken; /* anywhere in the unit, also that of a member, or by an array's decay */
    bool is_register;
    bool is_irregular; /* weak, alias, cleanup, section, asm label or the like: nothing may be assumed */
    bool is_foreign;   /* not automatic, and only another file names it: it cannot be printed */
};

struct Function {
    const char *name;
    const Type *type;
    GPtrArray *parameters; /* of Variable; empty without a body */
    GPtrArray *locals;     /* of Variable: all that the body declares */
    Node *body;            /* NULL if only declared */
    Span span;
    unsigned declared; /* the offset in the main file from which it can be named */
    bool is_external;
    bool is_address_taken; /* or called from outside the program's text, as a constructor is */
    bool is_replaceable;   /* the body here may not be the one that runs: weak, C99 inline, interposable */
    bool is_library;       /* a builtin, or first declared by a system header and not defined by the user */
    bool is_variadic, is_noreturn;
    bool is_const, is_pure; /* by attribute */
    bool is_off;            /* `#pragma heddle off` */
    bool is_irregular;      /* has attributes or constructs that forbid moving its code: target, optimize, */
                            /* naked, setjmp, a computed goto, K&R parameters, FENV or other code pragmas */
    bool is_renamed;        /* an asm label or an attribute gives it another symbol */
    bool is_foreign; /* from another file, for analysis only: its body is never inlined, cloned or printed */
};

typedef enum {
    /* Statements. An absent part is a NULL child. */
    NODE_BLOCK,       /* statements; `;` is an empty block */
    NODE_DECLARATION, /* NODE_DEFINITIONs; none if it declares only types, functions or externs; */
                      /* then any expressions that it evaluates for the lengths in its typedefs */
    NODE_DEFINITION,  /* variable; [initializer, NULL unless automatic] */
    NODE_EVALUATE,    /* [expression] */
    NODE_IF,          /* [condition, then, else] */
    NODE_FOR,         /* [start statement, condition, step expression, body] */
    NODE_WHILE,       /* [NULL, condition, NULL, body] */
    NODE_DO,          /* [NULL, condition, NULL, body] */
    NODE_SWITCH,      /* [value, body] */
    NODE_CASE,        /* [low, high, statement]; `default` has neither bound */
    NODE_LABEL,       /* text; [statement] */
    NODE_GOTO,        /* text */
    NODE_BREAK,
    NODE_CONTINUE,
    NODE_RETURN, /* [value] */

    /* Expressions. Parentheses are dropped, and so is the reading of an lvalue: an lvalue is read
     * unless its parent takes its address, assigns it with `=`, selects a member or lets it decay. */
    NODE_INTEGER,     /* value; any integer literal, character, enumerator, offsetof or constant sizeof */
    NODE_FLOAT,       /* text */
    NODE_STRING,      /* text, a C literal; an lvalue of array type; also __func__ */
    NODE_VARIABLE,    /* variable */
    NODE_FUNCTION,    /* function; a pointer to it */
    NODE_UNARY,       /* operation; [operand] */
    NODE_BINARY,      /* operation; [left, right]; a pointer plus an integer has the pointer on the left */
    NODE_ASSIGN,      /* operation, OP_NONE for `=`; [target, value]; `value` has the type computed in, */
                      /* but for a shift or a pointer target */
    NODE_INCREMENT,   /* OP_ADD or OP_SUBTRACT; is_postfix; [target] */
    NODE_CONDITIONAL, /* [condition, then, else] */
    NODE_CAST,    /* is_implicit; [operand, lengths that its type evaluates...]; an array operand decays */
    NODE_ADDRESS, /* [lvalue] */
    NODE_DEREFERENCE, /* [pointer] */
    NODE_INDEX,       /* [pointer, integer] */
    NODE_MEMBER,      /* field; [record]; `p->f` is a member of `*p` */
    NODE_CALL,        /* [callee, arguments...] */
    NODE_LIST,        /* a braced initializer: NODE_ENTRYs; the rest of the object is zero */
    NODE_ENTRY,       /* value: its byte offset in its own list's object, or -1; text: designators; [value] */
    NODE_COMPOUND,    /* a compound literal, an lvalue; variable: its unnamed storage; [NODE_LIST] */
    NODE_STATEMENTS,  /* a statement expression; [block] */
    NODE_SIZEOF,      /* of a variable-length array; [lvalue, which has no effects] */

    /* Any other statement (type NULL) or expression; text names the construct. It may do anything to
     * memory and to the variables named in its children, and may run each child any number of times. */
    NODE_OPAQUE,

    /* Finished code, made by ir_code() for the emitter alone. */
    NODE_CODE, /* pieces, printed one after the other */
    NODE_TEXT, /* text */
    NODE_TYPE, /* type, and text: the name to declare, or NULL */
} NodeKind;

typedef enum {
    OP_NONE,
    OP_ADD,
    OP_SUBTRACT,
    OP_MULTIPLY,
    OP_DIVIDE,
    OP_REMAINDER,
    OP_SHIFT_LEFT,
    OP_SHIFT_RIGHT,
    OP_BIT_AND,
    OP_BIT_OR,
    OP_BIT_XOR,
    OP_LESS,
    OP_LESS_EQUAL,
    OP_GREATER,
    OP_GREATER_EQUAL,
    OP_EQUAL,
    OP_NOT_EQUAL,
    OP_AND,
    OP_OR,
    OP_COMMA,
    OP_NEGATE,
    OP_NOT,
    OP_COMPLEMENT,
} Operation;

enum { LOOP_START, LOOP_CONDITION, LOOP_STEP, LOOP_BODY }; /* a loop's children */

struct Node {
    NodeKind kind;
    Operation operation;
    const Type *type; /* NULL for a statement */
    int count;
    Node **child;
    Variable *variable;
    Function *function;
    const Field *field;
    long value; /* an unsigned long's wraps */
    const char *text;
    const char *symbol; /* of a literal: the constant macro that holds it, or `sizeof`; else NULL */
    Span span;
    const Node *origin; /* the source node that this is, or is a copy of; NULL for new code */
    Node *pragma;       /* NODE_CODE: a line that the emitter puts before this loop */
    bool is_moved;      /* copied out of another function: the source's text does not mean it here */
    bool is_postfix, is_implicit;
    bool is_off; /* a loop under `#pragma heddle off` */
    bool
        has_directive; /* a statement under a pragma of the user's that must stay next to it: unroll, ivdep */
    bool is_openmp;    /* a statement under one of the user's OpenMP directives that is in force */
};

/* What the compiler and its flags make of the language. */
typedef struct {
    bool is_c89;
    bool optimizes;       /* -O1 or more, and for speed */
    bool strict_aliasing; /* the compiler itself relies on the types of accesses */
    bool signed_wraps;    /* -fwrapv, -fno-strict-overflow or -ftrapv: overflow is not undefined */
    bool math_sets_errno;
    bool may_reorder_sums; /* -ffast-math or -fassociative-math */
    bool may_contract;     /* the compiler may fuse a multiplication and an addition */
    bool has_openmp;       /* the user builds with -fopenmp */
    bool is_whole_program; /* linked with nothing but system libraries: only `main` is called from outside */
    int vector_bytes, vector_registers;
    int most_threads; /* a plan's; 0 for no limit */
} Dialect;

/* One use of a macro that the user defines, in the user's files or inside another such macro. */
typedef struct {
    const char *name;
    char **parameters; /* NULL-terminated; NULL if the macro is object-like */
    const char *body;  /* its replacement text; NULL for a name that is not defined */
    bool is_from_command_line;
    bool is_configurable; /* given by -D, tested by an #if, or defined in a header or under an #if */
    unsigned position;    /* the offset in the main file of the use, or of the #include that led to it */
    unsigned defined_from, defined_until; /* the offsets in the main file where this definition holds */
} MacroUse;

/* That a function is defined by a file with this meaning. */
typedef struct {
    const char *function, *hash;
} Fact;

typedef struct {
    const char *path;
    const char *text; /* the main file, byte for byte */
    size_t length;
    Dialect dialect;
    GPtrArray *functions; /* of Function: all that the user's files define, and all that those mention */
    GPtrArray *globals;   /* of Variable: those at file scope that the user's files define or mention */
    GHashTable *names;    /* a set of strings: every identifier and macro name that the unit declares */
    GHashTable *macros;   /* keyed by string: every name that is a macro somewhere in the unit */

    GPtrArray *macro_uses;         /* of MacroUse, by position */
    GPtrArray *dormant_directives; /* of Span: the main file's `#pragma omp` lines, without their last */
                                   /* line break, if the user builds without -fopenmp; in order */
    bool tests_openmp;             /* the user's files mention _OPENMP */
    struct Doubts *doubts;         /* the front end's own notes for front_agrees_with_compiler() */
    bool uses_openmp;              /* under -fopenmp, it has directives or calls of its own */

    /* Of MacroUse, as they are before the first line: the names that -D defines, and those that conditions
     * test and nothing has defined yet. Here `is_configurable` says that the test is in a header or macro. */
    GPtrArray *settings;

    GPtrArray *inputs;   /* of strings: the paths of all files that were read, `path` itself among them */
    GPtrArray *offers;   /* of Fact: what the object tells other files' objects; may be NULL */
    GPtrArray *premises; /* of Fact: what heddle_premises_hold() tests; NULL if no edit calls it */
} Unit;
