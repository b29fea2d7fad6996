// What the header promises about failures, null pointers, ownership and threads.
// It runs in an empty directory, and is given the file of a window filter.

#include "support.h"

#include <math.h>
#include <pthread.h>
#include <time.h>

static const tamis_slice TREES[] = {{"ash", 3}, {"elm", 3}, {"oak", 3}};
static const int64_t PRIMES[] = {2, 3, 5};
static const uint64_t HASHES[] = {0x9e3779b97f4a7c15, 0xbf58476d1ce4e5b9, 0x94d049bb133111eb};

// `key_type` may be NULL. The rate is so low that an absent key does not pass.
static tamis_builder *start(const char *kind, const char *key_type) {
    tamis_builder *builder;
    OK(tamis_builder_new(&builder));
    OK(tamis_builder_set_text(builder, "kind", kind));
    OK(tamis_builder_set_double(builder, "fpr", 1e-6));
    if (key_type)
        OK(tamis_builder_set_text(builder, "keys", key_type));
    return builder;
}

static tamis_filter *finish(tamis_builder *builder, tamis_keys keys) {
    tamis_filter *filter;
    OK(tamis_builder_insert_many(builder, keys));
    OK(tamis_builder_finish(builder, &filter));
    tamis_builder_free(builder);
    return filter;
}

static tamis_filter *empty(const char *kind, uint64_t capacity) {
    tamis_builder *builder = start(kind, NULL);
    OK(tamis_builder_set_uint(builder, "capacity", capacity));
    return finish(builder, tamis_ints(NULL, 0));
}

static bool has(const tamis_filter *filter, const char *text) {
    bool maybe;
    OK(tamis_filter_contains_text(filter, TEXT(text), &maybe));
    return maybe;
}

static bool warns(const char *words) {
    const char *warning = tamis_next_warning();
    return warning && strstr(warning, words) && !tamis_next_warning();
}

// The lookup fails, and yet answers "maybe".
#define FAILS_TO_MAYBE(call, status, words)                                                        \
    do {                                                                                           \
        maybe = false;                                                                             \
        FAILS(call, status, words);                                                                \
        CHECK(maybe);                                                                              \
    } while (0)

static void a_key_of_the_wrong_type_is_an_error_and_a_maybe(void) {
    tamis_filter *texts = finish(start("line", NULL), tamis_texts(TREES, 3));
    tamis_filter *ints = finish(start("line", NULL), tamis_ints(PRIMES, 3));
    tamis_filter *hashes = finish(start("line", NULL), tamis_hashes(HASHES, 3));
    const tamis_status mismatch = TAMIS_KEY_MISMATCH;
    bool maybe;
    FAILS_TO_MAYBE(tamis_filter_contains_int(texts, 2, &maybe), mismatch, "text keys");
    FAILS_TO_MAYBE(tamis_filter_contains_uint(hashes, 2, &maybe), mismatch, "hashes");
    FAILS_TO_MAYBE(tamis_filter_contains_hash(ints, 2, &maybe), mismatch, "not hashes");
    FAILS_TO_MAYBE(tamis_filter_contains_bytes(ints, TEXT("2"), &maybe), mismatch, "int keys");
    FAILS_TO_MAYBE(tamis_filter_contains_text(hashes, TEXT("2"), &maybe), mismatch, "hash");
    FAILS_TO_MAYBE(tamis_filter_contains_text(ints, TEXT("x"), &maybe), TAMIS_MALFORMED_KEY, "x");
    FAILS_TO_MAYBE(tamis_filter_covers_domain(texts, TEXT("a.b"), &maybe), mismatch, "domain");
    FAILS_TO_MAYBE(tamis_filter_contains_many(texts, tamis_ints(PRIMES, 1), &maybe), mismatch, "");
    FAILS_TO_MAYBE(tamis_filter_contains_many(ints, tamis_hashes(HASHES, 1), &maybe), mismatch, "");
    CHECK(has(ints, "2") && !has(ints, "4"));

    const tamis_slice mixed[] = {{"4", 1}, {"four", 4}, {"6", 1}};
    bool answers[3] = {false};
    FAILS(tamis_filter_contains_many(ints, tamis_texts(mixed, 3), answers), TAMIS_MALFORMED_KEY,
          "keys[1]");
    CHECK(answers[0] && answers[1] && answers[2]);
    tamis_filter_free(texts);
    tamis_filter_free(ints);
    tamis_filter_free(hashes);
}

