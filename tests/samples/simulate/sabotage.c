/* Spoils the image that the simulator is about to load: `drop` removes each send, `zero` sends zeros. */
#include "runtime/tiles/image.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int main(int argc, char **argv)
{
    const char *path = getenv(TILE_IMAGE_VARIABLE);
    FILE *file = path && argc == 2 ? fopen(path, "r+b") : NULL;
    TileImage image;
    TileInstruction instruction;

    if (!file || fread(&image, sizeof image, 1, file) != 1)
        return 0;
    for (unsigned index = 0; index < image.instructions && fread(&instruction, sizeof instruction, 1, file); index++) {
        if (instruction.operation == TILE_SEND && strcmp(argv[1], "drop") == 0)
            instruction.operation = TILE_COPY;
        else if (instruction.operation == TILE_SEND)
            instruction.operand[0] = 0;
        fseek(file, -(long)sizeof instruction, SEEK_CUR);
        fwrite(&instruction, sizeof instruction, 1, file);
        fflush(file);
    }
    return fclose(file);
}
