"""The process's one backend and configuration, which take effect when TensorFlow starts."""

from __future__ import annotations

import os
import warnings
from typing import Any

import acl
from aclsim_tensorflow import hooks
from aclsim_tensorflow.plugin import Plugin, loaded

from ._messages import ConfigProto
from ._settings import resolve

_BACKENDS = "GPU", "NPU", "AUTO", "CPU"
_plugin = Plugin("XPU")
_backend = ""
_config = ConfigProto()


def _checked(backend: Any, source: str) -> str:
    if not isinstance(backend, str) or backend.strip().upper() not in _BACKENDS:
        raise ValueError(f"{source} is {backend!r}, and must be one of {', '.join(_BACKENDS)}")
    backend = backend.strip().upper()
    if backend == "CPU" and "NPU" in loaded:
        raise ValueError("the backend CPU is untimed, so it cannot share a process with npu_device")
    return str(backend)


def _check_type(config: Any) -> None:
    if not isinstance(config, ConfigProto):
        raise TypeError(f"config must be an itex.ConfigProto, not {type(config).__name__}")


def get_backend() -> str:
    for variable in "ITEX_XPU_BACKEND", "ITEX_BACKEND":
        if not _backend and os.environ.get(variable):
            return _checked(os.environ[variable], variable)
    return _backend or "GPU"


def set_backend(backend: str = "GPU", config: Any = None) -> None:
    """Call it once, before the first operator."""
    global _backend
    backend = _checked(backend, "the backend")
    if config is not None:
        _check_type(config)
    if _backend and backend != _backend:
        raise ValueError(f"the backend is already {_backend}, and cannot change to {backend}")
    if _backend:
        cause = "the XPU has started" if hooks.has_started() else "it was called before"
        message = f"set_backend is ignored, as {cause}; call it once, before the first operator"
        warnings.warn(message, RuntimeWarning, stacklevel=2)
        return
    resolve(backend, _config if config is None else config)
    _backend = backend
    if config is not None:
        _config.CopyFrom(config)


def get_config() -> Any:
    return ConfigProto.FromString(_config.SerializeToString())


def set_config(config: Any) -> None:
    _check_type(config)
    if hooks.has_started():
        message = "set_config is ignored, as the XPU has started; call it before the first operator"
        warnings.warn(message, RuntimeWarning, stacklevel=2)
        return
    resolve(get_backend(), config)
    _config.CopyFrom(config)


def _start_untimed() -> None:
    """The runtime reads its options at the first call, and children should not inherit this one."""
    earlier = os.environ.get("ACLSIM_MODE")
    os.environ["ACLSIM_MODE"] = "values"
    acl.rt.get_device_count()
    del os.environ["ACLSIM_MODE"]
    if earlier is not None:
        os.environ["ACLSIM_MODE"] = earlier


def _start() -> None:
    global _backend
    backend = _checked(get_backend(), "the backend")
    settings = resolve(backend, _config)
    for change in settings.lists:
        _plugin.change_list(*change)
    for option in settings.options:
        _plugin.configure(*option)
    if backend == "CPU":
        _start_untimed()
    _backend = backend


_plugin.load(1)
hooks.before_start.append(_start)
