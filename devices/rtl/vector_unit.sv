// The vector unit and its unified buffer. docs/rtl.md has the diagram, the ports and the timing.
//
// Published: the sizes, the bank geometry and the conflict rules. Chosen here: the five stages, the
// transfer port, and the bypass between repeats. It runs one instruction at a time.
module vector_unit #(
    // How many modules the lanes of a type are spread over; it changes no behaviour. Synthesis
    // wants one lane many times over, and a simulator wants one loop over all of them (1).
    parameter int PARTS = 64
) (
    input logic clk_i,
    input logic rst_ni,

    // The instruction: its header, then each operand with the value of the register that it names.
    input logic word_valid_i,
    input logic [63:0] word_i,
    input logic [63:0] register_i,
    output logic supported_o,

    // These hold from start_i until busy_o falls.
    input logic [vu_pkg::HALVES-1:0] mask_i,
    input logic saturate_i,
    input logic saturate_fp32_i,
    input logic [9:0] repeat_cycles_i,

    input  logic start_i,
    output logic busy_o,
    output logic fetching_o,
    input  logic clear_overflow_i,
    output logic overflow_o,

    // The transfer port, for use while the unit is not busy.
    input logic line_read_i,
    input logic line_write_i,
    input logic [vu_pkg::LINE_BITS-1:0] line_i,
    input logic [vu_pkg::GROUPS*vu_pkg::BLOCK-1:0] line_data_i,
    output logic [vu_pkg::GROUPS*vu_pkg::BLOCK-1:0] line_data_o
);
  localparam int A = vu_pkg::ADDRESS;
  localparam int B = vu_pkg::BLOCKS;
  localparam int H = vu_pkg::HALVES;
  localparam int W = vu_pkg::BLOCK;

  if (W != 8 * vu_isa::BLOCK_BYTES || vu_pkg::REPEAT != 8 * vu_isa::REPEAT_BYTES) begin : g_sizes
    $error("vu_pkg disagrees with the instruction set");
  end

  // ---- Decode ----

  logic [2:0] op;
  logic [1:0] kind;
  logic [31:0] scalar;
  logic binary, has_scalar, wide_source, wide_result, narrow_source, narrow_result, start;
  logic [24:0] count;
  logic [8:0] lanes;
  logic [7:0] repeats;
  logic [3*A-1:0] base;
  logic [3*16-1:0] block_stride;
  logic [3*17-1:0] repeat_stride;

  vu_decoder u_decoder (
      .clk_i,
      .rst_ni,
      .word_valid_i,
      .word_i,
      .register_i,
      .supported_o,
      .op_o(op),
      .kind_o(kind),
      .binary_o(binary),
      .has_scalar_o(has_scalar),
      .scalar_o(scalar),
      .wide_source_o(wide_source),
      .count_o(count),
      .lanes_o(lanes),
      .repeats_o(repeats),
      .base_o(base),
      .block_stride_o(block_stride),
      .repeat_stride_o(repeat_stride)
  );

  assign wide_result = kind != vu_pkg::F16;
  assign narrow_source = wide_result && !wide_source;
  assign narrow_result = wide_source && !wide_result;
  assign start = start_i && supported_o && !busy_o;

  // ---- Fetch ----

  logic fetched;
  logic [H-1:0] active;
  logic [3*A-1:0] step;
  logic [B*A-1:0] write_address;
  logic [2*B*A-1:0] read_address;
  logic [3*B*A-1:0] address;
  logic [2*B-1:0] read, served;
  logic [9:0] repeat_cycles_q;
  logic saturate_q, saturate_fp32_q, unused_step;

  assign {read_address, write_address} = address;
  assign unused_step = ^step[0+:A];
  always_ff @(posedge clk_i)
    if (start) begin
      repeat_cycles_q <= repeat_cycles_i;
      saturate_q <= saturate_i;
      saturate_fp32_q <= saturate_fp32_i;
    end

  vu_sequencer u_sequencer (
      .clk_i,
      .rst_ni,
      .start_i(start),
      .advance_i(fetched),
      .wide_i(wide_source || wide_result),
      .count_i(count),
      .lanes_i(lanes),
      .repeats_i(repeats),
      .mask_i,
      .valid_o(fetching_o),
      .active_o(active)
  );

  for (genvar s = 0; s < 3; s++) begin : g_stream
    vu_stream u_stream (
        .clk_i,
        .start_i(start),
        .advance_i(fetched),
        .narrow_i(s == 0 ? narrow_result : narrow_source),
        .base_i(base[s*A+:A]),
        .block_stride_i(block_stride[s*16+:16]),
        .repeat_stride_i(repeat_stride[s*17+:17]),
        .step_o(step[s*A+:A]),
        .address_o(address[s*B*A+:B*A])
    );
  end

  vu_fetch u_fetch (
      .clk_i,
      .rst_ni,
      .valid_i(fetching_o),
      .repeat_cycles_i(repeat_cycles_q),
      .binary_i(binary),
      .narrow_source_i(narrow_source),
      .narrow_result_i(narrow_result),
      .same_sources_i(base[A+:A] == base[2*A+:A] && step[A+:A] == step[2*A+:A] &&
                      block_stride[16+:16] == block_stride[32+:16]),
      .rereads_i({block_stride[32+:16] == '0, block_stride[16+:16] == '0}),
      .read_address_i(read_address),
      .write_address_i(write_address),
      .read_o(read),
      .served_o(served),
      .done_o(fetched)
  );

  // The blocks of an operand that hold an active lane.
  function automatic logic [B-1:0] blocks_of(input logic [H-1:0] lane, input logic wide);
    for (int unsigned b = 0; b < B; b++)
      blocks_of[b] = wide ? lane[b*(W/32)+:W/32] != '0 : lane[b*(W/16)+:W/16] != '0;
  endfunction

  // ---- What goes down the pipeline beside the data ----

  localparam int COLLECT = 0, COMPUTE = 1, ROUND = 2, WRITE = 3, STAGES = 4;

  logic [STAGES*B-1:0] unwritten_q;  // by stage, the blocks to write; none in an empty stage
  logic [STAGES*B*A-1:0] target_q;
  logic [WRITE*H-1:0] active_q;
  logic [H-1:0] enable, write_enable_q;
  logic [B-1:0] write;
  logic computing, rounding;

  assign computing = unwritten_q[COMPUTE*B+:B] != '0;
  assign rounding = unwritten_q[ROUND*B+:B] != '0;
  assign busy_o = fetching_o || unwritten_q != '0;

  // A result never waits: the next repeat was fetched for at least as long as these writes take.
  always_ff @(posedge clk_i) begin
    unwritten_q[COLLECT*B+:B] <= '0;
    if (fetched) begin
      unwritten_q[COLLECT*B+:B] <= blocks_of(active, wide_result);
      target_q[COLLECT*B*A+:B*A] <= write_address;
      active_q[COLLECT*H+:H] <= active;
    end
    unwritten_q[WRITE*B+:B] <= unwritten_q[WRITE*B+:B] & ~write;
    for (int unsigned s = COMPUTE; s <= WRITE; s++)
      if (s != WRITE || rounding) begin
        unwritten_q[s*B+:B] <= unwritten_q[(s-1)*B+:B];
        target_q[s*B*A+:B*A] <= target_q[(s-1)*B*A+:B*A];
      end
    active_q[COMPUTE*H+:2*H] <= active_q[COLLECT*H+:2*H];
    if (!rst_ni) unwritten_q <= '0;
  end

  always_comb begin
    enable = active_q[ROUND*H+:H];
    if (rounding && wide_result)
      for (int unsigned i = 0; i < H / 2; i++) enable[2*i+:2] = {2{active_q[ROUND*H+i]}};
  end

  // ---- Collect, compute and round ----

  logic [2*vu_pkg::REPEAT-1:0] collected, operands;
  logic [vu_pkg::REPEAT-1:0] broadcast, result, result_q;
  logic [H-1:0] overflow;
  logic scalar_too_large, overflows;

  vu_scalar u_scalar (
      .clk_i,
      .start_i(start),
      .narrow_i(!wide_result),
      .saturate_i(saturate_q),
      .value_i(scalar),
      .lanes_o(broadcast),
      .overflow_o(scalar_too_large)
  );

  for (genvar b = 0; b < 2 * B; b++) begin : g_collector
    vu_collector u_collector (
        .clk_i,
        .served_i(served[b]),
        .group_i (read_address[b*A+:vu_pkg::GROUP_BITS]),
        .groups_i(line_data_o),
        .block_o (collected[b*W+:W])
    );
  end

  vu_bypass u_bypass (
      .clk_i,
      .start_i(start),
      .fetched_i(fetched),
      .read_address_i(read_address),
      .compute_i(computing),
      .round_i(rounding),
      .write_address_i(target_q[ROUND*B*A+:B*A]),
      .write_enable_i(enable),
      .result_i(result),
      .operands_i(collected),
      .operands_o(operands)
  );

  vu_lanes #(
      .PARTS(PARTS)
  ) u_lanes (
      .clk_i,
      .compute_i(computing),
      .round_i(rounding),
      .op_i(op),
      .kind_i(kind),
      .saturate_i(saturate_q),
      .saturate_fp32_i(saturate_fp32_q),
      .a_i(operands[0+:vu_pkg::REPEAT]),
      .b_i(has_scalar ? broadcast : operands[vu_pkg::REPEAT+:vu_pkg::REPEAT]),
      .result_o(result),
      .overflow_o(overflow)
  );

  // ---- Write ----

  logic [2*B-1:0] unused_grant;

  always_ff @(posedge clk_i)
    if (rounding) begin
      result_q <= result;
      write_enable_q <= enable;
    end

  vu_arbiter u_write_arbiter (
      .read_i({(2 * B) {1'b0}}),
      .read_address_i({(2 * B * A) {1'b0}}),
      .write_i(unwritten_q[WRITE*B+:B]),
      .write_address_i(target_q[WRITE*B*A+:B*A]),
      .read_grant_o(unused_grant),
      .write_grant_o(write)
  );

  // A bound that is too large is meant so.
  assign overflows = (overflow & active_q[ROUND*H+:H]) != '0 ||
      (has_scalar && scalar_too_large && op != vu_pkg::MAX && op != vu_pkg::MIN);

  always_ff @(posedge clk_i)
    if (!rst_ni || clear_overflow_i) overflow_o <= 1'b0;
    else if (rounding && overflows) overflow_o <= 1'b1;

  for (genvar g = 0; g < vu_pkg::GROUPS; g++) begin : g_group
    vu_group u_group (
        .clk_i,
        .group_i(vu_pkg::GROUP_BITS'(g)),
        .read_i(read),
        .read_address_i(read_address),
        .write_i(write),
        .write_address_i(target_q[WRITE*B*A+:B*A]),
        .write_data_i(result_q),
        .write_enable_i(write_enable_q),
        .line_read_i,
        .line_write_i,
        .line_i,
        .line_data_i(line_data_i[g*W+:W]),
        .data_o(line_data_o[g*W+:W])
    );
  end
endmodule
