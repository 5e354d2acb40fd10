// Holds a repeat until the arbiter has granted all its blocks, whichever lanes are active.
module vu_fetch (
    input logic clk_i,
    input logic rst_ni,
    input logic valid_i,
    input logic [9:0] repeat_cycles_i,
    input logic binary_i,
    input logic narrow_source_i,
    input logic narrow_result_i,
    input logic same_sources_i,  // src1 is src0 again
    input logic [1:0] rereads_i,  // by source: its block stride is 0
    input logic [2*vu_pkg::BLOCKS*vu_pkg::ADDRESS-1:0] read_address_i,
    input logic [vu_pkg::BLOCKS*vu_pkg::ADDRESS-1:0] write_address_i,
    output logic [2*vu_pkg::BLOCKS-1:0] read_o,  // the blocks to read now
    output logic [2*vu_pkg::BLOCKS-1:0] served_o,  // those, and the ones that share their data
    output logic done_o
);
  localparam int B = vu_pkg::BLOCKS;
  localparam logic [B-1:0] ALL = {B{1'b1}}, HALF = ALL >> (B / 2), FIRST = B'(1);

  logic [B-1:0] src0, src1, dst, booked, booked_q, served0, served1;
  logic [2*B-1:0] read_q;
  logic [9:0] cycles_q;

  assign src0 = rereads_i[0] ? FIRST : (narrow_source_i ? HALF : ALL);
  assign src1 = !binary_i || same_sources_i ? '0 : (rereads_i[1] ? FIRST : ALL);
  assign dst  = narrow_result_i ? HALF : ALL;

  vu_arbiter u_arbiter (
      .read_i(valid_i ? {src1, src0} & ~read_q : '0),
      .read_address_i,
      .write_i(valid_i ? dst & ~booked_q : '0),
      .write_address_i,
      .read_grant_o(read_o),
      .write_grant_o(booked)
  );

  assign served0 = rereads_i[0] ? {B{read_o[0]}} : read_o[0+:B];
  assign served1 = same_sources_i ? served0 : (rereads_i[1] ? {B{read_o[B]}} : read_o[B+:B]);
  assign served_o = {served1, served0};
  assign done_o = valid_i && (read_q | read_o) == {src1, src0} && (booked_q | booked) == dst &&
      cycles_q >= repeat_cycles_i;

  always_ff @(posedge clk_i) begin
    if (!rst_ni || done_o) begin
      read_q   <= '0;
      booked_q <= '0;
      cycles_q <= 10'd1;
    end else if (valid_i) begin
      read_q   <= read_q | read_o;
      booked_q <= booked_q | booked;
      cycles_q <= cycles_q + 10'd1;
    end
  end
endmodule
