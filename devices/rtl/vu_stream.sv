// One operand's block addresses in the current repeat.
module vu_stream (
    input logic clk_i,
    input logic start_i,
    input logic advance_i,
    input logic narrow_i,  // the 16-bit side of a cast, which has half the blocks
    input logic [vu_pkg::ADDRESS-1:0] base_i,
    input logic [15:0] block_stride_i,
    input logic [16:0] repeat_stride_i,  // negative for packed repeats
    output logic [vu_pkg::ADDRESS-1:0] step_o,  // from one repeat to the next
    output logic [vu_pkg::BLOCKS*vu_pkg::ADDRESS-1:0] address_o
);
  localparam int A = vu_pkg::ADDRESS;

  assign step_o = !repeat_stride_i[16] ? A'(repeat_stride_i[15:0]) :
      A'(block_stride_i) << ($clog2(vu_pkg::BLOCKS) - 32'(narrow_i));

  always_ff @(posedge clk_i)
    if (start_i || advance_i)
      for (int unsigned b = 0; b < vu_pkg::BLOCKS; b++)
        address_o[b*A+:A] <= start_i ? base_i + A'(b) * A'(block_stride_i) :
            address_o[b*A+:A] + step_o;
endmodule
