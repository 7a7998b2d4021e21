"""Products on an NVIDIA GPU, against cuBLAS called directly."""

from spec import Goal, Race, Row, c, ours

BITS = {"bf16": 16, "f32": 32}


def square(dtype: str, side: int, target: float, route: str = "") -> Race:
    numbers = (BITS[dtype], side)
    environment = {"GPUMAT_ROUTE": route} if route else {}
    return Race(
        f"gpu/matmul/{route + '-' if route else ''}{dtype}-{side}",
        f"square {side} {dtype}" + (f", {route} kernel" if route else ""),
        ours("cuda", "typed_product", *numbers, **environment),
        [Goal(target, [c("cuBLAS", "cuda", "typed_product", *numbers)])],
    )


ROWS: list[Row] = [
    *(square(dtype, side, 0.98) for dtype in ("f32", "bf16") for side in (2048, 4096, 8192)),
    *(square("f32", side, 0.7, "portable") for side in (2048, 4096, 8192)),
    *(square("bf16", side, 0.45, "portable") for side in (2048, 4096, 8192)),
]
