// tamis: approximate-membership filters, which answer "maybe" or "certainly not".
// cbindgen writes this file from crates/tamis-c/src. Licence: MIT OR Apache-2.0.
//
// Errors. A call that can fail returns a tamis_status, and tamis_last_error() tells why. After a
// failure every answer is true ("maybe"), a new handle is NULL, and other results are zero, unless
// the call says otherwise. A null pointer is an error, except where a call allows it, and except
// for an array or a key of length 0.
//
// Ownership. You free each handle, with tamis_filter_free() or tamis_builder_free(), and nothing
// else. The library keeps no pointer of yours past a call, unless you pass TAMIS_NO_COPY. What a
// call writes must not overlap its other arguments. Paths, names and the values of options end in
// a zero byte. A key has a size instead, and every byte counts: pass strlen("ash"), since with
// sizeof "ash" the final zero would make it another key.
//
// Threads. Any number of threads may share a handle in calls that take it as const. A call that
// does not take it as const must have the handle to itself. A handle may move between threads.
// Each thread has its own last error and warnings, and the library prints nothing.
//
// Later releases keep every name, number and layout here, and may add others.

#ifndef TAMIS_H
#define TAMIS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// Text that spells a key of the filter's type, as on the command line: "42" for an integer,
// "2024-05-17" for a date, and tabs between the parts of a key that has several.
#define TAMIS_FORM_TEXT 1

// The key's own bytes: a text or a domain name, the digest that a hex key spells, a UUID's 16.
#define TAMIS_FORM_BYTES 2

// An int64_t, for a filter of int, int128 or decimal keys.
#define TAMIS_FORM_INT 3

// A uint64_t, for the same filters.
#define TAMIS_FORM_UINT 4

// A uint64_t from a hash function of your own, for a filter that was built from such hashes.
// All 64 bits must look random. Give a weaker hash as an integer, which is mixed first.
#define TAMIS_FORM_HASH 5

// Use the file or the bytes where they lie. Until the filter is freed, the bytes must stay, and
// nobody may change them or shorten the file. The file may be renamed, deleted or replaced, as
// tamis_filter_save() does. The library never writes there: the first change makes a copy.
#define TAMIS_NO_COPY 1

// Check only the header. Damage elsewhere then gives wrong answers, though never a crash.
#define TAMIS_NO_VERIFY 2

// Accept a window filter, which forgets old keys; see tamis_filter_advance_to().
#define TAMIS_ALLOW_WINDOW 4

// The value of a key that is certainly not in the filter.
#define TAMIS_NO_VALUE -1

// How a call ended. Anything but TAMIS_OK is a failure, and later releases may add more.
enum tamis_status
#if defined(__cplusplus) || __STDC_VERSION__ >= 202311L
  : int32_t
#endif // defined(__cplusplus) || __STDC_VERSION__ >= 202311L
 {
    TAMIS_OK = 0,
    // A null pointer, an unknown flag, or a call that is out of turn.
    TAMIS_INVALID_ARGUMENT = 1,
    // An option is unknown or out of range, or does not suit the kind of filter.
    TAMIS_INVALID_OPTION = 2,
    // A key's type is not the filter's.
    TAMIS_KEY_MISMATCH = 3,
    // A text does not spell a key of the filter's type.
    TAMIS_MALFORMED_KEY = 4,
    // There are more keys than the filter has room for.
    TAMIS_OVERFULL = 5,
    // This kind of filter does not offer the call.
    TAMIS_WRONG_KIND = 6,
    // The bytes are no filter, or are truncated or damaged.
    TAMIS_INVALID_FILE = 7,
    // The file needs a later release.
    TAMIS_NEWER_FORMAT = 8,
    // There is no memory for a filter or its hashes, or the build would pass its cap.
    TAMIS_OUT_OF_MEMORY = 9,
    // Reading or writing failed.
    TAMIS_IO_ERROR = 10,
    // The filter has no fact of this name and type.
    TAMIS_NO_SUCH_FACT = 11,
    // The result does not fit in the buffer.
    TAMIS_BUFFER_TOO_SMALL = 12,
    // A bug in tamis. Free the handle that the call was given, and do not use it again.
    TAMIS_INTERNAL_ERROR = 13,
    // A key that was to be removed is not in the filter.
    TAMIS_NOT_FOUND = 14,
    // A value cannot be stored, or a key has two values and the option "merge" is not set.
    TAMIS_INVALID_VALUE = 15,
};
#ifndef __cplusplus
#if __STDC_VERSION__ >= 202311L
typedef enum tamis_status tamis_status;
#else
typedef int32_t tamis_status;
#endif // __STDC_VERSION__ >= 202311L
#endif // __cplusplus

