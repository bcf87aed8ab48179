"""The name by which voting knows transformed rows."""

from roughgpu.encoding.new_rows import NewRows

__all__ = ["NewRows"]
