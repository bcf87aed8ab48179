// The test of agreement within blocks, which common/agreement.py defines. The exact sums of a block
// come from its counters in sums_of_counters, or from its rows in sum_mates and test_blocks.

constexpr int MIN_ROWS = 4, LIMB_BITS = 31;
constexpr u64 LIMB_MASK = (1ull << LIMB_BITS) - 1;

// A sum that may pass 64 bits.
struct Limbs {
  u64 high, low;

  // Each term is below 2^62, and the factors add up to less than 2^31.
  __device__ __forceinline__ void add(u64 term, u32 factor) {
    high += (term >> LIMB_BITS) * factor;
    low += (term & LIMB_MASK) * factor;
  }

  __device__ __forceinline__ double joined() const {
    const double upper = __dmul_rn((double)(high + (low >> LIMB_BITS)), LIMB_MASK + 1.0);
    return upper + (double)(low & LIMB_MASK);
  }
};

// A row has v others with its value in its block, c with its class, and b with both. These are the
// sums of 1, v, c, b, v * v, c * c and v * c over the rows of a block.
struct BlockSums {
  u64 n, v1, c1, b1;
  Limbs v2, c2, vc;
};
constexpr int N_BLOCK_SUMS = sizeof(BlockSums) / sizeof(u64);

// The inner product of two U-centred matrices, from the sums over a block.
__device__ __forceinline__ double centred(double first, double second, double product,
                                          double by_row, double by_pair) {
  return first - __dmul_rn(second, by_row) + __dmul_rn(product, by_pair);
}

// A thread's sums of the three terms of blocks. The excess wraps round if it is negative.
struct Terms {
  u64 excess, variance, tail;

  // As block_terms, operation by operation. The compiler never fuses __dmul_rn with an addition.
  __device__ __forceinline__ void add(const BlockSums& sums, double scale) {
    if (sums.n < MIN_ROWS || sums.c1 == sums.n * (sums.n - 1)) return;
    const double n = (double)sums.n, v1 = (double)sums.v1, c1 = (double)sums.c1;
    const double v2 = sums.v2.joined(), c2 = sums.c2.joined(), vc = sums.vc.joined();
    const double by_row = 2.0 / (n - 2.0), by_pair = 1.0 / __dmul_rn(n - 1.0, n - 2.0);
    const double by_entry = 1.0 / __dmul_rn(n, n - 3.0);
    const double block_excess =
        centred((double)sums.b1, vc, __dmul_rn(v1, c1), by_row, by_pair) / n;
    const double v_spread =
        __dmul_rn(max(centred(v1, v2, __dmul_rn(v1, v1), by_row, by_pair), 0.0), by_entry);
    const double c_spread =
        __dmul_rn(max(centred(c1, c2, __dmul_rn(c1, c1), by_row, by_pair), 0.0), by_entry);
    const double block_variance =
        __dmul_rn(__dmul_rn(__dmul_rn(2.0, v_spread), c_spread), n - 3.0) / n;
    const double v_leading = min(v2 / __dmul_rn(max(v1, 1.0), n), __dsqrt_rn(v_spread));
    const double c_leading = min(c2 / __dmul_rn(max(c1, 1.0), n), __dsqrt_rn(c_spread));
    const double block_tail = __dmul_rn(2.0, __dmul_rn(v_leading, c_leading) + 1.0 / n);
    excess += (u64)__double2ll_rn(__dmul_rn(block_excess, scale));
    variance += (u64)__double2ll_ru(__dmul_rn(block_variance, scale));
    tail += (u64)__double2ll_ru(__dmul_rn(__dmul_rn(block_variance, block_tail), scale));
  }

  // Adds the sums of a warp to the (3,) totals. Every lane must call it.
  __device__ __forceinline__ void flush(u64* totals) {
    add_from_warp(&totals[0], excess);
    add_from_warp(&totals[1], variance);
    add_from_warp(&totals[2], tail);
  }
};

