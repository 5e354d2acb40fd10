// Whether the repeat being fetched needs a block that one earlier repeat has yet to write.
module vu_hazard (
    input logic [2*vu_pkg::BLOCKS-1:0] read_i,
    input logic [2*vu_pkg::BLOCKS*vu_pkg::ADDRESS-1:0] read_address_i,
    input logic [vu_pkg::BLOCKS-1:0] write_i,
    input logic [vu_pkg::BLOCKS*vu_pkg::ADDRESS-1:0] write_address_i,  // ascending
    output logic hazard_o
);
  localparam int A = vu_pkg::ADDRESS;

  always_comb begin
    hazard_o = 1'b0;
    if (read_i != '0 && write_i != '0)
      for (int unsigned r = 0; r < 2 * vu_pkg::BLOCKS; r++)
        if (read_i[r] && read_address_i[r*A+:A] >= write_address_i[0+:A] &&
            read_address_i[r*A+:A] <= write_address_i[(vu_pkg::BLOCKS-1)*A+:A])
          for (int unsigned w = 0; w < vu_pkg::BLOCKS; w++)
            if (write_i[w] && read_address_i[r*A+:A] == write_address_i[w*A+:A]) hazard_o = 1'b1;
  end
endmodule
