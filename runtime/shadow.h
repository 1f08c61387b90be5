/* Shadow memory. A track remembers one word for each byte that it was shown. Where it has seen only whole
 * aligned groups of 2, 4 or 8 bytes in a page, one cell serves a group. The program's heap is left alone. */
#pragma once

#include "system.h"

extern void *heddle_shadow_map(void *, unsigned long, int, int, int, long) __asm__("mmap");
extern int heddle_shadow_print(int, const char *, ...) __asm__("dprintf");
extern void heddle_shadow_exit(int) __asm__("_exit") __attribute__((__noreturn__));

/* One copy serves all files of the program, and its shared libraries. */
#define HEDDLE_SHADOW_SHARED __attribute__((__weak__, __visibility__("default")))

enum { HEDDLE_SHADOW_BITS = 16, HEDDLE_SHADOW_PAGE = 1 << 16, HEDDLE_SHADOW_TRACKS = 2048 };
enum { HEDDLE_SHADOW_COARSEST = 3, HEDDLE_SHADOW_CHUNK = 1 << 22, HEDDLE_SHADOW_FAILED = 71 };

typedef struct heddle_shadow_page {
    unsigned long heddle_cells[HEDDLE_SHADOW_TRACKS]; /* an address, plus the logarithm of the group's size */
    unsigned long heddle_number;
    struct heddle_shadow_page *heddle_older;
    int heddle_count, heddle_lasting; /* of the tracks below, and of those among them that outlast a loop */
    short heddle_tracks[HEDDLE_SHADOW_TRACKS]; /* those that have cells here */
} heddle_shadow_page;

typedef struct {
    heddle_shadow_page **heddle_directory[HEDDLE_SHADOW_PAGE], *heddle_newest;
    char *heddle_spare;
    unsigned long heddle_spare_bytes;
} heddle_shadow_memory;

HEDDLE_SHADOW_SHARED heddle_shadow_memory heddle_shadow;

/* Zeroed, and never freed. */
HEDDLE_CALLED void *heddle_shadow_take(unsigned long heddle_bytes)
{
    heddle_bytes = (heddle_bytes + 63) & ~63UL;
    if (heddle_bytes > heddle_shadow.heddle_spare_bytes) {
        int heddle_errno = *heddle_errno_location();

        heddle_shadow.heddle_spare_bytes = heddle_bytes + HEDDLE_SHADOW_CHUNK;
        heddle_shadow.heddle_spare = (char *)heddle_shadow_map(
            0, heddle_shadow.heddle_spare_bytes, 3, 0x4022 /* private, anonymous, not reserved */, -1, 0L);
        if (heddle_shadow.heddle_spare == (char *)-1L) {
            heddle_shadow_print(2, "heddle: there is not enough memory to watch the assumptions\n");
            heddle_shadow_exit(HEDDLE_SHADOW_FAILED);
        }
        *heddle_errno_location() = heddle_errno;
    }
    heddle_shadow.heddle_spare_bytes -= heddle_bytes;
    heddle_shadow.heddle_spare += heddle_bytes;
    return heddle_shadow.heddle_spare - heddle_bytes;
}

#define heddle_shadow_index(heddle_address)                                                                  \
    ((heddle_address) >> HEDDLE_SHADOW_BITS & (HEDDLE_SHADOW_PAGE - 1))

/* 0 if no track has seen it. */
HEDDLE_WRAPPER heddle_shadow_page *heddle_shadow_find(unsigned long heddle_address)
{
    heddle_shadow_page **heddle_pages =
        heddle_shadow.heddle_directory[heddle_shadow_index(heddle_address >> HEDDLE_SHADOW_BITS)];

    return heddle_pages ? heddle_pages[heddle_shadow_index(heddle_address)] : 0;
}

HEDDLE_CALLED heddle_shadow_page *heddle_shadow_add(unsigned long heddle_address)
{
    heddle_shadow_page ***heddle_pages =
        &heddle_shadow.heddle_directory[heddle_shadow_index(heddle_address >> HEDDLE_SHADOW_BITS)];
    heddle_shadow_page *heddle_page = (heddle_shadow_page *)heddle_shadow_take(sizeof *heddle_page);

    if (!*heddle_pages)
        *heddle_pages = (heddle_shadow_page **)heddle_shadow_take(HEDDLE_SHADOW_PAGE * sizeof(void *));
    heddle_page->heddle_number = heddle_shadow_index(heddle_address);
    heddle_page->heddle_older = heddle_shadow.heddle_newest;
    return heddle_shadow.heddle_newest = (*heddle_pages)[heddle_shadow_index(heddle_address)] = heddle_page;
}

