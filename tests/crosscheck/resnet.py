"""The example resnet against PyTorch, with timm's ResNet-18, which this downloads."""

import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import torch
from huggingface_hub import hf_hub_download
from PIL import Image
from safetensors.torch import load_file
from torch import Tensor
from torch.nn import functional as f

model = hf_hub_download("timm/resnet18.a1_in1k", "model.safetensors")
tensors = {name: tensor.double() for name, tensor in load_file(model).items()}


def layer(x: Tensor, conv: str, norm: str, stride: int = 1) -> Tensor:
    weights = tensors[f"{conv}.weight"]
    parts = (tensors[f"{norm}.{p}"] for p in ("running_mean", "running_var", "weight", "bias"))
    return f.batch_norm(f.conv2d(x, weights, None, stride, weights.shape[-1] // 2), *parts)


def classify(x: Tensor) -> Tensor:
    x = f.max_pool2d(layer(x, "conv1", "bn1", 2).relu(), 3, 2, 1)
    for block in range(8):
        at, stride = f"layer{1 + block // 2}.{block % 2}.", 2 if block in (2, 4, 6) else 1
        y = layer(layer(x, at + "conv1", at + "bn1", stride).relu(), at + "conv2", at + "bn2")
        x = (
            y + (layer(x, at + "downsample.0", at + "downsample.1", 2) if stride > 1 else x)
        ).relu()
    return f.linear(x.mean((2, 3)), tensors["fc.weight"], tensors["fc.bias"])


def prepared(picture: Image.Image) -> Tensor:
    x = torch.from_numpy(np.array(picture, "f8")).permute(2, 0, 1)[None] / 255
    height, width = (224 * extent // min(picture.size) for extent in x.shape[2:])
    x = f.interpolate(x, (height, width), mode="bicubic", antialias=True)
    x = x.narrow(2, (height - 224) // 2, 224).narrow(3, (width - 224) // 2, 224)
    mean, deviation = torch.tensor([[0.485, 0.456, 0.406], [0.229, 0.224, 0.225]])[..., None, None]
    return (x - mean) / deviation


rng = np.random.default_rng(1)
sizes = [(224, 224), (640, 427), (150, 201)]
for size in sizes:
    picture = Image.fromarray(rng.integers(0, 256, (40, 50, 3), np.uint8)).resize(size)
    with tempfile.TemporaryDirectory() as folder:
        picture.save(Path(folder, "picture.png"))
        program = Path(sys.argv[1], "bin", "resnet").resolve()
        flags = ["--model", model, "--input", "picture.png", "--logits", "logits.npy"]
        subprocess.run([program, *flags], cwd=folder, check=True, stdout=subprocess.DEVNULL)
        error = np.abs(np.load(Path(folder, "logits.npy")) - classify(prepared(picture)).numpy())
    print(f"{size[0]}x{size[1]}: the logits differ by at most {error.max():.1e}")
    assert error.max() < 1e-4
print(f"{len(sizes)} passed, 0 failed")
