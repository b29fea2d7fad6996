// What the header promises about values.

#include "support.h"

static const tamis_slice TREES[] = {{"ash", 3}, {"elm", 3}, {"fir", 3}};
static const uint64_t HEIGHTS[] = {0, 35, UINT32_MAX};

// The rate is so low that an absent key does not pass. `option` may be NULL.
static tamis_builder *start(const char *option, const char *value) {
    tamis_builder *builder;
    OK(tamis_builder_new(&builder));
    OK(tamis_builder_set_double(builder, "fpr", 1e-9));
    if (option)
        OK(tamis_builder_set_text(builder, option, value));
    return builder;
}

static tamis_filter *finish(tamis_builder *builder) {
    tamis_filter *filter;
    OK(tamis_builder_finish(builder, &filter));
    tamis_builder_free(builder);
    return filter;
}

static void check_makes_no_filter(tamis_builder *builder) {
    tamis_filter *filter;
    CHECK(tamis_builder_finish(builder, &filter) != TAMIS_OK && filter == NULL);
    tamis_builder_free(builder);
}

static int64_t get(const tamis_filter *filter, const char *text) {
    int64_t value;
    OK(tamis_filter_get_text(filter, TEXT(text), &value));
    return value;
}

static bool has_label(const tamis_filter *filter, const char *text, tamis_slice wanted) {
    tamis_slice label;
    OK(tamis_filter_label(filter, get(filter, text), &label));
    return label.size == wanted.size && memcmp(label.data, wanted.data, label.size) == 0;
}

static void integers_come_back_and_an_exception_has_none(void) {
    tamis_builder *builder = start(NULL, NULL);
    OK(tamis_builder_insert_with_uints(builder, tamis_texts(NULL, 0), NULL));
    OK(tamis_builder_exclude_many(builder, tamis_texts(TREES + 1, 1)));
    OK(tamis_builder_insert_with_uints(builder, tamis_texts(TREES, 3), HEIGHTS));
    tamis_filter *filter = finish(builder);
    CHECK(get(filter, "ash") == 0 && get(filter, "fir") == UINT32_MAX);
    CHECK(get(filter, "elm") == TAMIS_NO_VALUE && get(filter, "fern") == TAMIS_NO_VALUE);

    size_t count = 1;
    tamis_slice label;
    OK(tamis_filter_label_count(filter, &count));
    CHECK(count == 0);
    FAILS(tamis_filter_label(filter, 0, &label), TAMIS_INVALID_ARGUMENT, "labels");
    tamis_filter_free(filter);
}

static void every_byte_of_a_text_counts(void) {
    const tamis_slice texts[] = {{" a\0b ", 5}, {"7", 1}, {"\xc3\xa9", 2}};
    tamis_builder *builder = start(NULL, NULL);
    OK(tamis_builder_insert_with_texts(builder, tamis_texts(TREES, 3), texts));
    tamis_filter *filter = finish(builder);
    for (int index = 0; index < 3; index++)
        CHECK(has_label(filter, TREES[index].data, texts[index]));

    size_t count;
    tamis_slice label = TREES[0];
    OK(tamis_filter_label_count(filter, &count));
    CHECK(count == 3);
    FAILS(tamis_filter_label(filter, TAMIS_NO_VALUE, &label), TAMIS_INVALID_ARGUMENT, "labels");
    CHECK(label.size == 0 && label.data != NULL);
    FAILS(tamis_filter_label(filter, 3, &label), TAMIS_INVALID_ARGUMENT, "labels");
    tamis_filter_free(filter);
}

static tamis_builder *given_twice(const char *merge) {
    tamis_builder *builder = start(merge ? "merge" : NULL, merge);
    const uint64_t values[] = {10, 200, 3};
    for (int index = 0; index < 3; index++)
        OK(tamis_builder_insert_with_uints(builder, tamis_texts(TREES, 1), values + index));
    return builder;
}

