// Boost.Bloom's fastest filter behind C functions. The loops are here so that its calls are inlined.

#include <algorithm>
#include <boost/bloom.hpp>
#include <cstddef>
#include <cstdint>

// The default hash of an integer is the identity, which the filter mixes with one multiplication.
using Filter = boost::bloom::filter<std::uint64_t, 1, boost::bloom::fast_multiblock32<8>>;

extern "C" {

Filter* boost_build(bool bulk, const std::uint64_t* keys, std::size_t count, std::size_t bytes) noexcept {
    // Given a rate instead, it would spend 0.3 ms finding the size: longer than 100k inserts take.
    Filter filter(8 * bytes);
    if (bulk) {
        filter.insert(keys, keys + count);
    } else {
        // Keys are read in groups for the reason given at `insert_each` in lib.rs.
        std::size_t i = 0;
        for (; i + 8 <= count; i += 8) {
            std::uint64_t group[8];
            std::copy_n(keys + i, 8, group);
#pragma GCC unroll 8
            for (std::uint64_t key : group) filter.insert(key);
        }
        for (; i < count; ++i) filter.insert(keys[i]);
    }
    return new Filter(std::move(filter));
}

void boost_query(const Filter* __restrict filter, bool bulk, const std::uint64_t* keys,
                 bool* __restrict answers, std::size_t count) noexcept {
    if (bulk) {
        filter->may_contain(keys, keys + count, [&](std::uint64_t, bool found) { *answers++ = found; });
    } else {
        for (std::size_t i = 0; i < count; ++i) answers[i] = filter->may_contain(keys[i]);
    }
}

std::size_t boost_size_in_bytes(const Filter* filter) noexcept { return filter->capacity() / 8; }

void boost_free(Filter* filter) noexcept { delete filter; }
}
