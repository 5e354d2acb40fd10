// Brings operands up to date as they enter the lanes. A repeat may have read its blocks before the
// four repeats ahead of it wrote theirs. So the last four results are kept, and are laid over them
// in order, and then the one that is being rounded.
module vu_bypass (
    input logic clk_i,
    input logic start_i,
    input logic fetched_i,
    input logic [2*vu_pkg::BLOCKS*vu_pkg::ADDRESS-1:0] read_address_i,  // in the fetch stage
    input logic compute_i,
    input logic round_i,

    // Of the repeat that is being rounded.
    input logic [vu_pkg::BLOCKS*vu_pkg::ADDRESS-1:0] write_address_i,
    input logic [vu_pkg::HALVES-1:0] write_enable_i,
    input logic [vu_pkg::REPEAT-1:0] result_i,

    input  logic [2*vu_pkg::REPEAT-1:0] operands_i,
    output logic [2*vu_pkg::REPEAT-1:0] operands_o
);
  localparam int DEPTH = 5;
  localparam int ADDRESSES = vu_pkg::BLOCKS * vu_pkg::ADDRESS;

  logic [2*ADDRESSES-1:0] collecting_q, computing_q;
  logic [DEPTH-1:1] valid_q;  // by age
  logic [DEPTH-1:0] valid;

  assign valid = {valid_q, round_i};

  always_ff @(posedge clk_i) begin
    if (fetched_i) collecting_q <= read_address_i;
    computing_q <= collecting_q;
    if (start_i) valid_q <= '0;
    else if (round_i) valid_q <= valid[DEPTH-2:0];
  end

  for (genvar age = 0; age < DEPTH; age++) begin : g_age
    logic [ADDRESSES-1:0] address;
    logic [vu_pkg::HALVES-1:0] enable;
    logic [vu_pkg::REPEAT-1:0] result;
    logic [2*vu_pkg::REPEAT-1:0] older, newer;

    if (age == 0) begin : g_latest
      assign address = write_address_i;
      assign enable = write_enable_i;
      assign result = result_i;
    end else begin : g_kept
      always_ff @(posedge clk_i)
        if (round_i) begin
          address <= g_age[age-1].address;
          enable  <= g_age[age-1].enable;
          result  <= g_age[age-1].result;
        end
    end

    if (age == DEPTH - 1) begin : g_oldest
      assign older = operands_i;
    end else begin : g_later
      assign older = g_age[age+1].newer;
    end

    vu_forward u_forward (
        .valid_i(compute_i && valid[age]),
        .read_address_i(computing_q),
        .write_address_i(address),
        .write_enable_i(enable),
        .result_i(result),
        .operands_i(older),
        .operands_o(newer)
    );
  end

  assign operands_o = g_age[0].newer;
endmodule
