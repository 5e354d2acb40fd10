// One block of an operand register, which takes its group's output the cycle after its read.
module vu_collector (
    input logic clk_i,
    input logic served_i,
    input logic [vu_pkg::GROUP_BITS-1:0] group_i,
    input logic [vu_pkg::GROUPS*vu_pkg::BLOCK-1:0] groups_i,
    output logic [vu_pkg::BLOCK-1:0] block_o
);
  logic served_q;
  logic [vu_pkg::GROUP_BITS-1:0] group_q;

  always_ff @(posedge clk_i) begin
    served_q <= served_i;
    group_q  <= group_i;
    if (served_q)
      for (int unsigned g = 0; g < vu_pkg::GROUPS; g++)
        if (group_q == vu_pkg::GROUP_BITS'(g)) block_o <= groups_i[g*vu_pkg::BLOCK+:vu_pkg::BLOCK];
  end
endmodule
