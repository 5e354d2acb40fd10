// A repeat's arithmetic: 128 fp16, 64 fp32 and 64 int32 lanes.
module vu_lanes #(
    parameter int PARTS = 64  // see vector_unit
) (
    input logic clk_i,
    input logic compute_i,  // the operands are there
    input logic round_i,  // a cycle later; the outputs are then valid
    input logic [2:0] op_i,
    input logic [1:0] kind_i,
    input logic saturate_i,
    input logic saturate_fp32_i,
    input logic [vu_pkg::REPEAT-1:0] a_i,
    input logic [vu_pkg::REPEAT-1:0] b_i,
    output logic [vu_pkg::REPEAT-1:0] result_o,
    output logic [vu_pkg::HALVES-1:0] overflow_o  // by lane
);
  localparam int WORDS = vu_pkg::REPEAT / 32;
  localparam int N = WORDS / PARTS;

  logic [vu_pkg::REPEAT-1:0] f16, f32, i32;
  logic [vu_pkg::HALVES-1:0] f16_overflow;
  logic [WORDS-1:0] f32_overflow, i32_overflow;

  // A cast has 64 lanes, so the upper half of the fp16 lanes has no part in it.
  for (genvar p = 0; p < 2 * PARTS; p++) begin : g_half
    vu_float #(
        .LANES(N), .E(5), .F(10), .FROM_E(8), .FROM_F(23)
    ) u_f16 (
        .clk_i,
        .compute_i(compute_i && kind_i == vu_pkg::F16),
        .round_i(round_i && kind_i == vu_pkg::F16),
        .op_i,
        .saturate_i,
        .a_i(a_i[p*N*16+:N*16]),
        .b_i(b_i[p*N*16+:N*16]),
        .from_i(a_i[(p%PARTS)*N*32+:N*32]),
        .result_o(f16[p*N*16+:N*16]),
        .overflow_o(f16_overflow[p*N+:N])
    );
  end

  for (genvar p = 0; p < PARTS; p++) begin : g_word
    vu_float #(
        .LANES(N), .E(8), .F(23), .FROM_E(5), .FROM_F(10)
    ) u_f32 (
        .clk_i,
        .compute_i(compute_i && kind_i == vu_pkg::F32),
        .round_i(round_i && kind_i == vu_pkg::F32),
        .op_i,
        .saturate_i(saturate_i && saturate_fp32_i && op_i != vu_pkg::CAST),
        .a_i(a_i[p*N*32+:N*32]),
        .b_i(b_i[p*N*32+:N*32]),
        .from_i(a_i[p*N*16+:N*16]),
        .result_o(f32[p*N*32+:N*32]),
        .overflow_o(f32_overflow[p*N+:N])
    );
    vu_integer #(
        .LANES(N)
    ) u_i32 (
        .clk_i,
        .compute_i(compute_i && kind_i == vu_pkg::I32),
        .round_i(round_i && kind_i == vu_pkg::I32),
        .subtract_i(op_i == vu_pkg::SUB),
        .saturate_i,
        .a_i(a_i[p*N*32+:N*32]),
        .b_i(b_i[p*N*32+:N*32]),
        .result_o(i32[p*N*32+:N*32]),
        .overflow_o(i32_overflow[p*N+:N])
    );
  end

  assign result_o = kind_i == vu_pkg::F16 ? f16 : (kind_i == vu_pkg::F32 ? f32 : i32);
  assign overflow_o = kind_i == vu_pkg::F16 ? f16_overflow :
      {{WORDS{1'b0}}, kind_i == vu_pkg::F32 ? f32_overflow : i32_overflow};
endmodule