static void bytes_and_integers_are_the_keys_that_their_texts_spell(void) {
    const tamis_slice digest = {"\xc0\x00\xee", 3};
    tamis_filter *hex = finish(start("line", "hex"), tamis_bytes(&digest, 1));
    CHECK(has(hex, "C000EE") && !has(hex, "c000ef"));
    tamis_filter_free(hex);

    const uint64_t largest = UINT64_MAX;
    tamis_filter *wide = finish(start("line", "int128"), tamis_uints(&largest, 1));
    bool as_unsigned, as_signed;
    OK(tamis_filter_contains_uint(wide, largest, &as_unsigned));
    OK(tamis_filter_contains_int(wide, -1, &as_signed));
    CHECK(has(wide, "18446744073709551615") && as_unsigned && !as_signed);
    tamis_filter_free(wide);
}

static void a_null_pointer_is_an_error(void) {
    tamis_filter *filter = finish(start("quotient", NULL), tamis_texts(TREES, 3)), *other = filter;
    tamis_builder *builder = start("line", NULL);
    const tamis_keys keys = tamis_texts(TREES, 1), no_keys = tamis_texts(NULL, 1);
    const tamis_status invalid = TAMIS_INVALID_ARGUMENT;
    bool maybe;
    char buffer[8];
    size_t size;
    uint64_t number;
    double real;

    IS_NULL(tamis_filter_load(NULL, &other), "path");
    CHECK(other == NULL);
    IS_NULL(tamis_filter_load("x", NULL), "filter");
    IS_NULL(tamis_filter_from_bytes(NULL, 1, 0, &other), "bytes");
    IS_NULL(tamis_filter_from_bytes("x", 1, 0, NULL), "filter");
    IS_NULL(tamis_filter_save(NULL, "x"), "filter");
    IS_NULL(tamis_filter_save(filter, NULL), "path");
    IS_NULL(tamis_filter_to_bytes(NULL, buffer, 8, &size), "filter");
    IS_NULL(tamis_filter_to_bytes(filter, NULL, 8, &size), "buffer");
    IS_NULL(tamis_filter_to_bytes(filter, buffer, 8, NULL), "size");

    FAILS_TO_MAYBE(tamis_filter_contains_int(NULL, 2, &maybe), invalid, "`filter`");
    FAILS_TO_MAYBE(tamis_filter_contains_text(filter, NULL, 1, &maybe), invalid, "`text`");
    FAILS_TO_MAYBE(tamis_filter_contains_bytes(filter, NULL, 1, &maybe), invalid, "`bytes`");
    FAILS_TO_MAYBE(tamis_filter_covers_domain(NULL, TEXT("a"), &maybe), invalid, "`filter`");
    FAILS_TO_MAYBE(tamis_filter_covers_domain(filter, NULL, 1, &maybe), invalid, "`text`");
    FAILS_TO_MAYBE(tamis_filter_contains_many(NULL, keys, &maybe), invalid, "`filter`");
    FAILS_TO_MAYBE(tamis_filter_contains_many(filter, no_keys, &maybe), invalid, "`keys`");
    IS_NULL(tamis_filter_contains_text(filter, TEXT("ash"), NULL), "maybe");
    IS_NULL(tamis_filter_contains_many(filter, keys, NULL), "answers");

    IS_NULL(tamis_filter_insert_int(NULL, 2, NULL), "filter");
    IS_NULL(tamis_filter_insert_text(filter, NULL, 1, NULL), "text");
    IS_NULL(tamis_filter_insert_many(NULL, keys, NULL), "filter");
    IS_NULL(tamis_filter_insert_many(filter, no_keys, NULL), "keys");
    IS_NULL(tamis_filter_remove_hash(NULL, 2, NULL), "filter");
    IS_NULL(tamis_filter_remove_bytes(filter, NULL, 1, NULL), "bytes");
    IS_NULL(tamis_filter_remove_many(NULL, keys, NULL), "filter");
    IS_NULL(tamis_filter_remove_many(filter, no_keys, NULL), "keys");
    IS_NULL(tamis_filter_advance_to(NULL, 0), "filter");

    IS_NULL(tamis_filter_fact_uint(NULL, "keys", &number), "filter");
    IS_NULL(tamis_filter_fact_uint(filter, "keys", NULL), "value");
    IS_NULL(tamis_filter_fact_double(filter, NULL, &real), "name");
    IS_NULL(tamis_filter_fact_text(filter, "kind", NULL, 8, NULL), "buffer");

    IS_NULL(tamis_builder_new(NULL), "builder");
    IS_NULL(tamis_builder_set_uint(NULL, "seed", 1), "builder");
    IS_NULL(tamis_builder_set_bool(builder, NULL, true), "name");
    IS_NULL(tamis_builder_set_text(builder, "note", NULL), "value");
    IS_NULL(tamis_builder_insert_many(NULL, keys), "builder");
    IS_NULL(tamis_builder_insert_many(builder, no_keys), "keys");
    IS_NULL(tamis_builder_exclude_many(NULL, keys), "builder");
    IS_NULL(tamis_builder_finish(NULL, &other), "builder");
    IS_NULL(tamis_builder_finish(builder, NULL), "filter");
    IS_NULL(tamis_builder_save(builder, NULL), "path");

    IS_NULL(tamis_embedded_build(HASHES, 3, NULL, 8), "filter");
    IS_NULL(tamis_embedded_hash(NULL, 1, &number), "bytes");
    IS_NULL(tamis_embedded_contains_many(buffer, 8, HASHES, 1, NULL), "answers");
    FAILS_TO_MAYBE(tamis_embedded_contains(NULL, 8, 2, &maybe), invalid, "`filter`");

    tamis_filter_free(NULL);
    tamis_builder_free(NULL);
    tamis_filter_free(filter);
    tamis_builder_free(builder);
}

