/* The AVX2 twins of kernels_plain.c. */
#include "kernels.h"

#if defined(__x86_64__) && defined(__GNUC__)
#include <immintrin.h>

#define AVX2 __attribute__((target("avx2")))

AVX2 static inline __m256i load(const void *from) { return _mm256_loadu_si256((const __m256i *)from); }
AVX2 static inline __m128i load_half(const void *from) { return _mm_loadu_si128((const __m128i *)from); }
AVX2 static inline void store(void *to, __m256i value) { _mm256_storeu_si256((__m256i *)to, value); }
AVX2 static inline __m128i low(__m256i value) { return _mm256_castsi256_si128(value); }
AVX2 static inline __m128i high(__m256i value) { return _mm256_extracti128_si256(value, 1); }

AVX2 static inline void store_as_bytes(uint8_t *to, __m256i words) {
    _mm_storeu_si128((__m128i *)to, _mm_packus_epi16(low(words), high(words)));
}

/* Packing and horizontal adds work within 128-bit halves; this puts their results back in order. */
AVX2 static inline __m256i in_order(__m256i value) { return _mm256_permute4x64_epi64(value, 0xD8); }

AVX2 static inline int32_t sum_lanes(__m256i value) {
    __m128i sum = _mm_add_epi32(low(value), high(value));
    sum = _mm_add_epi32(sum, _mm_shuffle_epi32(sum, 0x4E));
    return _mm_cvtsi128_si32(_mm_add_epi32(sum, _mm_shuffle_epi32(sum, 0xB1)));
}

AVX2 static inline __m256i add_neighbours(__m256i words) { return _mm256_madd_epi16(words, _mm256_set1_epi16(1)); }

AVX2 static void grey_row(const uint8_t *colours, int red_first, int count, ptrdiff_t ahead, uint8_t *out) {
    /* Each half of a vector takes four pixels: the first two channels as a pair of words, then the third beside a 1.
       The upper half is loaded four bytes early, so that no load reads past its pixels. */
    const __m256i first_two = _mm256_setr_epi8(0, -1, 1, -1, 3, -1, 4, -1, 6, -1, 7, -1, 9, -1, 10, -1,
                                               4, -1, 5, -1, 7, -1, 8, -1, 10, -1, 11, -1, 13, -1, 14, -1);
    const __m256i third = _mm256_setr_epi8(2, -1, -1, -1, 5, -1, -1, -1, 8, -1, -1, -1, 11, -1, -1, -1,
                                           6, -1, -1, -1, 9, -1, -1, -1, 12, -1, -1, -1, 15, -1, -1, -1);
    const __m256i first_weights = _mm256_set1_epi32(GREEN_Q15 << 16 | (red_first ? RED_Q15 : BLUE_Q15));
    const __m256i third_weights = _mm256_set1_epi32(1 << 14 << 16 | (red_first ? BLUE_Q15 : RED_Q15));
    int i = 0;
    for (; i + 16 <= count; i += 16) {
        __m256i greys[2];
        prefetch(beyond(colours + 3 * i, ahead));
        for (int half = 0; half < 2; half++) {
            const uint8_t *four = colours + 3 * i + 12 * half;
            const __m256i bytes = _mm256_set_m128i(load_half(four + 20), load_half(four));
            const __m256i last = _mm256_or_si256(_mm256_shuffle_epi8(bytes, third), _mm256_set1_epi32(1 << 16));
            greys[half] = _mm256_srli_epi32(_mm256_add_epi32(_mm256_madd_epi16(_mm256_shuffle_epi8(bytes, first_two), first_weights),
                                                             _mm256_madd_epi16(last, third_weights)), 15);
        }
        store_as_bytes(out + i, _mm256_packs_epi32(greys[0], greys[1]));
    }
    if (i < count) kernels_plain.grey_row(colours + 3 * i, red_first, count - i, ahead, out + i);
}

