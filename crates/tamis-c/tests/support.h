// What the C tests share. A check that fails ends the program.

#ifndef SUPPORT_H
#define SUPPORT_H

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <tamis.h>

#define CHECK(condition) check((condition), #condition, __FILE__, __LINE__)
#define OK(call) CHECK((call) == TAMIS_OK)
// The call fails with this status, and its message has these words.
#define FAILS(call, status, words) CHECK((call) == (status) && strstr(tamis_last_error(), words))
#define IS_NULL(call, name) FAILS(call, TAMIS_INVALID_ARGUMENT, "`" name "` is null")
// A string as the two arguments of a key, or the two fields of a slice.
#define TEXT(string) string, strlen(string)

static inline void check(bool holds, const char *condition, const char *file, int line) {
    if (!holds) {
        fprintf(stderr, "%s:%d: %s\nlast error: %s\n", file, line, condition, tamis_last_error());
        exit(1);
    }
}

// Exactly so much, so that valgrind sees a step past the end.
static inline void *allocate(size_t count, size_t size) {
    void *memory = malloc(count ? count * size : 1);
    CHECK(memory != NULL);
    return memory;
}

static inline char *read_file(const char *path, size_t *size) {
    FILE *file = fopen(path, "rb");
    CHECK(file && fseek(file, 0, SEEK_END) == 0);
    *size = (size_t)ftell(file);
    char *bytes = allocate(*size, 1);
    rewind(file);
    CHECK(fread(bytes, 1, *size, file) == *size && fclose(file) == 0);
    return bytes;
}

// The lines of a file, each also as a string, and as the number that it may spell.
typedef struct {
    size_t count;
    tamis_slice *texts;
    uint64_t *numbers;
    char *contents;
} lines;

static inline lines read_lines(const char *path) {
    size_t size, count = 0;
    char *contents = read_file(path, &size), *start = contents;
    for (size_t at = 0; at < size; at++)
        count += contents[at] == '\n';
    lines all = {count, allocate(count, sizeof(tamis_slice)), allocate(count, 8), contents};
    for (size_t index = 0; index < count; index++) {
        char *end = memchr(start, '\n', size - (size_t)(start - contents));
        *end = '\0';
        all.texts[index] = (tamis_slice){start, (size_t)(end - start)};
        all.numbers[index] = strtoull(start, NULL, 10);
        start = end + 1;
    }
    return all;
}

static inline void free_lines(lines all) {
    free(all.texts);
    free(all.numbers);
    free(all.contents);
}

// The lines as a batch in the form with this name.
static inline tamis_keys as_keys(lines all, const char *form) {
    if (strcmp(form, "text") == 0)
        return tamis_texts(all.texts, all.count);
    if (strcmp(form, "bytes") == 0)
        return tamis_bytes(all.texts, all.count);
    if (strcmp(form, "int") == 0)
        return tamis_ints((const int64_t *)all.numbers, all.count);
    if (strcmp(form, "uint") == 0)
        return tamis_uints(all.numbers, all.count);
    CHECK(strcmp(form, "hash") == 0);
    return tamis_hashes(all.numbers, all.count);
}

// Makes the single call of `verb` for key `index` of the lines, in the form with this number.
#define SINGLE(verb, filter, all, form, index, flag)                                               \
    ((form) == TAMIS_FORM_TEXT    ? tamis_filter_##verb##_text(filter, (all).texts[index].data,    \
                                                               (all).texts[index].size, flag)      \
     : (form) == TAMIS_FORM_BYTES ? tamis_filter_##verb##_bytes(filter, (all).texts[index].data,   \
                                                                (all).texts[index].size, flag)     \
     : (form) == TAMIS_FORM_INT                                                                    \
         ? tamis_filter_##verb##_int(filter, (int64_t)(all).numbers[index], flag)                  \
     : (form) == TAMIS_FORM_UINT ? tamis_filter_##verb##_uint(filter, (all).numbers[index], flag)  \
                                 : tamis_filter_##verb##_hash(filter, (all).numbers[index], flag))

#endif
