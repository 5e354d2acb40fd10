"""Finds the plug-in's settings: from the configuration, else the environment, else defaults."""

from __future__ import annotations

import os
from typing import Any, NamedTuple

from aclsim_tensorflow import say_once

from ._messages import BFLOAT16, FLOAT16, LISTS, ON

_PASSES = {
    "remapper": "fuse-patterns,fuse-bias,fuse-batch-norm,fuse-activation",
    "onednn_graph": "fuse-elementwise",
    "layout_opt": "layout,views",
}
_TRUTHS = {"1": True, "true": True, "on": True, "0": False, "false": False, "off": False}
_TYPES = {"float16": FLOAT16, "bfloat16": BFLOAT16}
_MIXED = "ITEX_AUTO_MIXED_PRECISION_"


class Settings(NamedTuple):
    options: list[tuple[str, object]]
    lists: list[tuple[str, list[str], bool]]  # a list's name, operators, and whether they leave it


def _variable(name: str, choices: dict[str, Any], default: Any) -> Any:
    text = os.environ.get(name, "").strip()
    if text and text.lower() not in choices:
        raise ValueError(f"{name} is {text!r}, and must be one of {', '.join(choices)}")
    return choices.get(text.lower(), default)


def _is_on(toggle: int, variable: str, default: bool = False) -> bool:
    return toggle == ON if toggle else bool(_variable(variable, _TRUTHS, default))


def _mixed_precision(backend: str, config: Any, settings: Settings) -> None:
    mixed = config.graph_options.auto_mixed_precision_options
    default_type = BFLOAT16 if backend == "CPU" else FLOAT16
    is_half = (mixed.data_type or _variable(_MIXED + "DATA_TYPE", _TYPES, default_type)) == FLOAT16
    forced = mixed.unsafe_force_all or _variable(_MIXED + "UNSAFE_FORCE_ALL", _TRUTHS, False)
    if forced and not is_half:
        raise ValueError("unsafe_force_all needs the data type FLOAT16")
    mode = "force_fp16" if forced else "mixed_float16" if is_half else "mixed_bfloat16"
    settings.options.append(("precision-mode", mode))
    for name in LISTS:
        for change in "add", "remove":
            field = f"{name}list_{change}"
            text = getattr(mixed, field) or os.environ.get(_MIXED + field.upper(), "")
            settings.lists.append((name, text.replace(",", " ").split(), change == "remove"))
    path = config.debug_options.auto_mixed_precision_log_path or os.environ.get(_MIXED + "LOG_PATH")
    if path:
        settings.options.append(("log-path", path))


def resolve(backend: str, config: Any) -> Settings:
    own = {"CPU": config.cpu_options, "AUTO": config.auto_options}.get(backend, config.gpu_options)
    defaults = {"remapper": True, "layout_opt": backend != "CPU"}

    def is_on(name: str) -> bool:
        toggle = getattr(config.graph_options, name) or getattr(own, name, 0)
        return _is_on(toggle, f"ITEX_{name.upper()}", defaults.get(name, False))

    settings = Settings([("disable-pass", v) for k, v in _PASSES.items() if not is_on(k)], [])
    synchronous = _is_on(config.debug_options.xpu_force_sync, "ITEX_SYNC_EXEC")
    settings.options.append(("synchronous", int(synchronous)))
    if is_on("auto_mixed_precision"):
        _mixed_precision(backend, config, settings)
    if is_on("native_format"):
        say_once("native_format has no effect on a simulated device")
    return settings