/* Sixteen sums of 2^level squares; at most 256 * 255, so level <= 4. */
AVX2 static inline __attribute__((always_inline)) __m256i block_sums(const uint8_t *source, ptrdiff_t stride,
                                                                     int level) {
    __m256i sums[8];
    const int parts = 1 << (level - 1);
    for (int part = 0; part < parts; part++) sums[part] = _mm256_setzero_si256();
#pragma GCC unroll 4
    for (int row = 0; row < 1 << level; row++, source += stride)
        for (int part = 0; part < parts; part++) {
            if (part % 2 == 0) prefetch(beyond(source + 32 * part, ROWS_AHEAD * stride));
            sums[part] = _mm256_add_epi16(sums[part], _mm256_maddubs_epi16(load(source + 32 * part), _mm256_set1_epi8(1)));
        }
    for (int halving = 1; halving < level; halving++)
        for (int part = 0; part < parts >> halving; part++)
            sums[part] = in_order(_mm256_hadd_epi16(sums[2 * part], sums[2 * part + 1]));
    return sums[0];
}

/* The mean of one square that is whole vectors wide. */
AVX2 static uint8_t block_mean(const uint8_t *source, ptrdiff_t stride, int level) {
    uint64_t sum = 0;
    for (int column = 0; column < 1 << level; column += 32) {
        __m256i strip = _mm256_setzero_si256();
        for (int row = 0; row < 1 << level; row++)
            strip = _mm256_add_epi32(strip, _mm256_sad_epu8(load(source + row * stride + column), _mm256_setzero_si256()));
        sum += (uint32_t)sum_lanes(strip);
    }
    return (uint8_t)((sum + (1u << (2 * level - 1))) >> (2 * level));
}

AVX2 static inline __attribute__((always_inline)) void block_means(const uint8_t *source, ptrdiff_t stride, int level, int count,
                                                                   int rows, uint8_t *out, ptrdiff_t out_stride) {
    const __m256i half = _mm256_set1_epi16((short)(1 << (2 * level - 1)));
    for (; rows; rows--, source += stride * (1 << level), out += out_stride)
        for (int next = 0; next < count; next += 16) {
            const int i = lesser(next, count - 16); /* the last vector overlaps rather than overruns */
            store_as_bytes(out + i, _mm256_srli_epi16(_mm256_add_epi16(block_sums(source + (i << level), stride, level), half), 2 * level));
        }
}

AVX2 static void reduce(const uint8_t *source, ptrdiff_t stride, int level, int count, int rows, uint8_t *out, ptrdiff_t out_stride) {
    if (level > 4)
        for (int row = 0; row < rows; row++)
            for (int i = 0; i < count; i++) out[row * out_stride + i] = block_mean(source + (row << level) * stride + (i << level), stride, level);
    else if (count < 16)
        kernels_plain.reduce(source, stride, level, count, rows, out, out_stride);
    else if (level == 1)
        block_means(source, stride, 1, count, rows, out, out_stride);
    else if (level == 2)
        block_means(source, stride, 2, count, rows, out, out_stride);
    else if (level == 3)
        block_means(source, stride, 3, count, rows, out, out_stride);
    else
        block_means(source, stride, 4, count, rows, out, out_stride);
}

AVX2 static void pair_rows(const uint8_t *upper, const uint8_t *lower, int count, uint8_t *out) {
    for (int i = 0; i < count; i += 16) {
        const __m256i second = _mm256_slli_epi16(_mm256_cvtepu8_epi16(load_half(lower + i)), 8);
        store(out + 2 * i, _mm256_or_si256(_mm256_cvtepu8_epi16(load_half(upper + i)), second));
    }
}