static void only_what_is_empty_may_be_null(void) {
    const tamis_slice keys[] = {{NULL, 0}, {NULL, 1}, {"ash", (size_t)-1}};
    const tamis_status invalid = TAMIS_INVALID_ARGUMENT;
    tamis_filter *filter = finish(start("line", NULL), tamis_texts(keys, 1));
    bool maybe = false, answers[2];
    OK(tamis_filter_contains_text(filter, NULL, 0, &maybe));
    CHECK(maybe && has(filter, ""));
    OK(tamis_filter_contains_many(filter, tamis_texts(NULL, 0), NULL));

    FAILS(tamis_filter_contains_many(filter, tamis_texts(keys, 2), answers), invalid, "keys[1]");
    FAILS(tamis_filter_contains_many(filter, tamis_texts(keys + 2, 1), answers), invalid, "length");
    FAILS_TO_MAYBE(tamis_filter_contains_text(filter, "ash", (size_t)-1, &maybe), invalid,
                   "length");
    const tamis_keys formless = {0, TREES, 1},
                     crooked = {TAMIS_FORM_INT, (const char *)PRIMES + 1, 1};
    FAILS_TO_MAYBE(tamis_filter_contains_many(filter, formless, &maybe), invalid, "no form 0");
    FAILS_TO_MAYBE(tamis_filter_contains_many(filter, crooked, &maybe), invalid, "aligned");

    // Long enough to be asked in pieces.
    static tamis_slice many[5000];
    static bool all[5000];
    for (int index = 0; index < 5000; index++)
        many[index] = TREES[index % 3];
    many[4999] = keys[1];
    FAILS(tamis_filter_contains_many(filter, tamis_texts(many, 5000), all), invalid, "keys[4999]");
    CHECK(memchr(all, false, sizeof all) == NULL);
    tamis_filter_free(filter);

    filter = empty("bloom", 10);
    FAILS(tamis_filter_insert_many(filter, tamis_texts(many, 5000), all), invalid, "keys[4999]");
    CHECK(!has(filter, "ash") && memchr(all, true, sizeof all) == NULL);
    tamis_filter_free(filter);
}

