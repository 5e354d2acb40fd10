"""The options that npu_device.open reads: their names, defaults and allowed values."""

from __future__ import annotations

import difflib
import os
from collections.abc import Iterator
from typing import Any, NamedTuple


class Option(NamedTuple):
    default: Any = None
    choices: tuple[Any, ...] = ()
    acts: bool = True  # False if it has no meaning on a simulated device


def _idle(names: str) -> dict[str, Option]:
    return dict.fromkeys(names.split(), Option(acts=False))


_SWITCH = Option(False, (False, True))
_MODES = """force_fp32 cube_fp16in_fp32out force_fp16 allow_fp32_to_fp16 must_keep_origin_dtype
    allow_mix_precision allow_mix_precision_fp16 allow_mix_precision_bf16 allow_fp32_to_bf16"""
_MODES_V2 = "fp16 origin cube_fp16in_fp32out mixed_float16 mixed_bfloat16"
_TABLE: dict[str, Any] = {
    "precision_mode": Option(None, tuple(_MODES.split())),
    "precision_mode_v2": Option(None, tuple(_MODES_V2.split())),
    "modify_mixlist": Option(),
    "dump_config": {
        "enable_dump": _SWITCH,
        "dump_path": Option(),
        "dump_step": Option(),
        "dump_layer": Option(),
        "dump_mode": Option("output", ("input", "output", "all")),
        "dump_data": Option("tensor", ("tensor", "stats")),
        "enable_dump_debug": _SWITCH._replace(acts=False),
        "dump_debug_mode": Option("all", ("aicore_overflow", "atomic_overflow", "all"), False),
    },
    "profiling_config": {"enable_profiling": _SWITCH, "profiling_options": Option()},
    "graph_run_mode": Option(1, (0, 1), False),
    "deterministic": Option(0, (0, 1), False),
    "overflow_flag": Option(1, (0, 1), False),
    "hcom_parallel": Option(True, (False, True), False),
    "enable_exception_dump": Option(2, (0, 1, 2), False),
    "jit_compile": Option("auto", ("auto", "true", "false"), False),
    "op_compiler_cache_mode": Option("enable", ("enable", "disable", "force"), False),
    "stream_sync_timeout": Option(-1, acts=False),
    "event_sync_timeout": Option(-1, acts=False),
    **_idle(
        """graph_memory_max_size variable_memory_max_size variable_format_optimize auto_tune_mode
        fusion_switch_file op_select_implmode optypelist_for_implmode op_precision_mode
        op_compiler_cache_dir stream_max_parallel_num hcom_multi_mode is_tailing_optimization
        op_debug_level op_debug_config debug_dir enable_small_channel graph_exec_timeout
        topo_sorting_mode customize_dtypes external_weight enable_compress_weight
        compress_weight_conf ac_parallel_enable compile_dynamic_mode all_tensor_not_empty
        auto_multistream_parallel_mode oo_level optimization_switch input_fusion_size
        shape_generalization_mode input_shape dynamic_dims dynamic_node_type"""
    ),
    "aoe_config": _idle("aoe_mode work_path aoe_config_file distribute_config"),
    "memory_config": _idle("atomic_clean_policy static_memory_policy variable_use_1g_huge_page"),
    "experimental": {
        "multi_branches_config": _idle("input_shape dynamic_dims dynamic_node_type"),
        **_idle("logical_device_cluster_deploy_mode logical_device_id model_deploy_mode"),
    },
}


class Options:
    """A group of options, as attributes."""

    frozen = False

    def __init__(self, table: dict[str, Any]) -> None:
        vars(self)["_table"] = table
        for name, row in table.items():
            vars(self)[name] = Options(row) if isinstance(row, dict) else row.default

    def _unknown(self, name: str) -> str:
        close = difflib.get_close_matches(name, self._table, 1)
        hint = f"did you mean {close[0]}?" if close else f"there are {', '.join(self._table)}"
        return f"there is no option {name}; {hint}"

    def __getattr__(self, name: str) -> Any:
        raise AttributeError(name if name.startswith("_") else self._unknown(name))

    def __setattr__(self, name: str, value: Any) -> None:
        row = self._table.get(name)
        if row is None:
            raise ValueError(self._unknown(name))
        if isinstance(row, dict):
            raise ValueError(f"{name} is a group; set its members, such as {next(iter(row))}")
        if isinstance(value, os.PathLike):
            value = os.fspath(value)
        if row.default is not None and type(value) is not type(row.default):
            raise TypeError(f"{name} takes a {type(row.default).__name__}, not {value!r}")
        if row.choices and value not in (*row.choices, row.default):
            raise ValueError(f"{name} is one of {', '.join(map(str, row.choices))}; not {value!r}")
        if Options.frozen and value != vars(self)[name]:
            raise RuntimeError(f"the NPU is already open; set {name} before npu_device.open()")
        vars(self)[name] = value

    def __repr__(self) -> str:
        return repr({name: vars(self)[name] for name in self._table})


def changed_in_vain(options: Options) -> Iterator[str]:
    for name, row in options._table.items():
        value = getattr(options, name)
        if isinstance(value, Options):
            yield from (f"{name}.{member}" for member in changed_in_vain(value))
        elif not row.acts and value != row.default:
            yield name


_options = Options(_TABLE)


def global_options() -> Options:
    """The process's options. Set them before `open`."""
    return _options