AVX2 static inline __m256i sample_eight(const uint8_t *pairs, __m256i pitch, __m256i x, __m256i y) {
    const __m256i index = _mm256_madd_epi16(_mm256_blend_epi16(_mm256_srli_epi32(x, 16), y, 0xAA), pitch);
    const __m256i taps = _mm256_i32gather_epi32((const int *)pairs, index, 2);
    /* Each fraction goes to both 16-bit halves of its lane, and then becomes the weights (64 - f, f). */
    const __m256i both = _mm256_setr_epi8(0, 1, 0, 1, 4, 5, 4, 5, 8, 9, 8, 9, 12, 13, 12, 13, 0, 1, 0, 1, 4, 5, 4, 5, 8,
                                          9, 8, 9, 12, 13, 12, 13);
    const __m256i right = _mm256_srli_epi16(_mm256_shuffle_epi8(x, both), 10);
    const __m256i below = _mm256_srli_epi16(_mm256_shuffle_epi8(y, both), 10);
    const __m256i across = _mm256_blend_epi16(_mm256_sub_epi16(_mm256_set1_epi16(64), right), right, 0xAA);
    const __m256i down = _mm256_add_epi16(_mm256_mullo_epi16(below, _mm256_set1_epi16(255)), _mm256_set1_epi16(64));
    const __m256i sum = _mm256_madd_epi16(_mm256_maddubs_epi16(taps, down), across);
    return _mm256_srli_epi32(_mm256_add_epi32(sum, _mm256_set1_epi32(512)), 10);
}

AVX2 static void sample(const uint8_t *pairs, int width, const Grid *grid, int16_t *samples) {
    const __m256i columns = _mm256_setr_epi32(0, 1, 2, 3, 8, 9, 10, 11); /* the order that packing undoes */
    const __m256i pitch = _mm256_set1_epi32(width << 16 | 1);
    const __m256i four_x = _mm256_set1_epi32(4 * grid->across_x), four_y = _mm256_set1_epi32(4 * grid->across_y);
    const __m256i down_x = _mm256_set1_epi32(grid->down_x), down_y = _mm256_set1_epi32(grid->down_y);
    __m256i x = _mm256_add_epi32(_mm256_set1_epi32(grid->x),
                                 _mm256_mullo_epi32(columns, _mm256_set1_epi32(grid->across_x)));
    __m256i y = _mm256_add_epi32(_mm256_set1_epi32(grid->y),
                                 _mm256_mullo_epi32(columns, _mm256_set1_epi32(grid->across_y)));
    for (int row = 0; row < PATCH_SIDE; row++) {
        const __m256i first = sample_eight(pairs, pitch, x, y);
        const __m256i second = sample_eight(pairs, pitch, _mm256_add_epi32(x, four_x), _mm256_add_epi32(y, four_y));
        store(samples + row * PATCH_SIDE, _mm256_packs_epi32(first, second));
        x = _mm256_add_epi32(x, down_x);
        y = _mm256_add_epi32(y, down_y);
    }
}

/* (words * gain) >> 16, saturated to int16. */
AVX2 static inline __m256i scale(__m256i words, int32_t gain) {
    const __m256i sign = _mm256_srai_epi16(words, 15), factor = _mm256_set1_epi32(gain);
    return _mm256_packs_epi32(_mm256_srai_epi32(_mm256_mullo_epi32(_mm256_unpacklo_epi16(words, sign), factor), 16),
                              _mm256_srai_epi32(_mm256_mullo_epi32(_mm256_unpackhi_epi16(words, sign), factor), 16));
}

AVX2 static inline __m256i square_root(__m256i value) {
    __m256i root = _mm256_setzero_si256();
    for (int bit = 64; bit; bit >>= 1) {
        const __m256i step = _mm256_set1_epi16((short)bit), trial = _mm256_or_si256(root, step);
        const __m256i too_large = _mm256_cmpgt_epi16(_mm256_mullo_epi16(trial, trial), value);
        root = _mm256_or_si256(root, _mm256_andnot_si256(too_large, step));
    }
    return root;
}

