cli_sources += driver/cli/predict.c \
	driver/predict/accuracy.c driver/predict/accuracy.h \
	driver/predict/collective.c driver/predict/collective.h \
	driver/predict/csv.c driver/predict/csv.h \
	driver/predict/infer.c driver/predict/infer.h \
	driver/predict/measure.c driver/predict/measure.h \
	driver/predict/plot.c \
	driver/predict/recorded.c driver/predict/recorded.h \
	driver/predict/rules.c driver/predict/rules.h \
	driver/predict/table.c driver/predict/table.h
EXTRA_DIST += driver/predict/fit.py
