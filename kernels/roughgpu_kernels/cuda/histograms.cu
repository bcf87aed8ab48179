// counts[offsets[j] + key * n_classes + class] += weight, for each subset j of the attributes.
//
// Subset j is attributes[starts[j]] up to starts[j + 1]. A row's key is its codes as digits, after
// leading[row] if leading is not null; a row with NO_ROW there is left out. No key is stored.
//
// blockIdx.x is j, so blocks that run together read the same classes and leading digits, and find
// them in L2. blockIdx.y and the threads stride over runs of rows. counts starts at zero.
template <class Code>
__global__ void count_bins(const Code* codes, i64 pitch, i64 n_rows, const u32* sizes,
                           const i64* attributes, const i64* starts, const i64* offsets,
                           const u32* leading, const u16* classes, int n_classes,
                           const u32* weights, int shared_size, u32* counts) {
  extern __shared__ u32 shared_counts[];
  const i64 offset = offsets[blockIdx.x], first = starts[blockIdx.x], last = starts[blockIdx.x + 1];
  Counters<u32> counters(counts + offset, offsets[blockIdx.x + 1] - offset, shared_counts,
                         shared_size);
  const i64 stride = (i64)gridDim.y * blockDim.x;
  for (i64 run = (i64)blockIdx.y * blockDim.x + threadIdx.x; run * RUN < n_rows; run += stride) {
    Run<u32> keys;
    if (leading && (run + 1) * RUN <= n_rows) {  // it is not padded
      keys = load_run(leading, run);
    } else {
#pragma unroll
      for (int i = 0; i < RUN; i++) {
        const i64 row = run * RUN + i;
        keys.at[i] = row >= n_rows ? NO_ROW : leading ? leading[row] : 0u;
      }
    }
    u32 present = 0;
#pragma unroll
    for (int i = 0; i < RUN; i++) present |= (u32)(keys.at[i] != NO_ROW) << i;
    if (!present) continue;
    for (i64 j = first; j < last; j++) {
      const u32 size = sizes[attributes[j]];
      const Run<Code> digits = load_run(codes + attributes[j] * pitch, run);
#pragma unroll
      for (int i = 0; i < RUN; i++) keys.at[i] = keys.at[i] * size + (u32)digits.at[i];
    }
    const Run<u16> run_classes = load_run(classes, run);
#pragma unroll
    for (int i = 0; i < RUN; i++) {
      if (present >> i & 1) {
        counters.add(keys.at[i] * n_classes + run_classes.at[i], weight_of(weights, run * RUN + i));
      }
    }
  }
  counters.flush();
}

// counts[m * starts[n_attributes] + starts[a] + code] += weight, for the rows in each mask m.
//
// masks is (n_masks, n_words), with a bit for each row. blockIdx.x is m * n_attributes + a, so
// blocks that run together find their mask in L2. blockIdx.y and the threads stride over runs of
// rows, and read no code of a run that the mask leaves out. counts starts at zero.
template <class Code>
__global__ void count_masked(const Code* codes, i64 pitch, int n_attributes, const i64* starts,
                             const u64* masks, i64 n_words, const u32* weights, int shared_size,
                             u32* counts) {
  extern __shared__ u32 shared_counts[];
  const i64 mask = blockIdx.x / n_attributes, a = blockIdx.x % n_attributes;
  Counters<u32> counters(counts + mask * starts[n_attributes] + starts[a],
                         starts[a + 1] - starts[a], shared_counts, shared_size);
  const i64 stride = (i64)gridDim.y * blockDim.x;
  for (i64 run = (i64)blockIdx.y * blockDim.x + threadIdx.x; run * RUN < pitch; run += stride) {
    const u64 word = masks[mask * n_words + run * RUN / 64];
    const u32 present = (u32)(word >> (run * RUN % 64)) & ((1u << RUN) - 1);
    if (!present) continue;
    const Run<Code> values = load_run(codes + a * pitch, run);
#pragma unroll
    for (int i = 0; i < RUN; i++) {
      if (present >> i & 1) counters.add(values.at[i], weight_of(weights, run * RUN + i));
    }
  }
  counters.flush();
}
