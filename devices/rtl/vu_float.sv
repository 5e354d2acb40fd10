// Floating-point lanes of one format, in two stages: an exact result, then its one rounding.
module vu_float #(
    parameter int LANES = 1,
    parameter int E = 5,  // bits of the exponent
    parameter int F = 10,  // and of the fraction
    parameter int FROM_E = 8,  // the same for the source of a cast
    parameter int FROM_F = 23
) (
    input logic clk_i,
    input logic compute_i,  // the operands are there
    input logic round_i,  // a cycle later; the outputs are then valid
    input logic [2:0] op_i,
    input logic saturate_i,
    input logic [LANES*(1+E+F)-1:0] a_i,
    input logic [LANES*(1+E+F)-1:0] b_i,
    input logic [LANES*(1+FROM_E+FROM_F)-1:0] from_i,
    output logic [LANES*(1+E+F)-1:0] result_o,
    output logic [LANES-1:0] overflow_o
);
  localparam int W = 1 + E + F;
  localparam int FROM_W = 1 + FROM_E + FROM_F;
  localparam int BIAS = (1 << (E - 1)) - 1;
  localparam int FROM_BIAS = (1 << (FROM_E - 1)) - 1;
  localparam logic [W-2:0] INFINITY = {{E{1'b1}}, {F{1'b0}}};
  localparam logic [W-1:0] NAN = {1'b0, {E{1'b1}}, 1'b1, {(F - 1) {1'b0}}};

  // Between the stages a number is {NaN, infinite, sign, exponent, significand}. The significand
  // holds a whole product or source. The exponent is signed and biased, and is that of its top bit.
  localparam int S = 2 * (F + 1) > FROM_F + 1 ? 2 * (F + 1) : FROM_F + 1;
  localparam int X = 10;
  localparam int RAW = 3 + X + S;

  function automatic logic [X-1:0] exponent_of(input logic [E-1:0] field);
    exponent_of = field == '0 ? X'(1) : X'(field);
  endfunction

  function automatic logic [F:0] significand_of(input logic [W-2:0] magnitude);
    significand_of = {magnitude[W-2:F] != '0, magnitude[F-1:0]};
  endfunction

  // Any one that falls off the end sets the lowest bit.
  function automatic logic [S-1:0] shift_sticky(input logic [S-1:0] value, input logic [X-1:0] by);
    logic [S-1:0] kept;
    kept = value >> by;
    shift_sticky = kept | S'((kept << by) != value);
  endfunction

  function automatic logic [RAW-1:0] sum(input logic [W-1:0] a, input logic [W-1:0] b);
    logic [W-1:0] larger, smaller;
    logic [X-1:0] exponent;
    logic [S-1:0] aligned, total;
    logic opposite, sign;
    larger = a[W-2:0] < b[W-2:0] ? b : a;
    smaller = a ^ b ^ larger;
    opposite = larger[W-1] != smaller[W-1];
    exponent = exponent_of(larger[W-2:F]);
    aligned = shift_sticky(S'(significand_of(smaller[W-2:0])) << (S - F - 2),
                           exponent - exponent_of(smaller[W-2:F]));
    total = (S'(significand_of(larger[W-2:0])) << (S - F - 2)) + (opposite ? -aligned : aligned);
    sign = larger[W-1] && !(opposite && total == '0);
    sum = {
      larger[W-2:0] > INFINITY || (opposite && smaller[W-2:0] == INFINITY),
      larger[W-2:0] == INFINITY,
      sign,
      exponent + X'(1),
      total
    };
  endfunction

  function automatic logic [RAW-1:0] product(input logic [W-1:0] a, input logic [W-1:0] b);
    logic infinite;
    logic [S-1:0] total;
    infinite = a[W-2:0] == INFINITY || b[W-2:0] == INFINITY;
    total = S'(significand_of(a[W-2:0])) * S'(significand_of(b[W-2:0]));
    product = {
      a[W-2:0] > INFINITY || b[W-2:0] > INFINITY || (infinite && total == '0),
      infinite,
      a[W-1] ^ b[W-1],
      exponent_of(a[W-2:F]) + exponent_of(b[W-2:F]) - X'(BIAS - 1),
      total << (S - 2 * (F + 1))
    };
  endfunction

  // -0 is below +0.
  function automatic logic [RAW-1:0] extreme(input logic [W-1:0] a, input logic [W-1:0] b,
                                             input logic least);
    logic below;
    logic [W-1:0] chosen;
    below = a[W-1] != b[W-1] ? a[W-1] : (a[W-2:0] < b[W-2:0]) != a[W-1];
    chosen = below == least ? a : b;
    extreme = {
      a[W-2:0] > INFINITY || b[W-2:0] > INFINITY,
      chosen[W-2:0] == INFINITY,
      chosen[W-1],
      exponent_of(chosen[W-2:F]),
      S'(significand_of(chosen[W-2:0])) << (S - F - 1)
    };
  endfunction

  function automatic logic [RAW-1:0] converted(input logic [FROM_W-1:0] from);
    logic [FROM_E-1:0] field;
    field = from[FROM_W-2:FROM_F];
    converted = {
      &field && from[FROM_F-1:0] != '0,
      &field,
      from[FROM_W-1],
      (field == '0 ? X'(1) : X'(field)) + X'(BIAS - FROM_BIAS),
      S'({field != '0, from[FROM_F-1:0]}) << (S - FROM_F - 1)
    };
  endfunction

  function automatic logic [RAW-1:0] exact(input logic [2:0] op, input logic [W-1:0] a,
                                           input logic [W-1:0] b, input logic [FROM_W-1:0] from);
    if (op == vu_pkg::ADD || op == vu_pkg::SUB)
      exact = sum(a, {b[W-1] ^ (op == vu_pkg::SUB), b[W-2:0]});
    else if (op == vu_pkg::MUL) exact = product(a, b);
    else if (op == vu_pkg::CAST) exact = converted(from);
    else
      exact = extreme(
          {a[W-1] && op != vu_pkg::ABS, a[W-2:0]},
          op == vu_pkg::MAX || op == vu_pkg::MIN ? b : '0,
          op == vu_pkg::MIN
      );
  endfunction

  // One step of normalising, which stops at the exponent of the subnormals.
  function automatic logic [X+S-1:0] raised(input logic [X+S-1:0] number, input logic [X-1:0] by);
    if (number[S-1:0] >> (X'(S) - by) == '0 && number[S+:X] > by)
      raised = {number[S+:X] - by, number[S-1:0] << by};
    else raised = number;
  endfunction

  // To nearest, ties to even, then the overflow mode. Gives {overflow, result}.
  function automatic logic [W:0] rounded(input logic [RAW-1:0] raw, input logic saturate);
    logic nan, infinite, sign, up, too_large;
    logic [X+S-1:0] number;
    logic [X+F-1:0] magnitude;
    {nan, infinite, sign, number} = raw;
    if ($signed(number[S+:X]) < $signed(X'(1)))
      number = {X'(1), shift_sticky(number[S-1:0], X'(1) - number[S+:X])};
    if (!number[S-1]) begin
      if (S > 32) number = raised(number, X'(32));
      number = raised(raised(raised(number, X'(16)), X'(8)), X'(4));
      number = raised(raised(number, X'(2)), X'(1));
    end
    up = number[S-F-2] && (number[S-F-1] || number[S-F-3:0] != '0);
    // A carry out of the fraction adds itself to the exponent.
    magnitude = {number[S-1] ? number[S+:X] : X'(0), number[S-2-:F]} + (X + F)'(up);
    too_large = magnitude >= (X + F)'(INFINITY);
    if (nan) rounded = {1'b0, saturate ? W'(0) : NAN};
    else if (infinite || too_large) rounded = {!infinite, sign, INFINITY - (W - 1)'(saturate)};
    else rounded = {1'b0, sign, magnitude[W-2:0]};
  endfunction

  logic [LANES*RAW-1:0] raw_q;

  always_ff @(posedge clk_i)
    if (compute_i)
      for (int unsigned i = 0; i < LANES; i++)
        raw_q[i*RAW+:RAW] <= exact(op_i, a_i[i*W+:W], b_i[i*W+:W], from_i[i*FROM_W+:FROM_W]);

  always_comb begin
    logic [W:0] both;
    both = '0;
    result_o = '0;
    overflow_o = '0;
    if (round_i)
      for (int unsigned i = 0; i < LANES; i++) begin
        both = rounded(raw_q[i*RAW+:RAW], saturate_i);
        {overflow_o[i], result_o[i*W+:W]} = both;
      end
  end
endmodule
