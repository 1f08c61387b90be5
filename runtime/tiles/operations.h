/* operations.h: the instruction set of a tile, and what its arithmetic means.
 *
 * The compiler folds constants with the same function that the simulator runs. A register holds an integer
 * extended to 64 bits as its type says, or a double; a float is held as the double that equals it. No
 * arithmetic traps, so all of it may run speculatively. */
#pragma once

#include <math.h>
#include <stdbool.h>
#include <stdint.h>

typedef enum {
    TILE_I64,
    TILE_U64, /* also pointers */
    TILE_I32,
    TILE_U32,
    TILE_I16,
    TILE_U16,
    TILE_I8,
    TILE_U8,
    TILE_BOOL,
    TILE_F32,
    TILE_F64,
} TileType;

typedef enum {
    TILE_ADD,
    TILE_MULTIPLY,
    TILE_AND,
    TILE_OR,
    TILE_XOR,
    TILE_MINIMUM, /* signed; the operations up to here commute and associate */
    TILE_MAXIMUM,
    TILE_SUBTRACT,
    TILE_DIVIDE,
    TILE_REMAINDER,
    TILE_SHIFT_LEFT,
    TILE_SHIFT_RIGHT,
    TILE_CONVERT, /* between integers */
    TILE_SELECT,
    TILE_EQUAL,
    TILE_UNEQUAL,
    TILE_LESS,
    TILE_AT_MOST,
    TILE_BELOW, /* these two are unsigned */
    TILE_NOT_ABOVE,
    TILE_FLOAT_EQUAL,
    TILE_FLOAT_UNEQUAL,
    TILE_FLOAT_LESS,
    TILE_FLOAT_AT_MOST,
    TILE_FLOAT_NEGATE,
    TILE_FLOAT_ABSOLUTE,
    TILE_FLOAT_ADD,
    TILE_FLOAT_SUBTRACT,
    TILE_FLOAT_ROUND,
    TILE_FROM_SIGNED,
    TILE_FROM_UNSIGNED,
    TILE_TRUNCATE,
    TILE_FLOAT_MULTIPLY,
    TILE_FLOAT_DIVIDE,
    TILE_ROOT, /* the last that only computes */

    /* The first operand of these is a predicate: if it is zero, they do nothing. */
    TILE_LOAD,    /* [predicate, address], plus `value` bytes */
    TILE_STORE,   /* [predicate, address, datum] */
    TILE_CALL,    /* [predicate, arguments...]; runs the library call number `value` natively */
    TILE_RESERVE, /* [predicate, bytes]; the storage of a variable-length array */

    TILE_RETURN, /* [result] */
    TILE_JUMP,
    TILE_JUMP_IF,
    TILE_JUMP_UNLESS,
    TILE_SEND,
    TILE_RECEIVE,
    TILE_SIGNAL, /* a token that leaves once the tile's memory accesses are done */
    TILE_WAIT,
    TILE_HALT,

    /* These take no time. */
    TILE_COPY,
    TILE_ORIGIN, /* an object starts at this address */
    TILE_ENTER,  /* a loop starts, at level `extra` */
    TILE_COUNT,  /* adds one to counter `value`, and to the iterations at level `extra` */
    TILE_MARK,   /* adds the tile's clock to counter `value` */
    TILE_OPERATIONS,
} TileOperation;

typedef union {
    int64_t integer;
    uint64_t bits;
    double real;
    void *pointer;
} TileValue;

static inline int tile_bytes(TileType type)
{
    static const unsigned char bytes[] = {8, 8, 4, 4, 2, 2, 1, 1, 1, 4, 8};

    return bytes[type];
}

static inline TileValue tile_integer(TileType type, uint64_t bits)
{
    static const uint64_t mask[] = {-1ULL, -1ULL, 0xffffffff, 0xffffffff, 0xffff, 0xffff,
                                    0xff,  0xff,  0xff,       -1ULL,      -1ULL};
    static const uint64_t sign[] = {0, 0, 0x80000000, 0, 0x8000, 0, 0x80, 0, 0, 0, 0};

    return (TileValue){.bits = ((bits & mask[type]) ^ sign[type]) - sign[type]};
}

/* Rounding twice is exact for the four operations and the root of floats. */
static inline TileValue tile_real(TileType type, double real)
{
    return (TileValue){.real = type == TILE_F32 ? (double)(float)real : real};
}

