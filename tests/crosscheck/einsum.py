"""einsum and its plans against NumPy, on seeded random notation, shapes, strides and types."""

import ctypes as c
import sys

import gpumat as g
import numpy as np


class Layout(c.Structure):
    _fields_ = [("dtype", c.c_int), ("shape", g.Shape), ("strides_elems", c.c_int64 * 8)]


class Spec(c.Structure):
    _fields_ = [
        ("size_bytes", c.c_uint32),
        ("notation", c.c_char_p),
        ("operands", c.POINTER(Layout)),
        ("operand_count", c.c_size_t),
        ("result", Layout),
    ]


def pick(letters: str, most: int, replace: bool) -> str:
    count = min(int(rng.integers(most + 1)), len(letters))
    return "".join(rng.choice(list(letters), count, replace)) if count else ""


def random_problem() -> tuple[str, list[list[int]]]:
    """The notation, and the operands' shapes."""
    letters = "ijkAZbc"[: rng.integers(1, 8)]
    sizes = [0, *[1, 2, 2, 3, 3, 4, 5, 7] * 6] if rng.random() < 0.7 else [2, 5, 9, 12]
    extent = {letter: int(rng.choice(sizes)) for letter in letters + "01"}
    has_ellipsis = rng.random() < 0.25
    terms, shapes = [], []
    for _ in range(rng.choice([1, 2, 2, 2, 3, 3, 4, 5, 10])):
        term = axes = pick(letters, 4, rng.random() < 0.2)
        if has_ellipsis and rng.random() < 0.7:
            at = rng.integers(len(term) + 1)
            axes = term[:at] + "10"[rng.integers(3) :] + term[at:]
            term = term[:at] + "..." + term[at:]
        broadcast = pick(letters + "01", 2, False) if rng.random() < 0.2 else ""
        terms.append(term)
        shapes.append([1 if axis in broadcast else extent[axis] for axis in axes])
    notation = ", ".join(terms)
    if rng.random() < 0.75 or len(letters) > 5:
        kept = pick("".join(sorted(set(notation) & set(letters))), 4, False)
        at = rng.integers(len(kept) + 1)
        notation += " -> " + kept[:at] + "..." * has_ellipsis + kept[at:]
    return notation, shapes


def run_planned(notation: bytes, operands: list[g.Array], result: g.Array) -> None:
    *given, wanted = (g.value(Layout, "array_layout", a) for a in (*operands, result))
    layouts = (Layout * len(given))(*given)
    spec = Spec(c.sizeof(Spec), notation, layouts, len(given), wanted)
    plan = g.make("einsum_plan", g.runtime, c.byref(spec))
    g.call("einsum_run", g.stream, plan, g.args(*operands), result)
    g.value(None, "plan_destroy", plan)


rng = np.random.default_rng(6)
trials = int(sys.argv[2]) if len(sys.argv) > 2 else 3000
types = ["f2", "f4", "f8", "c8", "c16"]
for trial in range(trials):
    notation, shapes = random_problem()
    usual = str(rng.choice(types))
    hosts = [g.random_view(rng, s, usual if trial % 5 else str(rng.choice(types))) for s in shapes]
    if trial % 3 == 0:
        hosts = [host.copy() for host in hosts]
    exact = np.einsum(notation, *(host.astype("c16") for host in hosts), optimize=len(hosts) > 2)
    scale = np.einsum(notation, *(abs(host.astype("c16")) for host in hosts), optimize=True)

    told = g.Shape()
    listed = (g.Shape * len(shapes))(*map(g.shape, shapes))
    g.call("einsum_shape", notation.encode(), listed, len(shapes), c.byref(told))
    assert tuple(told.extent[: told.rank]) == exact.shape, notation

    dtype = np.result_type(*hosts, "f2" if np.all(scale < 6e4) else "f4")
    operands = [g.upload(host) for host in hosts]
    result = g.upload(g.random_view(rng, exact.shape, dtype))
    if trial % 2:
        run_planned(notation.encode(), operands, result)
    else:
        g.call("einsum", g.stream, notation.encode(), g.args(*operands), result)
    limits = np.finfo(dtype)
    unit = float(limits.eps) * (1 if dtype == "f2" else 16)
    is_close = abs(result.download() - exact) <= unit * scale + float(limits.smallest_subnormal)
    assert np.all(is_close), f"trial {trial}: '{notation}' of {shapes} to {dtype}"
print(f"{trials} passed, 0 failed")
