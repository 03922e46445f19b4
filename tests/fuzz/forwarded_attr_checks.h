#pragma once

#include "daemon/opener/request.h"

/* Set it before the opener answers. */
extern const struct opener_request *request_under_test;
