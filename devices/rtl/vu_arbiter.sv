// One cycle's grants. A group serves one read and one write, and not both in one bank.
// Reads go before writes, and otherwise the lower block goes first.
module vu_arbiter (
    input logic [2*vu_pkg::BLOCKS-1:0] read_i,
    input logic [2*vu_pkg::BLOCKS*vu_pkg::ADDRESS-1:0] read_address_i,
    input logic [vu_pkg::BLOCKS-1:0] write_i,
    input logic [vu_pkg::BLOCKS*vu_pkg::ADDRESS-1:0] write_address_i,
    output logic [2*vu_pkg::BLOCKS-1:0] read_grant_o,
    output logic [vu_pkg::BLOCKS-1:0] write_grant_o
);
  localparam int A = vu_pkg::ADDRESS;
  localparam int G = vu_pkg::GROUP_BITS;
  localparam int BANK = A - vu_pkg::BANK_LSB;

  function automatic logic [vu_pkg::GROUPS-1:0] one_hot(input logic [G-1:0] group);
    one_hot = vu_pkg::GROUPS'(1) << group;
  endfunction

  logic [vu_pkg::GROUPS-1:0] reading, writing;

  always_comb begin
    reading = '0;
    read_grant_o = '0;
    if (read_i != '0)
      for (int unsigned r = 0; r < 2 * vu_pkg::BLOCKS; r++)
        if (read_i[r] && !reading[read_address_i[r*A+:G]]) begin
          read_grant_o[r] = 1'b1;
          reading |= one_hot(read_address_i[r*A+:G]);
        end
  end

  // Whether a granted read takes the bank {bank in the group, group}.
  function automatic logic bank_is_read(input logic [BANK-1:0] bank, input logic [G-1:0] group);
    bank_is_read = 1'b0;
    if (reading[group])
      for (int unsigned r = 0; r < 2 * vu_pkg::BLOCKS; r++)
        if (read_grant_o[r] && read_address_i[r*A+:G] == group &&
            read_address_i[r*A+vu_pkg::BANK_LSB+:BANK] == bank)
          bank_is_read = 1'b1;
  endfunction

  always_comb begin
    writing = '0;
    write_grant_o = '0;
    if (write_i != '0)
      for (int unsigned w = 0; w < vu_pkg::BLOCKS; w++)
        if (write_i[w] && !writing[write_address_i[w*A+:G]])
          if (!bank_is_read(write_address_i[w*A+vu_pkg::BANK_LSB+:BANK], write_address_i[w*A+:G]))
          begin
            write_grant_o[w] = 1'b1;
            writing |= one_hot(write_address_i[w*A+:G]);
          end
  end
endmodule
