"""The ``cuda`` backend: CUDA C++ kernels, compiled by NVRTC and launched through CuPy.

``common.cuh`` gives the shapes of the arrays that several kernels take.
"""