// The sums of a block whose counter for a value and a class is running[value * stride + class].
// It turns the counters into running sums over the values, whose last are the classes' rows.
__device__ __forceinline__ BlockSums sums_of_counters(u32* running, u32 n_values, u32 stride,
                                                      u32 n_classes) {
  const u32 last = (n_values - 1) * stride;
  for (u32 i = stride; i <= last; i += stride) {
    for (u32 q = 0; q < n_classes; q++) running[i + q] += running[i + q - stride];
  }
  const u32* by_class = running + last;
  BlockSums sums = {};
  for (u32 q = 0; q < n_classes; q++) {
    const u32 rows = by_class[q];
    const u64 pairs = (u64)rows * (rows - 1);
    sums.n += rows;
    sums.c1 += pairs;
    sums.c2.add(pairs, rows - 1);  // without rows, the term is 0 whatever the factor
  }
  for (u32 i = 0; sums.n >= MIN_ROWS && i <= last; i += stride) {
    u32 rows = 0;
    u64 class_mates = 0;
    for (u32 q = 0; q < n_classes; q++) {
      const u32 both = running[i + q] - (i ? running[i + q - stride] : 0u);
      rows += both;
      sums.b1 += (u64)both * (both - 1);
      class_mates += (u64)both * (by_class[q] - 1);
    }
    const u64 pairs = (u64)rows * (rows - 1);
    sums.v1 += pairs;
    sums.v2.add(pairs, rows - 1);
    sums.vc.add(class_mates, rows - 1);
  }
  return sums;
}

// Adds the terms of test j to row j of the (n_tests, 3) totals, which start at zero.
//
// The other arrays are those of count_bins, so test j has counters by block, value and class from
// offsets[j]. blockIdx.x is j, and blockIdx.y and the threads stride over its blocks.
__global__ void test_histograms(u32* counts, const u32* sizes, const i64* attributes,
                                const i64* starts, const i64* offsets, int n_classes, double scale,
                                u64* totals) {
  const u32 n_values = sizes[attributes[starts[blockIdx.x + 1] - 1]];
  const i64 width = (i64)n_values * n_classes;
  const i64 stop = offsets[blockIdx.x + 1], stride = (i64)gridDim.y * blockDim.x * width;
  Terms terms = {};
  i64 first = offsets[blockIdx.x] + ((i64)blockIdx.y * blockDim.x + threadIdx.x) * width;
  for (; first < stop; first += stride) {
    terms.add(sums_of_counters(counts + first, n_values, n_classes, n_classes), scale);
  }
  terms.flush(totals + 3 * (i64)blockIdx.x);
}

// Adds each row to the BlockSums of its block. sums is (n_blocks, N_BLOCK_SUMS), zero at first.
//
// One thread per row. numbers has the number of each row's block, or NO_ROW to leave it out. The
// next three have the rows of that block with the row's value, with its class, and with both.
__global__ void sum_mates(const u32* numbers, const u32* with_value, const u32* with_class,
                          const u32* with_both, const u32* weights, i64 n_rows, i64 n_blocks,
                          int shared_size, u64* sums) {
  extern __shared__ u64 shared_sums[];
  Counters<u64> counters(sums, n_blocks * N_BLOCK_SUMS, shared_sums, shared_size);
  for (i64 row = thread_number(); row < n_rows; row += thread_count()) {
    if (numbers[row] == NO_ROW) continue;
    const u32 weight = weight_of(weights, row);
    const u64 v = with_value[row] - 1, c = with_class[row] - 1, b = with_both[row] - 1;
    Limbs v2 = {}, c2 = {}, vc = {};
    v2.add(v * v, weight);
    c2.add(c * c, weight);
    vc.add(v * c, weight);
    const u64 fields[N_BLOCK_SUMS] = {weight, v * weight, c * weight, b * weight, v2.high,
                                      v2.low, c2.high,    c2.low,     vc.high,    vc.low};
#pragma unroll
    for (int i = 0; i < N_BLOCK_SUMS; i++) {
      if (fields[i]) counters.add((i64)numbers[row] * N_BLOCK_SUMS + i, fields[i]);
    }
  }
  counters.flush();
}

// Adds the terms of the blocks of sum_mates to the (3,) totals. One thread per block.
__global__ void test_blocks(const u64* sums, i64 n_blocks, double scale, u64* totals) {
  Terms terms = {};
  for (i64 block = thread_number(); block < n_blocks; block += thread_count()) {
    terms.add(reinterpret_cast<const BlockSums*>(sums)[block], scale);
  }
  terms.flush(totals);
}
