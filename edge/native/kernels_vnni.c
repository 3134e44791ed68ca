/* AVX2, with the dot-product instruction of AVX-512. */
#include "kernels.h"

#if defined(__x86_64__) && defined(__GNUC__)
#include <immintrin.h>

#define VNNI __attribute__((target("avx512vnni")))

enum { ROWS = 8, COLUMNS = 64 }; /* of the weights that one round takes */

VNNI static inline __m256i halved(__m512i value) {
    return _mm256_add_epi32(_mm512_castsi512_si256(value), _mm512_extracti64x4_epi64(value, 1));
}

VNNI static void multiply(const int8_t *weights, int rows, int columns, const uint8_t *inputs, int32_t *sums) {
    const int whole_rows = columns % COLUMNS ? 0 : rows - rows % ROWS;
    for (int row = 0; row < whole_rows; row += ROWS, weights += ROWS * columns) {
        __m512i totals[ROWS];
        for (int i = 0; i < ROWS; i++) totals[i] = _mm512_setzero_si512();
        for (ptrdiff_t column = 0; column < columns; column += COLUMNS) {
            const __m512i input = _mm512_loadu_si512(inputs + column);
            for (int i = 0; i < ROWS; i++) {
                prefetch(beyond((const uint8_t *)weights + ROWS * column + i * COLUMNS, ROWS * columns)); /* the next rows, in order */
                totals[i] = _mm512_dpbusd_epi32(totals[i], input, _mm512_loadu_si512(weights + (ptrdiff_t)i * columns + column));
            }
        }
        for (int i = 0; i < ROWS; i += 4) {
            const __m256i halves = _mm256_hadd_epi32(_mm256_hadd_epi32(halved(totals[i]), halved(totals[i + 1])),
                                                     _mm256_hadd_epi32(halved(totals[i + 2]), halved(totals[i + 3])));
            _mm_storeu_si128((__m128i *)(sums + row + i),
                             _mm_add_epi32(_mm256_castsi256_si128(halves), _mm256_extracti128_si256(halves, 1)));
        }
    }
    kernels_avx2()->multiply(weights, rows - whole_rows, columns, inputs, sums + whole_rows);
}

const Kernels *kernels_vnni(void) {
    static Kernels kernels;
    if (!(kernels_avx2() && __builtin_cpu_supports("avx512vnni"))) return NULL;
    kernels = *kernels_avx2();
    kernels.name = "vnni";
    kernels.multiply = kernels.multiply_narrow = multiply;
    kernels.multiply_pair = NULL;
    return &kernels;
}

#else
const Kernels *kernels_vnni(void) { return NULL; }
#endif
