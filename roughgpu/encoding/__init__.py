"""From a ``Source`` of raw columns to integer codes: roles, weights, bins and missing entries."""
