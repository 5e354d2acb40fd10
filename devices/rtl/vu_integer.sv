// int32 lanes, in the stages of vu_float: a 33-bit sum or difference, which then wraps or clamps.
module vu_integer #(
    parameter int LANES = 1
) (
    input logic clk_i,
    input logic compute_i,
    input logic round_i,
    input logic subtract_i,
    input logic saturate_i,
    input logic [LANES*32-1:0] a_i,
    input logic [LANES*32-1:0] b_i,
    output logic [LANES*32-1:0] result_o,
    output logic [LANES-1:0] overflow_o
);
  function automatic logic [32:0] exact(input logic [31:0] a, input logic [31:0] b,
                                        input logic subtract);
    exact = subtract ? {a[31], a} - {b[31], b} : {a[31], a} + {b[31], b};
  endfunction

  function automatic logic [31:0] fitted(input logic [32:0] sum, input logic saturate);
    fitted = saturate && sum[32] != sum[31] ? {sum[32], {31{sum[31]}}} : sum[31:0];
  endfunction

  logic [LANES*33-1:0] sum_q;

  always_ff @(posedge clk_i)
    if (compute_i)
      for (int unsigned i = 0; i < LANES; i++)
        sum_q[i*33+:33] <= exact(a_i[i*32+:32], b_i[i*32+:32], subtract_i);

  always_comb begin
    result_o = '0;
    overflow_o = '0;
    if (round_i)
      for (int unsigned i = 0; i < LANES; i++) begin
        result_o[i*32+:32] = fitted(sum_q[i*33+:33], saturate_i);
        overflow_o[i] = ^sum_q[i*33+31+:2];
      end
  end
endmodule
