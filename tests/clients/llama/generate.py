"""Generates tokens with llama.cpp, on the device or the CPU, and saves their logits and times."""

import argparse
import time

import llama_cpp
import numpy as np

PROMPT = "<|im_start|>user\nWhat is the capital of France?<|im_end|>\n<|im_start|>assistant\n"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model")
    parser.add_argument("result", help="an .npz file")
    parser.add_argument("--cpu", action="store_true")
    parser.add_argument("--flash", action="store_true", help="use fused attention")
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--tokens", type=int, default=8)
    parser.add_argument("--follow", help="an earlier result, whose tokens replace the likeliest")
    args = parser.parse_args()
    model = llama_cpp.Llama(
        args.model,
        n_gpu_layers=0 if args.cpu else -1,
        offload_kqv=not args.cpu,
        op_offload=not args.cpu,
        flash_attn=args.flash,
        n_threads=args.threads,
        n_threads_batch=args.threads,
    )
    given = model.tokenize(PROMPT.encode(), special=True)
    tokens, logits, seconds = [], [], []
    for step in range(args.tokens + 1):
        wall, cpu = time.perf_counter(), time.process_time()
        model.eval(given)
        last = llama_cpp.llama_get_logits_ith(model.ctx, -1)
        seconds.append([time.perf_counter() - wall, time.process_time() - cpu])
        logits.append(np.ctypeslib.as_array(last, [model.n_vocab()]).copy())
        given = [int(np.load(args.follow)["tokens"][step] if args.follow else logits[-1].argmax())]
        tokens += given
    wall, cpu = np.array(seconds[1:]).T
    text = model.detokenize(tokens).decode(errors="replace")
    np.savez(args.result, tokens=tokens, logits=logits, wall=wall, cpu=cpu, text=text)
    print(f"{text!r}: a token takes {wall.min() * 1e3:.1f} ms, and {cpu.min() * 1e3:.1f} ms of CPU")


if __name__ == "__main__":
    main()