static void bad_files_are_refused(const char *window_path) {
    tamis_filter *filter = finish(start("line", NULL), tamis_texts(TREES, 3)), *other;
    char bytes[1000] = {0};
    size_t size;
    FAILS(tamis_filter_to_bytes(filter, bytes, 10, &size), TAMIS_BUFFER_TOO_SMALL, "needs");
    OK(tamis_filter_to_bytes(filter, bytes, size, &size));
    FAILS(tamis_filter_save(filter, "no/such.tamis"), TAMIS_IO_ERROR, "no/such.tamis");
    OK(tamis_filter_save(filter, "\xff.tamis"));
    tamis_filter_free(filter);
    OK(tamis_filter_load("\xff.tamis", &filter));
    tamis_filter_free(filter);

    FAILS(tamis_filter_load("missing.tamis", &other), TAMIS_IO_ERROR, "missing.tamis");
    FAILS(tamis_filter_open("\xff.tamis", 8, &other), TAMIS_INVALID_ARGUMENT, "flags");
    FAILS(tamis_filter_from_bytes(NULL, 0, 0, &other), TAMIS_INVALID_FILE, "");
    FAILS(tamis_filter_from_bytes(bytes, size - 1, 0, &other), TAMIS_INVALID_FILE, "truncated");
    FAILS(tamis_filter_from_bytes(bytes, size + 1, 0, &other), TAMIS_INVALID_FILE, "goes on");
    bytes[size - 1] ^= 1;
    FAILS(tamis_filter_from_bytes(bytes, size, 0, &other), TAMIS_INVALID_FILE, "damaged");
    OK(tamis_filter_from_bytes(bytes, size, TAMIS_NO_VERIFY, &other));
    FAILS(tamis_filter_advance_to(other, 0), TAMIS_WRONG_KIND, "no window");
    tamis_filter_free(other);

    char *window = read_file(window_path, &size);
    FAILS(tamis_filter_load(window_path, &other), TAMIS_WRONG_KIND, "window");
    FAILS(tamis_filter_from_bytes(window, size, 0, &other), TAMIS_WRONG_KIND, "window");
    free(window);
}

static void borrowed_bytes_are_read_in_place_and_never_written(void) {
    tamis_filter *filter = empty("bloom", 100);
    size_t size;
    OK(tamis_filter_to_bytes(filter, NULL, 0, &size));
    // At an odd address.
    char *memory = allocate(size + 1, 1), *bytes = memory + 1, *before = allocate(size, 1);
    OK(tamis_filter_to_bytes(filter, bytes, size, &size));
    tamis_filter_free(filter);
    memcpy(before, bytes, size);

    OK(tamis_filter_from_bytes(bytes, size, TAMIS_NO_COPY, &filter));
    CHECK(!has(filter, "ash"));
    // A program must not do this, but nothing else shows that there is no copy.
    memset(bytes, 0xff, size);
    CHECK(has(filter, "ash"));
    memcpy(bytes, before, size);

    OK(tamis_filter_insert_text(filter, TEXT("ash"), NULL));
    CHECK(has(filter, "ash") && memcmp(bytes, before, size) == 0);
    tamis_filter_free(filter);
    free(memory);
    free(before);
}

