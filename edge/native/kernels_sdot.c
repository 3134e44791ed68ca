/* NEON with the dot-product instruction of ARMv8.2, which the Pi 5 has. */
#include "kernels.h"

#if defined(__aarch64__) && defined(__linux__) && !defined(__clang__)
#include <arm_neon.h>
#include <sys/auxv.h>

enum { ROWS = 4, COLUMNS = 64 }; /* of the weights that one round takes */

__attribute__((target("arch=armv8.2-a+dotprod"))) static void multiply(const int8_t *weights, int rows, int columns,
                                                                       const uint8_t *inputs, int32_t *sums) {
    const int whole_rows = columns % COLUMNS ? 0 : rows - rows % ROWS;
    for (int row = 0; row < whole_rows; row += ROWS, weights += ROWS * columns) {
        int32x4_t totals[ROWS] = {vdupq_n_s32(0), vdupq_n_s32(0), vdupq_n_s32(0), vdupq_n_s32(0)};
        for (ptrdiff_t column = 0; column < columns; column += COLUMNS) {
            const int8x16x4_t input = vld1q_s8_x4((const int8_t *)inputs + column);
            for (int i = 0; i < ROWS; i++) {
                const int8x16x4_t weight = vld1q_s8_x4(weights + (ptrdiff_t)i * columns + column);
                for (int part = 0; part < 4; part++) totals[i] = vdotq_s32(totals[i], weight.val[part], input.val[part]);
            }
        }
        vst1q_s32(sums + row, vpaddq_s32(vpaddq_s32(totals[0], totals[1]), vpaddq_s32(totals[2], totals[3])));
    }
    kernels_neon()->multiply(weights, rows - whole_rows, columns, inputs, sums + whole_rows);
}

const Kernels *kernels_sdot(void) {
    static Kernels kernels;
    if (!(getauxval(AT_HWCAP) & HWCAP_ASIMDDP)) return NULL;
    kernels = *kernels_neon();
    kernels.name = "sdot";
    kernels.multiply = kernels.multiply_narrow = multiply;
    kernels.multiply_pair = NULL;
    return &kernels;
}

#else
const Kernels *kernels_sdot(void) { return NULL; }
#endif
