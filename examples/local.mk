EXTRA_DIST += examples
dist-hook:
	rm -rf "$(distdir)/examples/out" "$(distdir)/examples/mistakes/out"

.PHONY: demo
demo: stage
	@CC='$(CC)' PYTHON='$(PYTHON)' $(SHELL) $(srcdir)/examples/demo.sh '$(stagedir)/bin/aclsim' \
	    stage/demo
