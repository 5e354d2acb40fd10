driver_libdriver_a_SOURCES += driver/collectives/collectives.h driver/collectives/comm.h \
	driver/collectives/algorithms.c driver/collectives/algorithms.h \
	driver/collectives/doors.c driver/collectives/doors.h \
	driver/collectives/exchange.c driver/collectives/faults.c driver/collectives/join.c \
	driver/collectives/launch.c driver/collectives/mail.c driver/collectives/mail.h \
	driver/collectives/mpi.c driver/collectives/node.c \
	driver/collectives/operations.c driver/collectives/operations.h \
	driver/collectives/process.c driver/collectives/process.h \
	driver/collectives/program.c driver/collectives/program.h \
	driver/collectives/promises.c driver/collectives/rank_table.c driver/collectives/referee.c \
	driver/collectives/settings.c driver/collectives/sockets.c
