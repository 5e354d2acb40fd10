-- Version 1 of a trace. The views are public (docs/traces.md); the tables may change, with a step
-- in the migrations of files.c. What many tasks share is stored once, so that a launch adds one
-- short row to call_rows and one to kernel_rows.

CREATE TABLE fact_rows (key TEXT PRIMARY KEY, value TEXT) WITHOUT ROWID;
CREATE TABLE profile_rows (key TEXT PRIMARY KEY, value TEXT) WITHOUT ROWID;
CREATE TABLE names (id INTEGER PRIMARY KEY, text TEXT);

CREATE TABLE labels (
    id INTEGER PRIMARY KEY, name TEXT, op_type TEXT, layer TEXT,
    input_shapes TEXT, input_types TEXT, input_formats TEXT,
    output_shapes TEXT, output_types TEXT, output_formats TEXT, attributes TEXT);

CREATE TABLE program_lines (
    program_id INTEGER, pc INTEGER, text TEXT, PRIMARY KEY (program_id, pc)) WITHOUT ROWID;

-- A kernel's identity and counters. Launches that agree in all of them share a row.
CREATE TABLE variants (
    id INTEGER PRIMARY KEY, device INTEGER, stream INTEGER, label_id INTEGER, program_id INTEGER,
    engine TEXT, cycles INTEGER, instructions INTEGER, cube_flops INTEGER, vector_flops INTEGER,
    bytes_read INTEGER, bytes_written INTEGER, transfers INTEGER, bursts INTEGER,
    vector_cycles INTEGER, conflict_cycles INTEGER, conflict_pc INTEGER, blocks INTEGER,
    overflowed INTEGER, estimated INTEGER, hbm_bytes INTEGER, vector_core_cycles INTEGER,
    cube_core_cycles INTEGER, cube_peak_cycles INTEGER, cores_used INTEGER,
    cores_available INTEGER);

CREATE TABLE variant_pipes (
    variant_id INTEGER, pipe INTEGER, busy_cycles INTEGER, stall_cycles INTEGER,
    vector_core_cycles INTEGER, cube_core_cycles INTEGER,
    for_scalar INTEGER, for_vector INTEGER, for_cube INTEGER, for_mte1 INTEGER, for_mte2 INTEGER,
    for_mte3 INTEGER, for_fixpipe INTEGER, for_cores INTEGER,
    PRIMARY KEY (variant_id, pipe)) WITHOUT ROWID;

CREATE TABLE pipe_names (id INTEGER PRIMARY KEY, name TEXT);
INSERT INTO pipe_names VALUES (0, 'scalar'), (1, 'vector'), (2, 'cube'), (3, 'mte1'), (4, 'mte2'),
    (5, 'mte3'), (6, 'fixpipe'), (7, 'all');

CREATE TABLE call_rows (
    id INTEGER PRIMARY KEY, start_ns INTEGER, duration_ns INTEGER, name_id INTEGER, thread INTEGER,
    result INTEGER);

CREATE TABLE kernel_rows (
    id INTEGER PRIMARY KEY, api_call_id INTEGER, start_ns INTEGER, duration_ns INTEGER,
    queued_ns INTEGER, variant_id INTEGER);

CREATE TABLE copy_rows (
    id INTEGER PRIMARY KEY, api_call_id INTEGER, start_ns INTEGER, duration_ns INTEGER,
    queued_ns INTEGER, device INTEGER, stream INTEGER, kind_id INTEGER, bytes INTEGER);

CREATE TABLE collective_rows (
    id INTEGER PRIMARY KEY, api_call_id INTEGER, start_ns INTEGER, duration_ns INTEGER,
    queued_ns INTEGER, device INTEGER, stream INTEGER, op_id INTEGER, bytes INTEGER, ranks INTEGER,
    algorithm_id INTEGER, group_id INTEGER, sequence INTEGER, group_rank INTEGER);

CREATE TABLE link_rows (
    task_id INTEGER, device INTEGER, peer INTEGER, link_id INTEGER, bytes INTEGER, busy_ns INTEGER);

CREATE TABLE host_op_rows (name TEXT, op_type TEXT, reason TEXT, count INTEGER);

CREATE TABLE failure_rows (task_id INTEGER PRIMARY KEY, message TEXT);

CREATE TABLE instruction_rows (
    kernel_id INTEGER, serial INTEGER, core INTEGER, block INTEGER, pc INTEGER, pipe INTEGER,
    start_cycle INTEGER, cycles INTEGER, conflict_cycles INTEGER, opcode INTEGER, peer_pipe INTEGER,
    flag_id INTEGER, PRIMARY KEY (kernel_id, serial)) WITHOUT ROWID;

