/* A signal chain of four stages, each with state of its own and some 20 ns of work for a sample. */
#include <stdint.h>
#include <stdio.h>

enum { ITEMS = 4000000, VOICES = 20, SECTIONS = 24, LEVELS = 40, BITS = 12 };

int main(void)
{
    uint32_t phase[VOICES] = {0}, delay[SECTIONS] = {0}, recent[LEVELS] = {0}, odds[1 << BITS] = {0}, code = 0;

    for (long i = 0; i < ITEMS; i++) {
        uint32_t sample = 0;
        for (uint32_t voice = 0; voice < VOICES; voice++) {
            phase[voice] += 40503 * (voice + 1) + (sample >> 12);
            sample += phase[voice] >> 16;
        }

        uint32_t filtered = sample;
        for (int section = 0; section < SECTIONS; section++) {
            uint32_t old = delay[section];
            delay[section] = filtered + (old >> 2);
            filtered = (filtered >> 1) + (old >> 1) + (delay[section] >> 3);
        }

        uint32_t level = filtered, rank = 0;
        for (int at = 0; at < LEVELS; at++) {
            uint32_t old = recent[at];
            recent[at] = level;
            rank += old < filtered;
            level = (old + level) >> 1;
        }

        uint32_t node = 1;
        for (int bit = 0; bit < BITS; bit++) {
            uint32_t taken = (level + rank) >> bit & 1;
            code = code * 33 + odds[node];
            odds[node] += (taken * 4096 - odds[node]) >> 5 & 0xfff;
            node = 2 * node + taken;
        }
    }
    printf("%08x\n", (unsigned)code);
    return 0;
}