static void two_values_need_a_merge(void) {
    tamis_builder *builder = given_twice(NULL);
    tamis_filter *filter;
    FAILS(tamis_builder_finish(builder, &filter), TAMIS_INVALID_VALUE, "merge");
    tamis_builder_free(builder);

    CHECK(get(filter = finish(given_twice("first")), "ash") == 10);
    tamis_filter_free(filter);
    CHECK(get(filter = finish(given_twice("max")), "ash") == 200);
    tamis_filter_free(filter);
    filter = finish(given_twice("join"));
    CHECK(has_label(filter, "ash", (tamis_slice){TEXT("3,10,200")}));
    tamis_filter_free(filter);
}

static void bands_round_down_a_value_of_any_size(void) {
    const uint64_t bands[] = {1, 10, 100}, counts[] = {9, 10, UINT64_MAX};
    tamis_builder *builder = start(NULL, NULL);
    IS_NULL(tamis_builder_set_uints(builder, "bands", NULL, 3), "values");
    OK(tamis_builder_set_uints(builder, "bands", bands, 3));
    OK(tamis_builder_insert_with_uints(builder, tamis_texts(TREES, 3), counts));
    tamis_filter *filter = finish(builder);
    CHECK(get(filter, "ash") == 1 && get(filter, "elm") == 10 && get(filter, "fir") == 100);
    tamis_filter_free(filter);
}

static void a_build_that_refused_values_makes_no_filter(void) {
    const tamis_keys keys = tamis_texts(TREES, 2);
    const uint64_t wide[] = {1, (uint64_t)UINT32_MAX + 1};
    const tamis_slice latin[] = {{"a", 1}, {"\xe9", 1}}, null[] = {{"a", 1}, {NULL, 1}};
    const tamis_status invalid = TAMIS_INVALID_VALUE;
    for (int way = 0; way < 7; way++) {
        tamis_builder *builder = start(NULL, NULL);
        OK(tamis_builder_insert_with_uints(builder, tamis_texts(TREES + 2, way == 0), HEIGHTS));
        if (way == 0)
            FAILS(tamis_builder_insert_with_texts(builder, keys, TREES), invalid, "values[0]");
        else if (way == 1)
            FAILS(tamis_builder_insert_with_uints(builder, keys, wide), invalid, "values[1]");
        else if (way == 2)
            FAILS(tamis_builder_insert_with_texts(builder, keys, latin), invalid, "values[1]");
        else if (way == 3)
            IS_NULL(tamis_builder_insert_with_texts(builder, keys, null), "data");
        else if (way == 4)
            IS_NULL(tamis_builder_insert_with_texts(builder, keys, NULL), "values");
        else if (way == 5)
            IS_NULL(tamis_builder_insert_with_uints(builder, keys, NULL), "values");
        else
            FAILS(tamis_builder_insert_many(builder, keys), TAMIS_INVALID_ARGUMENT, "needs one");
        check_makes_no_filter(builder);
    }

    tamis_builder *builder = start(NULL, NULL);
    OK(tamis_builder_insert_many(builder, keys));
    FAILS(tamis_builder_insert_with_uints(builder, keys, HEIGHTS), TAMIS_INVALID_ARGUMENT, "first");
    check_makes_no_filter(builder);

    builder = start("kind", "bloom");
    FAILS(tamis_builder_insert_with_uints(builder, keys, HEIGHTS), TAMIS_INVALID_OPTION, "line");
    check_makes_no_filter(builder);

    builder = start("merge", "max");
    FAILS(tamis_builder_insert_many(builder, keys), TAMIS_INVALID_OPTION, "merge");
    CHECK(tamis_builder_insert_with_uints(builder, keys, HEIGHTS) != TAMIS_OK);
    check_makes_no_filter(builder);
}