AVX2 static inline __m256i share_of(__m256i cells, HogGain gain) {
    cells = _mm256_min_epu16(cells, _mm256_set1_epi16((short)gain.fullest_cell));
    return _mm256_add_epi16(_mm256_mullo_epi16(cells, _mm256_set1_epi16((short)gain.whole)), _mm256_mulhi_epu16(cells, _mm256_set1_epi16((short)gain.fraction_q16)));
}

AVX2 static void hog(const int16_t *samples, uint8_t *out) {
    const __m256i zero = _mm256_setzero_si256(), by_direction = _mm256_setr_epi32(0, 4, 1, 5, 2, 6, 3, 7);
    const __m256i first_column = _mm256_setr_epi64x(0xFFFF, 0, 0, 0);
    const __m256i last_column = _mm256_setr_epi64x(0, 0, 0, (long long)0xFFFF000000000000);
    __m256i cells[8], total = zero;
    for (int band = 0; band < 4; band++, samples += 4 * PATCH_SIDE) {
        __m256i sums[8] = {zero, zero, zero, zero, zero, zero, zero, zero};
#pragma GCC unroll 4
        for (int row = 0; row < 4; row++) {
            const int16_t *here = samples + row * PATCH_SIDE;
            const __m256i gx = _mm256_sub_epi16(_mm256_blendv_epi8(load(here + 1), load(here), last_column),
                                                _mm256_blendv_epi8(load(here - 1), load(here), first_column));
            const __m256i gy =
                _mm256_sub_epi16(load(row < 3 || band < 3 ? here + PATCH_SIDE : here), load(row || band ? here - PATCH_SIDE : here));
            const __m256i east = _mm256_max_epi16(gx, zero), west = _mm256_sub_epi16(east, gx);
            const __m256i south = _mm256_max_epi16(gy, zero), north = _mm256_sub_epi16(south, gy);
            const __m256i parts[8] = {
                east, west, south, north,
                _mm256_min_epi16(east, south), _mm256_min_epi16(west, south), _mm256_min_epi16(east, north), _mm256_min_epi16(west, north),
            };
            for (int direction = 0; direction < 8; direction++)
                sums[direction] = _mm256_add_epi16(sums[direction], parts[direction]);
        }
        __m256i mixed[2];
        for (int half = 0; half < 2; half++) {
            const __m256i *four = sums + 4 * half;
            mixed[half] = _mm256_hadd_epi16(_mm256_hadd_epi16(four[0], four[1]), _mm256_hadd_epi16(four[2], four[3]));
        }
        /* An axis keeps what the diagonals on either side of it have not taken. */
        const __m256i one_side = _mm256_shuffle_epi32(mixed[1], _MM_SHUFFLE(2, 0, 1, 0)), other = _mm256_shuffle_epi32(mixed[1], _MM_SHUFFLE(3, 1, 3, 2));
        mixed[0] = _mm256_sub_epi16(mixed[0], _mm256_add_epi16(one_side, other));
        for (int half = 0; half < 2; half++) cells[2 * band + half] = _mm256_permutevar8x32_epi32(mixed[half], by_direction);
        total = _mm256_add_epi32(total, add_neighbours(_mm256_add_epi16(mixed[0], mixed[1])));
    }
    const HogGain gain = hog_gain(sum_lanes(total));
    for (int i = 0; i < 8; i += 2) {
        const __m256i first = square_root(share_of(cells[i], gain)), second = square_root(share_of(cells[i + 1], gain));
        store(out + 16 * i, in_order(_mm256_packus_epi16(first, second)));
    }
}

