"""Casts and sums of each type on a GPU, against a copy that moves as many bytes."""

from spec import Goal, Race, Row, c, ours

COUNT = 64 << 20
# In the order of gpumat_dtype, which starts at 1.
BYTES = {"bool": 1, "i8": 1, "i16": 2, "i32": 4, "i64": 8, "u8": 1, "u16": 2, "u32": 4, "u64": 8}
BYTES |= {"f16": 2, "bf16": 2, "f32": 4, "f64": 8, "complex64": 8, "complex128": 16}
NUMBERS = {dtype: number for number, dtype in enumerate(BYTES, 1)}
CASTS = [
    *(("f32", dtype) for dtype in ("f16", "bf16", "f64", "i8", "i32", "complex64")),
    *((dtype, "f32") for dtype in ("f16", "bf16", "f64", "u8", "i64")),
    ("complex64", "complex128"),
]


def near_a_copy(moved_bytes: int) -> list[Goal]:
    """A copy moves each of its bytes twice."""
    return [Goal(0.8, [c("device copy", "cuda", "device_copy", moved_bytes // 2)])]


def cast(source: str, target: str) -> Race:
    return Race(
        f"gpu/cast-{source}-{target}",
        f"cast of 64 M {source} to {target}",
        ours("cuda", "cast", COUNT, NUMBERS[source], NUMBERS[target]),
        near_a_copy(COUNT * (BYTES[source] + BYTES[target])),
    )


def total(dtype: str) -> Race:
    """Each type has as many bytes, which are several times what a GPU's cache holds."""
    count = 4 * COUNT // BYTES[dtype]
    return Race(
        f"gpu/sum-{dtype}",
        f"sum of {count >> 20} M {dtype}",
        ours("cuda", "typed_sum", count, NUMBERS[dtype]),
        near_a_copy(4 * COUNT),
    )


ROWS: list[Row] = [
    *(cast(*pair) for pair in CASTS),
    *(total(dtype) for dtype in ("u8", "i16", "i32", "i64", "f16", "bf16", "f64", "complex64")),
]