CREATE TABLE memory_rows (
    id INTEGER PRIMARY KEY, device INTEGER, address INTEGER, bytes INTEGER, in_use_bytes INTEGER,
    time_ns INTEGER, api_call_id INTEGER);

CREATE TABLE range_rows (
    id INTEGER PRIMARY KEY, thread INTEGER, name TEXT, start_ns INTEGER, duration_ns INTEGER);

CREATE TABLE finding_rows (
    id INTEGER PRIMARY KEY, kind TEXT, severity TEXT, message TEXT, task_id INTEGER,
    api_call_id INTEGER);

CREATE VIEW facts AS SELECT key, value FROM fact_rows;
CREATE VIEW profile AS SELECT key, value FROM profile_rows;

CREATE VIEW kernels AS
SELECT k.id, v.device, v.stream, l.name, l.op_type, v.engine, k.start_ns, k.duration_ns, v.cycles,
    v.instructions, v.cube_flops + v.vector_flops AS flops, v.bytes_read, v.bytes_written,
    v.overflowed, v.estimated,
    (SELECT CAST(value AS INTEGER) FROM fact_rows WHERE key = 'rank') AS rank,
    k.api_call_id, k.queued_ns, l.layer, v.blocks, v.cores_used, v.cores_available, v.hbm_bytes,
    v.conflict_cycles, l.input_shapes, l.input_types, l.output_shapes, l.output_types,
    l.attributes, (SELECT message FROM failure_rows WHERE task_id = k.id) AS failure
FROM kernel_rows k JOIN variants v ON v.id = k.variant_id LEFT JOIN labels l ON l.id = v.label_id;

CREATE VIEW pipes AS
SELECT k.id AS kernel_id, (SELECT name FROM pipe_names WHERE id = p.pipe) AS pipe, p.busy_cycles,
    p.stall_cycles,
    (SELECT cycles FROM variants WHERE id = p.variant_id) - p.busy_cycles - p.stall_cycles
        AS idle_cycles
FROM kernel_rows k JOIN variant_pipes p ON p.variant_id = k.variant_id;

CREATE VIEW copies AS
SELECT c.id, device, stream, (SELECT text FROM names WHERE id = kind_id) AS kind, bytes, start_ns,
    duration_ns, (SELECT CAST(value AS INTEGER) FROM fact_rows WHERE key = 'rank') AS rank,
    api_call_id, queued_ns, (SELECT message FROM failure_rows WHERE task_id = c.id) AS failure
FROM copy_rows c;

CREATE VIEW collectives AS
SELECT c.id, device, stream, (SELECT text FROM names WHERE id = op_id) AS op, ranks, bytes,
    (SELECT text FROM names WHERE id = algorithm_id) AS algorithm, start_ns, duration_ns,
    (SELECT CAST(value AS INTEGER) FROM fact_rows WHERE key = 'rank') AS rank,
    api_call_id, queued_ns, (SELECT message FROM failure_rows WHERE task_id = c.id) AS failure,
    group_id, sequence, group_rank
FROM collective_rows c;

CREATE VIEW links AS
SELECT task_id, device, peer, (SELECT text FROM names WHERE id = link_id) AS link, bytes, busy_ns
FROM link_rows;

CREATE VIEW host_ops AS
SELECT name, op_type, reason, sum(count) AS count FROM host_op_rows GROUP BY name, op_type, reason;

CREATE VIEW api_calls AS
SELECT id, thread, (SELECT text FROM names WHERE id = name_id) AS name, result, start_ns,
    duration_ns
FROM call_rows;

CREATE VIEW instructions AS
SELECT i.kernel_id, i.core, i.pc, (SELECT name FROM pipe_names WHERE id = i.pipe) AS pipe,
    (SELECT t.text FROM kernel_rows k JOIN variants v ON v.id = k.variant_id
        JOIN program_lines t ON t.program_id = v.program_id AND t.pc = i.pc
        WHERE k.id = i.kernel_id) AS text,
    i.start_cycle, i.start_cycle + i.cycles AS end_cycle, i.block, i.conflict_cycles
FROM instruction_rows i;

CREATE VIEW findings AS SELECT id, kind, severity, message, task_id, api_call_id FROM finding_rows;

CREATE VIEW memory AS
SELECT id, device, address, bytes, in_use_bytes, time_ns, api_call_id FROM memory_rows;

CREATE VIEW ranges AS SELECT id, thread, name, start_ns, duration_ns FROM range_rows;
