// A bank group: four banks of 128 rows behind one read port and one write port. It serves the
// transfer port, or else the one granted block of each kind that lies in it.
module vu_group (
    input logic clk_i,
    input logic [vu_pkg::GROUP_BITS-1:0] group_i,
    input logic [2*vu_pkg::BLOCKS-1:0] read_i,
    input logic [2*vu_pkg::BLOCKS*vu_pkg::ADDRESS-1:0] read_address_i,
    input logic [vu_pkg::BLOCKS-1:0] write_i,
    input logic [vu_pkg::BLOCKS*vu_pkg::ADDRESS-1:0] write_address_i,
    input logic [vu_pkg::REPEAT-1:0] write_data_i,
    input logic [vu_pkg::HALVES-1:0] write_enable_i,
    input logic line_read_i,
    input logic line_write_i,
    input logic [vu_pkg::LINE_BITS-1:0] line_i,
    input logic [vu_pkg::BLOCK-1:0] line_data_i,
    output logic [vu_pkg::BLOCK-1:0] data_o  // a cycle after the read
);
  localparam int A = vu_pkg::ADDRESS;
  localparam int G = vu_pkg::GROUP_BITS;
  localparam int L = vu_pkg::LINE_BITS;
  localparam int W = vu_pkg::BLOCK;

  logic [W-1:0] rows[1<<L];

  always_ff @(posedge clk_i) begin : read_port
    logic wanted;
    logic [L-1:0] row;
    wanted = line_read_i;
    row = line_i;
    if (read_i != '0)
      for (int unsigned r = 0; r < 2 * vu_pkg::BLOCKS; r++)
        if (read_i[r] && read_address_i[r*A+:G] == group_i) begin
          wanted = 1'b1;
          row = read_address_i[r*A+G+:L];
        end
    if (wanted) data_o <= rows[row];
  end

  function automatic logic [W-1:0] merged(input logic [W-1:0] old, input logic [W-1:0] data,
                                          input logic [W/16-1:0] enable);
    merged = data;
    if (!(&enable))
      for (int unsigned h = 0; h < W / 16; h++) if (!enable[h]) merged[h*16+:16] = old[h*16+:16];
  endfunction

  always_ff @(posedge clk_i) begin : write_port
    logic [W/16-1:0] enable;
    logic [L-1:0] row;
    logic [W-1:0] data;
    enable = {(W / 16) {line_write_i}};
    row = line_i;
    data = line_data_i;
    if (write_i != '0)
      for (int unsigned w = 0; w < vu_pkg::BLOCKS; w++)
        if (write_i[w] && write_address_i[w*A+:G] == group_i) begin
          enable = write_enable_i[w*(W/16)+:W/16];
          row = write_address_i[w*A+G+:L];
          data = write_data_i[w*W+:W];
        end
    if (enable != '0) rows[row] <= merged(rows[row], data, enable);
  end
endmodule
