/* The operator descriptions that `atc --singleop` reads. docs/single-operators.md has the keys. */
#ifndef DRIVER_GRAPH_OM_OPERATOR_JSON_H
#define DRIVER_GRAPH_OM_OPERATOR_JSON_H

#include "driver/graph/om/operator.h"

/*
 * Fills an empty list with models that are checked against the chip, each named by its file's
 * stem. The list stays empty on failure; the message gives the file, the place and the cause.
 */
aclsim_status om_operators_from_json(const char *path, const dev_chip *chip, om_operators *models,
                                     aclsim_error *error);

#endif
