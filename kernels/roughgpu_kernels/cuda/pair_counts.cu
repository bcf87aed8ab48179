// Pair counts from cells. Each item has a block, a class and a weight, and is a cell if that is
// above zero. The items are either rows, chained by link_cells, or the counters of histograms.

// Chains the cells of each block, from heads[block] through following[cell].
//
// One thread per item. heads starts at NO_ROW. The order of a chain is unspecified, and nothing
// follows a chain until the next launch.
__global__ void link_cells(const u32* blocks, const u32* weights, i64 n_items, u32* heads,
                           u32* following) {
  for (i64 i = thread_number(); i < n_items; i += thread_count()) {
    if (weights[i]) following[i] = atomicExch(&heads[blocks[i]], (u32)i);
  }
}

// As in entropy.py.
__device__ __forceinline__ u64 n_log_n(u32 n, const i64* logarithms) {
  constexpr int FRACTION_BITS = 26, TABLE_BITS = 12;
  int shift = 0;
  while (n >> shift >> TABLE_BITS) shift++;
  const u32 leading = n >> shift;
  const i64 low = logarithms[leading];
  const i64 between = (logarithms[leading + 1] - low) * (n - (leading << shift)) >> shift;
  return n * (low + between + ((i64)shift << FRACTION_BITS));
}

// Adds to line j of tallies, which starts at zero, the fields of PairCounts in their order, and the
// rows. entropy takes and gives, and wraps round on the way.
//
// blockIdx.x is j, whose items lie from offsets[j] to offsets[j + 1]. blockIdx.y and the threads
// stride over those that also lie from first to stop. If blocks is null, the items are counters by
// key and class, and classes, heads and following are not read. Each cell walks its whole block,
// and the first speaks for the block.
__global__ void tally_cells(const u32* weights, const i64* offsets, const u32* blocks,
                            const u16* classes, const u32* heads, const u32* following, i64 first,
                            i64 stop, int n_classes, const i64* logarithms, int shared_size,
                            u64* tallies) {
  extern __shared__ u64 shared_tally[];
  const i64 outvoted = (i64)n_classes * n_classes, totals = outvoted + n_classes;
  Counters<u64> counters(tallies + blockIdx.x * (totals + 6), totals + 6, shared_tally,
                         shared_size);
  u32 positive = 0, errors = 0, alone = 0, cells = 0, rows = 0;
  u64 entropy = 0;
  first = max(first, offsets[blockIdx.x]) + (i64)blockIdx.y * blockDim.x + threadIdx.x;
  stop = min(stop, offsets[blockIdx.x + 1]);
  for (i64 i = first; i < stop; i += (i64)gridDim.y * blockDim.x) {
    const u32 own = weights[i];
    if (!own) continue;
    const u32 p = blocks ? classes[i] : (u32)i % n_classes;
    const u32 head = blocks ? heads[blocks[i]] : (u32)i - p;
    const u32 end = blocks ? NO_ROW : head + n_classes;
    u32 size = 0, largest = 0;
    bool speaks = false;
    for (u32 cell = head; cell != end; cell = blocks ? following[cell] : cell + 1) {
      const u32 weight = weights[cell], q = blocks ? classes[cell] : cell - head;
      speaks |= !size && cell == i;
      size += weight;
      largest = max(largest, weight);
      if (weight && p <= q) counters.add((i64)p * n_classes + q, (u64)own * weight);
    }
    if (own < largest) counters.add(outvoted + p, own);
    if (own == size) positive += size;
    if (speaks) errors += size - largest;
    if (own < size) entropy -= n_log_n(own, logarithms);
    if (own < size && speaks) entropy += n_log_n(size, logarithms);
    alone += size == 1;
    cells++;
    rows += own;
  }
  if (positive) counters.add(totals, positive);
  if (errors) counters.add(totals + 1, errors);
  if (alone) counters.add(totals + 2, alone);
  if (cells) counters.add(totals + 3, cells);
  if (entropy) counters.add(totals + 4, entropy);
  if (rows) counters.add(totals + 5, rows);
  counters.flush();
}