static void the_most_specific_entry_gives_the_value(void) {
    const uint64_t values[] = {1, 2, 3};
    const tamis_slice names[] = {{TEXT("*.a.test")}, {TEXT("*.b.a.test")}, {TEXT("c.test")}};
    tamis_builder *builder = start("keys", "domain");
    OK(tamis_builder_insert_with_uints(builder, tamis_texts(names, 3), values));
    tamis_filter *filter = finish(builder);
    int64_t value;
    CHECK(get(filter, "x.a.test") == 1 && get(filter, "x.b.a.test") == 2);
    CHECK(get(filter, "x.c.test") == TAMIS_NO_VALUE);
    OK(tamis_filter_get_covering(filter, TEXT("x.c.test"), &value));
    CHECK(value == 3);
    tamis_filter_free(filter);

    const tamis_slice blocks[] = {{TEXT("10.0.0.0/8")}, {TEXT("10.1.0.0/16")}, {TEXT("10.1.1.1")}};
    const tamis_slice asked[] = {{TEXT("10.2.0.1")}, {TEXT("10.1.1.2")}, {TEXT("10.1.1.1")}};
    int64_t answers[3];
    builder = start("keys", "ip");
    OK(tamis_builder_insert_with_uints(builder, tamis_texts(blocks, 3), values));
    filter = finish(builder);
    OK(tamis_filter_get_many(filter, tamis_texts(asked, 3), answers));
    CHECK(answers[0] == 1 && answers[1] == 2 && answers[2] == 3);
    tamis_filter_free(filter);
}

// The lookup fails, and yet denies no key.
#define FAILS_TO_ZERO(call, status, words)                                                         \
    do {                                                                                           \
        values[0] = TAMIS_NO_VALUE;                                                                \
        FAILS(call, status, words);                                                                \
        CHECK(values[0] == 0);                                                                     \
    } while (0)

static void a_lookup_that_fails_denies_no_key(void) {
    const tamis_slice last_is_null[] = {{"fern", 4}, {NULL, 1}};
    const tamis_keys keys = tamis_texts(TREES, 2), bad_keys = tamis_texts(last_is_null, 2);
    tamis_builder *builder = start(NULL, NULL);
    OK(tamis_builder_insert_with_uints(builder, keys, HEIGHTS));
    tamis_filter *filter = finish(builder), *plain = finish(start(NULL, NULL));
    int64_t values[2];
    FAILS_TO_ZERO(tamis_filter_get_text(plain, TEXT("a"), values), TAMIS_WRONG_KIND, "values");
    FAILS_TO_ZERO(tamis_filter_get_many(plain, keys, values), TAMIS_WRONG_KIND, "values");
    FAILS_TO_ZERO(tamis_filter_get_int(filter, 7, values), TAMIS_KEY_MISMATCH, "text");
    FAILS_TO_ZERO(tamis_filter_get_int(NULL, 7, values), TAMIS_INVALID_ARGUMENT, "filter");
    FAILS_TO_ZERO(tamis_filter_get_many(filter, bad_keys, values), TAMIS_INVALID_ARGUMENT, "[1]");
    FAILS_TO_ZERO(tamis_filter_get_covering(filter, NULL, 1, values), TAMIS_INVALID_ARGUMENT, "`");
    IS_NULL(tamis_filter_get_text(filter, TEXT("ash"), NULL), "value");
    IS_NULL(tamis_filter_get_many(filter, keys, NULL), "values");
    IS_NULL(tamis_filter_label_count(filter, NULL), "count");
    IS_NULL(tamis_filter_label(filter, 0, NULL), "label");
    OK(tamis_filter_get_many(filter, tamis_texts(NULL, 0), NULL));
    tamis_filter_free(filter);
    tamis_filter_free(plain);
}

int main(void) {
    integers_come_back_and_an_exception_has_none();
    every_byte_of_a_text_counts();
    two_values_need_a_merge();
    bands_round_down_a_value_of_any_size();
    a_build_that_refused_values_makes_no_filter();
    the_most_specific_entry_gives_the_value();
    a_lookup_that_fails_denies_no_key();
    return 0;
}
