"""The configuration's protocol messages, built from a table so that no protoc is needed."""

from __future__ import annotations

from typing import Any

from google.protobuf import descriptor_pb2, descriptor_pool, message_factory
from google.protobuf.internal.enum_type_wrapper import EnumTypeWrapper

LISTS = "allow", "infer", "clear", "deny"
DEFAULT, ON, OFF = range(3)
DEFAULT_DATA_TYPE, FLOAT16, BFLOAT16 = range(3)

_ENUMS = {"Toggle": "DEFAULT ON OFF", "ITEXDataType": "DEFAULT_DATA_TYPE FLOAT16 BFLOAT16"}
_TOGGLES = dict.fromkeys(
    ["onednn_graph", "layout_opt", "remapper", "auto_mixed_precision"], "Toggle"
)

# Fields are numbered in this order.
_MESSAGES = {
    "AutoMixedPrecisionOptions": {
        **{f"{name}list_{change}": "string" for change in ("add", "remove") for name in LISTS},
        "unsafe_force_all": "bool",
        "data_type": "ITEXDataType",
    },
    "GraphOptions": {
        **_TOGGLES,
        "auto_mixed_precision_options": "AutoMixedPrecisionOptions",
        "native_format": "Toggle",
    },
    "DebugOptions": {"auto_mixed_precision_log_path": "string", "xpu_force_sync": "Toggle"},
    "GPUOptions": _TOGGLES,
    "CPUOptions": _TOGGLES,
    "XPUOptions": _TOGGLES,
    "ConfigProto": {
        "gpu_options": "GPUOptions",
        "graph_options": "GraphOptions",
        "debug_options": "DebugOptions",
        "cpu_options": "CPUOptions",
        "auto_options": "XPUOptions",
    },
}


def _describe() -> Any:
    file = descriptor_pb2.FileDescriptorProto(name="config.proto", package="itex", syntax="proto3")
    for name, values in _ENUMS.items():
        numbered = [{"name": value, "number": i} for i, value in enumerate(values.split())]
        file.enum_type.add(name=name, value=numbered)
    for name, fields in _MESSAGES.items():
        message = file.message_type.add(name=name)
        for number, (field, kind) in enumerate(fields.items(), 1):
            form = "enum" if kind in _ENUMS else "message" if kind in _MESSAGES else kind
            message.field.add(
                name=field,
                number=number,
                label="LABEL_OPTIONAL",
                type=f"TYPE_{form.upper()}",
                type_name=None if form == kind else f".itex.{kind}",
            )
    return descriptor_pool.DescriptorPool().AddSerializedFile(file.SerializeToString())


_file = _describe()


def _message(name: str) -> Any:
    return message_factory.GetMessageClass(_file.message_types_by_name[name])


Toggle = EnumTypeWrapper(_file.enum_types_by_name["Toggle"])
ITEXDataType = EnumTypeWrapper(_file.enum_types_by_name["ITEXDataType"])
AutoMixedPrecisionOptions = _message("AutoMixedPrecisionOptions")
GraphOptions = _message("GraphOptions")
DebugOptions = _message("DebugOptions")
GPUOptions = _message("GPUOptions")
CPUOptions = _message("CPUOptions")
XPUOptions = _message("XPUOptions")
ConfigProto = _message("ConfigProto")
