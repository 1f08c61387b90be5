#include "driver/symbols.h"

#include <ar.h>
#include <elf.h>
#include <glib.h>
#include <string.h>

#define THIN_MAGIC "!<thin>\n"

typedef struct {
    const char *data;
    size_t size;
} Bytes;

typedef struct {
    SymbolVisitor *visit;
    void *context;
} Search;

/* Empty if the part does not lie within the whole. */
static Bytes slice(Bytes whole, size_t offset, size_t size)
{
    if (!whole.data || offset > whole.size || size > whole.size - offset)
        return (Bytes){NULL, 0};
    return (Bytes){whole.data + offset, size};
}

/* By copying, since the members of an archive are not aligned. */
static bool read_record(Bytes whole, size_t offset, void *record, size_t size)
{
    Bytes part = slice(whole, offset, size);

    if (part.data)
        memcpy(record, part.data, size);
    return part.data != NULL;
}

static bool starts_with(Bytes bytes, const char *magic)
{
    return bytes.size >= strlen(magic) && memcmp(bytes.data, magic, strlen(magic)) == 0;
}

static void visit_table(Bytes table, Bytes names, const Search *search)
{
    Elf64_Sym symbol;

    if (names.size == 0 || names.data[names.size - 1] != '\0')
        return;
    for (size_t offset = 0; read_record(table, offset, &symbol, sizeof symbol); offset += sizeof symbol)
        if (symbol.st_shndx == SHN_UNDEF && symbol.st_name > 0 && symbol.st_name < names.size)
            search->visit(names.data + symbol.st_name, ELF64_ST_BIND(symbol.st_info) == STB_WEAK,
                          search->context);
}

static void visit_object(Bytes object, const Search *search)
{
    Elf64_Ehdr header;
    Elf64_Shdr section, names;

    if (!starts_with(object, ELFMAG) || !read_record(object, 0, &header, sizeof header) ||
        header.e_ident[EI_CLASS] != ELFCLASS64 || header.e_type != ET_REL ||
        !read_record(object, header.e_shoff, &section, sizeof section))
        return;

    size_t count = header.e_shnum ? header.e_shnum : section.sh_size; /* where a large count is kept */
    Bytes sections = slice(object, header.e_shoff, count * sizeof section);
    for (size_t offset = 0; read_record(sections, offset, &section, sizeof section); offset += sizeof section)
        if (section.sh_type == SHT_SYMTAB &&
            read_record(sections, section.sh_link * sizeof names, &names, sizeof names))
            visit_table(slice(object, section.sh_offset, section.sh_size),
                        slice(object, names.sh_offset, names.sh_size), search);
}

static GMappedFile *map_file(const char *path, Bytes *bytes)
{
    GMappedFile *file =
        g_file_test(path, G_FILE_TEST_IS_REGULAR) ? g_mapped_file_new(path, false, NULL) : NULL;

    *bytes =
        file ? (Bytes){g_mapped_file_get_contents(file), g_mapped_file_get_length(file)} : (Bytes){NULL, 0};
    return file;
}

/* A thin archive holds only this table: its members' paths, each ended by a slash and a line break. */
static void visit_thin_members(const char *archive, Bytes names, const Search *search)
{
    g_autofree char *folder = g_path_get_dirname(archive);
    g_autofree char *text = g_strndup(names.data ? names.data : "", names.size);
    g_auto(GStrv) members = g_strsplit(text, "/\n", -1);

    for (char **member = members; *member; member++) {
        g_autofree char *path = g_build_filename(g_path_is_absolute(*member) ? "/" : folder, *member, NULL);
        Bytes object;
        g_autoptr(GMappedFile) file = map_file(path, &object);

        if (file)
            visit_object(object, search);
    }
}

static void visit_archive(const char *path, Bytes archive, const Search *search)
{
    struct ar_hdr header;

    for (size_t offset = SARMAG; read_record(archive, offset, &header, sizeof header);) {
        g_autofree char *digits = g_strndup(header.ar_size, sizeof header.ar_size);
        Bytes member = slice(archive, offset + sizeof header, g_ascii_strtoull(digits, NULL, 10));

        if (!member.data)
            return;
        if (starts_with(archive, THIN_MAGIC) && strncmp(header.ar_name, "// ", 3) == 0) {
            visit_thin_members(path, member, search);
            return;
        }
        visit_object(member, search);
        offset += sizeof header + member.size + member.size % 2;
    }
}

void symbols_visit_undefined(const char *path, SymbolVisitor *visit, void *context)
{
    Search search = {visit, context};
    Bytes bytes;
    g_autoptr(GMappedFile) file = map_file(path, &bytes);

    if (!file)
        return;
    if (starts_with(bytes, ARMAG) || starts_with(bytes, THIN_MAGIC))
        visit_archive(path, bytes, &search);
    else
        visit_object(bytes, &search);
}
