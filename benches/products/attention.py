"""Times PyTorch's attention. Each line of input is a number of calls, and gets their seconds."""

import sys
import time

import torch

extents = [1, *map(int, sys.argv[1:])]
q, k, v = ((4 * torch.rand(extents, device="cuda") - 2).bfloat16() for _ in range(3))
for line in sys.stdin:
    torch.cuda.synchronize()
    start = time.perf_counter()
    for _ in range(int(line)):
        torch.nn.functional.scaled_dot_product_attention(q, k, v)
    torch.cuda.synchronize()
    print(time.perf_counter() - start, flush=True)
