"""Each index map stated slowly, one element at a time. Shares nothing with `opconv.layouts`."""

from math import gcd, lcm

import numpy as np


def ceil(a, b):
    return (a + b - 1) // b


def matrix_map(private, shape, C0):
    *B, R, K = shape
    if private.startswith("FRACTAL_NZ"):
        tiles, place = (ceil(K, C0), ceil(R, 16), 16, C0), lambda r, k: (k // C0, r // 16, r % 16, k % C0)
    elif private == "FRACTAL_ZZ":
        tiles, place = (ceil(R, C0), ceil(K, C0), C0, C0), lambda r, k: (r // C0, k // C0, r % C0, k % C0)
    else:
        tiles, place = (ceil(R, C0), ceil(K, 16), 16, C0), lambda r, k: (r // C0, k // 16, k % 16, r % C0)
    return (*B, *tiles), lambda index: (*index[:-2], *place(*index[-2:]))


def grouped_map(N, C, D, H, W, C0, g):
    Ng = N // g
    E = min(g, lcm(C0 // gcd(C, C0), 16 // gcd(Ng, 16)))
    G, C1, N1 = ceil(g, E), ceil(E * C, C0), ceil(E * Ng, 16)

    def place(n, c, d, h, w):
        q = n // Ng
        e = q % E
        column, row = e * C + c, e * Ng + n % Ng
        return ((((q // E * D + d) * C1 + column // C0) * H + h) * W + w, row // 16, row % 16, column % C0)

    return (G * D * C1 * H * W, N1, 16, C0), place


def named_map(private, N, C, D, H, W, C0, g):
    C1, N1 = ceil(C, C0), ceil(N, 16)
    match private:
        case "NC1HWC0" | "NC1HWC0_C04":
            return (N, C1, H, W, C0), lambda n, c, d, h, w: (n, c // C0, h, w, c % C0)
        case "NDC1HWC0":
            return (N, D, C1, H, W, C0), lambda n, c, d, h, w: (n, d, c // C0, h, w, c % C0)
        case "C1HWNCoC0":
            return (C1, H, W, N, C0, C0), lambda n, c, d, h, w: (c // C0, h, w, n, c % C0, c % C0)
        case "C1HWC0":
            return (ceil(N, C0), H, W, C0), lambda n, c, d, h, w: (n // C0, h, w, n % C0)
        case "FRACTAL_Z" | "FRACTAL_Z_3D":
            return grouped_map(N, C, D, H, W, C0, g)
        case "FRACTAL_Z_3D_TRANSPOSE":
            shape, place = grouped_map(C, N, D, H, W, C0, 1)
            return shape, lambda n, c, d, h, w: place(c, n, d, h, w)
        case "FRACTAL_Z_C04":
            return (ceil(4 * H * W, C0), N1, 16, C0), lambda n, c, d, h, w: (
                ((h * W + w) * 4 + c) // C0, n // 16, n % 16, ((h * W + w) * 4 + c) % C0
            )  # fmt: skip
        case "FRACTAL_Z_WINO":
            return (C1, N1, 2, H * W, 8, C0), lambda n, c, d, h, w: (
                c // C0, n // 16, n % 16 // 8, h * W + w, n % 8, c % C0
            )  # fmt: skip
    raise AssertionError(private)


def index_map(plain, private, shape, c0, groups):
    """The storage shape, and a function from a logical index to its place in storage."""
    if plain == "ND" or private.startswith(("FRACTAL_NZ", "FRACTAL_ZZ")):
        return matrix_map(private, shape, c0)
    extents = dict(zip(plain, shape, strict=True))
    stored_shape, place = named_map(private, *(extents.get(axis, 1) for axis in "NCDHW"), c0, groups)
    return stored_shape, lambda index: place(*(index[plain.index(a)] if a in plain else 0 for a in "NCDHW"))


def pack(array, plain, private, c0, groups=1, padding=0):
    """The stored array, with every byte of padding set to `padding`."""
    stored_shape, place = index_map(plain, private, array.shape, c0, groups)
    logical = np.frombuffer(array.tobytes(), np.uint8).reshape(*array.shape, array.itemsize)
    stored = np.full((*stored_shape, array.itemsize), padding, np.uint8)
    for index in np.ndindex(array.shape):
        stored[place(index)] = logical[index]
    return stored.reshape(-1).view(array.dtype).reshape(stored_shape)


def random_bits(shape, dtype, seed=0):
    """Every bit pattern is likely, NaN payloads included."""
    size = int(np.prod(shape)) * np.dtype(dtype).itemsize
    return np.random.default_rng(seed).integers(256, size=size, dtype=np.uint8).view(dtype).reshape(shape)


def assert_same_bits(actual, expected):
    assert (actual.shape, actual.dtype) == (expected.shape, expected.dtype)
    assert np.array_equal(*(np.frombuffer(array.tobytes(), np.uint8) for array in (actual, expected)))
