cli_sources += driver/cli/cli.c driver/cli/cli.h driver/cli/commands.def driver/cli/main.c
cli_sources += driver/cli/asm.c driver/cli/chips.c driver/cli/toolkit.c
cli_sources += driver/cli/atc.c driver/cli/atc.h driver/cli/atc_singleop.c
cli_sources += driver/cli/recording.c driver/cli/recording.h driver/cli/report.c driver/cli/run.c
cli_sources += driver/cli/input_shapes.c driver/cli/input_shapes.h
cli_sources += driver/cli/infer.c driver/cli/infer.h driver/cli/infer_inputs.c driver/cli/infer_watch.c
cli_sources += driver/cli/atc_gears.c driver/cli/atc_gears.h driver/cli/atc_json.c driver/cli/atc_model.c
cli_sources += driver/cli/check.c driver/cli/junit.c driver/cli/junit.h
