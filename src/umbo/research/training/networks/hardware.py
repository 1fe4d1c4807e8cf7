"""What this machine can compute with."""

import torch


def device() -> torch.device:
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


def inference_type(on: str | None = None) -> torch.dtype:
    """bfloat16 where the hardware has it. Emulated, it is slower than float32."""
    if (on or device().type) == "cuda":
        native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        native = any(torch.cpu.get_capabilities().get(name) for name in ("avx512_bf16", "amx_bf16"))
    return torch.bfloat16 if native else torch.float32


def mixed_precision(on: str) -> torch.autocast:
    return torch.autocast(on, torch.bfloat16, enabled=inference_type(on) == torch.bfloat16)
