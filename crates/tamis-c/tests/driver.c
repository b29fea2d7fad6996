// Makes the calls that its arguments name, in order, for clients.py to judge the results.
// KEYS is a file with a key on each line, and FORM is text, bytes, int, uint or hash.
//
//   option TYPE NAME VALUE, build FORM KEYS, exclude FORM KEYS, finish, stream PATH
//   build-uints FORM KEYS VALUES and build-texts, where VALUES is a file like KEYS; get FORM KEYS
//   load PATH, map PATH, copy PATH, borrow PATH, save PATH, dump PATH, fact NAME
//   ask FORM KEYS, covers KEYS, embedded PATH KEYS, embed SIZE KEYS PATH
//   insert FORM KEYS, remove FORM KEYS, their twins insert-each and remove-each, time NANOS
//
// A call that gives answers prints them as a line of 0 and 1. `get` prints a line for each key.

#include "support.h"

static char **arguments;
static tamis_builder *builder;
static tamis_filter *filter;
static char *borrowed;

static const char *next(void) {
    CHECK(*arguments != NULL);
    return *arguments++;
}

static bool is(const char *word) {
    bool found = strcmp(*arguments, word) == 0;
    arguments += found;
    return found;
}

static void drop_filter(void) {
    tamis_filter_free(filter);
    free(borrowed);
    filter = NULL;
    borrowed = NULL;
}

static void write_file(const char *path, char *bytes, size_t size) {
    FILE *file = fopen(path, "wb");
    CHECK(file && fwrite(bytes, 1, size, file) == size && fclose(file) == 0);
    free(bytes);
}

static void set_option(void) {
    const char *type = next(), *name = next(), *value = next();
    if (strcmp(type, "str") == 0)
        OK(tamis_builder_set_text(builder, name, value));
    else if (strcmp(type, "int") == 0)
        OK(tamis_builder_set_uint(builder, name, strtoull(value, NULL, 10)));
    else if (strcmp(type, "float") == 0)
        OK(tamis_builder_set_double(builder, name, strtod(value, NULL)));
    else
        OK(tamis_builder_set_bool(builder, name, strcmp(value, "True") == 0));
}

typedef enum { MEMBERS, EXCEPTIONS, WITH_UINTS, WITH_TEXTS } role;

// In batches of many sizes, which must not show in the file.
static void give_builder(role role) {
    const char *form = next();
    lines all = read_lines(next()), values = role >= WITH_UINTS ? read_lines(next()) : (lines){0};
    for (size_t done = 0, count = 1; done < all.count; done += count, count *= 3) {
        count = count < all.count - done ? count : all.count - done;
        lines some = {count, all.texts + done, all.numbers + done, NULL};
        tamis_keys keys = as_keys(some, form);
        if (role == MEMBERS)
            OK(tamis_builder_insert_many(builder, keys));
        else if (role == EXCEPTIONS)
            OK(tamis_builder_exclude_many(builder, keys));
        else if (role == WITH_UINTS)
            OK(tamis_builder_insert_with_uints(builder, keys, values.numbers + done));
        else
            OK(tamis_builder_insert_with_texts(builder, keys, values.texts + done));
    }
    free_lines(values);
    free_lines(all);
}

static void new_builder(void) {
    tamis_builder_free(builder);
    OK(tamis_builder_new(&builder));
}

static void from_bytes(uint32_t flags) {
    size_t size;
    drop_filter();
    char *bytes = read_file(next(), &size);
    OK(tamis_filter_from_bytes(bytes, size, flags | TAMIS_ALLOW_WINDOW, &filter));
    if (flags & TAMIS_NO_COPY)
        borrowed = bytes;
    else
        free(memset(bytes, 0, size));
}

static void open_file(uint32_t flags) {
    drop_filter();
    OK(tamis_filter_open(next(), flags | TAMIS_ALLOW_WINDOW, &filter));
}

static void dump(void) {
    size_t size;
    OK(tamis_filter_to_bytes(filter, NULL, 0, &size));
    char *bytes = allocate(size, 1);
    OK(tamis_filter_to_bytes(filter, bytes, size, &size));
    write_file(next(), bytes, size);
}

static void print_fact(void) {
    char text[1000];
    tamis_status status = tamis_filter_fact_text(filter, next(), text, sizeof text, NULL);
    CHECK(status == TAMIS_OK || status == TAMIS_NO_SUCH_FACT);
    puts(text);
}

static void embed(void) {
    size_t size = strtoull(next(), NULL, 10);
    lines all = read_lines(next());
    char *bytes = allocate(size, 1);
    OK(tamis_embedded_build(all.numbers, all.count, bytes, size));
    write_file(next(), bytes, size);
    free_lines(all);
}

