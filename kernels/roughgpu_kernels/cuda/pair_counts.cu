// Pair counts from cells: link_cells, then tally_cells.
//
// Both take three arrays that give each item a block, a class and a weight. The items of
// weight above zero are the cells.

// Makes items of the counters of a histogram by key and class. One thread per counter.
__global__ void label_histogram(i64 n_items, int n_classes, u32* blocks, u16* classes) {
  for (i64 i = thread_number(); i < n_items; i += thread_count()) {
    blocks[i] = (u32)(i / n_classes);
    classes[i] = (u16)(i % n_classes);
  }
}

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

// Adds to tally, which starts at zero, the fields of PairCounts in their order: pairs, outvoted,
// positive, errors, alone, cells, entropy. The last takes and gives, and wraps round on the way.
//
// One thread per item. Each cell walks its whole block, and the head speaks for the block.
__global__ void tally_cells(const u32* blocks, const u16* classes, const u32* weights,
                            i64 n_items, const u32* heads, const u32* following, int n_classes,
                            const i64* logarithms, int shared_size, u64* tally) {
  extern __shared__ u64 shared_tally[];
  const i64 outvoted = (i64)n_classes * n_classes, totals = outvoted + n_classes;
  Counters<u64> counters(tally, totals + 5, shared_tally, shared_size);
  u32 positive = 0, errors = 0, alone = 0, cells = 0;
  u64 entropy = 0;
  for (i64 i = thread_number(); i < n_items; i += thread_count()) {
    const u32 own = weights[i];
    if (!own) continue;
    const u32 head = heads[blocks[i]], p = classes[i];
    u32 size = 0, largest = 0;
    for (u32 cell = head; cell != NO_ROW; cell = following[cell]) {
      const u32 weight = weights[cell], q = classes[cell];
      size += weight;
      largest = max(largest, weight);
      if (p <= q) counters.add((i64)p * n_classes + q, (u64)own * weight);
    }
    if (own < largest) counters.add(outvoted + p, own);
    if (own == size) positive += size;
    if (i == head) errors += size - largest;
    if (own < size) entropy -= n_log_n(own, logarithms);
    if (own < size && i == head) entropy += n_log_n(size, logarithms);
    alone += size == 1;
    cells++;
  }
  if (positive) counters.add(totals, positive);
  if (errors) counters.add(totals + 1, errors);
  if (alone) counters.add(totals + 2, alone);
  if (cells) counters.add(totals + 3, cells);
  if (entropy) counters.add(totals + 4, entropy);
  counters.flush();
}