AVX2 static void tones(const int16_t *samples, uint8_t *out) {
    __m256i blocks[4], total = _mm256_setzero_si256(), spread = total;
    for (int i = 0; i < 4; i++) {
        const int16_t *rows = samples + 4 * i * PATCH_SIDE;
        blocks[i] = in_order(_mm256_hadd_epi16(_mm256_add_epi16(load(rows), load(rows + 16)),
                                               _mm256_add_epi16(load(rows + 32), load(rows + 48))));
        total = _mm256_add_epi16(total, blocks[i]);
    }
    const __m256i mean = _mm256_set1_epi16((short)(sum_lanes(add_neighbours(total)) >> 6));
    for (int i = 0; i < 4; i++) {
        blocks[i] = _mm256_sub_epi16(blocks[i], mean);
        spread = _mm256_add_epi16(spread, _mm256_abs_epi16(blocks[i]));
    }
    const int32_t gain = TONES_GAIN_Q16 / (sum_lanes(add_neighbours(spread)) + TONES_FLOOR);
    for (int i = 0; i < 4; i++) {
        const __m256i tone = _mm256_add_epi16(scale(blocks[i], gain), _mm256_set1_epi16(64));
        store_as_bytes(out + 16 * i, _mm256_min_epi16(tone, _mm256_set1_epi16(FEATURE_MAX)));
    }
}

AVX2 static inline void sum_each(const __m256i totals[4], int32_t sums[4]) {
    const __m256i halves = _mm256_hadd_epi32(_mm256_hadd_epi32(totals[0], totals[1]), _mm256_hadd_epi32(totals[2], totals[3]));
    _mm_storeu_si128((__m128i *)sums, _mm_add_epi32(low(halves), high(halves)));
}

AVX2 static void multiply(const int8_t *weights, int rows, int columns, const uint8_t *inputs, int32_t *sums) {
    const int whole = columns & ~31;
    for (int row = 0; row < rows; row += 4) {
        const int8_t *lines[4];
        __m256i totals[4];
        for (int i = 0; i < 4; i++) {
            lines[i] = weights + (ptrdiff_t)(row + i < rows ? row + i : row) * columns;
            totals[i] = _mm256_setzero_si256();
        }
        for (int column = 0; column < whole; column += 32) {
            const __m256i input = load(inputs + column);
            for (int i = 0; i < 2; i++) prefetch(beyond((const uint8_t *)lines[0] + 4 * column + 64 * i, 4 * columns + WEIGHTS_AHEAD));
            for (int i = 0; i < 4; i++)
                totals[i] =
                    _mm256_add_epi32(totals[i], add_neighbours(_mm256_maddubs_epi16(input, load(lines[i] + column))));
        }
        int32_t four[4];
        sum_each(totals, four);
        for (int i = 0; i < 4 && row + i < rows; i++) {
            for (int column = whole; column < columns; column++) four[i] += lines[i][column] * inputs[column];
            sums[row + i] = four[i];
        }
    }
}

/* A row of each quarter at a time, so that the weights come from memory in four unbroken streams. */
AVX2 static inline __attribute__((always_inline)) void multiply_each(const int8_t *weights, int rows, int columns, int count,
                                                                     const uint8_t *const *inputs, int32_t *const *sums) {
    const int quarter = columns % 64 ? 0 : rows / 4;
    const ptrdiff_t apart = (ptrdiff_t)quarter * columns;
    for (int row = 0; row < quarter; row++) {
        __m256i totals[2][4];
        for (int i = 0; i < 4 * count; i++) totals[i / 4][i % 4] = _mm256_setzero_si256();
        for (ptrdiff_t column = 0; column < columns; column += 64, weights += 64)
#pragma GCC unroll 4
            for (int i = 0; i < 4; i++) {
                const __m256i first = load(weights + i * apart), second = load(weights + i * apart + 32);
                prefetch(beyond((const uint8_t *)weights + i * apart, WEIGHTS_AHEAD));
                for (int k = 0; k < count; k++) {
                    const __m256i products = _mm256_add_epi16(_mm256_maddubs_epi16(load(inputs[k] + column), first),
                                                              _mm256_maddubs_epi16(load(inputs[k] + column + 32), second));
                    totals[k][i] = _mm256_add_epi32(totals[k][i], add_neighbours(products));
                }
            }
        for (int k = 0; k < count; k++) {
            int32_t four[4];
            sum_each(totals[k], four);
            for (int i = 0; i < 4; i++) sums[k][i * quarter + row] = four[i];
        }
    }
    for (int k = 0; k < count; k++) multiply(weights + 3 * apart, rows - 4 * quarter, columns, inputs[k], sums[k] + 4 * quarter);
}

