// counts[mask, set] += the weight of the rows in both, for the arrays of row_sets.py.
//
// One thread per mask, slice of the words and set, with the set varying fastest: a warp reads one
// word of a mask and a run of words of the sets. counts starts at zero.
__global__ void intersect(const u64* words, i64 n_words, i64 n_sets, const u32* weights,
                          const u32* shared, const u64* masks, i64 n_masks, i64 slice_words,
                          u64* counts) {
  const i64 n_slices = (n_words + slice_words - 1) / slice_words;
  for (i64 i = thread_number(); i < n_masks * n_slices * n_sets; i += thread_count()) {
    const i64 set = i % n_sets, slice = i / n_sets % n_slices, mask = i / n_sets / n_slices;
    u64 total = 0;
    for (i64 w = slice * slice_words; w < n_words && w < (slice + 1) * slice_words; w++) {
      u64 both = masks[mask * n_words + w];
      if (!both) continue;
      both &= words[w * n_sets + set];
      if (shared[w]) {
        total += (u64)__popcll(both) * shared[w];
        continue;
      }
      for (; both; both &= both - 1) total += weights[64 * w + __popcll((both - 1) & ~both)];
    }
    if (total) atomicAdd(&counts[mask * n_sets + set], total);
  }
}
