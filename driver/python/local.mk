python_sources += driver/python/acl/__init__.py driver/python/acl/_binding.py \
	driver/python/acl/_callbacks.py driver/python/acl/_pinned.py driver/python/acl/blas.py \
	driver/python/acl/media.py driver/python/acl/op.py driver/python/acl/py.typed \
	driver/python/acl/rt.py driver/python/acl/util.py
python_sources += driver/python/acl/prof.py
