// Numbers the mixed blocks, lists their rows by block, and measures how attributes split them.

constexpr u32 NUMBERED = 1u << 31;  // classes are below this, and numbers are below half of it

// slots[key] ends as NO_ROW if no row has the key, as their class if they have one, and otherwise
// as NUMBERED plus a number of its own, in unspecified order. totals[0] counts those numbers.
//
// One thread per row. slots starts at NO_ROW, and totals at zero. One thread wins the exchange of a
// class for NUMBERED, and only it writes the slot after that.
__global__ void find_mixed(const u64* keys, i64 n_rows, const u16* classes, u32* slots,
                           u64* totals) {
  for (i64 row = thread_number(); row < n_rows; row += thread_count()) {
    if (keys[row] == NO_KEY) continue;
    u32* slot = &slots[keys[row]];
    u32 held = peek(slot);
    if (held == NO_ROW) held = atomicCAS(slot, NO_ROW, (u32)classes[row]);
    if (held < NUMBERED && held != classes[row] && atomicCAS(slot, held, NUMBERED) == held) {
      atomicOr(slot, (u32)atomicAdd(&totals[0], 1ull));
    }
  }
}

// numbers[row] = the number of the row's block, or NO_ROW if that is not mixed. totals[1] counts
// the rows that have a number. One thread per row.
__global__ void read_mixed(const u64* keys, i64 n_rows, const u32* slots, u32* numbers,
                           u64* totals) {
  u32 count = 0;
  for (i64 row = thread_number(); row < n_rows; row += thread_count()) {
    const u32 held = keys[row] == NO_KEY ? NO_ROW : slots[keys[row]];
    const bool is_mixed = held != NO_ROW && held >= NUMBERED;
    numbers[row] = is_mixed ? held - NUMBERED : NO_ROW;
    count += is_mixed;
  }
  add_from_warp(&totals[1], count);
}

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

// Row j of the (n_candidates, 3) totals, zero at first, gets the Disorder that candidates[j] leaves
// in the listed blocks or, if logarithms is null, the terms of its test of agreement.
//
// rows and groups are from list_blocks, and ends are its cursors. blockIdx.x is j, and blockIdx.y
// strides over tiles of blocks, whose counters by value, block and class fit in shared memory. The
// threads stride over a tile's rows, and then over its counters, which never reach global memory.
template <class Code>
__global__ void split_blocks(const Code* codes, i64 pitch, const u32* sizes, const u32* candidates,
                             const u32* rows, const u32* groups, const u64* ends, u32 n_blocks,
                             u32 n_classes, const u32* weights, const i64* logarithms, double scale,
                             u32 shared_size, u64* totals) {
  extern __shared__ u32 shared_counts[];
  const Code* column = codes + candidates[blockIdx.x] * pitch;
  const u32 n_values = sizes[candidates[blockIdx.x]];
  const u32 tile = min(shared_size / (n_values * n_classes), (n_blocks - 1) / gridDim.y + 1);
  u64 disorder[3] = {};
  Terms terms = {};
  for (u32 first = blockIdx.y * tile; first < n_blocks; first += gridDim.y * tile) {
    const u32 length = min(tile, n_blocks - first), stride = length * n_classes;
    for (u32 i = threadIdx.x; i < n_values * stride; i += blockDim.x) shared_counts[i] = 0;
    __syncthreads();
    const u32 stop = (u32)ends[first + length - 1];
#pragma unroll 4
    for (u32 i = (first ? (u32)ends[first - 1] : 0u) + threadIdx.x; i < stop; i += blockDim.x) {
      const u32 counter = (u32)column[rows[i]] * stride + groups[i] - first * n_classes;
      atomicAdd(&shared_counts[counter], weight_of(weights, rows[i]));
    }
    __syncthreads();
    for (u32 i = threadIdx.x; i < (logarithms ? n_values * length : length); i += blockDim.x) {
      u32* counters = shared_counts + i * n_classes;
      if (logarithms) {
        add_disorder(counters, n_classes, logarithms, disorder);
      } else {
        terms.add(sums_of_counters(counters, n_values, stride, n_classes), scale);
      }
    }
    __syncthreads();
  }
  totals += 3 * (i64)blockIdx.x;
  if (!logarithms) return terms.flush(totals);
#pragma unroll
  for (int i = 0; i < 3; i++) add_from_warp(&totals[i], disorder[i]);
}
