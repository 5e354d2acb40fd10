# Reads operators.txt, which describes its format. Prints the entry points as C, and writes the
# headers into the folder that the variable `headers` names.

BEGIN {
    kind("in", "const aclTensor *", "handle"); kind("out", "aclTensor *", "handle")
    kind("inout", "aclTensor *", "handle"); kind("list", "const aclTensorList *", "handle")
    kind("scalar", "const aclScalar *", "handle"); kind("ints", "const aclIntArray *", "handle")
    kind("text", "char *", "handle"); kind("double", "double ", "real")
    kind("int", "int64_t ", "integer"); kind("int32", "int ", "integer")
    kind("int8", "int8_t ", "integer"); kind("bool", "bool ", "integer")
    kind("dtype", "aclDataType ", "integer")
    phase_two = "(void *workspace, uint64_t workspaceSize, aclOpExecutor *executor, aclrtStream stream)"
    print "/* Generated from operators.txt. */\n#include \"driver/aclnn/executor.h\""
    print "#include \"driver/aclnn/rules.h\""
}

function kind(name, type, field) {
    c_type[name] = type
    c_field[name] = field
}

function trim(text) {
    gsub(/^ +| +$/, "", text)
    return text
}

function fail(why) {
    print FILENAME ": aclnn" name ": " why | "cat >&2"
    failed = 1
    exit 1
}

# A parameter's name becomes its argument. Anything else is C already.
function value(word) {
    return word in position ? "&a[" position[word] "]" : word == "_" ? "NULL" : word
}

function call(function_name, arguments) {
    body = body "    TRY(nn_" function_name "(r" arguments "));\n"
}

function read_parameters(text,    count, i, items, words, optional, prefix) {
    split("", position)
    declared = described = passed = outputs = ""
    count = split(text, items, / *, */)
    for (i = 1; i <= count; i++) {
        prefix = sub(/^const /, "", items[i]) ? "const " : ""
        split(items[i], words, " ")
        optional = sub(/\?$/, "", words[1])
        if (!(words[1] in c_type))
            fail("unknown kind " words[1])
        position[words[2]] = i - 1
        declared = declared prefix c_type[words[1]] words[2] ", "
        described = described "    {\"" words[2] "\", NN_" \
            (words[1] ~ /^(int[0-9]+|bool|dtype)$/ ? "INT" : toupper(words[1])) ", " optional "},\n"
        passed = passed "        {." c_field[words[1]] " = " words[2] "},\n"
        if (words[1] ~ /out$/)
            outputs = outputs (outputs ? ", " : "") words[2]
    }
    return count
}

function read_operator(text,    count, i, items, parts, pair) {
    if (split(text, parts, / *-> */) == 2)
        outputs = parts[2]
    text = parts[1]
    split(text, parts, / *[(;)] */)
    body = "    r->type = \"" parts[1] "\";\n"
    count = split(parts[2], items, / *, */)
    for (i = 1; i <= count; i++)
        call("input", ", " value(items[i]))
    count = split(outputs, items, / *, */)
    for (i = 1; i <= count; i++)
        call("output", ", " value(items[i]))
    count = split(parts[3], items, / *, */)
    for (i = 1; i <= count; i++) {
        if (split(items[i], pair, "=") == 1)
            pair[2] = pair[1]
        call(pair[2] in position ? "attr" : pair[2] ~ /^"/ ? "attr_string" : "attr_int",
             ", \"" pair[1] "\", " value(pair[2]))
    }
}

function read_rules(text,    count, i, j, rules, words, word_count, arguments) {
    gsub(/, +/, ",", text)
    count = split(text, rules, " ")
    for (i = 1; i <= count; i++) {
        sub(/\)$/, "", rules[i])
        word_count = split(rules[i], words, /[(,]/)
        arguments = ""
        for (j = 2; j <= word_count; j++)
            arguments = arguments ", " value(words[j])
        call(words[1], arguments)
    }
}

# Breaks a declaration after commas, to fit 100 columns.
function wrapped(text,    count, i, parts, line, done) {
    count = split(text, parts, ", ")
    line = parts[1]
    for (i = 2; i <= count; i++)
        if (length(line parts[i]) > 96) {
            done = done line ",\n"
            line = "    " parts[i]
        } else {
            line = line ", " parts[i]
        }
    return done line
}

function declare(text) {
    declarations[header] = declarations[header] wrapped(text ";") "\n"
}

function two_phases(parameters, operator, rules,    count, phase_one) {
    count = read_parameters(parameters)
    body = ""
    if (operator)
        read_operator(operator)
    read_rules(rules)
    phase_one = "aclnnStatus aclnn" name "GetWorkspaceSize(" declared \
        "uint64_t *workspaceSize, aclOpExecutor **executor)"
    declare(phase_one)
    declare("aclnnStatus aclnn" name phase_two)
    print "\n#include \"driver/include/aclnnop/aclnn_" header ".h\"\n"
    print "static const nn_parameter parameters_" name "[] = {\n" described "};\n"
    print "static aclsim_status lower_" name "(nn_request *r, const nn_argument *a)\n{"
    print body "    return ACLSIM_OK;\n}\n"
    print phase_one "\n{\n    static const nn_operator op = {parameters_" name ", " count ", lower_" name "};"
    print "    const nn_value values[] = {\n" passed "    };"
    print "    return nn_prepare(__func__, &op, values, workspaceSize, executor);\n}\n"
    print "aclnnStatus aclnn" name phase_two "\n{"
    print "    return nn_execute(__func__, workspace, workspaceSize, executor, stream);\n}"
}

function finish_row(    columns, i, note) {
    if (!row)
        return
    gsub(/  +/, " ", row)
    name = row
    if (split(row, columns, "|") != 6)
        fail("a row has six columns")
    for (i = 1; i <= 6; i++)
        columns[i] = trim(columns[i])
    name = columns[1]
    header = columns[2]
    note = (columns[3] == "-" ? "aclnn" name " is not supported. " : "") columns[6]
    declarations[header] = declarations[header] "\n" (note ? "/* " note " */\n" : "")
    if (sub(/^= */, "", columns[3]))
        declare("aclnnStatus aclnn" name "(" columns[3] ")")
    else if (columns[3] != "-")
        two_phases(columns[3], columns[4], columns[5])
    row = ""
}

/^(#|$)/ { next }
/^ / { row = row $0; next }
{ finish_row(); row = $0 }

END {
    if (failed)
        exit 1
    finish_row()
    for (header in declarations) {
        file = headers "/aclnn_" header ".h"
        guard = "ACLSIM_ACLNNOP_" toupper(header) "_H"
        print "/* Generated by aclsim, whose docs/aclnn.md describes the two phases. */" > file
        print "#ifndef " guard "\n#define " guard "\n\n#include \"aclnn/aclnn_base.h\"\n" > file
        print "#ifdef __cplusplus\nextern \"C\" {\n#endif\n" declarations[header] > file
        print "#ifdef __cplusplus\n}\n#endif\n\n#endif" > file
        close(file)
    }
}
