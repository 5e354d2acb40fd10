"""Public models with their real weights, as ONNX files with inputs to run them on.

They come from Hugging Face, and are kept in `models/` under the current folder.
"""

import shutil
from pathlib import Path

import numpy as np
import onnxruntime

FOLDER = Path("models")
TEXT = "A simulator that computes real values and real times lets you test a driver anywhere. " * 9


def export(network, path, inputs):
    import torch

    class Logits(torch.nn.Module):
        def __init__(self):
            super().__init__()
            self.network = network

        def forward(self, *tensors):
            return self.network(**dict(zip(inputs, tensors))).logits

    tensors = tuple(map(torch.from_numpy, inputs.values()))
    torch.onnx.export(Logits().eval(), tensors, str(path), input_names=list(inputs))


def tokens(repository, count):
    from transformers import AutoTokenizer

    tokenizer = AutoTokenizer.from_pretrained(repository)
    tokenizer.pad_token = tokenizer.pad_token or tokenizer.eos_token
    text = " ".join(TEXT.split()[: count * 2 // 3])
    options = {"padding": "max_length", "truncation": True, "return_tensors": "np"}
    return dict(tokenizer(text, max_length=count, **options))


def resnet50(path):
    from transformers import ResNetForImageClassification

    image = np.random.default_rng(0).normal(size=(1, 3, 224, 224)).astype(np.float32)
    inputs = {"pixel_values": image}
    export(ResNetForImageClassification.from_pretrained("microsoft/resnet-50"), path, inputs)
    return inputs


def minilm(path):
    from huggingface_hub import hf_hub_download

    shutil.copy(hf_hub_download("Xenova/all-MiniLM-L6-v2", "onnx/model.onnx"), path)
    return tokens("sentence-transformers/all-MiniLM-L6-v2", 128)


def distilgpt2(path):
    from transformers import GPT2LMHeadModel

    inputs = tokens("distilbert/distilgpt2", 32)
    export(GPT2LMHeadModel.from_pretrained("distilbert/distilgpt2", use_cache=False), path, inputs)
    return inputs


MODELS = {"resnet50": resnet50, "minilm": minilm, "distilgpt2": distilgpt2}


def get(name):
    """The model's path and its inputs by name."""
    FOLDER.mkdir(exist_ok=True)
    path, inputs = FOLDER / f"{name}.onnx", FOLDER / f"{name}.npz"
    if not inputs.exists():
        np.savez(inputs, **MODELS[name](path))
    return path, dict(np.load(inputs))


def reference_session(path):
    """ONNX Runtime, on one thread."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    return onnxruntime.InferenceSession(str(path), options, providers=["CPUExecutionProvider"])