#define heddle_shadow_cell(heddle_tagged, heddle_offset)                                                     \
    ((unsigned long *)((heddle_tagged) & ~7UL) + ((heddle_offset) >> ((heddle_tagged) & 7)))

/* `edges` is the bitwise or of an offset and a size. */
HEDDLE_CALLED unsigned long heddle_shadow_refine(heddle_shadow_page *heddle_page, int heddle_track,
                                                 unsigned long heddle_edges)
{
    unsigned long heddle_old = heddle_page->heddle_cells[heddle_track], heddle_offset;
    unsigned long heddle_grain = (unsigned long)__builtin_ctzl(heddle_edges | 1UL << HEDDLE_SHADOW_COARSEST);
    unsigned long heddle_new =
        (unsigned long)heddle_shadow_take((HEDDLE_SHADOW_PAGE >> heddle_grain) * sizeof(long)) + heddle_grain;

    if (!heddle_old)
        heddle_page->heddle_tracks[heddle_page->heddle_count++] = (short)heddle_track;
    for (heddle_offset = 0; heddle_old && heddle_offset < HEDDLE_SHADOW_PAGE;
         heddle_offset += 1UL << heddle_grain)
        if (*heddle_shadow_cell(heddle_old, heddle_offset))
            *heddle_shadow_cell(heddle_new, heddle_offset) = *heddle_shadow_cell(heddle_old, heddle_offset);
    return heddle_page->heddle_cells[heddle_track] = heddle_new;
}

/* The track's cells in the page, fine enough that some stand for just these bytes. */
HEDDLE_WRAPPER unsigned long heddle_shadow_fit(heddle_shadow_page *heddle_page, int heddle_track,
                                               unsigned long heddle_edges)
{
    unsigned long heddle_tagged = heddle_page->heddle_cells[heddle_track];

    if (__builtin_expect(!heddle_tagged || heddle_edges & ((1UL << (heddle_tagged & 7)) - 1), 0))
        return heddle_shadow_refine(heddle_page, heddle_track, heddle_edges);
    return heddle_tagged;
}

/* How many of the bytes lie in the first one's page. */
HEDDLE_WRAPPER unsigned long heddle_shadow_piece(unsigned long heddle_address, unsigned long heddle_bytes)
{
    unsigned long heddle_room = HEDDLE_SHADOW_PAGE - heddle_address % HEDDLE_SHADOW_PAGE;

    return heddle_bytes < heddle_room ? heddle_bytes : heddle_room;
}

/* Empties the track's cells for some bytes of a page, if they hold at most `newest`. */
HEDDLE_INLINE void heddle_shadow_clear(heddle_shadow_page *heddle_page, int heddle_track,
                                       unsigned long heddle_offset, unsigned long heddle_bytes,
                                       unsigned long heddle_newest)
{
    unsigned long heddle_tagged = heddle_shadow_fit(heddle_page, heddle_track, heddle_offset | heddle_bytes);
    unsigned long *heddle_cell = heddle_shadow_cell(heddle_tagged, heddle_offset);

    for (; heddle_cell < heddle_shadow_cell(heddle_tagged, heddle_offset + heddle_bytes); heddle_cell++)
        if (*heddle_cell && *heddle_cell <= heddle_newest)
            *heddle_cell = 0;
}

/* A new object has no past. */
HEDDLE_CALLED void heddle_shadow_forget(unsigned long heddle_address, unsigned long heddle_bytes)
{
    while (heddle_bytes) {
        unsigned long heddle_piece = heddle_shadow_piece(heddle_address, heddle_bytes);
        heddle_shadow_page *heddle_page = heddle_shadow_find(heddle_address);
        int heddle_index;

        for (heddle_index = 0; heddle_page && heddle_index < heddle_page->heddle_count; heddle_index++)
            heddle_shadow_clear(heddle_page, heddle_page->heddle_tracks[heddle_index],
                                heddle_address % HEDDLE_SHADOW_PAGE, heddle_piece, ~0UL);
        heddle_address += heddle_piece;
        heddle_bytes -= heddle_piece;
    }
}