// The build of one filter. It takes options, then keys, and is then finished or saved.
typedef struct tamis_builder tamis_builder;

// A filter of any kind.
typedef struct tamis_filter tamis_filter;

// A batch of keys. Make one with tamis_texts(), tamis_ints() or the like, at the end of this file.
typedef struct {
    // A TAMIS_FORM_ constant.
    uint32_t form;
    // An array of tamis_slice for texts and bytes, and otherwise of integers.
    const void *items;
    size_t count;
} tamis_keys;

// A text or a string of bytes.
typedef struct {
    const void *data;
    size_t size;
} tamis_slice;

#ifdef __cplusplus
extern "C" {
#endif // __cplusplus

// The release of the library that is running, such as "0.3.0".
const char *tamis_version(void);

// Why this thread's latest failure happened, or "" if it has had none. The text is for people,
// and is valid until the thread's next failure or its end.
const char *tamis_last_error(void);

// Takes one of this thread's warnings, or returns NULL if there is none. The text is valid until
// the thread calls this again or ends.
//
// A warning tells of a call that succeeded and yet is probably a mistake, such as a digest that
// looks cut short. A filter or a build gives each kind once, and the latest of each is kept.
const char *tamis_next_warning(void);

// Reads the file at `path` into memory, and verifies it.
tamis_status tamis_filter_load(const char *path, tamis_filter **filter);

// As tamis_filter_load(). `flags` is 0, or any of TAMIS_NO_COPY, which maps the file,
// TAMIS_NO_VERIFY and TAMIS_ALLOW_WINDOW, joined by |.
tamis_status tamis_filter_open(const char *path, uint32_t flags, tamis_filter **filter);

// As tamis_filter_open(), for a file that is in memory. With TAMIS_NO_COPY the bytes are
// borrowed: any alignment works, and 64 is fastest.
tamis_status tamis_filter_from_bytes(const void *bytes,
                                     size_t size,
                                     uint32_t flags,
                                     tamis_filter **filter);

// Writes the filter's file to `path`. An old filter there is replaced whole or not at all, and
// any other file never.
//
// It fails if the filter came from that file or was saved to it, and another writer has changed it
// since; or if the command line is updating the file and does not end within five seconds. A fixed
// set of no keys, as a failed download gives, never replaces a filter that has some.
tamis_status tamis_filter_save(const tamis_filter *filter, const char *path);

// Writes the filter's file into `buffer`, and sets `size` to its length, even if it does not fit.
// To learn only the length, pass NULL and a `capacity` of 0.
tamis_status tamis_filter_to_bytes(const tamis_filter *filter,
                                   void *buffer,
                                   size_t capacity,
                                   size_t *size);

// Frees `filter`, which may be NULL.
void tamis_filter_free(tamis_filter *filter);

// Sets `maybe` to whether the key that `text` spells may be in the filter; false is certain.
// See TAMIS_FORM_TEXT. A key that cannot be of the filter's type is a failure, never a "no".
tamis_status tamis_filter_contains_text(const tamis_filter *filter,
                                        const char *text,
                                        size_t size,
                                        bool *maybe);

// As tamis_filter_contains_text(), for a key in TAMIS_FORM_BYTES.
tamis_status tamis_filter_contains_bytes(const tamis_filter *filter,
                                         const void *bytes,
                                         size_t size,
                                         bool *maybe);

// As tamis_filter_contains_text(), for a key in TAMIS_FORM_INT.
tamis_status tamis_filter_contains_int(const tamis_filter *filter, int64_t key, bool *maybe);

// As tamis_filter_contains_text(), for a key in TAMIS_FORM_UINT.
tamis_status tamis_filter_contains_uint(const tamis_filter *filter, uint64_t key, bool *maybe);

// As tamis_filter_contains_text(), for a key in TAMIS_FORM_HASH.
tamis_status tamis_filter_contains_hash(const tamis_filter *filter, uint64_t hash, bool *maybe);

// Sets `answers[i]` to whether key i may be in the filter. On a large filter this is several
// times as fast as single calls. One bad key fails the whole batch.
tamis_status tamis_filter_contains_many(const tamis_filter *filter, tamis_keys keys, bool *answers);

// Sets `maybe` to whether the domain name `text`, or a parent of it, may be in this filter of
// domain keys. A top-level name such as "com" is never asked as a parent.
tamis_status tamis_filter_covers_domain(const tamis_filter *filter,
                                        const char *text,
                                        size_t size,
                                        bool *maybe);

// Sets `value` to that of the key that `text` spells, or to TAMIS_NO_VALUE exactly when
// tamis_filter_contains_text() gives false. A value is an integer from 0 to 2^32 - 1, or stands
// for a text; see tamis_filter_label(). A filter without values is TAMIS_WRONG_KIND.
//
// A member always gets its own value. An absent key gets none, except at the filter's rate, and
// then one that is valid: a stored text, or an integer from the least to the greatest stored. If
// at most 256 integers are stored, it is one of them. After a failure the value is 0.
//
// Among domain names the nearest entry gives the value, and on one name the exact entry before
// the covering one. Among addresses it is the address's own entry, or else the smallest block. A
// key that is only covered may get a wrong value, at the filter's rate.
tamis_status tamis_filter_get_text(const tamis_filter *filter,
                                   const char *text,
                                   size_t size,
                                   int64_t *value);

// As tamis_filter_get_text(), for a key in TAMIS_FORM_BYTES.
tamis_status tamis_filter_get_bytes(const tamis_filter *filter,
                                    const void *bytes,
                                    size_t size,
                                    int64_t *value);

// As tamis_filter_get_text(), for a key in TAMIS_FORM_INT.
tamis_status tamis_filter_get_int(const tamis_filter *filter, int64_t key, int64_t *value);

// As tamis_filter_get_text(), for a key in TAMIS_FORM_UINT.
tamis_status tamis_filter_get_uint(const tamis_filter *filter, uint64_t key, int64_t *value);

// As tamis_filter_get_text(), for a key in TAMIS_FORM_HASH.
tamis_status tamis_filter_get_hash(const tamis_filter *filter, uint64_t hash, int64_t *value);

// Sets `values[i]` to the value of key i, as tamis_filter_get_text() does. On a large filter this
// is much faster than single calls. One bad key fails the whole batch.
tamis_status tamis_filter_get_many(const tamis_filter *filter, tamis_keys keys, int64_t *values);

// As tamis_filter_get_text(), but every entry covers the names beneath it, as in
// tamis_filter_covers_domain().
tamis_status tamis_filter_get_covering(const tamis_filter *filter,
                                       const char *text,
                                       size_t size,
                                       int64_t *value);

// Sets `count` to the number of the filter's labels: the distinct texts that its values, from 0
// up, stand for, in the order of their bytes. It is 0 unless the values are texts.
tamis_status tamis_filter_label_count(const tamis_filter *filter, size_t *count);

// Sets `label` to the text that `value` stands for. It is UTF-8 with no final zero, and is valid
// until the filter is freed. After a failure, as for TAMIS_NO_VALUE, it is empty.
tamis_status tamis_filter_label(const tamis_filter *filter, int64_t value, tamis_slice *label);

// Adds the key that `text` spells to a Bloom, prefix, growing, quotient or window filter.
// `is_new`, unless it is NULL, is set to whether the filter would have denied the key before.
//
// An empty filter takes its key type from its first key. Past its capacity a filter fails with
// TAMIS_OVERFULL, though a Bloom filter keeps the key. No failure loses an earlier key. The first
// new key of a loaded Bloom filter takes a read of all of it, to learn how full it is.
tamis_status tamis_filter_insert_text(tamis_filter *filter,
                                      const char *text,
                                      size_t size,
                                      bool *is_new);

// As tamis_filter_insert_text(), for a key in TAMIS_FORM_BYTES.
tamis_status tamis_filter_insert_bytes(tamis_filter *filter,
                                       const void *bytes,
                                       size_t size,
                                       bool *is_new);

// As tamis_filter_insert_text(), for a key in TAMIS_FORM_INT.
tamis_status tamis_filter_insert_int(tamis_filter *filter, int64_t key, bool *is_new);

// As tamis_filter_insert_text(), for a key in TAMIS_FORM_UINT.
tamis_status tamis_filter_insert_uint(tamis_filter *filter, uint64_t key, bool *is_new);

// As tamis_filter_insert_text(), for a key in TAMIS_FORM_HASH.
tamis_status tamis_filter_insert_hash(tamis_filter *filter, uint64_t hash, bool *is_new);

// Adds each key. `is_new` is NULL, or gets a flag for each, as single calls would set it.
//
// A batch that fails adds nothing, unless it overfills a Bloom filter, or a growing or window
// filter runs out of room. The flags are then true for the new keys that did go in.
tamis_status tamis_filter_insert_many(tamis_filter *filter, tamis_keys keys, bool *is_new);

// Takes one copy of the key that `text` spells out of a quotient filter. `was_there`, unless it
// is NULL, is set to whether there was one.
//
// Removing a key that was never added can remove one that was. tamis_filter_remove_many() notices
// a wrong list, which single calls cannot.
tamis_status tamis_filter_remove_text(tamis_filter *filter,
                                      const char *text,
                                      size_t size,
                                      bool *was_there);

// As tamis_filter_remove_text(), for a key in TAMIS_FORM_BYTES.
tamis_status tamis_filter_remove_bytes(tamis_filter *filter,
                                       const void *bytes,
                                       size_t size,
                                       bool *was_there);

// As tamis_filter_remove_text(), for a key in TAMIS_FORM_INT.
tamis_status tamis_filter_remove_int(tamis_filter *filter, int64_t key, bool *was_there);

// As tamis_filter_remove_text(), for a key in TAMIS_FORM_UINT.
tamis_status tamis_filter_remove_uint(tamis_filter *filter, uint64_t key, bool *was_there);

// As tamis_filter_remove_text(), for a key in TAMIS_FORM_HASH.
tamis_status tamis_filter_remove_hash(tamis_filter *filter, uint64_t hash, bool *was_there);

// Removes each key, or none: if one is not there, the list is most likely the wrong one, and the
// call fails with TAMIS_NOT_FOUND. `was_there` is NULL, or gets a flag for each key even then.
tamis_status tamis_filter_remove_many(tamis_filter *filter, tamis_keys keys, bool *was_there);

// As tamis_filter_remove_many(), but removes the keys that are there even if others are not.
tamis_status tamis_filter_force_remove_many(tamis_filter *filter, tamis_keys keys, bool *was_there);

// Sets the clock of a window filter, in nanoseconds since 1970 UTC, so that it forgets the keys
// that are too old. A time before 1971 is refused, as it is most likely in another unit.
//
// Until this is first called, each insert reads the system's clock. From then on only you move the
// time. A loaded filter answers as of the time when it was saved, until this call or an insert. A
// window that counts keys ignores the time.
tamis_status tamis_filter_advance_to(tamis_filter *filter, uint64_t unix_nanos);

// Gives a fact that is a whole number, such as "keys", "capacity", "bytes" or "seed", or 0 or 1
// for one that is yes or no, such as "trim" or "ignore_case".
//
// The names are those that `tamis info --json` prints. What is null there is TAMIS_NO_SUCH_FACT
// here. Asking for any fact may read the whole filter.
tamis_status tamis_filter_fact_uint(const tamis_filter *filter, const char *name, uint64_t *value);

// Gives a fact that is any number, such as "fpr" or "bits_per_key".
tamis_status tamis_filter_fact_double(const tamis_filter *filter, const char *name, double *value);

// Writes any fact, such as "kind", "key_type" or "note", into `buffer` as text and a zero byte.
// After a failure the text is empty.
//
// `size`, unless it is NULL, is set to the bytes that this takes, the zero included, even if they
// do not fit. To learn only that, pass NULL and a `capacity` of 0.
tamis_status tamis_filter_fact_text(const tamis_filter *filter,
                                    const char *name,
                                    char *buffer,
                                    size_t capacity,
                                    size_t *size);

// Starts a build. With no options it makes the smallest filter of a fixed set, at a rate of 1/256.
// For a filter to insert into later, set "capacity", or a "kind" such as "quotient".
//
// The options mean what they do in `tamis build`, and equal keys and options give its bytes.
tamis_status tamis_builder_new(tamis_builder **builder);

// Sets an option that is a text: "kind", "keys" (their type, such as "uuid" or "int,text"), "note",
// "layout" or "merge". Whether the options are in range and suit each other shows with the first
// keys.
tamis_status tamis_builder_set_text(tamis_builder *builder, const char *name, const char *value);

// Sets an option that is a whole number: "capacity", "seed", "threads", "memory" (in bytes; no cap
// by default), or a threshold filter's "block_bits", "threshold_bits", "block_capacity", "probes".
tamis_status tamis_builder_set_uint(tamis_builder *builder, const char *name, uint64_t value);

// Sets "bands", which are `count` rising numbers. Each key's value is rounded down to one of them,
// so that it takes fewer bits. A value below the first is an error.
tamis_status tamis_builder_set_uints(tamis_builder *builder,
                                     const char *name,
                                     const uint64_t *values,
                                     size_t count);

// Sets "fpr", the rate of false positives, or else "bits_per_key".
tamis_status tamis_builder_set_double(tamis_builder *builder, const char *name, double value);

// Sets "trim", "ignore_case", "allow_overfill" or "ignore_repeats". The last makes the filter for
// telling new keys from seen ones: without an "fpr" it keeps whole hashes, as `tamis dedup` does.
tamis_status tamis_builder_set_bool(tamis_builder *builder, const char *name, bool value);

// Adds keys, which may repeat. Unless the option "keys" has set their type, the first one does.
//
// A batch that fails ends the build: every later call fails too, so no filter lacks its keys.
// Only a first batch that finds the options at fault can be given again, once they are mended.
// Too many keys for a "capacity" show only at the end.
tamis_status tamis_builder_insert_many(tamis_builder *builder, tamis_keys keys);

// Adds keys as tamis_builder_insert_many() does, key i with `values[i]`; see
// tamis_filter_get_text(). A value is below 2^32, unless the option "bands" rounds it. Only a
// line filter has values, and it then takes "fpr" and not "bits_per_key". A key takes as many
// more bits as the range of the values needs, or their number if at most 256 are distinct.
//
// Either every batch of members has values or none has. The first batch decides, so exceptions
// come after it. It may be empty.
//
// A key with two different values is TAMIS_INVALID_VALUE, here or at the end, unless the option
// "merge" is "first", "max", or "join", which makes a text of them, sorted, with commas between.
// So are two keys that share a 64-bit hash, as in one build in 37 of a billion strings, and never
// among integers; another "seed" cures that.
tamis_status tamis_builder_insert_with_uints(tamis_builder *builder,
                                             tamis_keys keys,
                                             const uint64_t *values);

// As tamis_builder_insert_with_uints(), for values that are texts in UTF-8; the two do not mix.
// Each text is stored once. At most 2^20 may be distinct, of 64 MiB in all.
tamis_status tamis_builder_insert_with_texts(tamis_builder *builder,
                                             tamis_keys keys,
                                             const tamis_slice *values);

// Makes `keys` exceptions, which never match, even if they are also inserted. Only the kinds that
// take no inserts can have them: line, fuse and threshold filters.
tamis_status tamis_builder_exclude_many(tamis_builder *builder, tamis_keys keys);

// Ends the build, and gives the filter. The builder must still be freed.
tamis_status tamis_builder_finish(tamis_builder *builder, tamis_filter **filter);

// Ends the build, and saves the filter as tamis_filter_save() does. Under the option "memory", a
// line filter may be larger than memory. If `path` cannot be written at all, the build goes on.
tamis_status tamis_builder_save(tamis_builder *builder, const char *path);

// Frees `builder`, which may be NULL. A filter that it made lives on.
void tamis_builder_free(tamis_builder *builder);

// Overwrites all `size` bytes of `filter` with an embedded filter: bare bytes for a storage engine
// to keep in its own files. It is the filter of `hashes` with the lowest rate that fits.
//
// The hashes may repeat, and any function will do if lookups use the same. Keep the bytes, their
// exact size and a checksum: a filter that was damaged, cut or padded may deny keys. The build
// takes up to 24 bytes a hash. After a failure, such as TAMIS_OUT_OF_MEMORY, every key passes.
tamis_status tamis_embedded_build(const uint64_t *hashes, size_t count, void *filter, size_t size);

// Sets `maybe` to whether the key with `hash` may be in an embedded filter. Nothing is opened or
// allocated, and any alignment works. Bytes that are no known filter pass every key.
tamis_status tamis_embedded_contains(const void *filter, size_t size, uint64_t hash, bool *maybe);

// As tamis_embedded_contains(), with an answer for each of `count` hashes.
tamis_status tamis_embedded_contains_many(const void *filter,
                                          size_t size,
                                          const uint64_t *hashes,
                                          size_t count,
                                          bool *answers);

// Hashes a key for an embedded filter, by XXH3-64 with seed 0. That never changes.
tamis_status tamis_embedded_hash(const void *bytes, size_t size, uint64_t *hash);

// The share of absent keys that pass an embedded filter of so many distinct hashes and bytes.
double tamis_embedded_fpr(uint64_t key_count, uint64_t bytes);

// The fewest bytes that give an embedded filter of `key_count` distinct hashes a rate of at most
// `fpr`, or else the lowest rate there is, which is about 2^-32. For more than 2^40 hashes it
// fails: it gives UINT64_MAX, and tamis_last_error() tells why.
uint64_t tamis_embedded_bytes_for(uint64_t key_count, double fpr);

#ifdef __cplusplus
}  // extern "C"
#endif  // __cplusplus

// These make a tamis_keys, and let the compiler check the type of the array.

static inline tamis_keys tamis_texts(const tamis_slice *texts, size_t count) {
    tamis_keys keys = {TAMIS_FORM_TEXT, texts, count};
    return keys;
}

static inline tamis_keys tamis_bytes(const tamis_slice *strings, size_t count) {
    tamis_keys keys = {TAMIS_FORM_BYTES, strings, count};
    return keys;
}

static inline tamis_keys tamis_ints(const int64_t *ints, size_t count) {
    tamis_keys keys = {TAMIS_FORM_INT, ints, count};
    return keys;
}

static inline tamis_keys tamis_uints(const uint64_t *uints, size_t count) {
    tamis_keys keys = {TAMIS_FORM_UINT, uints, count};
    return keys;
}

static inline tamis_keys tamis_hashes(const uint64_t *hashes, size_t count) {
    tamis_keys keys = {TAMIS_FORM_HASH, hashes, count};
    return keys;
}

#endif // TAMIS_H
