// Sizes and codes that the unit's modules share. The buffer's geometry is the published one.
package vu_pkg;
  localparam int BLOCK = 256;  // bits
  localparam int REPEAT = 2048;
  localparam int BLOCKS = REPEAT / BLOCK;
  localparam int HALVES = REPEAT / 16;  // the most lanes; write enables come one for each half word

  // A block's address is {bank in the group, row in the bank, group}. It has more bits than the
  // buffer needs, as blocks whose lanes are switched off may lie beyond the end.
  localparam int ADDRESS = 20;
  localparam int GROUP_BITS = 4;
  localparam int GROUPS = 1 << GROUP_BITS;
  localparam int BANK_LSB = GROUP_BITS + 7;
  localparam int LINE_BITS = 7 + 2;  // a line is one row of every group: 128 rows in each of 4 banks

  // What the lanes do.
  localparam logic [2:0] ADD = 3'd0, SUB = 3'd1, MUL = 3'd2, MAX = 3'd3, MIN = 3'd4, ABS = 3'd5;
  localparam logic [2:0] RELU = 3'd6, CAST = 3'd7;

  // Which lanes do it: the type of the result.
  localparam logic [1:0] F16 = 2'd0, F32 = 2'd1, I32 = 2'd2;
endpackage