static void a_change_that_fails_changes_nothing(void) {
    tamis_filter *filter = empty("quotient", 4);
    bool flag = true, flags[3] = {true, true, true};
    OK(tamis_filter_insert_many(filter, tamis_ints(PRIMES, 3), NULL));
    FAILS(tamis_filter_insert_bytes(filter, TEXT("7"), &flag), TAMIS_KEY_MISMATCH, "int keys");
    CHECK(!flag);
    const tamis_slice more[] = {{"7", 1}, {"11", 2}, {"2", 1}, {"x", 1}};
    FAILS(tamis_filter_insert_many(filter, tamis_texts(more, 3), flags), TAMIS_OVERFULL, "");
    CHECK(!flags[0] && !flags[1] && !flags[2] && !has(filter, "7"));
    FAILS(tamis_filter_remove_many(filter, tamis_texts(more + 2, 2), NULL), TAMIS_MALFORMED_KEY,
          "");
    FAILS(tamis_filter_remove_hash(filter, 2, NULL), TAMIS_KEY_MISMATCH, "not hashes");
    CHECK(has(filter, "2"));
    OK(tamis_filter_remove_many(filter, tamis_ints(PRIMES, 2), NULL));
    CHECK(!has(filter, "2") && has(filter, "5"));
    tamis_filter_free(filter);

    filter = finish(start("line", NULL), tamis_ints(PRIMES, 3));
    FAILS(tamis_filter_insert_int(filter, 7, NULL), TAMIS_WRONG_KIND, "no inserts");
    FAILS(tamis_filter_insert_many(filter, tamis_ints(PRIMES, 3), NULL), TAMIS_WRONG_KIND, "");
    FAILS(tamis_filter_remove_int(filter, 2, NULL), TAMIS_WRONG_KIND, "quotient");
    tamis_filter_free(filter);
}

static void a_builder_takes_options_then_keys_and_ends_once(void) {
    tamis_builder *builder = start("line", NULL);
    tamis_filter *filter, *second;
    FAILS(tamis_builder_set_uint(builder, "size", 1), TAMIS_INVALID_OPTION, "size");
    FAILS(tamis_builder_set_text(builder, "fpr", "1%"), TAMIS_INVALID_OPTION, "a number");
    FAILS(tamis_builder_set_text(builder, "note", "\xff"), TAMIS_INVALID_ARGUMENT, "UTF-8");
    OK(tamis_builder_set_double(builder, "fpr", NAN));
    FAILS(tamis_builder_insert_many(builder, tamis_ints(PRIMES, 3)), TAMIS_INVALID_OPTION, "rate");
    OK(tamis_builder_set_double(builder, "fpr", 1e-6));

    // The exception settles the type.
    const tamis_slice texts[] = {{"2", 1}, {"3", 1}};
    OK(tamis_builder_exclude_many(builder, tamis_ints(PRIMES, 1)));
    OK(tamis_builder_insert_many(builder, tamis_texts(texts, 2)));
    FAILS(tamis_builder_set_uint(builder, "seed", 1), TAMIS_INVALID_ARGUMENT, "before");
    FAILS(tamis_builder_save(builder, "no/such.tamis"), TAMIS_IO_ERROR, "no/such.tamis");
    OK(tamis_builder_finish(builder, &filter));
    CHECK(!has(filter, "2") && has(filter, "3") && !has(filter, "7"));

    FAILS(tamis_builder_finish(builder, &second), TAMIS_INVALID_ARGUMENT, "ended");
    FAILS(tamis_builder_insert_many(builder, tamis_ints(PRIMES, 3)), TAMIS_INVALID_ARGUMENT,
          "ended");
    tamis_builder_free(builder);
    tamis_filter_free(filter);

    builder = start("bloom", NULL);
    FAILS(tamis_builder_exclude_many(builder, tamis_ints(PRIMES, 1)), TAMIS_INVALID_OPTION, "line");
    tamis_builder_free(builder);
}

