/* Claims about the memory analyses, which tests/unit/memory.c checks. Each is an expression that starts
 * with its name and lets no pointer escape. */
#define CLAIM(name, ...) ((void)((const char *)("claim " name), __VA_ARGS__))

#define MEET(first, second) CLAIM("meet", &(first), &(second))
#define APART(first, second) CLAIM("apart", &(first), &(second))
#define TYPES_MEET(first, second) CLAIM("types-meet", &(first), &(second))
#define TYPES_APART(first, second) CLAIM("types-apart", &(first), &(second))
#define WRITABLE(lvalue) CLAIM("writable", &(lvalue))
#define NOT_WRITABLE(lvalue) CLAIM("not-writable", &(lvalue))

/* The names of the functions, sorted, or "?". */
#define CALLS(names, call) CLAIM("calls " names, call)

/* Exactly these flags, in the order of effects.h; "unknown" stands for all. */
#define FLAGS(names, call) CLAIM("flags " names, call)

/* Exactly these accesses, sorted: r or w, then #argument with [offset+size] or [#size argument], or the
 * variable's name, or `?`. */
#define ACCESSES(list, call) CLAIM("accesses " list, call)

/* What the call does to the lvalue: "", "r", "w" or "rw". */
#define TOUCHES(how, call, lvalue) CLAIM("touches " how, call, &(lvalue))

/* These are about the next statement of their block. Usage is some of r (may read first), w (may write) and m (must write). */
#define ABOUT_NEXT(name) CLAIM(name, 0);
#define LIVE(variable) ABOUT_NEXT("live " #variable)
#define DEAD(variable) ABOUT_NEXT("dead " #variable)
#define USAGE(how, variable) ABOUT_NEXT("usage " #variable " " how)