typedef enum { ASK, COVERS, EMBEDDED, INSERT, INSERT_EACH, REMOVE, REMOVE_EACH } action;

// Lookups are made both as a batch and singly, and must agree.
static void print_answers(action action, const char *form) {
    size_t size = 0;
    char *bytes = action == EMBEDDED ? read_file(next(), &size) : NULL;
    lines all = read_lines(next());
    tamis_keys keys = as_keys(all, form);
    bool *flags = allocate(all.count, sizeof(bool));
    if (action == ASK)
        OK(tamis_filter_contains_many(filter, keys, flags));
    else if (action == EMBEDDED)
        OK(tamis_embedded_contains_many(bytes, size, all.numbers, all.count, flags));
    else if (action == INSERT)
        OK(tamis_filter_insert_many(filter, keys, flags));
    else if (action == REMOVE)
        OK(tamis_filter_remove_many(filter, keys, flags));

    for (size_t index = 0; index < all.count; index++) {
        bool flag;
        if (action == ASK)
            OK(SINGLE(contains, filter, all, keys.form, index, &flag));
        else if (action == COVERS)
            OK(tamis_filter_covers_domain(filter, TEXT(all.texts[index].data), &flag));
        else if (action == EMBEDDED)
            OK(tamis_embedded_contains(bytes, size, all.numbers[index], &flag));
        else if (action == INSERT_EACH)
            OK(SINGLE(insert, filter, all, keys.form, index, &flag));
        else if (action == REMOVE_EACH)
            OK(SINGLE(remove, filter, all, keys.form, index, &flag));
        else
            flag = flags[index];
        CHECK((action != ASK && action != EMBEDDED) || flag == flags[index]);
        putchar('0' + flag);
    }
    putchar('\n');
    free(flags);
    free_lines(all);
    free(bytes);
}

// A key's line is its number, its label, or "none".
static void print_values(const char *form) {
    lines all = read_lines(next());
    tamis_keys keys = as_keys(all, form);
    int64_t *values = allocate(all.count, sizeof(int64_t)), value;
    size_t label_count;
    OK(tamis_filter_get_many(filter, keys, values));
    OK(tamis_filter_label_count(filter, &label_count));
    for (size_t index = 0; index < all.count; index++) {
        OK(SINGLE(get, filter, all, keys.form, index, &value));
        CHECK(value == values[index]);
        if (value == TAMIS_NO_VALUE)
            printf("none");
        else if (label_count > 0) {
            tamis_slice label;
            OK(tamis_filter_label(filter, value, &label));
            fwrite(label.data, 1, label.size, stdout);
        } else
            printf("%lld", (long long)value);
        putchar('\n');
    }
    free(values);
    free_lines(all);
}

static void run_next(void) {
    if (is("option"))
        set_option();
    else if (is("build"))
        give_builder(MEMBERS);
    else if (is("build-uints"))
        give_builder(WITH_UINTS);
    else if (is("build-texts"))
        give_builder(WITH_TEXTS);
    else if (is("exclude"))
        give_builder(EXCEPTIONS);
    else if (is("finish")) {
        drop_filter();
        OK(tamis_builder_finish(builder, &filter));
        new_builder();
    } else if (is("stream")) {
        OK(tamis_builder_save(builder, next()));
        new_builder();
    } else if (is("load"))
        open_file(0);
    else if (is("map"))
        open_file(TAMIS_NO_COPY);
    else if (is("copy"))
        from_bytes(0);
    else if (is("borrow"))
        from_bytes(TAMIS_NO_COPY);
    else if (is("save"))
        OK(tamis_filter_save(filter, next()));
    else if (is("dump"))
        dump();
    else if (is("fact"))
        print_fact();
    else if (is("ask"))
        print_answers(ASK, next());
    else if (is("get"))
        print_values(next());
    else if (is("covers"))
        print_answers(COVERS, "text");
    else if (is("embedded"))
        print_answers(EMBEDDED, "hash");
    else if (is("embed"))
        embed();
    else if (is("insert"))
        print_answers(INSERT, next());
    else if (is("insert-each"))
        print_answers(INSERT_EACH, next());
    else if (is("remove"))
        print_answers(REMOVE, next());
    else if (is("remove-each"))
        print_answers(REMOVE_EACH, next());
    else {
        CHECK(is("time"));
        OK(tamis_filter_advance_to(filter, strtoull(next(), NULL, 10)));
    }
}

int main(int count, char **all) {
    CHECK(count > 1);
    new_builder();
    for (arguments = all + 1; *arguments;)
        run_next();
    drop_filter();
    tamis_builder_free(builder);
    return 0;
}