static void a_builder_that_refused_a_batch_makes_no_filter(void) {
    const tamis_slice texts[] = {{"2", 1}, {"x", 1}};
    for (int way = 0; way < 4; way++) {
        tamis_builder *builder = start("line", "int");
        tamis_filter *filter;
        OK(tamis_builder_insert_many(builder, tamis_ints(PRIMES, 3)));
        if (way & 1)
            FAILS(tamis_builder_insert_many(builder, tamis_texts(texts, 2)), TAMIS_MALFORMED_KEY,
                  "keys[1]");
        else
            FAILS(tamis_builder_exclude_many(builder, tamis_hashes(HASHES, 1)), TAMIS_KEY_MISMATCH,
                  "");
        FAILS(way & 2 ? tamis_builder_save(builder, "partial.tamis")
                      : tamis_builder_finish(builder, &filter),
              TAMIS_MALFORMED_KEY, "earlier failure");
        CHECK(fopen("partial.tamis", "rb") == NULL);
        tamis_builder_free(builder);
    }
}

static void a_wrong_list_removes_nothing_unless_it_is_forced(void) {
    tamis_filter *filter = finish(start("quotient", NULL), tamis_ints(PRIMES, 2));
    bool flags[3];
    FAILS(tamis_filter_remove_many(filter, tamis_ints(PRIMES, 3), flags), TAMIS_NOT_FOUND,
          "1 of 3");
    CHECK(flags[0] && flags[1] && !flags[2] && has(filter, "2") && has(filter, "3"));
    OK(tamis_filter_force_remove_many(filter, tamis_ints(PRIMES, 3), NULL));
    CHECK(!has(filter, "2") && !has(filter, "3"));
    tamis_filter_free(filter);
}

static void overfilling_keeps_the_keys_and_fails_unless_it_is_allowed(void) {
    for (int is_allowed = 0; is_allowed < 2; is_allowed++) {
        tamis_builder *builder = start("bloom", NULL);
        OK(tamis_builder_set_uint(builder, "capacity", 100));
        OK(tamis_builder_set_bool(builder, "allow_overfill", is_allowed));
        tamis_filter *filter = finish(builder, tamis_ints(NULL, 0));
        for (int64_t key = 0; key < 300; key++) {
            tamis_status status = tamis_filter_insert_int(filter, key, NULL);
            CHECK(status == TAMIS_OK ? is_allowed || key < 200
                                     : status == TAMIS_OVERFULL && !is_allowed && key >= 100);
            bool maybe;
            OK(tamis_filter_contains_int(filter, key, &maybe));
            CHECK(maybe);
        }
        tamis_filter_free(filter);
    }
}

static void the_filters_for_streams_call_no_new_key_a_repeat(void) {
    for (int is_growing = 0; is_growing < 2; is_growing++) {
        tamis_builder *builder;
        OK(tamis_builder_new(&builder));
        OK(is_growing ? tamis_builder_set_text(builder, "kind", "growing")
                      : tamis_builder_set_bool(builder, "ignore_repeats", true));
        tamis_filter *filter = finish(builder, tamis_ints(NULL, 0));
        bool is_new;
        for (int64_t key = 0; key < 5000; key++) {
            OK(tamis_filter_insert_int(filter, key, &is_new));
            CHECK(is_new);
            OK(tamis_filter_insert_int(filter, 0, &is_new));
            CHECK(!is_new);
        }
        double rate;
        OK(tamis_filter_fact_double(filter, "fpr", &rate));
        CHECK(rate <= 1e-9);
        tamis_filter_free(filter);
    }
}