AVX2 static void multiply_narrow(const int8_t *weights, int rows, int columns, const uint8_t *inputs, int32_t *sums) {
    multiply_each(weights, rows, columns, 1, &inputs, &sums);
}

AVX2 static void multiply_pair(const int8_t *weights, int rows, int columns, const uint8_t *const inputs[2], int32_t *const sums[2]) {
    multiply_each(weights, rows, columns, 2, inputs, sums);
}

/* Of the even lanes, with each result in the low half of its 64 bits. */
AVX2 static inline __m256i activate_four(__m256i sums, __m256i biases, __m256i gains_q24) {
    const __m256i most = _mm256_set1_epi64x((int64_t)FEATURE_MAX << 24);
    __m256i value = _mm256_add_epi64(_mm256_mul_epi32(sums, gains_q24), _mm256_mul_epi32(biases, gains_q24));
    value = _mm256_add_epi64(value, _mm256_set1_epi64x(1 << 23));
    value = _mm256_and_si256(value, _mm256_cmpgt_epi64(value, _mm256_setzero_si256()));
    return _mm256_srli_epi64(_mm256_blendv_epi8(value, most, _mm256_cmpgt_epi64(value, most)), 24);
}

AVX2 static void activate(const int32_t *sums, const int32_t *biases, const int32_t *gains_q24, int count, uint8_t *out) {
    int i = 0;
    for (; i + 8 <= count; i += 8) {
        const __m256i sum = load(sums + i), bias = load(biases + i), gain = load(gains_q24 + i);
        const __m256i odd = activate_four(_mm256_srli_epi64(sum, 32), _mm256_srli_epi64(bias, 32), _mm256_srli_epi64(gain, 32));
        const __m256i all = _mm256_or_si256(activate_four(sum, bias, gain), _mm256_slli_epi64(odd, 32));
        const __m128i words = _mm_packs_epi32(low(all), high(all));
        _mm_storel_epi64((__m128i *)(out + i), _mm_packus_epi16(words, words));
    }
    if (i < count) kernels_plain.activate(sums + i, biases + i, gains_q24 + i, count - i, out + i);
}

AVX2 static void shrink(const uint8_t *source, ptrdiff_t stride, int step_q8, int width, int height, uint8_t *out) {
    for (int column = 0; column < width; column += 16) {
        /* Each half of a vector makes eight pixels from sixteen bytes of the source. */
        int starts[2];
        uint8_t choices[32], weights[32];
        for (int i = 0; i < 16; i++) {
            const int x = shrink_position_q8(column + i < width ? column + i : width - 1, step_q8);
            if (i % 8 == 0) starts[i / 8] = x >> 8;
            choices[2 * i] = (uint8_t)((x >> 8) - starts[i / 8]);
            choices[2 * i + 1] = choices[2 * i] + 1;
            weights[2 * i + 1] = (x >> 2) & 63;
            weights[2 * i] = 64 - weights[2 * i + 1];
        }
        const __m256i choice = load(choices), across = load(weights), half = _mm256_set1_epi32(2048);
        for (int row = 0; row < height; row++) {
            const int y = shrink_position_q8(row, step_q8), below = (y >> 2) & 63;
            __m256i lines[2];
            for (int i = 0; i < 2; i++) {
                const uint8_t *line = source + ((y >> 8) + i) * stride;
                const __m256i taps = _mm256_set_m128i(load_half(line + starts[1]), load_half(line + starts[0]));
                lines[i] = _mm256_maddubs_epi16(_mm256_shuffle_epi8(taps, choice), across);
            }
            const __m256i down = _mm256_set1_epi32(below << 16 | (64 - below));
            const __m256i first = _mm256_madd_epi16(_mm256_unpacklo_epi16(lines[0], lines[1]), down);
            const __m256i second = _mm256_madd_epi16(_mm256_unpackhi_epi16(lines[0], lines[1]), down);
            store_as_bytes(out + row * stride + column,
                           _mm256_packs_epi32(_mm256_srli_epi32(_mm256_add_epi32(first, half), 12),
                                              _mm256_srli_epi32(_mm256_add_epi32(second, half), 12)));
        }
    }
}

