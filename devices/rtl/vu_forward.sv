// Lays one earlier repeat's result over the operand blocks that have its addresses.
module vu_forward (
    input logic valid_i,
    input logic [2*vu_pkg::BLOCKS*vu_pkg::ADDRESS-1:0] read_address_i,
    input logic [vu_pkg::BLOCKS*vu_pkg::ADDRESS-1:0] write_address_i,  // ascending
    input logic [vu_pkg::HALVES-1:0] write_enable_i,
    input logic [vu_pkg::REPEAT-1:0] result_i,
    input logic [2*vu_pkg::REPEAT-1:0] operands_i,
    output logic [2*vu_pkg::REPEAT-1:0] operands_o
);
  localparam int A = vu_pkg::ADDRESS;
  localparam int B = vu_pkg::BLOCKS;
  localparam int W = vu_pkg::BLOCK;

  function automatic logic [W-1:0] forwarded(input logic [A-1:0] address, input logic [W-1:0] old);
    logic [W/16-1:0] enable;
    logic [W-1:0] data;
    enable = '0;
    data = old;
    for (int unsigned w = 0; w < B; w++)
      if (address == write_address_i[w*A+:A]) begin
        enable = write_enable_i[w*(W/16)+:W/16];
        data = result_i[w*W+:W];
      end
    for (int unsigned h = 0; h < W / 16; h++)
      forwarded[h*16+:16] = enable[h] ? data[h*16+:16] : old[h*16+:16];
  endfunction

  always_comb begin
    operands_o = operands_i;
    if (valid_i)
      for (int unsigned r = 0; r < 2 * B; r++)
        if (read_address_i[r*A+:A] >= write_address_i[0+:A] &&
            read_address_i[r*A+:A] <= write_address_i[(B-1)*A+:A])
          operands_o[r*W+:W] = forwarded(read_address_i[r*A+:A], operands_i[r*W+:W]);
  end
endmodule