static void a_window_reads_the_clock_and_refuses_a_time_in_seconds(const char *window_path) {
    tamis_filter *filter;
    OK(tamis_filter_open(window_path, TAMIS_ALLOW_WINDOW, &filter));
    OK(tamis_filter_insert_int(filter, 7, NULL));
    const uint64_t seconds = (uint64_t)time(NULL), nanos = 1000000000;
    FAILS(tamis_filter_advance_to(filter, seconds), TAMIS_INVALID_ARGUMENT, "nanoseconds");
    OK(tamis_filter_advance_to(filter, seconds * nanos));
    CHECK(has(filter, "7"));
    OK(tamis_filter_advance_to(filter, (seconds + 86400) * nanos));
    CHECK(!has(filter, "7"));
    tamis_filter_free(filter);
}

static void no_writer_of_a_file_loses_another_s_keys(void) {
    tamis_filter *first = finish(start("quotient", NULL), tamis_texts(TREES, 1)), *second;
    OK(tamis_filter_save(first, "live.tamis"));
    OK(tamis_filter_load("live.tamis", &second));
    OK(tamis_filter_insert_text(second, TEXT("elm"), NULL));
    OK(tamis_filter_save(second, "live.tamis"));
    tamis_filter_free(second);
    FAILS(tamis_filter_save(first, "live.tamis"), TAMIS_IO_ERROR, "another writer");
    tamis_filter_free(first);

    tamis_builder *builder = start("line", NULL);
    FAILS(tamis_builder_save(builder, "live.tamis"), TAMIS_INVALID_OPTION, "no keys");
    tamis_builder_free(builder);

    // As `cp` starts by doing.
    OK(tamis_filter_load("live.tamis", &first));
    CHECK(fclose(fopen("live.tamis", "wb")) == 0);
    CHECK(has(first, "ash") && has(first, "elm"));
    tamis_filter_free(first);
}

static void facts_come_by_name_and_type(void) {
    tamis_filter *filter = finish(start("line", NULL), tamis_texts(TREES, 3));
    uint64_t number;
    double real;
    char text[5];
    size_t size;
    OK(tamis_filter_fact_uint(filter, "keys", &number));
    CHECK(number == 3);
    OK(tamis_filter_fact_uint(filter, "trim", &number));
    OK(tamis_filter_fact_double(filter, "fpr", &real));
    CHECK(number == 0 && real > 0 && real <= 1e-6);
    FAILS(tamis_filter_fact_uint(filter, "fpr", &number), TAMIS_NO_SUCH_FACT, "whole number");
    FAILS(tamis_filter_fact_double(filter, "capacity", &real), TAMIS_NO_SUCH_FACT, "capacity");

    OK(tamis_filter_fact_text(filter, "kind", NULL, 0, &size));
    OK(tamis_filter_fact_text(filter, "kind", text, size, NULL));
    CHECK(size == 5 && strcmp(text, "line") == 0);
    FAILS(tamis_filter_fact_text(filter, "kind", text, 4, &size), TAMIS_BUFFER_TOO_SMALL, "5");
    CHECK(size == 5 && text[0] == '\0');
    tamis_filter_free(filter);
}

static void entries_cover_other_keys(void) {
    const tamis_slice name = {TEXT("*.bücher.example")}, block = {TEXT("192.0.2.0/24")};
    const tamis_slice asked[] = {{TEXT("192.0.3.0")}, {TEXT("::ffff:192.0.2.9")}};
    bool maybe, answers[2];
    tamis_filter *filter = finish(start("line", "domain"), tamis_texts(&name, 1));
    CHECK(has(filter, "https://www.xn--bcher-kva.example/") && !has(filter, "bucher.example"));
    FAILS_TO_MAYBE(tamis_filter_contains_text(filter, TEXT("a b"), &maybe), TAMIS_MALFORMED_KEY,
                   "not a domain name");
    tamis_filter_free(filter);

    filter = finish(start("line", "ip"), tamis_texts(&block, 1));
    OK(tamis_filter_contains_many(filter, tamis_texts(asked, 2), answers));
    CHECK(!answers[0] && answers[1] && has(filter, "192.0.2.255"));
    tamis_filter_free(filter);
}

