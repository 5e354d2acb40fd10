// An instruction's scalar operand in every lane. It comes as 32 bits, and for fp16 lanes is rounded
// in the two cycles after the start, while the first repeat is fetched.
module vu_scalar (
    input logic clk_i,
    input logic start_i,
    input logic narrow_i,
    input logic saturate_i,
    input logic [31:0] value_i,
    output logic [vu_pkg::REPEAT-1:0] lanes_o,
    output logic overflow_o
);
  logic computing_q, rounding_q, too_large, too_large_q;
  logic [15:0] half, half_q;

  always_ff @(posedge clk_i) begin
    {rounding_q, computing_q} <= {computing_q, start_i};
    if (rounding_q) {too_large_q, half_q} <= {too_large, half};
  end

  vu_float u_cast (
      .clk_i,
      .compute_i(computing_q),
      .round_i(rounding_q),
      .op_i(vu_pkg::CAST),
      .saturate_i(saturate_i && !(&value_i[30:23])),  // Inf and NaN stay
      .a_i(16'd0),
      .b_i(16'd0),
      .from_i(value_i),
      .result_o(half),
      .overflow_o(too_large)
  );

  assign lanes_o = {(vu_pkg::REPEAT / 32) {narrow_i ? {half_q, half_q} : value_i}};
  assign overflow_o = narrow_i && too_large_q;
endmodule
