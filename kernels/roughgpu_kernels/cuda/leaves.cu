// Counts rows by value, class and leaf of a tree: route_rows, then count_leaves.

constexpr int ROUTED = 4;

// keys[row] = class * n_leaves + leaf, or NO_ROW for an absent row and in the padding.
//
// A block takes ROUTED * blockDim.x entries of keys at a time, and each thread every blockDim.x-th.
// A row's next load depends on its last, so a thread's rows go down the tree together, and their
// loads overlap. The tree is as in trees.py, and nodes is (n_inner, 4). Null classes are zeros.
template <class Code>
__global__ void route_rows(const Code* codes, i64 pitch, i64 n_rows, const u32* sizes,
                           const i64* roots, int n_roots, const u32* nodes, u32 n_inner, int depth,
                           u32 n_leaves, const u16* classes, const u32* weights, u32* keys) {
  for (i64 first = (i64)ROUTED * blockIdx.x * blockDim.x + threadIdx.x; first < pitch;
       first += ROUTED * thread_count()) {
    u32 rows[ROUTED], node[ROUTED];
#pragma unroll
    for (int i = 0; i < ROUTED; i++) {
      rows[i] = (u32)min(first + i * blockDim.x, n_rows - 1);  // the last row stands in for padding
      node[i] = 0;
    }
    for (int j = 0; j < n_roots; j++) {
      const Code* column = codes + roots[j] * pitch;
      const u32 size = sizes[roots[j]];
#pragma unroll
      for (int i = 0; i < ROUTED; i++) node[i] = node[i] * size + (u32)column[rows[i]];
    }
    for (int level = 0; level < depth; level++) {
#pragma unroll
      for (int i = 0; i < ROUTED; i++) {
        const uint4 split = reinterpret_cast<const uint4*>(nodes)[node[i]];
        const u32 code = (u32)codes[split.x * pitch + rows[i]];
        node[i] = split.w + (split.y <= code && code <= split.z);
      }
    }
#pragma unroll
    for (int i = 0; i < ROUTED; i++) {
      const u32 key = (classes ? classes[rows[i]] * n_leaves : 0u) + node[i] - n_inner;
      node[i] = weight_of(weights, rows[i]) ? key : NO_ROW;
    }
#pragma unroll
    for (int i = 0; i < ROUTED; i++) {
      const i64 row = first + i * blockDim.x;
      if (row < pitch) keys[row] = row < n_rows ? node[i] : NO_ROW;
    }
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