static void doubtful_calls_warn(void) {
    CHECK(tamis_next_warning() == NULL);
    bool maybe;
    const tamis_slice digests[] = {{TEXT("00112233445566778899aabbccddeeff")}, {TEXT("c0ffee")}};
    tamis_filter_free(finish(start("line", "hex"), tamis_texts(digests, 2)));
    CHECK(warns("cut short"));
    tamis_filter *filter = finish(start("line", "hex"), tamis_texts(digests, 1));
    FAILS_TO_MAYBE(tamis_filter_contains_text(filter, TEXT("c0ff"), &maybe), TAMIS_MALFORMED_KEY,
                   "cannot match");
    tamis_filter_free(filter);
}

static void embedded_filters_fit_their_bytes(void) {
    uint64_t hash;
    OK(tamis_embedded_hash(NULL, 0, &hash));
    CHECK(hash == 0x2d06800538d394c2);
    size_t size = tamis_embedded_bytes_for(2, 1e-6);
    CHECK(tamis_embedded_fpr(2, size) <= 1e-6 && tamis_embedded_fpr(2, size - 1) > 1e-6);

    FAILS(tamis_embedded_bytes_for(UINT64_MAX, 1e-3), UINT64_MAX, "no filter holds");

    char *bytes = allocate(size, 1);
    bool answers[3];
    OK(tamis_embedded_build(HASHES, 2, bytes, size));
    OK(tamis_embedded_contains_many(bytes, size, HASHES, 3, answers));
    CHECK(answers[0] && answers[1] && !answers[2]);
    IS_NULL(tamis_embedded_build(NULL, 2, bytes, size), "hashes");
    OK(tamis_embedded_contains(bytes, size, HASHES[2], answers + 2));
    CHECK(answers[2]);
    free(bytes);
}

static void *ask_and_fail(void *filter) {
    CHECK(strcmp(tamis_last_error(), "") == 0);
    for (int round = 0; round < 100; round++) {
        CHECK(has(filter, "ash") && !has(filter, "yew"));
        IS_NULL(tamis_filter_contains_int(filter, 2, NULL), "maybe");
    }
    return NULL;
}

static void threads_share_a_filter_and_not_their_errors(void) {
    tamis_filter *filter = finish(start("line", NULL), tamis_texts(TREES, 3));
    IS_NULL(tamis_filter_save(filter, NULL), "path");
    const char *error = tamis_last_error();
    pthread_t threads[4];
    for (int index = 0; index < 4; index++)
        CHECK(pthread_create(&threads[index], NULL, ask_and_fail, filter) == 0);
    for (int index = 0; index < 4; index++)
        CHECK(pthread_join(threads[index], NULL) == 0);
    CHECK(has(filter, "ash") && strcmp(error, "`path` is null") == 0);
    tamis_filter_free(filter);
}

int main(int count, char **arguments) {
    CHECK(count == 2);
    a_key_of_the_wrong_type_is_an_error_and_a_maybe();
    bytes_and_integers_are_the_keys_that_their_texts_spell();
    a_null_pointer_is_an_error();
    only_what_is_empty_may_be_null();
    bad_files_are_refused(arguments[1]);
    borrowed_bytes_are_read_in_place_and_never_written();
    a_change_that_fails_changes_nothing();
    a_builder_takes_options_then_keys_and_ends_once();
    a_builder_that_refused_a_batch_makes_no_filter();
    a_wrong_list_removes_nothing_unless_it_is_forced();
    overfilling_keeps_the_keys_and_fails_unless_it_is_allowed();
    the_filters_for_streams_call_no_new_key_a_repeat();
    a_window_reads_the_clock_and_refuses_a_time_in_seconds(arguments[1]);
    no_writer_of_a_file_loses_another_s_keys();
    facts_come_by_name_and_type();
    entries_cover_other_keys();
    doubtful_calls_warn();
    embedded_filters_fit_their_bytes();
    threads_share_a_filter_and_not_their_errors();
    puts(tamis_version());
    return 0;
}
