"""Filters beside OpenCV, and the example's ResNet-18 beside ONNX Runtime. All weights are random,
and each batch norm is already folded into its convolution."""

import os
from collections.abc import Callable
from typing import Any

from spec import Call, Goal, Race, Row, Setup, ours, python

UHD = (2160, 3840)
Layer = Callable[[Any, int, int, int, int], Any]  # of x, inputs, outputs, taps and stride


def opencv_and_images(rows: int, columns: int) -> tuple[Any, Any, Any]:
    import cv2
    import numpy as np

    cv2.setNumThreads(int(os.environ["GPUMAT_THREADS"]))
    image, output = np.random.default_rng(0).random((2, rows, columns), np.float32)
    return cv2, image, output


def opencv_gaussian(rows: int, columns: int, radius: int) -> Call:
    cv2, image, output = opencv_and_images(rows, columns)
    return lambda: cv2.GaussianBlur(image, (2 * radius + 1,) * 2, radius / 4, output)


def opencv_correlate(rows: int, columns: int, taps: int) -> Call:
    cv2, image, output = opencv_and_images(rows, columns)
    weights = image[:taps, :taps].copy()
    return lambda: cv2.filter2D(image, -1, weights, output)


def residual_blocks(x: Any, layer: Layer, relu: Callable[..., Any], add: Callable[..., Any]) -> Any:
    inputs = 64
    for outputs in (64, 64, 128, 128, 256, 256, 512, 512):
        stride = outputs // inputs
        y = layer(relu(layer(x, inputs, outputs, 3, stride)), outputs, outputs, 3, 1)
        x = relu(add(y, layer(x, inputs, outputs, 1, 2) if stride == 2 else x))
        inputs = outputs
    return x


