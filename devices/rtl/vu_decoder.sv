// Takes an encoded instruction, a word a cycle, and holds its fields until the next one.
// The scalar unit has checked the operands' ranges, so only their low bits are kept.
module vu_decoder (
    input logic clk_i,
    input logic rst_ni,
    input logic word_valid_i,
    input logic [63:0] word_i,
    input logic [63:0] register_i,
    output logic supported_o,
    output logic [2:0] op_o,
    output logic [1:0] kind_o,
    output logic binary_o,
    output logic has_scalar_o,
    output logic [31:0] scalar_o,
    output logic wide_source_o,  // 32-bit elements
    // These three and the repeat strides are negative where the instruction has -1.
    output logic [24:0] count_o,
    output logic [8:0] lanes_o,
    output logic [7:0] repeats_o,
    // For {src1, src0, dst}, in blocks.
    output logic [3*vu_pkg::ADDRESS-1:0] base_o,
    output logic [3*16-1:0] block_stride_o,
    output logic [3*17-1:0] repeat_stride_o
);
  localparam int A = vu_pkg::ADDRESS;
  localparam logic [7:0] NONE = 8'hff;

  logic [7:0] opcode_q, format_q, operands_q, position_q, type_q, source_type_q, round_q;

  logic [31:0] value;
  logic [A-1:0] block;
  logic unused_high_bits;
  assign value = register_i[31:0] + word_i[vu_isa::OPERAND_CONSTANT_LSB+:32];
  assign block = value[$clog2(vu_isa::BLOCK_BYTES)+:A];
  assign unused_high_bits = ^{register_i[63:32], word_i[63:vu_isa::OPERAND_CONSTANT_LSB+32]};

  // Whether the word is the operand that has these positions in the four formats.
  function automatic logic at(input logic [7:0] binary, input logic [7:0] unary,
                              input logic [7:0] scalar, input logic [7:0] convert);
    at = position_q == (format_q == vu_isa::FORMAT_VBINARY ? binary :
                        format_q == vu_isa::FORMAT_VUNARY ? unary :
                        format_q == vu_isa::FORMAT_VSCALAR ? scalar : convert);
  endfunction

  always_ff @(posedge clk_i) begin
    if (!rst_ni) begin
      opcode_q <= '0;
      operands_q <= '0;
      position_q <= '0;
    end else if (word_valid_i && position_q == operands_q) begin
      opcode_q <= word_i[vu_isa::HEADER_OPCODE_LSB+:8];
      format_q <= vu_isa::format_of(word_i[vu_isa::HEADER_OPCODE_LSB+:8]);
      operands_q <= word_i[vu_isa::HEADER_COUNT_LSB+:8];
      position_q <= '0;
    end else if (word_valid_i) begin
      position_q <= position_q + 8'd1;
      if (at(vu_isa::VBINARY_TYPE, vu_isa::VUNARY_TYPE, vu_isa::VSCALAR_TYPE,
             vu_isa::VCONVERT_TYPE))
        type_q <= value[7:0];
      if (at(vu_isa::VBINARY_TYPE, vu_isa::VUNARY_TYPE, vu_isa::VSCALAR_TYPE,
             vu_isa::VCONVERT_SRC_TYPE))
        source_type_q <= value[7:0];
      if (at(NONE, NONE, NONE, vu_isa::VCONVERT_ROUND)) round_q <= value[7:0];
      if (at(NONE, NONE, vu_isa::VSCALAR_VALUE, NONE)) scalar_o <= value;

      if (at(vu_isa::VBINARY_COUNT, vu_isa::VUNARY_COUNT, vu_isa::VSCALAR_COUNT,
             vu_isa::VCONVERT_COUNT))
        count_o <= value[24:0];
      if (at(vu_isa::VBINARY_LANES, vu_isa::VUNARY_LANES, vu_isa::VSCALAR_LANES,
             vu_isa::VCONVERT_LANES))
        lanes_o <= value[8:0];
      if (at(vu_isa::VBINARY_REPEAT, vu_isa::VUNARY_REPEAT, vu_isa::VSCALAR_REPEAT,
             vu_isa::VCONVERT_REPEAT))
        repeats_o <= value[7:0];

      if (at(vu_isa::VBINARY_DST, vu_isa::VUNARY_DST, vu_isa::VSCALAR_DST, vu_isa::VCONVERT_DST))
        base_o[0+:A] <= block;
      if (at(vu_isa::VBINARY_DST_BLOCK, vu_isa::VUNARY_DST_BLOCK, vu_isa::VSCALAR_DST_BLOCK,
             vu_isa::VCONVERT_DST_BLOCK))
        block_stride_o[0+:16] <= value[15:0];
      if (at(vu_isa::VBINARY_DST_REPEAT, vu_isa::VUNARY_DST_REPEAT, vu_isa::VSCALAR_DST_REPEAT,
             vu_isa::VCONVERT_DST_REPEAT))
        repeat_stride_o[0+:17] <= value[16:0];

      if (at(vu_isa::VBINARY_SRC0, vu_isa::VUNARY_SRC, vu_isa::VSCALAR_SRC, vu_isa::VCONVERT_SRC))
        base_o[A+:A] <= block;
      if (at(vu_isa::VBINARY_SRC0_BLOCK, vu_isa::VUNARY_SRC_BLOCK, vu_isa::VSCALAR_SRC_BLOCK,
             vu_isa::VCONVERT_SRC_BLOCK))
        block_stride_o[16+:16] <= value[15:0];
      if (at(vu_isa::VBINARY_SRC0_REPEAT, vu_isa::VUNARY_SRC_REPEAT, vu_isa::VSCALAR_SRC_REPEAT,
             vu_isa::VCONVERT_SRC_REPEAT))
        repeat_stride_o[17+:17] <= value[16:0];

      if (at(vu_isa::VBINARY_SRC1, NONE, NONE, NONE)) base_o[2*A+:A] <= block;
      if (at(vu_isa::VBINARY_SRC1_BLOCK, NONE, NONE, NONE)) block_stride_o[32+:16] <= value[15:0];
      if (at(vu_isa::VBINARY_SRC1_REPEAT, NONE, NONE, NONE)) repeat_stride_o[34+:17] <= value[16:0];
    end
  end

  logic is_float, known;
  assign is_float = type_q == vu_isa::TYPE_F16 || type_q == vu_isa::TYPE_F32;

  always_comb begin
    known = is_float;
    op_o  = vu_pkg::ADD;
    case (opcode_q)
      vu_isa::OP_VADD, vu_isa::OP_VADDS, vu_isa::OP_VSUB: begin
        op_o  = opcode_q == vu_isa::OP_VSUB ? vu_pkg::SUB : vu_pkg::ADD;
        known = is_float || type_q == vu_isa::TYPE_I32;
      end
      vu_isa::OP_VMUL, vu_isa::OP_VMULS: op_o = vu_pkg::MUL;
      vu_isa::OP_VMAX, vu_isa::OP_VMAXS: op_o = vu_pkg::MAX;
      vu_isa::OP_VMIN, vu_isa::OP_VMINS: op_o = vu_pkg::MIN;
      vu_isa::OP_VABS: op_o = vu_pkg::ABS;
      vu_isa::OP_VRELU: op_o = vu_pkg::RELU;
      vu_isa::OP_VCAST: begin
        op_o = vu_pkg::CAST;
        known = is_float && (round_q == vu_isa::ROUND_NONE || round_q == vu_isa::ROUND_RINT) &&
            source_type_q == (type_q == vu_isa::TYPE_F16 ? vu_isa::TYPE_F32 : vu_isa::TYPE_F16);
      end
      default: known = 1'b0;
    endcase
  end

  assign supported_o = known && position_q == operands_q;
  assign kind_o = type_q == vu_isa::TYPE_F16 ? vu_pkg::F16 : (is_float ? vu_pkg::F32 : vu_pkg::I32);
  assign binary_o = format_q == vu_isa::FORMAT_VBINARY;
  assign has_scalar_o = format_q == vu_isa::FORMAT_VSCALAR;
  assign wide_source_o = source_type_q != vu_isa::TYPE_F16;
endmodule
