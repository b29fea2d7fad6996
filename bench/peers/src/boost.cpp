// Boost.Bloom's fastest filter behind C functions. The loops are here so that its calls are inlined.

#include <algorithm>
#include <boost/bloom.hpp>
#include <cstddef>
#include <cstdint>
#include <type_traits>

struct Hashed {
    std::uint64_t hash;
};

// Integers get the one multiplication that Boost gives them by default, and hashes get nothing.
struct Hash {
    using is_avalanching = std::true_type;
    using is_transparent = void;

    std::uint64_t operator()(std::uint64_t key) const { return boost::bloom::detail::mulx64(key); }
    std::uint64_t operator()(Hashed key) const { return key.hash; }
};

using Filter = boost::bloom::filter<std::uint64_t, 1, boost::bloom::fast_multiblock32<8>, 0, Hash>;

// As in boost.rs.
enum class Way : int { single, chain, bulk };

template <typename Key>
static void fill(Filter& filter, Way way, const Key* keys, std::size_t count) {
    if (way == Way::bulk) return filter.insert(keys, keys + count);
    std::size_t i = 0;
    // Keys are read in groups for the reason given at `insert_each` in lib.rs.
    for (; !std::is_same_v<Key, Hashed> && i + 8 <= count; i += 8) {
        Key group[8];
        std::copy_n(keys + i, 8, group);
#pragma GCC unroll 8
        for (Key key : group) filter.insert(key);
    }
    for (; i < count; ++i) filter.insert(keys[i]);
}

template <typename Key>
static void ask(const Filter& __restrict filter, Way way, const Key* keys, bool* __restrict answers,
                std::size_t count) {
    if (way == Way::bulk) {
        filter.may_contain(keys, keys + count, [&](Key, bool found) { *answers++ = found; });
    } else {
        for (std::size_t i = 0; i < count; ++i) answers[i] = filter.may_contain(keys[i]);
    }
}

extern "C" {

Filter* boost_build(Way way, bool hashed, const void* keys, std::size_t count, std::size_t bytes) noexcept {
    // Given a rate instead, it would spend 0.3 ms finding the size: longer than 100k inserts take.
    Filter filter(8 * bytes);
    if (hashed) {
        fill(filter, way, static_cast<const Hashed*>(keys), count);
    } else {
        fill(filter, way, static_cast<const std::uint64_t*>(keys), count);
    }
    return new Filter(std::move(filter));
}

void boost_query(const Filter* __restrict filter, Way way, bool hashed, const void* keys,
                 bool* __restrict answers, std::size_t count) noexcept {
    auto hashes = static_cast<const Hashed*>(keys);
    if (way == Way::chain) {
        bool last = false;
        for (std::size_t i = 0; i < count; ++i) answers[i] = last = filter->may_contain(Hashed{hashes[i].hash ^ last});
    } else if (hashed) {
        ask(*filter, way, hashes, answers, count);
    } else {
        ask(*filter, way, static_cast<const std::uint64_t*>(keys), answers, count);
    }
}

std::size_t boost_size_in_bytes(const Filter* filter) noexcept { return filter->capacity() / 8; }

void boost_free(Filter* filter) noexcept { delete filter; }
}