static inline TileValue tile_divide(TileType type, TileValue a, TileValue b, bool wants_remainder)
{
    if (b.bits == 0)
        return b;
    if (type == TILE_U64)
        return tile_integer(type, wants_remainder ? a.bits % b.bits : a.bits / b.bits);
    if (b.integer == -1)
        return tile_integer(type, wants_remainder ? 0 : -a.bits);
    return tile_integer(type, (uint64_t)(wants_remainder ? a.integer % b.integer : a.integer / b.integer));
}

static inline TileValue tile_truncate(TileType type, double real)
{
    if (real >= -0x1p63 && real < 0x1p63)
        return tile_integer(type, (uint64_t)(int64_t)real);
    return tile_integer(type, real > 0 && real < 0x1p64 ? (uint64_t)real : 1ULL << 63);
}

__attribute__((always_inline)) static inline TileValue tile_compute(TileOperation operation, TileType type,
                                                                    TileValue a, TileValue b, TileValue c)
{
    switch (operation) {
    case TILE_ADD:
        return tile_integer(type, a.bits + b.bits);
    case TILE_MULTIPLY:
        return tile_integer(type, a.bits * b.bits);
    case TILE_AND:
        return (TileValue){.bits = a.bits & b.bits};
    case TILE_OR:
        return (TileValue){.bits = a.bits | b.bits};
    case TILE_XOR:
        return (TileValue){.bits = a.bits ^ b.bits};
    case TILE_MINIMUM:
        return a.integer < b.integer ? a : b;
    case TILE_MAXIMUM:
        return a.integer < b.integer ? b : a;
    case TILE_SUBTRACT:
        return tile_integer(type, a.bits - b.bits);
    case TILE_DIVIDE:
    case TILE_REMAINDER:
        return tile_divide(type, a, b, operation == TILE_REMAINDER);
    case TILE_SHIFT_LEFT:
        return tile_integer(type, a.bits << (b.bits & (8 * tile_bytes(type) - 1)));
    case TILE_SHIFT_RIGHT:
        b.bits &= 8 * tile_bytes(type) - 1;
        return (TileValue){.bits = type == TILE_U64 ? a.bits >> b.bits : (uint64_t)(a.integer >> b.bits)};
    case TILE_CONVERT:
        return tile_integer(type, a.bits);
    case TILE_SELECT:
        return a.bits ? b : c;
    case TILE_EQUAL:
        return (TileValue){a.bits == b.bits};
    case TILE_UNEQUAL:
        return (TileValue){a.bits != b.bits};
    case TILE_LESS:
        return (TileValue){a.integer < b.integer};
    case TILE_AT_MOST:
        return (TileValue){a.integer <= b.integer};
    case TILE_BELOW:
        return (TileValue){a.bits < b.bits};
    case TILE_NOT_ABOVE:
        return (TileValue){a.bits <= b.bits};
    case TILE_FLOAT_EQUAL:
        return (TileValue){a.real == b.real};
    case TILE_FLOAT_UNEQUAL:
        return (TileValue){a.real != b.real};
    case TILE_FLOAT_LESS:
        return (TileValue){a.real < b.real};
    case TILE_FLOAT_AT_MOST:
        return (TileValue){a.real <= b.real};
    case TILE_FLOAT_NEGATE:
        return (TileValue){.real = -a.real};
    case TILE_FLOAT_ABSOLUTE:
        return (TileValue){.real = fabs(a.real)};
    case TILE_FLOAT_ADD:
        return tile_real(type, a.real + b.real);
    case TILE_FLOAT_SUBTRACT:
        return tile_real(type, a.real - b.real);
    case TILE_FLOAT_ROUND:
        return tile_real(type, a.real);
    case TILE_FROM_SIGNED:
        return (TileValue){.real = type == TILE_F32 ? (double)(float)a.integer : (double)a.integer};
    case TILE_FROM_UNSIGNED:
        return (TileValue){.real = type == TILE_F32 ? (double)(float)a.bits : (double)a.bits};
    case TILE_TRUNCATE:
        return tile_truncate(type, a.real);
    case TILE_FLOAT_MULTIPLY:
        return tile_real(type, a.real * b.real);
    case TILE_FLOAT_DIVIDE:
        return tile_real(type, a.real / b.real);
    case TILE_ROOT:
        return tile_real(type, sqrt(a.real));
    default:
        return a;
    }
}
