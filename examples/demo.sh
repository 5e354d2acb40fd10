#!/bin/sh
# What `make demo` runs: an operator, a model and a report. Usage: demo.sh ACLSIM OUTPUT_FOLDER
set -eu

examples=$(cd "$(dirname "$0")" && pwd)
eval "$("$1" env)"
mkdir -p "$2"
cd "$2"
rm -f add.db model.db

compile() {
    ${CC:-cc} "$examples/$1" -I"$ASCEND_HOME_PATH/include" -L"$ASCEND_HOME_PATH/lib64" \
        -lascendcl -o "$2"
}

printf '\n== One operator: Add, from a C program ==\n'
atc --singleop="$examples/add/add.json" --output=add_models
compile add/add.c add
aclsim run --trace add.db -- ./add add_models

printf '\n== A model: from ONNX to .om, run by a C program ==\n'
"${PYTHON:-python3}" "$examples/model/make_onnx.py" stripes.onnx
atc --model=stripes.onnx --framework=5 --input_shape=image:4,1,96,96 --output=stripes
compile model/classify.c classify
aclsim run --trace model.db -- ./classify stripes.om

printf '\n== Where its time went ==\n'
aclsim report model.db
aclsim report model.db --html model.html > /dev/null
printf '\nThe timeline is in %s/model.html.\n' "$PWD"
# shellcheck disable=SC2016 # the user is to type it
printf 'To use aclsim in this shell: eval "$(%s env)"\n' "$1"
