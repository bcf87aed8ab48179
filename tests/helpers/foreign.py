"""Stand-ins for the GPU objects of cuDF, PyTorch and JAX, with just what their docs promise."""

from types import SimpleNamespace

import pandas as pd
import pyarrow as pa


class Interface:
    """An array that has only ``__cuda_array_interface__``, as Numba's have."""

    def __init__(self, array):
        self._array, self.shape = array, array.shape
        self.__cuda_array_interface__ = array.__cuda_array_interface__


class Tensor:
    """Like PyTorch's, it exports nothing while it requires gradients. CuPy refuses bfloat16."""

    def __init__(self, array, requires_grad=False, dtype=None):
        self._array, self.shape, self.__dlpack_device__ = (
            array,
            array.shape,
            array.__dlpack_device__,
        )
        self.requires_grad, self.dtype = requires_grad, dtype or f"torch.{array.dtype}"

    def detach(self):
        return Tensor(self._array, False, self.dtype)

    def float(self):
        return Tensor(self._array.astype("float32"), self.requires_grad)

    def __getitem__(self, index):
        return Tensor(self._array[index], self.requires_grad, self.dtype)

    def __dlpack__(self, **options):
        if self.requires_grad or "bfloat16" in self.dtype:
            raise BufferError("this tensor cannot be exported")
        return self._array.__dlpack__(**options)

    @property
    def __cuda_array_interface__(self):
        if self.requires_grad:
            raise RuntimeError("this tensor requires gradients")
        return self._array.__cuda_array_interface__


class _OfCudf:
    __module__ = "cudf.core"

    def __init__(self, cells):
        self._cells, self.shape = cells, cells.shape

    def __len__(self):
        return len(self._cells)

    def __array__(self, *_, **__):
        raise TypeError("cuDF makes no implicit copy on the host")


class Series(_OfCudf):
    """Only dates and distinct values may come to the host, unless ``to_arrow`` is called."""

    iloc = None

    @property
    def dtype(self):
        return getattr(self._cells.dtype, "numpy_dtype", self._cells.dtype)

    @property
    def null_count(self):
        return int(self._cells.isna().sum())

    @property
    def cat(self):
        codes = self._cells.cat.codes.astype("Int64")
        nullable = Series(codes.mask(codes < 0).astype("UInt16"))
        return SimpleNamespace(codes=nullable, categories=Series(self._cells.cat.categories))

    def astype(self, dtype):
        return Series(self._cells.astype(dtype.capitalize()))

    def fillna(self, value):
        return Series(self._cells.fillna(value))

    def isna(self):
        return Series(self._cells.isna())

    def factorize(self):
        codes, values = self._cells.factorize()
        return Series(pd.Series(codes)).to_cupy(), Series(values)

    def to_cupy(self):
        import cupy

        if self.null_count:
            raise ValueError("the column must have no nulls")
        return cupy.asarray(self._cells.to_numpy(self.dtype))

    def to_arrow(self):
        return pa.array(self._cells)

    def to_pandas(self):
        assert self.dtype.kind == "M" or self._cells.is_unique
        return self._cells


class Frame(_OfCudf):
    @property
    def columns(self):
        return self._cells.columns

    @columns.setter
    def columns(self, names):
        self._cells.columns = names

    @property
    def iloc(self):
        return _Positions(self._cells)

    def copy(self, deep):
        return Frame(self._cells.copy(deep))

    def __setitem__(self, name, column):
        self._cells[name] = column


class _Positions:
    def __init__(self, cells):
        self._cells = cells

    def __getitem__(self, index):
        part = self._cells.iloc[index]
        return Frame(part) if part.ndim == 2 else Series(part)
