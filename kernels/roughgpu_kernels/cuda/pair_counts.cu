// Pair counts from groups. Each item has a block, a class and a weight, and is a group if that is
// above zero. The items are either rows, chained by link_groups, or the counters of histograms.

// Chains the groups of each block, from heads[block] through following[group].
//
// One thread per item. heads starts at NO_ROW. The order of a chain is unspecified, and nothing
// follows a chain until the next launch.
__global__ void link_groups(const u32* blocks, const u32* weights, i64 n_items, u32* heads,
                           u32* following) {
  for (i64 i = thread_number(); i < n_items; i += thread_count()) {
    if (weights[i]) following[i] = atomicExch(&heads[blocks[i]], (u32)i);
  }
}

constexpr int FRACTION_BITS = 26, TABLE_BITS = 12;

// As in entropy.py.
__device__ __forceinline__ u64 n_log_n(u32 n, const i64* logarithms) {
  int shift = 0;
  while (n >> shift >> TABLE_BITS) shift++;
  const u32 leading = n >> shift;
  const i64 low = logarithms[leading];
  const i64 between = (logarithms[leading + 1] - low) * (n - (leading << shift)) >> shift;
  return n * (low + between + ((i64)shift << FRACTION_BITS));
}

// tallies is (n_subsets, n_classes * (n_classes + 1) + 7), zero at first. Adds to its row j the
// fields of PairCounts in order, and the rows. entropy may wrap round before its last term.
//
// blockIdx.x is j, whose items lie from offsets[j] to offsets[j + 1]. blockIdx.y and the threads
// stride over those that also lie from first to stop. If blocks is null, the items are counters by
// key and class, and classes, heads and following are not read. Each group walks its whole block,
// and the first adds the block's terms.
__global__ void tally_groups(const u32* weights, const i64* offsets, const u32* blocks,
                            const u16* classes, const u32* heads, const u32* following, i64 first,
                            i64 stop, int n_classes, const i64* logarithms, int shared_size,
                            u64* tallies) {
  extern __shared__ u64 shared_tally[];
  const i64 outvoted = (i64)n_classes * n_classes, totals = outvoted + n_classes;
  Counters<u64> counters(tallies + blockIdx.x * (totals + 7), totals + 7, shared_tally,
                         shared_size);
  u32 positive = 0, errors = 0, alone = 0, groups = 0, rows = 0;
  u64 entropy = 0, impurity = 0;
  first = max(first, offsets[blockIdx.x]) + (i64)blockIdx.y * blockDim.x + threadIdx.x;
  stop = min(stop, offsets[blockIdx.x + 1]);
  for (i64 i = first; i < stop; i += (i64)gridDim.y * blockDim.x) {
    const u32 group_size = weights[i];
    if (!group_size) continue;
    const u32 p = blocks ? classes[i] : (u32)i % n_classes;
    const u32 head = blocks ? heads[blocks[i]] : (u32)i - p;
    const u32 end = blocks ? NO_ROW : head + n_classes;
    u32 size = 0, largest = 0;
    u64 squares = 0;
    bool is_first = false;
    for (u32 group = head; group != end; group = blocks ? following[group] : group + 1) {
      const u32 weight = weights[group], q = blocks ? classes[group] : group - head;
      is_first |= !size && group == i;
      size += weight;
      squares += (u64)weight * weight;
      largest = max(largest, weight);
      if (weight && p <= q) counters.add((i64)p * n_classes + q, (u64)group_size * weight);
    }
    if (group_size < largest) counters.add(outvoted + p, group_size);
    if (group_size == size) positive += size;
    if (is_first) errors += size - largest;
    if (group_size < size) entropy -= n_log_n(group_size, logarithms);
    if (group_size < size && is_first) {
      entropy += n_log_n(size, logarithms);
      impurity += (u64)((double)((u64)size * size - squares) / (size - 1) * (1 << FRACTION_BITS));
    }
    alone += size == 1;
    groups++;
    rows += group_size;
  }
  if (positive) counters.add(totals, positive);
  if (errors) counters.add(totals + 1, errors);
  if (alone) counters.add(totals + 2, alone);
  if (groups) counters.add(totals + 3, groups);
  if (entropy) counters.add(totals + 4, entropy);
  if (impurity) counters.add(totals + 5, impurity);
  if (rows) counters.add(totals + 6, rows);
  counters.flush();
}
