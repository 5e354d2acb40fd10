"""Single operators: models, attributes and execution."""

from __future__ import annotations

import ctypes
from typing import Any

from ._binding import (
    BOOL,
    FLOAT,
    INT,
    INT64,
    POINTER,
    SIZE,
    TEXT,
    Out,
    Param,
    array,
    bind,
    counted,
    sequence,
)


def _tensors(descs: Any, buffers: Any) -> tuple[Any, ...]:
    """C takes one count for both lists. The shorter is padded with NULL, which C refuses."""
    descs, buffers = sequence(descs), sequence(buffers)
    count = max(len(descs), len(buffers))
    return ctypes.c_int(count), array(POINTER, descs, count), array(POINTER, buffers, count)


def _counted_outputs(count: Any, descs: Any) -> tuple[Any, ...]:
    items = array(POINTER, descs)
    if INT.check(count) != len(items):
        raise ValueError(f"{count} outputs, and {len(items)} descriptors")
    return ctypes.c_int(len(items)), items


def _int_lists(lists: Any) -> tuple[Any, ...]:
    rows = [array(INT64, row) for row in sequence(lists)]
    pointers = (ctypes.POINTER(ctypes.c_int64) * len(rows))(*rows)
    return ctypes.c_int(len(rows)), array(INT, map(len, rows)), pointers


_HANDLES = counted(POINTER)
_TENSORS = Param(_tensors, takes=2)
_CALL = (TEXT, _TENSORS, _TENSORS, POINTER)
_DESCRIPTION = (TEXT, _HANDLES, _HANDLES, POINTER)
_COMPILE_FLAGS = (INT, INT, TEXT)

set_model_dir = bind("aclopSetModelDir", TEXT)
load = bind("aclopLoad", POINTER, SIZE)

create_attr = bind("aclopCreateAttr", returns=POINTER)
destroy_attr = bind("aclopDestroyAttr", POINTER, returns=None)
set_attr_bool = bind("aclopSetAttrBool", POINTER, TEXT, BOOL)
set_attr_int = bind("aclopSetAttrInt", POINTER, TEXT, INT64)
set_attr_float = bind("aclopSetAttrFloat", POINTER, TEXT, FLOAT)
set_attr_string = bind("aclopSetAttrString", POINTER, TEXT, TEXT)
set_attr_data_type = bind("aclopSetAttrDataType", POINTER, TEXT, INT)
set_attr_list_bool = bind("aclopSetAttrListBool", POINTER, TEXT, counted(BOOL))
set_attr_list_int = bind("aclopSetAttrListInt", POINTER, TEXT, counted(INT64))
set_attr_list_float = bind("aclopSetAttrListFloat", POINTER, TEXT, counted(FLOAT))
set_attr_list_string = bind("aclopSetAttrListString", POINTER, TEXT, counted(TEXT))
set_attr_list_data_type = bind("aclopSetAttrListDataType", POINTER, TEXT, counted(INT))
set_attr_list_list_int = bind("aclopSetAttrListListInt", POINTER, TEXT, Param(_int_lists))

execute = bind("aclopExecute", *_CALL, POINTER)
execute_v2 = bind("aclopExecuteV2", *_CALL, POINTER)
create_handle = bind("aclopCreateHandle", *_DESCRIPTION, Out(POINTER))
destroy_handle = bind("aclopDestroyHandle", POINTER, returns=None)
execute_with_handle = bind("aclopExecWithHandle", POINTER, _HANDLES, _HANDLES, POINTER)
cast = bind("aclopCast", POINTER, POINTER, POINTER, POINTER, BOOL, POINTER)
create_handle_for_cast = bind("aclopCreateHandleForCast", POINTER, POINTER, BOOL, Out(POINTER))
infer_shape = bind("aclopInferShape", TEXT, _TENSORS, Param(_counted_outputs, takes=2), POINTER)

compile = bind("aclopCompile", *_DESCRIPTION, *_COMPILE_FLAGS)
compile_and_execute = bind("aclopCompileAndExecute", *_CALL, *_COMPILE_FLAGS, POINTER)
compile_and_execute_v2 = bind("aclopCompileAndExecuteV2", *_CALL, *_COMPILE_FLAGS, POINTER)
