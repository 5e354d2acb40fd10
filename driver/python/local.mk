python_sources += driver/python/acl/__init__.py driver/python/acl/_binding.py \
	driver/python/acl/_callbacks.py driver/python/acl/_pinned.py driver/python/acl/blas.py \
	driver/python/acl/media.py driver/python/acl/op.py driver/python/acl/py.typed \
	driver/python/acl/rt.py driver/python/acl/util.py
python_sources += driver/python/acl/prof.py
python_sources += driver/python/acl/mdl.py
python_sources += driver/python/ngraph/__init__.py driver/python/ngraph/_capi.py \
	driver/python/ngraph/_node.py driver/python/ngraph/_values.py \
	driver/python/ngraph/exceptions.py driver/python/ngraph/impl/__init__.py \
	driver/python/ngraph/impl/onnx_import.py driver/python/ngraph/impl/op.py \
	driver/python/ngraph/ops/__init__.py driver/python/ngraph/ops/_define.py \
	driver/python/ngraph/ops/elementwise.py driver/python/ngraph/ops/movement.py \
	driver/python/ngraph/ops/products.py driver/python/ngraph/ops/quantized.py \
	driver/python/ngraph/ops/reductions.py driver/python/ngraph/ops/sources.py \
	driver/python/ngraph/runtime.py driver/python/ngraph/utils/__init__.py \
	driver/python/ngraph/utils/types.py driver/python/ngraph/py.typed
python_sources += driver/python/acl/hccl.py
