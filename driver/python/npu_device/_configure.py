"""Puts the global options into effect."""

from __future__ import annotations

import atexit
import json
import tempfile
from pathlib import Path
from typing import Any

import acl
from aclsim_tensorflow import say_once
from aclsim_tensorflow.plugin import Plugin, check

from ._options import Options, changed_in_vain

_LISTS = {"white-list": "allow", "gray-list": "infer", "black-list": "deny"}
_DUMP_KEYS = "dump_path", "dump_mode", "dump_step", "dump_layer", "dump_data"


def _object(text: str | bytes, option: str) -> dict[str, Any]:
    try:
        value = json.loads(text)
    except ValueError as error:
        raise ValueError(f"{option} is not JSON: {error}") from None
    if not isinstance(value, dict):
        raise ValueError(f"{option} must hold a JSON object")
    return value


def _modify_lists(plugin: Plugin, path: str) -> None:
    option = f"modify_mixlist ({path})"
    for name, changes in _object(Path(path).read_bytes(), option).items():
        if name not in _LISTS or not isinstance(changes, dict):
            raise ValueError(f"{option}: expected objects named {', '.join(_LISTS)}; got {name}")
        for change, operators in changes.items():
            is_list = isinstance(operators, list) and all(isinstance(x, str) for x in operators)
            if change not in ("to-add", "to-remove") or not is_list:
                raise ValueError(f"{option}: {name} takes to-add and to-remove, as lists of names")
            plugin.change_list(_LISTS[name], operators, remove=change == "to-remove")


def _start_dump(config: Options) -> None:
    if not config.dump_path:
        raise ValueError("dump_config.enable_dump needs dump_config.dump_path")
    values = {key: getattr(config, key) for key in _DUMP_KEYS}
    with tempfile.NamedTemporaryFile("w", suffix=".json") as file:
        json.dump({"dump": {k: str(v) for k, v in values.items() if v is not None}}, file)
        file.flush()
        acl.mdl.init_dump()  # a second try at opening finds it done
        check(acl.mdl.set_dump(file.name), "apply dump_config")


def _start_profiling(plugin: Plugin, options: dict[str, Any], devices: list[int]) -> None:
    check(acl.prof.init(options.get("output", ".")), "start profiling")
    config = acl.prof.create_config(devices, 1, 0, 0)
    check(acl.prof.start(config), "start profiling")

    @atexit.register
    def finish() -> None:
        try:
            plugin.finish()
        finally:
            acl.prof.stop(config)
            acl.prof.destroy_config(config)
            check(acl.prof.finalize(), "write the profile")


def apply(plugin: Plugin, options: Options, devices: list[int]) -> None:
    if options.precision_mode and options.precision_mode_v2:
        raise ValueError("set precision_mode or precision_mode_v2, not both")
    profiling = options.profiling_config
    profiling_options = _object(profiling.profiling_options or "{}", "profiling_options")
    mode = options.precision_mode or options.precision_mode_v2 or "allow_fp32_to_fp16"
    plugin.configure("precision-mode", mode)
    if options.modify_mixlist:
        _modify_lists(plugin, options.modify_mixlist)
    if options.dump_config.enable_dump:
        _start_dump(options.dump_config)
    if profiling.enable_profiling:
        _start_profiling(plugin, profiling_options, devices)
    for name in changed_in_vain(options):
        say_once(f"the option {name} has no effect on a simulated device")
