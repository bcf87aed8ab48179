// Lists the rows of the mixed blocks by block, and measures how attributes split those blocks.
//
// It uses Terms and sums_of_counters from agreement.cu, and n_log_n from pair_counts.cu.

// Moves each block's cursor past its rows. Unless rows is null, it lists them at the cursor in
// unspecified order, each with number * n_classes + class in groups, which may wrap round.
//
// One thread per row. The first of a warp's lanes in one block moves the cursor for them all.
__global__ void list_blocks(const u32* numbers, i64 n_rows, const u16* classes, u32 n_classes,
                            u64* cursors, u32* rows, u32* groups) {
  for (i64 row = thread_number(); row - lane() < n_rows; row += thread_count()) {
    const u32 number = row < n_rows ? numbers[row] : NO_ROW;
    const u32 peers = __match_any_sync(ALL_LANES, number), leader = __ffs(peers) - 1;
    const bool leads = number != NO_ROW && lane() == leader;
    u32 place = leads ? (u32)atomicAdd(&cursors[number], (u64)__popc(peers)) : 0u;
    if (!rows) continue;
    place = __shfl_sync(ALL_LANES, place, leader) + __popc(peers & ((1u << lane()) - 1));
    if (number == NO_ROW) continue;
    rows[place] = (u32)row;
    groups[place] = number * n_classes + classes[row];
  }
}

// Adds the fields of Disorder for one block, given its rows by class.
__device__ __forceinline__ void add_disorder(const u32* by_class, u32 n_classes,
                                             const i64* logarithms, u64* sums) {
  u32 size = 0;
  u64 conflicts = 0;
  for (u32 q = 0; q < n_classes; q++) {
    conflicts += (u64)size * by_class[q];
    size += by_class[q];
  }
  if (!conflicts) return;
  sums[0] += size;
  sums[1] += conflicts;
  sums[2] += n_log_n(size, logarithms);
  for (u32 q = 0; q < n_classes; q++) {
    if (by_class[q] > 1) sums[2] -= n_log_n(by_class[q], logarithms);
  }
}

// A thread's sums of the Disorder of blocks or, if logarithms is null, of their terms of agreement.
struct Splits {
  const i64* logarithms;
  double scale;
  u32 n_values, n_classes;
  u64 disorder[3];
  Terms terms;

  // The threads of a thread block stride over the counters of some blocks, which lie by value,
  // block and class. The counters are changed.
  __device__ __forceinline__ void add(u32* counts, u32 n_blocks) {
    for (u32 i = threadIdx.x; i < (logarithms ? n_values * n_blocks : n_blocks); i += blockDim.x) {
      u32* counters = counts + i * n_classes;
      if (logarithms) {
        add_disorder(counters, n_classes, logarithms, disorder);
      } else {
        terms.add(sums_of_counters(counters, n_values, n_blocks * n_classes, n_classes), scale);
      }
    }
  }

  // Adds the sums of a warp to the (3,) totals. Every lane must call it.
  __device__ __forceinline__ void flush(u64* totals) {
    if (!logarithms) return terms.flush(totals);
#pragma unroll
    for (int i = 0; i < 3; i++) add_from_warp(&totals[i], disorder[i]);
  }
};

// The block whose rows are listed at a place.
__device__ __forceinline__ u32 block_at(const u64* ends, u32 n_blocks, u32 place) {
  u32 block = 0;
  for (u32 n = n_blocks; n > 1; n -= n / 2) {
    if (ends[block + n / 2 - 1] <= place) block += n / 2;
  }
  return block;
}

// Row j of the (n_candidates, 3) totals, zero at first, gets the Splits of candidates[j] in the
// listed blocks. rows and groups are from list_blocks, and ends are its cursors.
//
// blockIdx.x is j, and blockIdx.y is a share of the list. Shares are equally long, whatever the
// blocks are. A share is taken in tiles of blocks whose counters fit in shared memory. The threads
// stride over a tile's rows, and then over its counters.
//
// A block that is cut by an end of the share is a tile by itself, and is left to split_cut_blocks.
// Its counters are added to cut_counts[j, the share in which it starts], which is (n_candidates,
// n_shares, width) and zero at first.
template <class Code>
__global__ void split_blocks(const Code* codes, i64 pitch, const u32* rows, const u32* groups,
                             const u64* ends, u32 n_blocks, u32 share, const u32* weights,
                             u32 shared_size, const u32* sizes, const u32* candidates,
                             u32 n_classes, const i64* logarithms, double scale, i64 width,
                             u32* cut_counts, u64* totals) {
  extern __shared__ u32 shared_counts[];
  const Code* column = codes + candidates[blockIdx.x] * pitch;
  const u32 n_values = sizes[candidates[blockIdx.x]], tile = shared_size / (n_values * n_classes);
  const u32 share_start = blockIdx.y * share;
  const u32 share_stop = min(share_start + share, (u32)ends[n_blocks - 1]);
  const u32 last = block_at(ends, n_blocks, share_stop - 1);
  const u32 n_ended = last + (ends[last] == share_stop);
  Splits splits{logarithms, scale, n_values, n_classes, {}, {}};
  for (u32 first = block_at(ends, n_blocks, share_start), length; first <= last; first += length) {
    const u32 start = first ? (u32)ends[first - 1] : 0u;
    const bool is_cut = start < share_start || first == n_ended;
    length = is_cut ? 1u : min(tile, n_ended - first);
    const u32 stop = min((u32)ends[first + length - 1], share_stop), stride = length * n_classes;
    for (u32 i = threadIdx.x; i < n_values * stride; i += blockDim.x) shared_counts[i] = 0;
    __syncthreads();
#pragma unroll 4
    for (u32 i = max(start, share_start) + threadIdx.x; i < stop; i += blockDim.x) {
      const u32 counter = (u32)column[rows[i]] * stride + groups[i] - first * n_classes;
      atomicAdd(&shared_counts[counter], weight_of(weights, rows[i]));
    }
    __syncthreads();
    if (is_cut) {
      u32* counts = cut_counts + ((i64)blockIdx.x * gridDim.y + start / share) * width;
      for (u32 i = threadIdx.x; i < n_values * stride; i += blockDim.x) {
        if (shared_counts[i]) atomicAdd(&counts[i], shared_counts[i]);
      }
    } else {
      splits.add(shared_counts, length);
    }
    __syncthreads();
  }
  splits.flush(totals + 3 * (i64)blockIdx.x);
}

// Adds the Splits of the blocks that split_blocks has left in cut_counts. The grid is the same.
__global__ void split_cut_blocks(const u32* sizes, const u32* candidates, u32 n_classes,
                                 const i64* logarithms, double scale, i64 width, u32* cut_counts,
                                 u64* totals) {
  Splits splits{logarithms, scale, sizes[candidates[blockIdx.x]], n_classes, {}, {}};
  splits.add(cut_counts + ((i64)blockIdx.x * gridDim.y + blockIdx.y) * width, 1);
  splits.flush(totals + 3 * (i64)blockIdx.x);
}
