"""HCCL. Root info is bytes, a configuration is a dict of HcclCommConfig's fields, and the counts
and displacements of the V forms are lists with one number for each rank.
"""

from __future__ import annotations

import ctypes
from collections.abc import Mapping, Sequence
from typing import Any

from ._binding import (
    INT,
    POINTER,
    TEXT,
    UINT,
    UINT64,
    Function,
    Out,
    Param,
    array,
    bind,
    sequence,
)

_ROOT_INFO_BYTES = 4108
_NOT_SET = 0xFFFFFFFF


class _Config(ctypes.Structure):
    _fields_ = (
        ("_size", ctypes.c_uint64),
        ("_magic", ctypes.c_uint32),
        ("_version", ctypes.c_uint32),
        ("_reserved", ctypes.c_uint64),
        ("hcclBufferSize", ctypes.c_uint32),
        ("hcclDeterministic", ctypes.c_uint32),
        ("hcclCommName", ctypes.c_char * 128),
        ("hcclUdi", ctypes.c_char * 128),
        ("hcclOpExpansionMode", ctypes.c_uint32),
        ("hcclRdmaTrafficClass", ctypes.c_uint32),
        ("hcclRdmaServiceLevel", ctypes.c_uint32),
        ("hcclWorldRankID", ctypes.c_uint32),
        ("hcclJobID", ctypes.c_uint64),
        ("aclGraphZeroCopyEnable", ctypes.c_uint8),
        ("hcclExecTimeOut", ctypes.c_int32),
        ("hcclAlgo", ctypes.c_char * 1600),
        ("_rest", ctypes.c_char * 320),
    )


class _Item(ctypes.Structure):
    _fields_ = (
        ("kind", ctypes.c_int32),
        ("buffer", ctypes.c_size_t),
        ("count", ctypes.c_uint64),
        ("type", ctypes.c_int32),
        ("peer", ctypes.c_uint32),
    )


def _config(fields: Mapping[str, Any]) -> tuple[Any, ...]:
    config = _Config(ctypes.sizeof(_Config), 0xF0F0F0F0, 10, 0, _NOT_SET, hcclExecTimeOut=-1)
    for name, value in dict(fields).items():
        if name.startswith("_") or not hasattr(config, name):
            raise ValueError(f"{name} is not a field of HcclCommConfig")
        setattr(config, name, value.encode() if isinstance(value, str) else value)
    return (ctypes.byref(config),)


def _root_info(data: Any) -> tuple[Any, ...]:
    data = bytes(memoryview(data))
    if len(data) != _ROOT_INFO_BYTES:
        raise ValueError(f"root info has {_ROOT_INFO_BYTES} bytes, not {len(data)}")
    return (data,)


def _items(rows: Any) -> tuple[Any, ...]:
    kinds = (INT, POINTER, UINT64, INT, UINT)
    rows = [sequence(row) for row in sequence(rows)]
    if any(len(row) != len(kinds) for row in rows):
        raise ValueError("an item is (kind, buffer, count, type, peer)")
    items = [_Item(*(kind.check(value) for kind, value in zip(kinds, row))) for row in rows]
    return (_Item * len(items))(*items), ctypes.c_uint32(len(items))


_CONFIG, _ROOT_INFO = Param(_config), Param(_root_info)
_RAW = Param(lambda value: (value,))
_LIST = Param(lambda values: (array(UINT64, values),))
_ON = (POINTER, POINTER)  # the communicator and the stream

comm_init_root_info = bind("HcclCommInitRootInfo", UINT, _ROOT_INFO, UINT, Out(POINTER))
comm_init_root_info_config = bind(
    "HcclCommInitRootInfoConfig", UINT, _ROOT_INFO, UINT, _CONFIG, Out(POINTER)
)
comm_init_cluster_info = bind("HcclCommInitClusterInfo", TEXT, UINT, Out(POINTER))
comm_init_cluster_info_config = bind(
    "HcclCommInitClusterInfoConfig", TEXT, UINT, _CONFIG, Out(POINTER)
)
comm_destroy = bind("HcclCommDestroy", POINTER)
get_rank_size = bind("HcclGetRankSize", POINTER, Out(UINT))
get_rank_id = bind("HcclGetRankId", POINTER, Out(UINT))
get_comm_async_error = bind("HcclGetCommAsyncError", POINTER, Out(INT))
get_error_string = bind("HcclGetErrorString", INT, returns=TEXT)
_get_root_info = bind("HcclGetRootInfo", _RAW)
_init_all = bind("HcclCommInitAll", UINT, _RAW, _RAW)
_init_all_config = bind("aclsimHcclCommInitAllConfig", UINT, _RAW, _CONFIG, _RAW)


def get_root_info() -> tuple[bytes, int]:
    info = ctypes.create_string_buffer(_ROOT_INFO_BYTES)
    ret = _get_root_info(info)
    return info.raw, ret


def comm_init_all(
    devices: Sequence[int], config: Mapping[str, Any] | None = None
) -> tuple[list[int], int]:
    ids = array(INT, devices)
    comms = array(POINTER, [], len(ids))
    if config is None:
        ret = _init_all(len(ids), ids, comms)
    else:
        ret = _init_all_config(len(ids), ids, config, comms)
    return list(comms), ret


def _with_lists(name: str, *params: Param, square: bool = False) -> Function:
    """C cannot tell how long a list is, so it is checked here."""
    function = bind(name, *params, *_ON)

    def call(*args: Any) -> Any:
        size, ret = get_rank_size(args[-2]) if len(args) == len(params) + 2 else (0, 1)
        length = size * size if square else size
        for number, (param, value) in enumerate(zip(params, args), 1):
            if ret == 0 and param is _LIST and len(sequence(value)) != length:
                raise ValueError(f"{name}, argument {number}: expected {length} numbers")
        return function(*args)

    call.__name__, call.__doc__ = name, function.__doc__
    return call


all_reduce = bind("HcclAllReduce", POINTER, POINTER, UINT64, INT, INT, *_ON)
reduce = bind("HcclReduce", POINTER, POINTER, UINT64, INT, INT, UINT, *_ON)
broadcast = bind("HcclBroadcast", POINTER, UINT64, INT, UINT, *_ON)
all_gather = bind("HcclAllGather", POINTER, POINTER, UINT64, INT, *_ON)
reduce_scatter = bind("HcclReduceScatter", POINTER, POINTER, UINT64, INT, INT, *_ON)
scatter = bind("HcclScatter", POINTER, POINTER, UINT64, INT, UINT, *_ON)
all_to_all = bind("HcclAlltoAll", POINTER, UINT64, INT, POINTER, UINT64, INT, *_ON)
all_to_all_v = _with_lists("HcclAlltoAllV", *(POINTER, _LIST, _LIST, INT) * 2)
all_to_all_vc = _with_lists("HcclAlltoAllVC", POINTER, _LIST, INT, POINTER, INT, square=True)
all_gather_v = _with_lists("HcclAllGatherV", POINTER, UINT64, POINTER, _LIST, _LIST, INT)
reduce_scatter_v = _with_lists(
    "HcclReduceScatterV", POINTER, _LIST, _LIST, POINTER, UINT64, INT, INT
)
send = bind("HcclSend", POINTER, UINT64, INT, UINT, *_ON)
recv = bind("HcclRecv", POINTER, UINT64, INT, UINT, *_ON)
batch_send_recv = bind("HcclBatchSendRecv", Param(_items), *_ON)
barrier = bind("HcclBarrier", *_ON)