AVX2 static void blend_row(const uint8_t *source, const Blend *blends, int count, uint8_t *out) {
    for (const Blend *blend = blends; blend < blends + count; blend += 2, out += 16) {
        const __m256i from = _mm256_set_m128i(load_half(source + blend[1].start), load_half(source + blend->start));
        const __m256i picks = _mm256_set_m128i(load_half(blend[1].picks), load_half(blend->picks));
        const __m256i weights = _mm256_set_m128i(load_half(blend[1].weights_q6), load_half(blend->weights_q6));
        const __m256i sums = _mm256_maddubs_epi16(_mm256_shuffle_epi8(from, picks), weights);
        store_as_bytes(out, _mm256_mulhrs_epi16(sums, _mm256_set1_epi16(1 << 9)));
    }
}

AVX2 static uint32_t scan(const uint8_t *picture, const Ferns *ferns, uint32_t alive, int16_t *scores) {
    const int32_t *offsets = ferns->offsets;
    const int8_t *votes = ferns->votes;
    /* Even and odd windows are summed apart, which widens the votes with shifts alone. */
    __m256i even = _mm256_setzero_si256(), odd = even;
    for (int gate = 0; gate < ferns->gate_count; gate++) {
        __m256i sum = _mm256_setzero_si256();
        for (int fern = 0; fern < FERNS_PER_GATE; fern++, votes += 16) {
            __m256i leaf = _mm256_setzero_si256();
            for (int test = 0; test < FERN_TESTS; test++, offsets += 2) {
                const __m256i first = load(picture + offsets[0]);
                const __m256i holds = _mm256_cmpeq_epi8(_mm256_max_epu8(first, load(picture + offsets[1])), first);
                leaf = _mm256_sub_epi8(_mm256_add_epi8(leaf, leaf), holds);
            }
            sum = _mm256_add_epi8(sum, _mm256_shuffle_epi8(_mm256_broadcastsi128_si256(load_half(votes)), leaf));
        }
        even = _mm256_add_epi16(even, _mm256_srai_epi16(_mm256_slli_epi16(sum, 8), 8));
        odd = _mm256_add_epi16(odd, _mm256_srai_epi16(sum, 8));
        const __m256i limit = _mm256_set1_epi16(ferns->gates[gate]);
        alive &= ((uint32_t)_mm256_movemask_epi8(_mm256_cmpgt_epi16(even, limit)) & 0x55555555u) |
                 ((uint32_t)_mm256_movemask_epi8(_mm256_cmpgt_epi16(odd, limit)) & 0xAAAAAAAAu);
        if (!alive) return 0;
    }
    const __m256i first = _mm256_unpacklo_epi16(even, odd), second = _mm256_unpackhi_epi16(even, odd);
    store(scores, _mm256_permute2x128_si256(first, second, 0x20));
    store(scores + 16, _mm256_permute2x128_si256(first, second, 0x31));
    return alive;
}

const Kernels *kernels_avx2(void) {
    static const Kernels kernels = {"avx2", grey_row, reduce, pair_rows, sample, hog, tones,
                                    multiply, multiply_narrow, multiply_pair, activate, shrink, blend_row, scan};
    return __builtin_cpu_supports("avx2") ? &kernels : NULL;
}

#else
const Kernels *kernels_avx2(void) { return NULL; }
#endif
