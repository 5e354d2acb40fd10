// Steps through an instruction's repeats, and gives the active lanes of each.
module vu_sequencer (
    input logic clk_i,
    input logic rst_ni,
    input logic start_i,
    input logic advance_i,
    input logic wide_i,  // 64 lanes in a repeat, and not 128
    input logic [24:0] count_i,
    input logic [8:0] lanes_i,
    input logic [7:0] repeats_i,
    input logic [vu_pkg::HALVES-1:0] mask_i,
    output logic valid_o,
    output logic [vu_pkg::HALVES-1:0] active_o
);
  localparam int H = vu_pkg::HALVES;

  function automatic logic [H-1:0] first_lanes(input logic [23:0] count);
    first_lanes = count >= 24'(H) ? {H{1'b1}} : ~({H{1'b1}} << count[$clog2(H)-1:0]);
  endfunction

  logic counting;
  logic [23:0] width, left_q;  // elements in counter mode, else repeats
  assign counting = !count_i[24];
  assign width = wide_i ? 24'(H / 2) : 24'(H);

  always_ff @(posedge clk_i) begin
    if (!rst_ni) left_q <= '0;
    else if (start_i || advance_i) begin
      logic [23:0] left;
      logic [H-1:0] active;
      if (start_i) left = counting ? count_i[23:0] : 24'(repeats_i);
      else if (counting) left = left_q > width ? left_q - width : '0;
      else left = left_q - 24'd1;
      active = !counting && lanes_i[8] ? mask_i : first_lanes(counting ? left : 24'(lanes_i[7:0]));
      if (wide_i) active[H-1:H/2] = '0;
      left_q   <= active == '0 ? '0 : left;
      active_o <= active;
    end
  end

  assign valid_o = left_q != '0;
endmodule
