#include "base/system/build_id.h"

#include "base/hash.h"
#include "base/text.h"

#include <elf.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

char *ferry_elf_id_of_notes(const void *notes, size_t length, size_t alignment)
{
    size_t mask = alignment == 8 ? 7 : 3;
    const unsigned char *bytes = notes;
    Elf64_Nhdr note;
    for (size_t at = 0; at + sizeof note <= length;) {
        memcpy(&note, bytes + at, sizeof note);
        size_t name = at + sizeof note;
        size_t value = (name + note.n_namesz + mask) & ~mask;
        if (value + note.n_descsz <= length && note.n_type == NT_GNU_BUILD_ID && note.n_descsz &&
            note.n_namesz == sizeof "GNU" && memcmp(bytes + name, "GNU", sizeof "GNU") == 0) {
            ferry_text id = {0};
            for (size_t i = 0; i < note.n_descsz; i++) {
                ferry_text_printf(&id, "%02x", bytes[value + i]);
            }
            return id.data;
        }
        at = (value + note.n_descsz + mask) & ~mask;
    }
    return NULL;
}

char *ferry_elf_id_of_file(const char *path)
{
    int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0) {
        return NULL;
    }
    char *id = NULL;
    Elf64_Ehdr header;
    bool is_elf = pread(file, &header, sizeof header, 0) == sizeof header &&
                  memcmp(header.e_ident, ELFMAG, SELFMAG) == 0;
    for (size_t i = 0; is_elf && i < header.e_phnum && !id; i++) {
        Elf64_Phdr segment;
        char notes[4096];
        if (pread(file, &segment, sizeof segment, (off_t)(header.e_phoff + i * sizeof segment)) ==
                sizeof segment &&
            segment.p_type == PT_NOTE) {
            size_t wanted = segment.p_filesz < sizeof notes ? segment.p_filesz : sizeof notes;
            ssize_t length = pread(file, notes, wanted, (off_t)segment.p_offset);
            id = ferry_elf_id_of_notes(notes, length > 0 ? (size_t)length : 0, segment.p_align);
        }
    }
    close(file);
    ferry_hash hash;
    return id ? id : ferry_hash_file(path, &hash) == FERRY_OK ? ferry_strdup(hash.hex) : NULL;
}