def onnx_resnet(images: int) -> Call:
    import numpy as np
    import onnxruntime
    from onnx import TensorProto, helper, numpy_helper

    rng = np.random.default_rng(0)
    nodes: list[Any] = []
    tensors: list[Any] = []

    def tensor(*shape: int) -> str:
        values = rng.uniform(-2, 2, shape) / np.sqrt(np.prod(shape[1:]))
        tensors.append(numpy_helper.from_array(values.astype("f4"), f"t{len(tensors)}"))
        return f"t{len(tensors) - 1}"

    def node(kind: str, *inputs: str, **attributes: Any) -> str:
        nodes.append(helper.make_node(kind, inputs, [f"n{len(nodes)}"], **attributes))
        return f"n{len(nodes) - 1}"

    def layer(x: str, inputs: int, outputs: int, taps: int, stride: int) -> str:
        weights, bias = tensor(outputs, inputs, taps, taps), tensor(outputs)
        return node("Conv", x, weights, bias, strides=[stride] * 2, pads=[taps // 2] * 4)

    x = node("Relu", layer("images", 3, 64, 7, 2))
    x = node("MaxPool", x, kernel_shape=[3, 3], strides=[2, 2], pads=[1] * 4)
    x = residual_blocks(x, layer, lambda y: node("Relu", y), lambda a, b: node("Add", a, b))
    x = node("Flatten", node("GlobalAveragePool", x))
    x = node("Gemm", x, tensor(1000, 512), tensor(1000), transB=1)

    given = {"images": rng.uniform(-1, 1, (images, 3, 224, 224)).astype("f4")}
    first = helper.make_tensor_value_info("images", TensorProto.FLOAT, given["images"].shape)
    last = helper.make_tensor_value_info(x, TensorProto.FLOAT, (images, 1000))
    graph = helper.make_graph(nodes, "resnet18", [first], [last], tensors)
    model = helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", 17)])
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = int(os.environ["GPUMAT_THREADS"])
    session = onnxruntime.InferenceSession(model.SerializeToString(), options)
    return lambda: session.run(None, given)


def torch_on_gpu() -> Any:
    """With cuDNN's best algorithm, and f32 that is not rounded to TF32."""
    import torch

    torch.backends.cudnn.benchmark, torch.backends.cudnn.allow_tf32 = True, False
    return torch


def gpu_images(*shape: int, bits: int = 32) -> Any:
    torch = torch_on_gpu()
    values = torch.rand(shape, device="cuda", dtype=torch.float16 if bits == 16 else torch.float32)
    return values.contiguous(memory_format=torch.channels_last)


def torch_gaussian(rows: int, columns: int, radius: int) -> tuple[Call, Call]:
    torch, x = torch_on_gpu(), gpu_images(1, 1, rows, columns)
    conv, line = torch.nn.functional.conv2d, gpu_images(1, 1, 1, 2 * radius + 1)
    column = line.transpose(2, 3)
    return lambda: conv(
        conv(x, column, padding="same"), line, padding="same"
    ), torch.cuda.synchronize


def torch_correlate(rows: int, columns: int, taps: int) -> tuple[Call, Call]:
    torch, x, w = torch_on_gpu(), gpu_images(1, 1, rows, columns), gpu_images(1, 1, taps, taps)
    return lambda: torch.nn.functional.conv2d(x, w, padding="same"), torch.cuda.synchronize


def torch_conv(bits: int, images: int, side: int, channels: int, groups: int) -> tuple[Call, Call]:
    torch, x = torch_on_gpu(), gpu_images(images, channels, side, side, bits=bits)
    conv, w = torch.nn.functional.conv2d, gpu_images(channels, channels // groups, 3, 3, bits=bits)
    return lambda: conv(x, w, padding=1, groups=groups), torch.cuda.synchronize


def torch_max_pool(images: int, side: int, channels: int) -> tuple[Call, Call]:
    torch, x = torch_on_gpu(), gpu_images(images, channels, side, side)
    return lambda: torch.nn.functional.max_pool2d(x, 3, 2, 1), torch.cuda.synchronize


def torch_resnet(images: int) -> tuple[Call, Call]:
    torch, given = torch_on_gpu(), gpu_images(images, 3, 224, 224)
    f, classifier = torch.nn.functional, torch.rand(1000, 512, device="cuda")
    made: list[tuple[Any, Any]] = []

    def run() -> Any:
        used = 0

        def layer(x: Any, inputs: int, outputs: int, taps: int, stride: int) -> Any:
            nonlocal used
            if used == len(made):
                weights = (gpu_images(outputs, inputs, taps, taps) - 0.5) * 4 / taps / inputs**0.5
                made.append((weights, torch.rand(outputs, device="cuda")))
            used += 1
            return f.conv2d(x, *made[used - 1], stride, taps // 2)

        x = f.max_pool2d(layer(given, 3, 64, 7, 2).relu_(), 3, 2, 1)
        x = residual_blocks(x, layer, torch.relu_, torch.Tensor.add_)
        return f.linear(x.mean((2, 3)), classifier)

    return run, torch.cuda.synchronize


def on_cpu(name: str, work: str, label: str, peer: Setup, *numbers: int) -> Race:
    goal = Goal(1, [python(label, peer, *numbers)])
    return Race(f"cpu/convolution/{name}", work, ours("cpu", name, *numbers), [goal])


def on_gpu(name: str, work: str, case: str, peer: Setup, *numbers: int) -> Race:
    goal = Goal(None, [python("PyTorch", peer, *numbers)])
    return Race(f"gpu/convolution/{name}", work, ours("cuda", case, *numbers), [goal])


GAUSSIAN, SQUARE = "Gaussian of 17 taps, 3840x2160 f32", "7x7 filter, 3840x2160 f32"
LAYER = "3x3 layer, 32 images of 28x28x128"
ROWS: list[Row] = [
    on_cpu("resnet", "ResNet-18, one image", "ONNX Runtime", onnx_resnet, 1),
    on_cpu("gaussian", GAUSSIAN, "OpenCV", opencv_gaussian, *UHD, 8),
    on_cpu("correlate", SQUARE, "OpenCV", opencv_correlate, *UHD, 7),
    on_gpu("resnet", "ResNet-18, 32 images", "resnet", torch_resnet, 32),
    on_gpu("gaussian", GAUSSIAN, "gaussian", torch_gaussian, *UHD, 8),
    on_gpu("correlate", SQUARE, "correlate", torch_correlate, *UHD, 7),
    on_gpu("layer-f32", f"{LAYER}, f32", "conv", torch_conv, 32, 32, 28, 128, 1),
    on_gpu("layer-f16", f"{LAYER}, f16", "conv", torch_conv, 16, 32, 28, 128, 1),
    on_gpu("depthwise", f"depthwise {LAYER}, f32", "conv", torch_conv, 32, 32, 28, 128, 128),
    on_gpu("pool", "3x3 max pool, 32 of 112x112x64", "max_pool", torch_max_pool, 32, 112, 64),
]
