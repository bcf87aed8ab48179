// Counts rows by value, class and leaf of a tree: route_rows, then count_leaves.

// keys[row] = class * n_leaves + leaf, or NO_ROW for an absent row and in the padding.
//
// One thread per entry of keys. The tree is as in trees.py, and nodes is (n_inner, 4). Null
// classes stand for zeros.
template <class Code>
__global__ void route_rows(const Code* codes, i64 pitch, i64 n_rows, const u32* sizes,
                           const i64* roots, int n_roots, const u32* nodes, u32 n_inner, int depth,
                           u32 n_leaves, const u16* classes, const u32* weights, u32* keys) {
  for (i64 row = thread_number(); row < pitch; row += thread_count()) {
    if (row >= n_rows || !weight_of(weights, row)) {
      keys[row] = NO_ROW;
      continue;
    }
    u32 node = 0;
    for (int j = 0; j < n_roots; j++) {
      node = node * sizes[roots[j]] + (u32)codes[roots[j] * pitch + row];
    }
    for (int level = 0; level < depth; level++) {
      const uint4 split = reinterpret_cast<const uint4*>(nodes)[node];
      const u32 code = (u32)codes[split.x * pitch + row];
      node = split.w + (split.y <= code && code <= split.z);
    }
    keys[row] = (classes ? classes[row] * n_leaves : 0u) + node - n_inner;
  }
}

// counts[offsets[j] + code * n_keys + keys[row]] += weight, for the codes of each attributes[j].
//
// blockIdx.x is j, and blockIdx.y and the threads stride over runs of rows, as in count_bins.
// counts starts at zero.
template <class Code>
__global__ void count_leaves(const Code* codes, i64 pitch, const i64* attributes,
                             const i64* offsets, const u32* keys, u32 n_keys, const u32* weights,
                             int shared_size, u32* counts) {
  extern __shared__ u32 shared_counts[];
  const i64 offset = offsets[blockIdx.x], stride = (i64)gridDim.y * blockDim.x;
  const Code* column = codes + attributes[blockIdx.x] * pitch;
  Counters<u32> counters(counts + offset, offsets[blockIdx.x + 1] - offset, shared_counts,
                         shared_size);
  for (i64 run = (i64)blockIdx.y * blockDim.x + threadIdx.x; run * RUN < pitch; run += stride) {
    const Run<u32> run_keys = load_run(keys, run);
    const Run<Code> digits = load_run(column, run);
#pragma unroll
    for (int i = 0; i < RUN; i++) {
      if (run_keys.at[i] != NO_ROW) {
        counters.add((u32)digits.at[i] * n_keys + run_keys.at[i],
                     weight_of(weights, run * RUN + i));
      }
    }
  }
  counters.flush();
}
